//! Property tests over random frames.

use approx::abs_diff_eq;
use ndarray::{Array2, Axis};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use voxver_gmm::{Error, Training};

use crate::{list_trainings, sample_clusters};

fn frames() -> impl Strategy<Value = Array2<f32>> {
    let centres = prop::collection::vec(-4.0..4.0_f32, 1..5);
    (any::<u64>(), 150..400_usize, 1..8_usize, centres).prop_map(
        |(seed, frames, dimension, centres)| sample_clusters(seed, frames, dimension, &centres),
    )
}

/// A few frames that repeat, at any scale and any distance from the origin.
fn generate_degenerate_frames() -> impl Strategy<Value = Array2<f32>> {
    let value = prop_oneof![Just(0.0), Just(9999.0), -1.0..1.0_f32, prop::num::f32::NORMAL];
    (prop::collection::vec(value, 1..8), 4..40_usize, 1..6_usize).prop_map(
        |(values, frames, dimension)| {
            Array2::from_shape_fn((frames, dimension), |(t, i)| values[(t * t + i) % values.len()])
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn em_never_lowers_likelihood(frames in frames(), components in 1..6_usize) {
        for training in list_trainings(components) {
            let mut mixture = Training { iterations: 0, ..training }.fit(&[frames.view()])?.mixture;
            for _ in 0..8 {
                let statistics = mixture.statistics(&[frames.view()])?;
                mixture = training.reestimate(&mixture, &statistics)?.mixture;
                let gain = mixture.log_likelihood(frames.view())? - statistics.log_likelihood();
                // A frame's log-likelihood is near -10, and is computed in `f32`.
                prop_assert!(gain / statistics.frames() > -1e-5, "gained {gain}");
            }
        }
    }

    #[test]
    fn statistics_are_additive(frames in frames(), split_index in 0..150_usize, components in 1..6_usize) {
        let (head, tail) = frames.view().split_at(Axis(0), split_index);
        for training in list_trainings(components) {
            let mixture = Training { iterations: 0, ..training }.fit(&[frames.view()])?.mixture;
            let whole_statistics = mixture.statistics(&[frames.view()])?;
            prop_assert_eq!(&mixture.statistics(&[head, tail])?, &whole_statistics);

            let mut parts = mixture.statistics(&[head])?;
            parts.add(&mixture.statistics(&[tail])?)?;
            prop_assert_eq!(parts.frames(), whole_statistics.frames());
            let from_parts = training.reestimate(&mixture, &parts)?.mixture;
            let from_whole = training.reestimate(&mixture, &whole_statistics)?.mixture;
            // The `f32` sums are grouped differently, and squares reach about 50.
            prop_assert!(abs_diff_eq!(from_parts.weights(), from_whole.weights(), epsilon = 1e-6));
            prop_assert!(abs_diff_eq!(from_parts.means(), from_whole.means(), epsilon = 1e-5));
            prop_assert!(abs_diff_eq!(from_parts.variances(), from_whole.variances(), epsilon = 5e-5));
        }
    }

    #[test]
    fn statistics_of_different_mixtures_are_additive(frames in frames(), shift in -50.0..50.0_f32) {
        let shifted_frames = &frames + shift;
        let all_frames = ndarray::concatenate![Axis(0), frames, shifted_frames].mapv(f64::from);
        for training in list_trainings(1) {
            let original_mixture = training.fit(&[frames.view()])?.mixture;
            let shifted_mixture = training.fit(&[shifted_frames.view()])?.mixture;
            let mut statistics = original_mixture.statistics(&[frames.view()])?;
            statistics.add(&shifted_mixture.statistics(&[shifted_frames.view()])?)?;
            let pooled_mixture = training.reestimate(&original_mixture, &statistics)?.mixture;
            // Each set is summed in `f32` about its own mean. The shift multiplies that error.
            let mean = all_frames.mean_axis(Axis(0)).unwrap();
            let variance = all_frames.var_axis(Axis(0), 0.0);
            prop_assert!(abs_diff_eq!(pooled_mixture.means().row(0), mean, epsilon = 1e-5));
            prop_assert!(abs_diff_eq!(pooled_mixture.variances().row(0), variance, epsilon = 1e-4));
        }
    }

    #[test]
    fn training_succeeds_unless_squares_overflow(frames in generate_degenerate_frames()) {
        for training in list_trainings(4) {
            match training.fit(&[frames.view()]) {
                Ok(fit) => prop_assert!(fit.mixture.log_likelihood(frames.view())?.is_finite()),
                Err(Error::Overflow { magnitude }) => prop_assert!(magnitude > 1e17),
                Err(error) => prop_assert!(false, "{error}"),
            }
        }
    }
}
