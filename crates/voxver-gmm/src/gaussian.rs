//! One component of a mixture.

use std::f64::consts::TAU;

use ndarray::{Array1, Array2};

use crate::{Covariance, Shape};

/// A weighted Gaussian.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Gaussian {
    pub(crate) weight: f64,
    pub(crate) mean: Array1<f64>,
    /// One entry for each of [`Shape::pairs`].
    pub(crate) covariance: Array1<f64>,
}

/// The inverse of a covariance.
pub(crate) struct Precision {
    /// One entry for each of [`Shape::pairs`].
    pub(crate) entries: Array1<f64>,
    /// The log-determinant of the covariance.
    pub(crate) log_determinant: f64,
}

impl Gaussian {
    pub(crate) fn variances(&self, shape: Shape) -> Array1<f64> {
        extract_diagonal(&self.covariance, shape)
    }

    /// The expected square of each dimension's distance from `centre`.
    pub(crate) fn compute_second_moments(&self, centre: &Array1<f64>, shape: Shape) -> Array1<f64> {
        self.variances(shape) + (&self.mean - centre).pow2()
    }

    /// `None` unless the covariance is positive definite.
    pub(crate) fn compute_precision(&self, shape: Shape) -> Option<Precision> {
        match shape.covariance {
            Covariance::Diagonal => Some(Precision {
                entries: self.covariance.recip(),
                log_determinant: self.covariance.ln().sum(),
            }),
            #[cfg(feature = "linalg")]
            Covariance::Full => crate::full::invert_covariance(&self.covariance, shape)
                .map(|(entries, log_determinant)| Precision { entries, log_determinant }),
        }
    }

    /// The log of the weighted density, as coefficients of the [terms](Shape::term_count) of a
    /// frame minus `centre`.
    pub(crate) fn compute_log_density_coefficients(
        &self,
        precision: &Precision,
        centre: &Array1<f64>,
        shape: Shape,
    ) -> Array1<f64> {
        let mean = &self.mean - centre;
        let mut linear_coefficients = Array1::zeros(shape.dimension);
        let mut quadratic_coefficients = Vec::with_capacity(precision.entries.len());
        for ((i, j), &entry) in shape.pairs().zip(&precision.entries) {
            // An off-diagonal entry also represents its transposed entry.
            let coefficient = if i == j { entry / 2.0 } else { entry };
            linear_coefficients[i] += coefficient * mean[j];
            linear_coefficients[j] += coefficient * mean[i];
            quadratic_coefficients.push(-coefficient);
        }
        let normaliser = shape.dimension as f64 * TAU.ln() + precision.log_determinant;
        let constant = self.weight.ln() - (normaliser + linear_coefficients.dot(&mean)) / 2.0;
        [constant].into_iter().chain(linear_coefficients).chain(quadratic_coefficients).collect()
    }

    /// Raises the covariance to at least `diag(floor)` in every direction. Returns whether it
    /// changed.
    pub(crate) fn apply_floor(&mut self, floor: &Array1<f64>, shape: Shape) -> bool {
        let floored_covariance = match shape.covariance {
            Covariance::Diagonal => self
                .covariance
                .iter()
                .zip(floor)
                .map(|(variance, &minimum)| variance.max(minimum))
                .collect(),
            #[cfg(feature = "linalg")]
            Covariance::Full => crate::full::apply_floor(&self.covariance, floor, shape),
        };
        std::mem::replace(&mut self.covariance, floored_covariance) != self.covariance
    }
}

/// The diagonal of a symmetric matrix that is stored as one entry for each of [`Shape::pairs`].
pub(crate) fn extract_diagonal(entries: &Array1<f64>, shape: Shape) -> Array1<f64> {
    Array1::from_shape_fn(shape.dimension, |i| entries[shape.diagonal_pair_index(i)])
}

/// The weighted mean of the components' means, rounded to `f32` so that the kernel can subtract
/// exactly this from each frame.
pub(crate) fn compute_centre(gaussians: &[Gaussian], shape: Shape) -> Array1<f64> {
    let mut mean = Array1::<f64>::zeros(shape.dimension);
    for gaussian in gaussians {
        mean.scaled_add(gaussian.weight, &gaussian.mean);
    }
    mean.mapv(|value| f64::from(value as f32))
}

/// The means minus `centre`, one per row, divided by each dimension's pooled standard deviation.
pub(crate) fn standardise_means(
    gaussians: &[Gaussian],
    centre: &Array1<f64>,
    shape: Shape,
) -> Array2<f32> {
    let compute_deviation = |i| {
        let compute_weighted_variance = |gaussian: &Gaussian| {
            gaussian.weight * gaussian.covariance[shape.diagonal_pair_index(i)]
        };
        gaussians.iter().map(compute_weighted_variance).sum::<f64>().sqrt()
    };
    let deviations = Array1::from_shape_fn(shape.dimension, compute_deviation);
    let standardise_mean =
        |(k, i): (usize, usize)| (gaussians[k].mean[i] - centre[i]) / deviations[i];
    Array2::from_shape_fn((shape.components, shape.dimension), |index| {
        standardise_mean(index) as f32
    })
}
