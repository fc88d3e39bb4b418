//! The kernel against a plain `f64` oracle, at every instruction level that the machine has.

use approx::assert_abs_diff_eq;
use ndarray::{Array1, Array2, ArrayView1};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::Covariance;

const COVARIANCES: &[Covariance] = &[
    Covariance::Diagonal,
    #[cfg(feature = "linalg")]
    Covariance::Full,
];

fn list_simd_levels() -> Vec<Level> {
    let widest_level = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let narrower_levels = [
        widest_level.as_sse2().map(Level::Sse2),
        widest_level.as_sse4_2().map(Level::Sse4_2),
        widest_level.as_avx2().map(Level::Avx2),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let narrower_levels = [None];
    narrower_levels.into_iter().flatten().chain([widest_level]).collect()
}

fn expand_terms(x: &Array1<f64>, shape: Shape) -> Array1<f64> {
    let products = shape.pairs().map(|(i, j)| x[i] * x[j]);
    [1.0].into_iter().chain(x.iter().copied()).chain(products).collect()
}

/// A frame's score, and each component's posterior.
fn compute_posteriors(scores: ArrayView1<f64>, assignment: Assignment) -> (f64, Array1<f64>) {
    let max_score = scores.fold(f64::MIN, |max_score, &score| max_score.max(score));
    let posteriors = scores.mapv(|score| match assignment {
        Assignment::Posterior => (score - max_score).exp(),
        Assignment::Best => f64::from(score == max_score),
    });
    (max_score + posteriors.sum().ln(), &posteriors / posteriors.sum())
}

fn assert_matches_oracle(shape: Shape, assignment: Assignment, frame_count: usize) {
    let mut rng = ChaCha8Rng::seed_from_u64(frame_count as u64);
    let frames = Array2::from_shape_simple_fn((frame_count, shape.dimension), || {
        rng.random_range(2.0..4.0_f32)
    });
    let centre = Array1::from_shape_fn(shape.dimension, |i| 3.0 + i as f64 / 256.0);
    let term_count =
        if assignment == Assignment::Best { 1 + shape.dimension } else { shape.term_count() };
    let coefficients = Array2::from_shape_simple_fn((shape.components, term_count), || {
        rng.random_range(-1.0..1.0)
    });

    let mut score = 0.0;
    let mut sums = Array2::<f64>::zeros((shape.components, shape.term_count()));
    for frame in frames.outer_iter() {
        let terms = expand_terms(&(frame.mapv(f64::from) - &centre), shape);
        let scores = coefficients.dot(&terms.slice(ndarray::s![..term_count]));
        let (frame_score, posteriors) = compute_posteriors(scores.view(), assignment);
        score += frame_score;
        for (mut sums, posterior) in sums.outer_iter_mut().zip(posteriors) {
            sums.scaled_add(posterior, &terms);
        }
    }

    let reversed_lanes = (0..shape.components).rev().collect();
    let mut kernel =
        Kernel::new(&coefficients, reversed_lanes, &centre, assignment, shape).unwrap();
    let recordings = [frames.view()];
    let frames = Frames::new(&recordings, shape.dimension).unwrap();
    for level in list_simd_levels() {
        kernel.level = level;
        // Scores reach about 10, where `f32` is good to 1e-6, and the errors of frames are
        // independent. A frame that was dropped or misplaced would be off by about 1.
        let epsilon = 2e-5 * (frame_count as f64).sqrt();
        let totals = kernel.run_pass(&frames, 0..frame_count, shape.term_count());
        assert_abs_diff_eq!(totals.score * LN_2, score, epsilon = epsilon);
        assert_abs_diff_eq!(
            totals.to_component_matrix(&kernel.lanes, shape.term_count()),
            sums,
            epsilon = epsilon
        );
        let linear_term_count = 1 + shape.dimension;
        assert_eq!(
            kernel.accumulate_sums(&frames, linear_term_count).unwrap().1,
            totals.to_component_matrix(&kernel.lanes, linear_term_count)
        );
        assert_eq!(
            kernel.compute_score(&frames).unwrap(),
            totals.score * LN_2,
            "{level:?}, {shape}"
        );
    }
}

#[test]
fn kernel_matches_oracle_at_every_simd_level() {
    // Each size sits on or just past the edge of a vector, panel, tile, block or task.
    let sizes = [
        (1, 1, 1),
        (3, 2, 7),
        (32, 16, block::BLOCK_FRAMES),
        (33, 17, block::BLOCK_FRAMES + 1),
        (100, 33, 300),
        (5, 13, 2 * TASK_FRAMES + 5),
    ];
    for (components, dimension, frames) in sizes {
        for &covariance in COVARIANCES {
            for assignment in [Assignment::Posterior, Assignment::Best] {
                assert_matches_oracle(
                    Shape { components, dimension, covariance },
                    assignment,
                    frames,
                );
            }
        }
    }
}

#[test]
fn panel_prunes_frames_with_negligible_posteriors() {
    // Component 0 scores x bits, the last scores 0, and the others are negligible.
    let shape =
        Shape { components: PANEL_WIDTH + 1, dimension: 1, covariance: Covariance::Diagonal };
    let mut coefficients = Array2::zeros((shape.components, shape.term_count()));
    coefficients.slice_mut(ndarray::s![1..PANEL_WIDTH, 0]).fill(-1e3);
    coefficients[(0, 1)] = LN_2;
    let (lanes, centre) = ((0..=PANEL_WIDTH).collect(), Array1::zeros(1));
    let mut kernel =
        Kernel::new(&coefficients, lanes, &centre, Assignment::Posterior, shape).unwrap();
    let recording = ndarray::array![[21.0], [-19.0], [-21.0], [0.0], [19.0], [30.0]];
    let recordings = [recording.view()];
    for level in list_simd_levels() {
        kernel.level = level;
        let (_, sums) = kernel.accumulate_sums(&Frames::new(&recordings, 1).unwrap(), 2).unwrap();
        let small_posterior = 1.0 / (1.0 + 2f64.powi(19));
        let expected = ndarray::array![
            [3.5, 70.0 - 38.0 * small_posterior],
            [2.5, -40.0 + 38.0 * small_posterior]
        ];
        // Sums up to 70 are rounded to `f32`. The small posteriors contribute 7e-5.
        let actual = sums.select(ndarray::Axis(0), &[0, PANEL_WIDTH]);
        assert_abs_diff_eq!(actual, expected, epsilon = 1e-5);

        let distant_frames = [recording.slice(ndarray::s![..1, ..])];
        assert_eq!(
            kernel.accumulate_sums(&Frames::new(&distant_frames, 1).unwrap(), 2).unwrap().1
                [(PANEL_WIDTH, 0)],
            0.0
        );
    }
}

#[test]
fn kernel_reports_non_finite_frame_at_every_simd_level() {
    let shape = Shape { components: 40, dimension: 3, covariance: Covariance::Diagonal };
    let coefficients = Array2::from_elem((shape.components, shape.term_count()), -0.5);
    for assignment in [Assignment::Posterior, Assignment::Best] {
        let mut kernel =
            Kernel::new(&coefficients, (0..40).collect(), &Array1::zeros(3), assignment, shape)
                .unwrap();
        for level in list_simd_levels() {
            kernel.level = level;
            for invalid in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
                let mut frames = Array2::zeros((100, 3));
                frames[(80, 2)] = invalid;
                let error = kernel.compute_score(&Frames::new(&[frames.view()], 3).unwrap());
                let is_located =
                    matches!(error, Err(Error::NotFinite { frame: 80, dimension: 2, .. }));
                assert!(is_located, "{invalid} at {level:?} gave {error:?}");
            }
        }
    }
}
