//! Training from scratch, its safeguards and its reproducibility.

use approx::assert_abs_diff_eq;
use ndarray::{Array2, Axis, ShapeBuilder, array, s};
use rayon::ThreadPoolBuilder;
use voxver_gmm::{Fit, Mixture, Statistics, Training};

use crate::{build_mixture, list_trainings, sample_clusters, to_column};

#[test]
fn training_recovers_generating_clusters() {
    let frames = sample_clusters(0, 8000, 4, &[-3.0, 0.0, 0.0, 3.0]);
    for training in list_trainings(3) {
        let Fit { mixture, converged, reseeded, floored, .. } =
            training.fit(&[frames.view()]).unwrap();
        assert_eq!((converged, reseeded, floored), (true, 0, 0));
        let means = mixture.means();
        let mut order = [0, 1, 2];
        order.sort_by(|&a, &b| means[(a, 0)].total_cmp(&means[(b, 0)]));
        // Four standard errors, for clusters of 2,000 frames.
        let expected = Array2::from_shape_fn((3, 4), |(k, _)| 3.0 * k as f64 - 3.0);
        assert_abs_diff_eq!(means.select(Axis(0), &order), expected, epsilon = 0.09);
        assert_abs_diff_eq!(mixture.variances(), Array2::ones((3, 4)), epsilon = 0.13);
        assert_abs_diff_eq!(
            mixture.weights().select(Axis(0), &order),
            array![0.25, 0.5, 0.25],
            epsilon = 0.02
        );
    }
}

#[test]
fn iteration_limit_returns_unconverged_mixture() {
    let frames = sample_clusters(0, 500, 2, &[0.0, 1.0]);
    let fit_mixture = |iterations| {
        let training =
            Training { components: 4, iterations, tolerance: 0.0, ..Training::default() };
        training.fit(&[frames.view()]).unwrap()
    };
    assert_eq!((fit_mixture(3).iterations, fit_mixture(3).converged), (3, false));
    let compute_likelihood = |fit: Fit| fit.mixture.log_likelihood(frames.view()).unwrap();
    assert!(compute_likelihood(fit_mixture(3)) > compute_likelihood(fit_mixture(0)));
}

#[test]
fn momentum_halves_iteration_count() {
    // Plain EM is slow where clusters overlap.
    let frames = sample_clusters(3, 2000, 2, &[-0.7, 0.0, 0.0, 1.0]);
    for training in list_trainings(4) {
        let start = Training { iterations: 0, ..training }.fit(&[frames.view()]).unwrap().mixture;
        let train_mixture = |iterations, momentum| {
            let training = Training { iterations, momentum, tolerance: 0.0, ..training };
            let fit =
                training.refine(start.clone(), |mixture| mixture.statistics(&[frames.view()]));
            fit.unwrap().mixture.log_likelihood(frames.view()).unwrap()
        };
        assert!(train_mixture(20, true) > train_mixture(40, false));
    }
}

#[test]
fn overshooting_step_is_discarded() {
    let frames = sample_clusters(3, 2000, 1, &[-1.5, 1.5]);
    let (mut attempted_likelihoods, mut accepted_likelihoods) = (Vec::new(), Vec::new());
    for iterations in 1..30 {
        let training = Training { iterations, tolerance: 0.0, ..Training::default() };
        let start = build_mixture(&[0.5, 0.5], &[2.0, 3.0], &[1.0, 1.0]);
        attempted_likelihoods.clear();
        let fit = training.refine(start, |mixture| {
            mixture
                .statistics(&[frames.view()])
                .inspect(|statistics| attempted_likelihoods.push(statistics.log_likelihood()))
        });
        accepted_likelihoods.push(fit.unwrap().mixture.log_likelihood(frames.view()).unwrap());
    }
    // Each frame's likelihood is rounded to `f32`.
    let is_non_decreasing =
        |likelihoods: &[f64]| likelihoods.is_sorted_by(|previous, next| next - previous > -1e-3);
    assert!(!is_non_decreasing(&attempted_likelihoods), "{attempted_likelihoods:?}");
    assert!(is_non_decreasing(&accepted_likelihoods), "{accepted_likelihoods:?}");
}

#[test]
fn empty_component_is_replaced_by_splitting_largest() {
    let start = build_mixture(&[0.4, 0.2, 0.4], &[0.0, 50.0, 10.0], &[1.0; 3]);
    let statistics =
        start.statistics(&[to_column(&[-1.0, 1.0, 8.0, 12.0, 8.0, 12.0]).view()]).unwrap();
    let fit = Training::default().reestimate(&start, &statistics).unwrap();
    assert_eq!(fit.reseeded, 1);
    // The largest component has mean 10 and deviation 2. Squares of about 200 are summed in `f32`.
    assert_abs_diff_eq!(fit.mixture.weights(), array![1.0, 1.0, 1.0] / 3.0, epsilon = 1e-6);
    assert_abs_diff_eq!(fit.mixture.means(), to_column(&[0.0, 10.4, 9.6]), epsilon = 1e-4);
}

#[test]
fn variance_is_floored_at_fraction_of_global_variance() {
    // All the frames together have variance 27.
    let frames = to_column(&[0.0, 0.0, 8.0, 12.0]);
    let start = build_mixture(&[0.5, 0.5], &[0.0, 10.0], &[1.0, 1.0]);
    let training = Training { variance_floor: 0.1, ..Training::default() };
    let fit = training.reestimate(&start, &start.statistics(&[frames.view()]).unwrap()).unwrap();
    assert_eq!(fit.floored, 1);
    assert_abs_diff_eq!(fit.mixture.variances(), to_column(&[2.7, 4.0]), epsilon = 1e-5);
}

#[cfg(feature = "linalg")]
#[test]
fn full_covariance_is_floored_in_every_direction() {
    // The variance is 2 along the line of the frames, and 0 across it, where the floor is 0.1.
    let frames = array![[-1.0, -1.0], [1.0, 1.0]];
    let training = Training { variance_floor: 0.1, ..list_trainings(1).last().unwrap() };
    let fit = training.fit(&[frames.view()]).unwrap();
    assert_eq!(fit.floored, 1);
    assert_abs_diff_eq!(
        fit.mixture.covariances(),
        array![[[1.05, 0.95], [0.95, 1.05]]],
        epsilon = 1e-9
    );
}

#[test]
fn result_is_independent_of_thread_count() {
    let frames = sample_clusters(1, 15_000, 7, &[-2.0, 0.0, 1.0]);
    for training in list_trainings(8) {
        let run_with_threads = |threads| -> (Mixture, Statistics, u64) {
            ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                let mixture = training.fit(&[frames.view()]).unwrap().mixture;
                let statistics = mixture.statistics(&[frames.view()]).unwrap();
                let log_likelihood = mixture.log_likelihood(frames.view()).unwrap();
                (mixture, statistics, log_likelihood.to_bits())
            })
        };
        assert_eq!(run_with_threads(1), run_with_threads(2));
        assert_eq!(run_with_threads(1), run_with_threads(5));
    }
}

#[test]
fn result_depends_on_seed_but_not_memory_layout() {
    let frames = sample_clusters(2, 300, 5, &[-2.0, 2.0]);
    let by_column = Array2::from_shape_fn(frames.dim().f(), |index| frames[index]);
    let strided_frames = Array2::from_shape_fn((600, 5), |(t, i)| frames[(299 - t / 2, i)]);
    let training = Training { components: 4, ..Training::default() };
    let expected = training.fit(&[frames.view()]).unwrap();

    assert_eq!(training.fit(&[by_column.view()]).unwrap(), expected);
    assert_eq!(training.fit(&[strided_frames.slice(s![..;-2, ..])]).unwrap(), expected);
    let segments =
        [s![..0, ..], s![..7, ..], s![7..7, ..], s![7.., ..]].map(|rows| frames.slice(rows));
    assert_eq!(training.fit(&segments).unwrap(), expected);
    assert_ne!(Training { seed: 1, ..training }.fit(&[frames.view()]).unwrap(), expected);
}

#[cfg(feature = "serde")]
#[test]
fn settings_take_defaults_and_reject_unknown_keys() {
    let parse = serde_json::from_str::<Training>;
    let training = parse(r#"{"components": 8, "covariance": "diagonal"}"#).unwrap();
    assert_eq!(training, Training { components: 8, ..Training::default() });
    assert!(parse(r#"{"component": 8}"#).is_err());
}
