//! Agreement with llreval and scikit-learn, whose answers `fixtures/eval/generate.py` records.

use approx::assert_relative_eq;
use ndarray::aview1;
use serde::Deserialize;
use voxver_eval::{Costs, Fusion, Scores};

#[derive(Deserialize)]
struct Oracle {
    metrics: Vec<MetricsCase>,
    fusions: Vec<FusionCase>,
}

#[derive(Deserialize)]
struct MetricsCase {
    targets: Vec<f64>,
    non_targets: Vec<f64>,
    eer: f64,
    rocch_eer: f64,
    cllr: f64,
    min_cllr: f64,
    smallest_gap: f64,
    min_dcf: Vec<(f64, f64)>,
    miss_at: Vec<(f64, f64)>,
}

#[derive(Deserialize)]
struct FusionCase {
    targets: Vec<Vec<f64>>,
    non_targets: Vec<Vec<f64>>,
    p_target: f64,
    weights: Vec<f64>,
    offset: f64,
}

/// The oracle's root finder stops at 2e-12, and its sums run in another order.
const TOLERANCE: f64 = 1e-11;

fn load_oracle() -> Oracle {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/eval/oracle.json");
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

#[test]
fn metrics_and_thresholds_match_oracle_with_ties() {
    for case in load_oracle().metrics {
        let scores = Scores::new(case.targets, case.non_targets).unwrap();
        assert_relative_eq!(scores.eer(), case.eer, epsilon = TOLERANCE);
        // llreval finds this one by a numerical search for a maximum.
        assert_relative_eq!(scores.rocch_eer(), case.rocch_eer, epsilon = 1e-7);
        assert_relative_eq!(scores.cllr(), case.cllr, epsilon = TOLERANCE);
        assert_relative_eq!(scores.min_cllr(), case.min_cllr, epsilon = TOLERANCE);
        let eer_rates = scores.rates_at(scores.eer_threshold());
        let gap = (eer_rates.miss - eer_rates.false_alarm).abs();
        assert_relative_eq!(gap, case.smallest_gap, epsilon = TOLERANCE);

        for (p_target, expected) in case.min_dcf {
            let costs = Costs { p_target, ..Costs::default() };
            assert_relative_eq!(scores.min_dcf(costs).unwrap(), expected, epsilon = TOLERANCE);
            let rates = scores.rates_at(scores.min_dcf_threshold(costs).unwrap());
            let cost = rates.miss + rates.false_alarm * (1.0 - p_target) / p_target;
            assert_relative_eq!(cost, expected, epsilon = TOLERANCE);
        }
        for (false_alarm, expected) in case.miss_at {
            assert_relative_eq!(
                scores.compute_miss_rate(false_alarm).unwrap(),
                expected,
                epsilon = TOLERANCE
            );
            let rates = scores.rates_at(scores.threshold_at(false_alarm).unwrap());
            assert!(rates.false_alarm <= false_alarm);
            assert_relative_eq!(rates.miss, expected, epsilon = TOLERANCE);
        }
    }
}

#[test]
fn fusion_matches_weighted_logistic_regression() {
    let to_matrix = |rows: &[Vec<f64>]| {
        aview1(&rows.concat()).to_shape((rows.len(), rows[0].len())).unwrap().into_owned()
    };
    for case in load_oracle().fusions {
        let (targets, non_targets) = (to_matrix(&case.targets), to_matrix(&case.non_targets));
        let fusion = Fusion::fit(targets.view(), non_targets.view(), case.p_target).unwrap();
        // Both stop where the loss is flat to rounding, which fixes about half the digits.
        assert_relative_eq!(fusion.weights[..], case.weights, epsilon = 1e-8);
        assert_relative_eq!(fusion.offset, case.offset, epsilon = 1e-8);
    }
}
