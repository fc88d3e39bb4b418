//! Zhang and Zhu's equations, on cases small enough to work on paper.

use std::f64::consts::TAU;

use approx::assert_abs_diff_eq;
use ndarray::array;
use voxver_gmm::{Mixture, Training};

use crate::{build_mixture, to_column};

/// The kernel works in `f32`, on squares of up to about 50.
const TOLERANCE: f64 = 2e-5;

/// Components so far apart that each frame below has a posterior of 1 for one of them.
fn build_separated_mixture() -> Mixture {
    build_mixture(&[0.5, 0.5], &[0.0, 10.0], &[1.0, 1.0])
}

#[test]
fn likelihood_is_weighted_sum_of_densities() {
    let mixture = build_mixture(&[0.25, 0.75], &[0.0, 2.0], &[1.0, 4.0]);
    let at_0 = (0.25 + 0.75 * (-0.5_f64).exp() / 2.0) / TAU.sqrt();
    let at_2 = (0.25 * (-2.0_f64).exp() + 0.75 / 2.0) / TAU.sqrt();
    let total = mixture.log_likelihood(to_column(&[0.0, 2.0]).view()).unwrap();
    assert_abs_diff_eq!(total, (at_0 * at_2).ln(), epsilon = TOLERANCE);
}

#[test]
fn eq_5_to_7_weight_frames_by_posterior() {
    // Midway the densities are equal, so the weights decide. At 0 they differ by e².
    let mixture = build_mixture(&[0.25, 0.75], &[0.0, 2.0], &[1.0, 1.0]);
    let at_0 = 1.0 / (1.0 + 3.0 * (-2.0_f64).exp());
    let statistics = mixture.statistics(&[to_column(&[1.0, 0.0]).view()]).unwrap();
    assert_abs_diff_eq!(
        statistics.occupancies(),
        array![0.25 + at_0, 1.75 - at_0],
        epsilon = TOLERANCE
    );
    assert_abs_diff_eq!(statistics.first_order(), to_column(&[0.25, 0.75]), epsilon = TOLERANCE);
}

#[test]
fn eq_4_8_and_9_pool_all_speakers() {
    // The first component takes -1, 0 and 4; the second takes 9 and 13.
    let speakers = [to_column(&[-1.0, 9.0, 0.0]), to_column(&[13.0, 4.0])];
    let narrow_mixture = build_mixture(&[0.5, 0.5], &[0.0, 11.0], &[1.0, 1.0]);
    let statistics = narrow_mixture.statistics(&[speakers[0].view(), speakers[1].view()]).unwrap();
    let updated_mixture =
        Training::default().reestimate(&narrow_mixture, &statistics).unwrap().mixture;
    assert_abs_diff_eq!(updated_mixture.weights(), array![0.6, 0.4], epsilon = TOLERANCE);
    assert_abs_diff_eq!(updated_mixture.means(), to_column(&[1.0, 11.0]), epsilon = TOLERANCE);
    assert_abs_diff_eq!(
        updated_mixture.variances(),
        to_column(&[14.0 / 3.0, 4.0]),
        epsilon = TOLERANCE
    );
}

#[cfg(feature = "linalg")]
#[test]
fn eq_9_gives_full_covariance_about_new_mean() {
    let identity = array![[[1.0, 0.0], [0.0, 1.0]]];
    let start =
        Mixture::full(array![1.0].view(), array![[0.0, 0.0]].view(), identity.view()).unwrap();
    // Less their mean (2, 1), these are (-2, -1), (0, 1) and (2, 0).
    let frames = array![[0.0, 0.0], [2.0, 2.0], [4.0, 1.0]];
    let statistics = start.statistics(&[frames.view()]).unwrap();
    let updated_mixture = Training::default().reestimate(&start, &statistics).unwrap().mixture;
    let expected = array![[[8.0, 2.0], [2.0, 2.0]]] / 3.0;
    assert_abs_diff_eq!(updated_mixture.covariances(), expected, epsilon = TOLERANCE);
}

#[test]
fn eq_10_to_12_weight_new_speaker_by_rho() {
    let (enrolled_frames, new_speaker) = (to_column(&[-1.0, 1.0, 9.0, 11.0]), to_column(&[3.0]));
    let all_speakers = build_separated_mixture()
        .statistics(&[enrolled_frames.view(), new_speaker.view()])
        .unwrap();
    let new_speaker = build_separated_mixture().statistics(&[new_speaker.view()]).unwrap();
    let run_update = |rho| {
        Training::default()
            .real_time_update(&build_separated_mixture(), &all_speakers, &new_speaker, rho)
            .unwrap()
    };

    // With ρ = 3/4 an enrolled frame counts 1/4, and the newcomer's 1/4 + 3/4. The first
    // component then has occupancy 3/2, sum 3 and sum of squares 19/2.
    let updated_mixture = run_update(0.75).mixture;
    assert_abs_diff_eq!(updated_mixture.weights(), array![0.75, 0.25], epsilon = TOLERANCE);
    assert_abs_diff_eq!(updated_mixture.means(), to_column(&[2.0, 10.0]), epsilon = TOLERANCE);
    assert_abs_diff_eq!(
        updated_mixture.variances(),
        to_column(&[7.0 / 3.0, 1.0]),
        epsilon = TOLERANCE
    );

    assert_eq!(
        run_update(0.0),
        Training::default().reestimate(&build_separated_mixture(), &all_speakers).unwrap()
    );
    assert_eq!(
        run_update(1.0),
        Training::default().reestimate(&build_separated_mixture(), &new_speaker).unwrap()
    );
}
