//! Calibration and fusion where the right answer is known.

use approx::assert_relative_eq;
use ndarray::{Array2, aview2};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, Normal};
use voxver_eval::{Calibration, Error, Fusion};

/// The search stops where the loss is flat to rounding, which fixes about half the digits.
const TOLERANCE: f64 = 1e-8;

#[test]
fn calibration_recovers_gaussian_likelihood_ratio_at_any_prior() {
    let sample_scores = |mean: f64, count| -> Vec<f64> {
        let rng = ChaCha8Rng::seed_from_u64(mean as u64);
        Normal::new(mean, 1.0).unwrap().sample_iter(rng).take(count).collect()
    };
    let (targets, non_targets) = (sample_scores(2.0, 20_000), sample_scores(0.0, 60_000));
    for prior in [0.05, 0.5, 0.9] {
        let fitted_calibration = Calibration::fit(&targets, &non_targets, prior).unwrap();
        // The ratio is 2s − 2, and the sampling error about 0.02.
        assert_relative_eq!(
            [fitted_calibration.scale, fitted_calibration.offset][..],
            [2.0, -2.0],
            epsilon = 0.07
        );
    }
}

#[test]
fn separable_classes_give_rule_of_succession_odds() {
    // The classes give the high score probabilities of 4/5 and 1/10.
    for (non_target_score, target_score) in
        [(0.0, 1.0), (1e6, 1e6 + 1.0), (-1e-30, 1e-30), (1e30, -1e30)]
    {
        for prior in [1e-6, 0.01, 0.5, 0.999] {
            let fitted_calibration =
                Calibration::fit(&[target_score; 4], &[non_target_score; 9], prior).unwrap();
            assert_relative_eq!(
                fitted_calibration.apply(target_score),
                8_f64.ln(),
                epsilon = TOLERANCE
            );
            assert_relative_eq!(
                fitted_calibration.apply(non_target_score),
                (2.0_f64 / 9.0).ln(),
                epsilon = TOLERANCE
            );
        }
    }
}

#[test]
fn nan_and_infinite_scores_are_excluded() {
    let finite_calibration = Calibration::fit(&[1., 3.], &[0., 2.], 0.5).unwrap();
    assert_eq!(
        Calibration::fit(&[1., f64::NAN, 3.], &[0., 2., f64::MIN], 0.5),
        Ok(finite_calibration)
    );
    assert!(finite_calibration.apply(f64::NAN).is_nan());
    assert_eq!(finite_calibration.apply(f64::INFINITY), f64::INFINITY);
}

#[test]
fn constant_and_redundant_systems_get_zero_weight() {
    let (targets, non_targets) = ([1., 3., 2.5], [0., 2., -1.]);
    let single_system = Calibration::fit(&targets, &non_targets, 0.1).unwrap();
    let build_system_scores =
        |scores: [f64; 3]| scores.map(|score| [0.1, score, 3.0 * score + 7.0]);
    let fusion = Fusion::fit(
        aview2(&build_system_scores(targets)),
        aview2(&build_system_scores(non_targets)),
        0.1,
    )
    .unwrap();
    assert_relative_eq!(fusion.weights[..], [0.0, single_system.scale, 0.0], epsilon = TOLERANCE);
    let fused_score = fusion.apply(&[f64::INFINITY, 2.0, 13.0]).unwrap();
    assert_relative_eq!(fused_score, single_system.apply(2.0), epsilon = TOLERANCE);
    assert!(matches!(fusion.apply(&[1.0]), Err(Error::Length { expected: 3, .. })));
}

#[test]
fn invalid_calibration_input_is_an_error() {
    assert_eq!(Calibration::fit(&[f64::NAN], &[0.], 0.5), Err(Error::NoTargets));
    assert_eq!(Calibration::fit(&[1.], &[], 0.5), Err(Error::NoNonTargets));
    assert!(matches!(Calibration::fit(&[1.], &[0.], 1.0), Err(Error::Setting { .. })));
    let (one_column, two_columns) = (Array2::ones((3, 1)), Array2::ones((3, 2)));
    assert!(matches!(
        Fusion::fit(one_column.view(), two_columns.view(), 0.5),
        Err(Error::Length { .. })
    ));
}
