//! Metrics and thresholds on cases that can be followed by hand.

use approx::assert_relative_eq;
use voxver_eval::{Costs, Counts, Error, ErrorRates, Scores};

const NAN: f64 = f64::NAN;
const INF: f64 = f64::INFINITY;

fn build_scores(targets: &[f64], non_targets: &[f64]) -> Scores {
    Scores::new(targets.to_vec(), non_targets.to_vec()).unwrap()
}

fn compute_metrics(scores: &Scores) -> [f64; 5] {
    let min_dcf = scores.min_dcf(Costs::default()).unwrap();
    [scores.eer(), scores.rocch_eer(), min_dcf, scores.cllr(), scores.min_cllr()]
}

#[test]
fn metrics_match_voxsrc_scorer_and_pyllr() {
    for (scores, expected) in [
        (build_scores(&[2., 3.], &[0., 1.]), [0., 0., 0., 0.7870, 0.]),
        (build_scores(&[1., 3.], &[0., 2.]), [0.5, 0.25, 0.5, 1.1476, 0.5]),
        (build_scores(&[0.; 4], &[0.; 4]), [0.5, 0.5, 1., 1., 1.]),
        (build_scores(&[0., 1.], &[2., 3.]), [1., 0.5, 1., 2.2297, 1.]),
        (build_scores(&[1., 2., 2., 4.], &[0., 0., 2., 3.]), [0.4167, 0.3, 0.75, 1.2889, 0.6068]),
    ] {
        // The values are known to four decimals.
        assert_relative_eq!(compute_metrics(&scores)[..], expected, epsilon = 5e-5);
    }
}

#[test]
fn actual_dcf_uses_bayes_threshold() {
    // The threshold is ln 2, which misses one target in two and accepts one non-target in four.
    let costs = Costs { p_target: 0.5, miss: 1.0, false_alarm: 2.0 };
    assert_eq!(build_scores(&[0.6, 0.7], &[0., 0.6, 0.69, 0.7]).actual_dcf(costs), Ok(1.0));
}

#[test]
fn unscored_trial_is_rejected_unless_excluded() {
    let with_unscored = build_scores(&[2., NAN, 3., 4.], &[0., -NAN]);
    assert_eq!(with_unscored.unscored(), Counts { targets: 1, non_targets: 1 });
    assert_eq!(with_unscored.rates_at(-INF), ErrorRates { miss: 0.25, false_alarm: 0.5 });
    assert_eq!(
        (with_unscored.eer(), with_unscored.compute_miss_rate(1.0), with_unscored.cllr()),
        (0.25, Ok(0.25), INF)
    );
    assert_eq!(with_unscored.min_dcf_threshold(Costs::default()), Ok(1.0));

    let scored_only = with_unscored.without_unscored().unwrap();
    assert_eq!(
        (scored_only.trials(), scored_only.eer()),
        (Counts { targets: 3, non_targets: 1 }, 0.0)
    );
}

#[test]
fn all_unscored_gives_miss_rate_of_one() {
    let all_unscored = build_scores(&[NAN], &[NAN]);
    assert_eq!(compute_metrics(&all_unscored), [1., 1., 1., INF, 1.]);
    assert_eq!((all_unscored.eer_threshold(), all_unscored.threshold_at(0.0)), (-INF, Ok(-INF)));
    assert_eq!(all_unscored.without_unscored().unwrap_err(), Error::NoTargets);
}

#[test]
fn infinities_and_signed_zeros_rank_numerically() {
    let separable_scores = build_scores(&[INF], &[-INF]);
    assert_eq!(compute_metrics(&separable_scores), [0.; 5]);
    assert_eq!(separable_scores.rates_at(separable_scores.eer_threshold()).mean(), 0.0);
    assert_eq!(compute_metrics(&build_scores(&[-INF], &[INF])), [1., 0.5, 1., INF, 1.]);
    assert_eq!(compute_metrics(&build_scores(&[INF], &[INF])), [0.5, 0.5, 1., INF, 1.]);
    assert_eq!(build_scores(&[0.0], &[-0.0]).eer(), 0.5);
}

#[test]
fn threshold_is_midpoint_between_scores() {
    let separated_scores = build_scores(&[4., 6.], &[0., 2.]);
    assert_eq!(separated_scores.eer_threshold(), 3.0);
    assert_eq!(
        [0.0, 0.5, 1.0].map(|rate| separated_scores.threshold_at(rate).unwrap()),
        [3., 1., -INF]
    );
    assert_eq!(build_scores(&[1_f64.next_up()], &[1.]).eer_threshold(), 1.0);
}

#[test]
fn missing_class_or_invalid_setting_is_an_error() {
    assert_eq!(Scores::new(vec![], vec![1.]).unwrap_err(), Error::NoTargets);
    assert_eq!(Scores::from_labelled([(1., true)]).unwrap_err(), Error::NoNonTargets);
    let (scores, defaults) = (build_scores(&[1.], &[0.]), Costs::default());
    for invalid_value in [NAN, -1.0, INF] {
        for (result, field) in [
            (scores.min_dcf(Costs { p_target: invalid_value, ..defaults }), "p_target"),
            (scores.actual_dcf(Costs { miss: invalid_value, ..defaults }), "miss"),
            (
                scores.min_dcf_threshold(Costs { false_alarm: invalid_value, ..defaults }),
                "false_alarm",
            ),
            (scores.compute_miss_rate(invalid_value), "false_alarm"),
        ] {
            assert!(matches!(result, Err(Error::Setting { name, .. }) if name == field));
        }
    }
}

/// Targets at 0.5, 1.5 and so on, and non-targets at the whole numbers, in a scrambled order.
fn build_interleaved_scores(count: u32) -> Scores {
    let permuted_scores = (0..count).map(|i| f64::from(i * 7919 % count));
    Scores::new(
        permuted_scores.clone().map(|score| score + 0.5).collect(),
        permuted_scores.collect(),
    )
    .unwrap()
}

#[test]
fn long_score_lists_are_sorted() {
    assert!(
        build_interleaved_scores(100_000)
            .non_targets()
            .iter()
            .copied()
            .eq((0..100_000).map(f64::from))
    );
}

#[test]
fn thinned_det_curve_keeps_ends_and_tails() {
    let scores = build_interleaved_scores(10_000);
    let (full_curve, thinned_curve) = (scores.det(), scores.det_thinned(100));
    assert!((50..=100).contains(&thinned_curve.len()));
    assert_eq!(
        (thinned_curve.first(), thinned_curve.last()),
        (full_curve.first(), full_curve.last())
    );
    assert!(thinned_curve.iter().all(|point| full_curve.contains(point)));
    // Evenly spaced rates would leave one point below 1%.
    assert!(thinned_curve.iter().filter(|point| point.miss < 0.01).count() > 15);
    assert_eq!(scores.det_thinned(usize::MAX), full_curve);
    assert_eq!(scores.det_thinned(0).len(), 2);
}
