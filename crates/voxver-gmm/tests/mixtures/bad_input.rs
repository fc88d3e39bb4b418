//! Numerical edge cases give the right result, and invalid input gives an error that names it.

use std::f64::consts::TAU;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use ndarray::{Array1, Array2, array};
use voxver_gmm::{Error, MAX_COMPONENTS, MAX_DIMENSION, Mixture, Training};

use crate::{build_mixture, list_trainings, sample_clusters, to_column};

#[test]
fn invalid_setting_is_named() {
    let valid_training = Training::default();
    let cases = [
        ("components", Training { components: 0, ..valid_training }),
        ("components", Training { components: MAX_COMPONENTS + 1, ..valid_training }),
        ("tolerance", Training { tolerance: -1.0, ..valid_training }),
        ("tolerance", Training { tolerance: f64::NAN, ..valid_training }),
        ("variance_floor", Training { variance_floor: 1.5, ..valid_training }),
        ("variance_floor", Training { variance_floor: f64::NAN, ..valid_training }),
    ];
    for (setting, training) in cases {
        assert!(matches!(training.check(), Err(Error::Setting { name, .. }) if name == setting));
    }
    let message = Training { components: 0, ..valid_training }.check().unwrap_err().to_string();
    assert_eq!(message, format!("components must be from 1 to {MAX_COMPONENTS}, but is 0"));

    let model = build_mixture(&[1.0], &[0.0], &[1.0]);
    let statistics = model.statistics(&[to_column(&[1.0]).view()]).unwrap();
    for rho in [-0.1, 1.1, f64::NAN] {
        let update = valid_training.real_time_update(&model, &statistics, &statistics, rho);
        assert!(matches!(update, Err(Error::Setting { name: "rho", .. })));
    }
}

#[test]
fn invalid_parameter_is_named() {
    let build_diagonal = |weights: [f64; 2], means: [f64; 2], variances: &[f64]| {
        let weights = Array1::from(weights.to_vec());
        let mixture = Mixture::diagonal(
            weights.view(),
            to_column(&means).view(),
            to_column(variances).view(),
        );
        mixture.unwrap_err().to_string()
    };
    let cases = [
        (build_diagonal([0.5, 0.6], [0.0; 2], &[1.0; 2]), "the sum of the weights must be 1"),
        (build_diagonal([1.5, -0.5], [0.0; 2], &[1.0; 2]), "component 1 has a weight of -0.5"),
        (build_diagonal([0.5; 2], [0.0, f64::NAN], &[1.0; 2]), "component 1 has a mean of NaN"),
        (build_diagonal([0.5; 2], [0.0; 2], &[0.0, 1.0]), "component 0 has a variance of 0"),
        (build_diagonal([0.5; 2], [0.0; 2], &[1.0]), "the variances have shape [1, 1]"),
        (
            build_diagonal([0.5; 2], [0.0, 9999.0], &[1.0; 2]),
            "component 0 lies 5.000e3 of its standard",
        ),
    ];
    for (message, prefix) in cases {
        assert!(message.starts_with(prefix), "{message}");
    }
}

#[cfg(feature = "linalg")]
#[test]
fn full_covariance_must_be_symmetric_positive_definite() {
    for matrix in [array![[[1.0, 2.0], [2.0, 1.0]]], array![[[1.0, 0.5], [0.0, 1.0]]]] {
        let mixture = Mixture::full(array![1.0].view(), array![[0.0, 0.0]].view(), matrix.view());
        assert_eq!(mixture, Err(Error::NotPositiveDefinite { component: 0 }));
    }
}

#[test]
fn sizes_above_limits_are_rejected() {
    for dimension in [0, MAX_DIMENSION + 1] {
        let fit = Training::default().fit(&[Array2::zeros((40, dimension)).view()]);
        assert!(matches!(fit, Err(Error::Size { .. })));
    }
    #[cfg(feature = "linalg")]
    {
        let fit = list_trainings(200).last().unwrap().fit(&[Array2::zeros((200, 500)).view()]);
        assert!(matches!(fit, Err(Error::Size { .. })));
    }
}

#[test]
fn mismatched_shapes_are_rejected() {
    let (one_component, two_components) =
        (build_mixture(&[1.0], &[0.0], &[1.0]), build_mixture(&[0.5; 2], &[0.0; 2], &[1.0; 2]));
    let (narrow_frames, wide_frames) = (to_column(&[1.0]), array![[1.0, 2.0]]);
    let error = one_component.statistics(&[narrow_frames.view(), wide_frames.view()]).unwrap_err();
    assert_eq!(error, Error::Dimension { recording: 1, expected: 1, actual: 2 });

    let other_statistics = two_components.statistics(&[narrow_frames.view()]).unwrap();
    let mismatch =
        Error::StatisticsShape { expected: one_component.shape(), actual: two_components.shape() };
    assert_eq!(
        one_component.statistics(&[]).unwrap().add(&other_statistics).unwrap_err(),
        mismatch
    );
    assert_eq!(
        Training::default().reestimate(&one_component, &other_statistics).unwrap_err(),
        mismatch
    );
}

#[test]
fn too_few_frames_score_but_fail_training() {
    let create_frame_count_error = |frames| Err(Error::TooFewFrames { frames, components: 32 });
    assert_eq!(Training::default().fit(&[]), create_frame_count_error(0));
    assert_eq!(
        Training::default().fit(&[sample_clusters(0, 31, 2, &[0.0]).view()]),
        create_frame_count_error(31)
    );

    let model = build_mixture(&[1.0], &[0.0], &[1.0]);
    assert_eq!(model.log_likelihood(to_column(&[]).view()), Ok(0.0));
    for factor in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        let mut statistics = model.statistics(&[to_column(&[1.0]).view()]).unwrap();
        statistics.scale(factor);
        let fit = Training::default().reestimate(&model, &statistics);
        assert!(matches!(fit, Err(Error::NoStatistics { .. })), "{factor}");
    }
}

#[test]
fn invalid_frame_value_is_located() {
    let valid_frames = sample_clusters(0, 9000, 3, &[0.0]);
    for training in list_trainings(2) {
        let model = training.fit(&[valid_frames.view()]).unwrap().mixture;
        for value in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e30] {
            let mut invalid_frames = valid_frames.clone();
            invalid_frames[(4321, 1)] = value;
            let recordings = [valid_frames.view(), invalid_frames.view()];
            let expected = if value.is_finite() {
                Error::Overflow { magnitude: value.into() }.to_string()
            } else {
                format!("frame 4321 of recording 1 has {value} in dimension 1")
            };
            assert_eq!(training.fit(&recordings).unwrap_err().to_string(), expected);
            assert_eq!(model.statistics(&recordings).unwrap_err().to_string(), expected);
            assert!(model.log_likelihood(invalid_frames.view()).is_err());
        }
    }
}

#[test]
fn identical_frames_give_floored_components_at_their_value() {
    for value in [0.0, 0.1, 9999.0] {
        let frames = Array2::from_elem((100, 3), value);
        for training in list_trainings(4) {
            let fit = training.fit(&[frames.view()]).unwrap();
            assert_eq!(fit.floored, 4);
            assert_eq!(fit.mixture.means(), Array2::from_elem((4, 3), f64::from(value)));
            let score_frames =
                |frames: &Array2<f32>| fit.mixture.log_likelihood(frames.view()).unwrap();
            assert!(score_frames(&frames) > score_frames(&(&frames + 1.0)));
        }
    }
}

#[test]
fn large_and_zero_values_give_no_negative_variance() {
    let frames = to_column(&[9999.0, 0.0].repeat(50));
    for training in list_trainings(2) {
        let model = training.fit(&[frames.view()]).unwrap().mixture;
        // Each component sits on one value, at the floor. The sums are good to `f32`'s 1e-7.
        let floor = training.variance_floor * 4999.5_f64.powi(2);
        assert_relative_eq!(model.variances(), to_column(&[floor; 2]), max_relative = 1e-6);
        assert_abs_diff_eq!(model.means().pow2().sum().sqrt(), 9999.0, epsilon = 1e-2);
        // The terms that cancel in a score are near 1,000.
        let expected = 0.5_f64.ln() - (TAU * floor).ln() / 2.0;
        assert_abs_diff_eq!(
            model.log_likelihood(frames.view()).unwrap() / 100.0,
            expected,
            epsilon = 3e-4
        );
    }
}

#[test]
fn large_offset_does_not_cancel_variance() {
    let frames = sample_clusters(0, 1000, 2, &[9999.0]);
    let variance = frames.mapv(f64::from).var_axis(ndarray::Axis(0), 0.0);
    for training in list_trainings(1) {
        let model = training.fit(&[frames.view()]).unwrap().mixture;
        assert_abs_diff_eq!(model.variances().row(0), variance, epsilon = 1e-6);
    }
}

#[test]
fn tiny_variances_in_70_dimensions_do_not_underflow() {
    let unit_scale_frames = sample_clusters(0, 2000, 70, &[-1.0, 1.0]);
    let small_scale_frames = &unit_scale_frames * 1e-5;
    for training in list_trainings(2) {
        let compute_frame_likelihood = |frames: &Array2<f32>| {
            let model = training.fit(&[frames.view()]).unwrap().mixture;
            model.log_likelihood(frames.view()).unwrap() / 2000.0
        };
        // Shrinking the frames only multiplies the density. Its log is near 700, in `f32`.
        assert_abs_diff_eq!(
            compute_frame_likelihood(&small_scale_frames),
            compute_frame_likelihood(&unit_scale_frames) + 70.0 * 1e5_f64.ln(),
            epsilon = 1e-3
        );
    }
}
