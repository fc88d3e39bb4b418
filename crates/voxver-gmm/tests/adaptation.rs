//! MAP adaptation, linear scoring and the session subspace.

use approx::assert_abs_diff_eq;
use ndarray::{Array2, array};
use voxver_gmm::{CentredStatistics, Error, Mixture};
use voxver_lapack as _;

fn build_ubm() -> Mixture {
    let (means, variances) = (array![[-10.0, 0.0], [10.0, 1.0]], array![[1.0, 4.0], [4.0, 0.25]]);
    Mixture::diagonal(array![0.5, 0.5].view(), means.view(), variances.view()).unwrap()
}

fn accumulate_centred(frames: &Array2<f32>) -> CentredStatistics {
    build_ubm().centred_statistics(&[frames.view()]).unwrap()
}

#[test]
fn map_moves_each_mean_in_proportion_to_occupancy() {
    let frames = array![[12.0, 2.0], [14.0, 2.0], [13.0, 2.0]];
    let statistics = build_ubm().statistics(&[frames.view()]).unwrap();
    let adapted_mixture = build_ubm().adapt_means(&statistics, 1.0).unwrap();
    // The kernel's posteriors are `f32`.
    assert_abs_diff_eq!(
        adapted_mixture.means(),
        array![[-10.0, 0.0], [12.25, 1.75]],
        epsilon = 1e-5
    );
    assert_eq!(adapted_mixture.variances(), build_ubm().variances());
    let offsets = accumulate_centred(&frames).offsets(1.0).unwrap();
    assert_abs_diff_eq!(offsets, array![[0.0, 0.0], [1.125, 1.5]], epsilon = 1e-5);
}

#[test]
fn linear_score_approximates_likelihood_ratio_for_small_offsets() {
    let (enrollment, test) = (array![[12.0, 2.0], [-9.0, 1.0]], array![[13.0, 1.5], [-8.0, 3.0]]);
    let statistics = build_ubm().statistics(&[enrollment.view()]).unwrap();
    let compute_likelihood = |mixture: Mixture| mixture.log_likelihood(test.view()).unwrap() / 2.0;
    let exact_ratio = compute_likelihood(build_ubm().adapt_means(&statistics, 50.0).unwrap())
        - compute_likelihood(build_ubm());
    let offsets = accumulate_centred(&enrollment).offsets(50.0).unwrap();
    // The term left out is half the squared offset, which here is about 1% of the score.
    approx::assert_relative_eq!(
        accumulate_centred(&test).linear_score(offsets.view()).unwrap(),
        exact_ratio,
        max_relative = 0.02
    );
}

#[test]
fn invalid_statistics_are_typed_errors() {
    let statistics = CentredStatistics::new(array![1.0], array![[1.0]]).unwrap();
    assert!(matches!(statistics.offsets(f64::NAN), Err(Error::Setting { name: "relevance", .. })));
    assert!(statistics.clone().add(&accumulate_centred(&array![[0.0, 0.0]])).is_err());
    assert!(CentredStatistics::new(array![-1.0], array![[1.0]]).is_err());
    assert!(CentredStatistics::new(array![1.0], array![[f32::NAN]]).is_err());
    assert!(CentredStatistics::new(array![1.0, 1.0], array![[1.0]]).is_err());
}

#[cfg(feature = "linalg")]
mod sessions {
    use ndarray::{Array1, Array3};
    use rand::{RngExt, SeedableRng};
    use rand_distr::StandardNormal;
    use voxver_gmm::{SessionSubspace, SessionTraining};

    use super::*;

    #[test]
    fn compensation_matches_hand_computed_example() {
        // UᵀNU = 3·1 + 1·4 = 7 and UᵀF = 6 + 2·5 = 16, so x = 16 / 8 = 2.
        let subspace = SessionSubspace::new(array![[[1.0, 0.0], [0.0, 2.0]]]).unwrap();
        let statistics =
            CentredStatistics::new(array![3.0, 1.0], array![[6.0, 1.0], [1.0, 5.0]]).unwrap();
        let compensated_statistics = subspace.compensate(&statistics).unwrap();
        assert_abs_diff_eq!(
            compensated_statistics.first_order(),
            array![[0.0, 1.0], [1.0, 1.0]],
            epsilon = 1e-6
        );

        let other_statistics = accumulate_centred(&array![[9.0, 0.0], [-9.0, 1.0]]);
        let batch = subspace.compensate_all(&[&other_statistics, &statistics]).unwrap();
        assert_eq!(
            batch,
            [subspace.compensate(&other_statistics).unwrap(), compensated_statistics]
        );

        let rank_zero = SessionSubspace::new(Array3::zeros((0, 2, 2))).unwrap();
        assert_eq!(rank_zero.compensate(&statistics).unwrap(), statistics);
    }

    #[test]
    fn training_recovers_direction_and_norm_at_any_thread_count() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let mut sample_normal = || rng.sample::<f32, _>(StandardNormal);
        let true_direction = Array2::from_shape_fn((4, 3), |_| 0.5 * sample_normal());
        let mut sample_speaker = || -> Vec<CentredStatistics> {
            let speaker_offsets = Array2::from_shape_fn((4, 3), |_| sample_normal());
            let sample_recording = |_| {
                let means = &speaker_offsets + &true_direction * sample_normal();
                let sums = means.mapv(|mean| 100.0 * mean + 10.0 * sample_normal());
                CentredStatistics::new(Array1::from_elem(4, 100.0), sums).unwrap()
            };
            (0..20).map(sample_recording).collect()
        };
        let speakers: Vec<_> = (0..40).map(|_| sample_speaker()).collect();
        let fit_subspace = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let training = SessionTraining { rank: 1, iterations: 10, seed: 0 };
            pool.install(|| training.fit(&speakers, 1.0)).unwrap().directions().to_owned()
        };
        let actual = fit_subspace(1);
        assert_eq!(actual, fit_subspace(2));

        let (actual, true_direction) = (actual.flatten(), true_direction.flatten());
        let norms = [actual.dot(&actual).sqrt(), true_direction.dot(&true_direction).sqrt()];
        assert!(actual.dot(&true_direction).abs() / (norms[0] * norms[1]) > 0.999);
        // 800 sessions give a deviation to 2.5%, and each speaker's offsets absorb another 2.5%.
        approx::assert_relative_eq!(norms[0], norms[1], max_relative = 0.1);
    }
}
