//! Initialisation for EM: greedy k-means++, then Lloyd's algorithm on the mixture kernel.

use fearless_simd::{Level, dispatch};
use ndarray::{Array1, Array2, ArrayView1, Axis, s};
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::seq::index;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::frames::Frames;
use crate::kernel::{Assignment, Kernel};
use crate::{Error, Shape, Statistics};

/// EM refines the same centres, so k-means need not converge.
const LLOYD_ITERATIONS: usize = 10;

/// Seeding costs frames × components, so it samples this many frames per component.
const SAMPLE_PER_COMPONENT: usize = 16;
/// The minimum number of frames sampled for seeding.
const MIN_SAMPLE_SIZE: usize = 2048;

/// Clusters the frames, and returns the statistics of the clusters. Each iteration extrapolates the
/// centres by `momentum` of the iteration index times their last update.
pub(crate) fn fit_kmeans(
    frames: &Frames,
    shape: Shape,
    seed: u64,
    momentum: impl Fn(usize) -> f64,
) -> Result<Statistics, Error> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let sample = sample_frames(frames, shape, &mut rng)?;
    let mut centres = seed_centres(&sample, shape.components, &mut rng);
    let mut previous_centres = centres.clone();
    for iteration in 0..LLOYD_ITERATIONS {
        let extrapolated_centres = (&centres - &previous_centres) * momentum(iteration) + &centres;
        previous_centres.assign(&centres);
        let (kernel, origin) = build_assignment_kernel(frames, &extrapolated_centres, shape)?;
        // Only the last pass needs the covariances.
        let (_, clusters) = kernel.accumulate_sums(frames, 1 + shape.dimension)?;
        for (mut centre, sums) in centres.outer_iter_mut().zip(clusters.outer_iter()) {
            // An empty cluster keeps its centre. If it is empty at the end, the M-step reseeds it.
            let occupancy = sums[0];
            if occupancy > 0.0 {
                centre.assign(&((&sums.slice(s![1..]) + occupancy * &origin) / occupancy));
            }
        }
    }
    build_assignment_kernel(frames, &centres, shape)?.0.accumulate_statistics(frames)
}

/// Builds a kernel that assigns each frame `x` to its nearest centre `c`, which has the largest
/// `c·x - c·c / 2`. Also returns the origin of both.
fn build_assignment_kernel(
    frames: &Frames,
    centres: &Array2<f64>,
    shape: Shape,
) -> Result<(Kernel, Array1<f64>), Error> {
    let origin = (centres.sum_axis(Axis(0)) / centres.nrows() as f64).mapv(|x| f64::from(x as f32));
    let centres = centres - &origin;
    let mut coefficients = Array2::zeros((shape.components, 1 + shape.dimension));
    coefficients.column_mut(0).assign(&(centres.pow2().sum_axis(Axis(1)) / -2.0));
    coefficients.slice_mut(s![.., 1..]).assign(&centres);
    // Only one panel is active per frame, for any lane order.
    let lanes = (0..shape.components).collect();
    let kernel = Kernel::new(&coefficients, lanes, &origin, Assignment::Best, shape);
    Ok((kernel.map_err(|_| frames.locate_error())?, origin))
}

/// Frames drawn without replacement, as dimensions × frames so that distances vectorise.
fn sample_frames(frames: &Frames, shape: Shape, rng: &mut impl Rng) -> Result<Array2<f32>, Error> {
    let size = (SAMPLE_PER_COMPONENT * shape.components).max(MIN_SAMPLE_SIZE).min(frames.len());
    let mut sample = Array2::zeros((shape.dimension, size));
    let mut frame = vec![0.0; shape.dimension];
    for (mut column, frame_index) in
        sample.columns_mut().into_iter().zip(index::sample(rng, frames.len(), size))
    {
        frames.copy_to(frame_index..frame_index + 1, &mut frame);
        column.assign(&ArrayView1::from(&frame));
    }
    // No squared distance exceeds four times this sum.
    if (4.0 * sample.pow2().sum()).is_finite() { Ok(sample) } else { Err(frames.locate_error()) }
}

/// Greedy k-means++: each centre is the best of a few frames, drawn in proportion to their
/// squared distance from the centres so far.
fn seed_centres(sample: &Array2<f32>, count: usize, rng: &mut impl Rng) -> Array2<f64> {
    let candidate_count = 2 + (count as f64).ln() as usize;
    // The sample is in random order, so its first frame is a uniform draw.
    let mut centre_indices = vec![0];
    let mut min_distances = compute_squared_distances(sample, 0);
    while centre_indices.len() < count {
        let Ok(distribution) =
            WeightedIndex::new(min_distances.iter().map(|&distance| f64::from(distance)))
        else {
            // Every frame is on a centre already, so the rest can only repeat them.
            centre_indices.resize(count, 0);
            break;
        };
        let try_candidate = |candidate| {
            let mut distances = compute_squared_distances(sample, candidate);
            distances.zip_mut_with(&min_distances, |distance_to_candidate, &min_distance| {
                *distance_to_candidate = distance_to_candidate.min(min_distance);
            });
            (distances.sum(), candidate, distances)
        };
        let candidate_results =
            distribution.sample_iter(&mut *rng).take(candidate_count).map(try_candidate);
        let (_, best_candidate, distances) = candidate_results
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .expect("there are at least two candidates");
        centre_indices.push(best_candidate);
        min_distances = distances;
    }
    sample.select(Axis(1), &centre_indices).t().mapv(f64::from)
}

/// The squared distance of every frame of the sample from one of them.
fn compute_squared_distances(sample: &Array2<f32>, origin_index: usize) -> Array1<f32> {
    let rows =
        sample.as_slice().expect("the sample is stored by rows").chunks_exact(sample.ncols());
    let mut distances = vec![0.0; sample.ncols()];
    // The compiler vectorises this loop, at the widest level that the machine has.
    dispatch!(Level::new(), _ => for values in rows {
        let origin = values[origin_index];
        for (sum, value) in distances.iter_mut().zip(values) {
            *sum += (value - origin).powi(2);
        }
    });
    distances.into()
}
