//! The M-step: estimates a mixture from statistics, with variance flooring and reseeding.

use std::iter::zip;

use ndarray::Array1;

use crate::gaussian::{self, Gaussian};
use crate::mixture::MAX_DEVIATIONS;
use crate::{Error, Mixture, Shape, Statistics};

/// The variance of a dimension that is zero in every frame. Its reciprocal is small enough to score
/// non-zero frames in `f32`.
const MIN_VARIANCE: f64 = 1e-20;

/// How far each half of a split component moves, in standard deviations.
const SPLIT_OFFSET: f64 = 0.2;

/// An estimated mixture, with diagnostics of its training.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fit {
    /// The estimate.
    pub mixture: Mixture,
    /// The number of EM iterations run.
    pub iterations: usize,
    /// Whether EM stopped at its tolerance. Always false for a one-step update.
    pub converged: bool,
    /// The number of times that a component with an occupancy under half a frame was replaced by
    /// splitting the component with the largest weight.
    pub reseeded: usize,
    /// The number of components of the estimate with a floored variance.
    pub floored: usize,
}

/// The maximum-likelihood mixture for `statistics` whose variances are at least `variance_floor`
/// times those of all the frames together.
pub(crate) fn run_m_step(statistics: &Statistics, variance_floor: f64) -> Result<Fit, Error> {
    let (shape, frames) = (statistics.shape(), statistics.frames());
    // Half a frame, or less if the statistics have been scaled down.
    let min_occupancy = (0.01 * frames / shape.components as f64).min(0.5);
    let estimate_gaussian = |(component, &occupancy): (usize, &f64)| {
        (occupancy >= min_occupancy).then(|| statistics.estimate_component(component))
    };
    let estimates: Vec<_> =
        statistics.occupancies().iter().enumerate().map(estimate_gaussian).collect();
    let reseeded_count = estimates.iter().filter(|estimate| estimate.is_none()).count();
    if !(frames.is_finite() && frames > 0.0) || reseeded_count == shape.components {
        return Err(Error::NoStatistics { frames });
    }

    let (mixture, floored_count) =
        build_mixture(reseed_components(estimates, shape), variance_floor, shape)?;
    Ok(Fit {
        mixture,
        iterations: 1,
        converged: false,
        reseeded: reseeded_count,
        floored: floored_count,
    })
}

/// Extrapolates past `latest_model` by `momentum` times the step from `previous_model`.
///
/// Weights and variances are extrapolated geometrically and correlations are unchanged, so the
/// result is a valid mixture.
pub(crate) fn extrapolate_mixture(
    previous_model: &Mixture,
    latest_model: &Mixture,
    momentum: f64,
    variance_floor: f64,
) -> Result<Mixture, Error> {
    let shape = latest_model.shape();
    let extrapolate_component = |(previous_gaussian, latest_gaussian): (&Gaussian, &Gaussian)| {
        let scales = (latest_gaussian.variances(shape) / previous_gaussian.variances(shape))
            .powf(momentum / 2.0);
        let entries = zip(shape.pairs(), &latest_gaussian.covariance);
        Gaussian {
            weight: latest_gaussian.weight
                * (latest_gaussian.weight / previous_gaussian.weight).powf(momentum),
            mean: (&latest_gaussian.mean - &previous_gaussian.mean) * momentum
                + &latest_gaussian.mean,
            covariance: entries.map(|((i, j), entry)| entry * scales[i] * scales[j]).collect(),
        }
    };
    let gaussians = zip(previous_model.gaussians(), latest_model.gaussians())
        .map(extrapolate_component)
        .collect();
    Ok(build_mixture(gaussians, variance_floor, shape)?.0)
}

/// Normalises the weights and floors the covariances. Also returns the number of floored
/// components.
fn build_mixture(
    mut gaussians: Vec<Gaussian>,
    variance_floor: f64,
    shape: Shape,
) -> Result<(Mixture, usize), Error> {
    let total: f64 = gaussians.iter().map(|gaussian| gaussian.weight).sum();
    for gaussian in &mut gaussians {
        gaussian.weight /= total;
    }
    let floored_count = floor_covariances(&mut gaussians, variance_floor, shape);
    Ok((Mixture::new(gaussians, shape)?, floored_count))
}

/// Replaces each missing component by splitting the one with the largest weight. The others keep
/// their indices, so that earlier statistics remain aligned.
fn reseed_components(mut estimates: Vec<Option<Gaussian>>, shape: Shape) -> Vec<Gaussian> {
    while let Some(empty_index) = estimates.iter().position(Option::is_none) {
        let largest_component =
            estimates.iter_mut().flatten().max_by(|a, b| a.weight.total_cmp(&b.weight));
        let largest_component =
            largest_component.expect("at least one component has non-zero occupancy");
        let offset = largest_component
            .variances(shape)
            .mapv(|variance| SPLIT_OFFSET * variance.max(0.0).sqrt());
        largest_component.weight /= 2.0;
        let split_component =
            Gaussian { mean: &largest_component.mean + &offset, ..largest_component.clone() };
        largest_component.mean -= &offset;
        estimates[empty_index] = Some(split_component);
    }
    estimates.into_iter().flatten().collect()
}

/// Floors the covariances, and counts the components that it changed.
fn floor_covariances(gaussians: &mut [Gaussian], variance_floor: f64, shape: Shape) -> usize {
    let centre = gaussian::compute_centre(gaussians, shape);
    let mut pooled_variance = Array1::<f64>::zeros(shape.dimension);
    for gaussian in gaussians.iter() {
        pooled_variance
            .scaled_add(gaussian.weight, &gaussian.compute_second_moments(&centre, shape));
    }
    // Even a constant dimension is known only to `f32` precision.
    let rounding_variance = (&centre * f64::from(f32::EPSILON)).pow2() + MIN_VARIANCE;
    let global_floor =
        compute_elementwise_max(pooled_variance * variance_floor, &rounding_variance);
    // Keeps even a component that sits on a far outlier well within `MAX_DEVIATIONS`.
    let resolution = 2.0 * shape.dimension as f64 / MAX_DEVIATIONS.powi(2);

    let mut floored_count = 0;
    for gaussian in gaussians {
        let floor = compute_elementwise_max(
            gaussian.compute_second_moments(&centre, shape) * resolution,
            &global_floor,
        );
        floored_count += usize::from(gaussian.apply_floor(&floor, shape));
    }
    floored_count
}

fn compute_elementwise_max(mut left: Array1<f64>, right: &Array1<f64>) -> Array1<f64> {
    left.zip_mut_with(right, |left, &right| *left = left.max(right));
    left
}
