//! A validated, immutable Gaussian mixture.

use std::fmt;
use std::sync::OnceLock;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use crate::frames::Frames;
use crate::gaussian::{self, Gaussian};
use crate::kernel::{Assignment, Kernel, assign_lanes_by_proximity};
use crate::{Covariance, Error, Shape, Statistics};

/// The maximum distance of a component from the mixture's mean, in its standard deviations. The
/// kernel sums terms up to the square of this in `f32`, so a frame's log-likelihood is then
/// accurate to about 0.1. Speech mixtures are within a few tens, where it is accurate to 1e-4.
pub(crate) const MAX_DEVIATIONS: f64 = 1000.0;

/// Converts the kernel's sums to centred statistics. Both arrays are components × dimensions.
#[derive(Clone)]
pub(crate) struct Standardiser {
    /// Relative to the kernel's centre.
    pub(crate) means: Array2<f64>,
    /// The reciprocals of the standard deviations.
    pub(crate) scales: Array2<f64>,
}

/// A Gaussian mixture model (GMM), such as a universal background model (UBM) or a speaker model.
///
/// ```
/// # use voxver_lapack as _;
/// use ndarray::array;
/// use voxver_gmm::Mixture;
///
/// let normal = Mixture::diagonal(array![1.0].view(), array![[0.0]].view(), array![[1.0]].view())?;
/// let at_the_mean = normal.log_likelihood(array![[0.0]].view())?;
/// assert!((at_the_mean + std::f64::consts::TAU.ln() / 2.0).abs() < 1e-6);
/// # Ok::<(), voxver_gmm::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias("GMM", "UBM"))]
pub struct Mixture {
    shape: Shape,
    gaussians: Vec<Gaussian>,
    kernel: Kernel,
    /// Cached, since computing it takes longer than a short recording's statistics.
    standardiser: OnceLock<Standardiser>,
}

impl Mixture {
    /// A mixture with diagonal covariances. `means` and `variances` are components × dimensions.
    /// The weights must be positive and sum to 1.
    pub fn diagonal(
        weights: ArrayView1<f64>,
        means: ArrayView2<f64>,
        variances: ArrayView2<f64>,
    ) -> Result<Self, Error> {
        Error::require_shape("variances", variances.shape(), means.shape())?;
        Self::from_arrays(weights, means, Covariance::Diagonal, |k, (i, _)| variances[(k, i)])
    }

    /// A mixture with full covariances, which are components × dimensions × dimensions.
    #[cfg(feature = "linalg")]
    pub fn full(
        weights: ArrayView1<f64>,
        means: ArrayView2<f64>,
        covariances: ndarray::ArrayView3<f64>,
    ) -> Result<Self, Error> {
        let (components, dimension) = means.dim();
        Error::require_shape(
            "covariances",
            covariances.shape(),
            &[components, dimension, dimension],
        )?;
        let mixture = Self::from_arrays(weights, means, Covariance::Full, |k, (i, j)| {
            covariances[(k, i, j)]
        })?;
        for (component, matrix) in covariances.outer_iter().enumerate() {
            // Tolerant enough for a matrix that was computed in single precision.
            let compute_tolerance = |i, j| 1e-5 * (matrix[(i, i)] * matrix[(j, j)]).sqrt();
            let is_symmetric =
                |(i, j)| (matrix[(i, j)] - matrix[(j, i)]).abs() <= compute_tolerance(i, j);
            if !mixture.shape.pairs().all(is_symmetric) {
                return Err(Error::NotPositiveDefinite { component });
            }
        }
        Ok(mixture)
    }

    fn from_arrays(
        weights: ArrayView1<f64>,
        means: ArrayView2<f64>,
        covariance: Covariance,
        entry: impl Fn(usize, (usize, usize)) -> f64,
    ) -> Result<Self, Error> {
        let (components, dimension) = means.dim();
        let shape = Shape { components, dimension, covariance }.check_limits()?;
        Error::require_shape("weights", weights.shape(), &[components])?;
        // Tolerant enough for weights that were stored in half precision.
        let total = weights.sum();
        Error::require((total - 1.0).abs() <= 1e-3, "the sum of the weights", total, "1")?;
        let build_gaussian = |k| Gaussian {
            weight: weights[k],
            mean: means.row(k).to_owned(),
            covariance: shape.pairs().map(|pair| entry(k, pair)).collect(),
        };
        Self::new((0..components).map(build_gaussian).collect(), shape)
    }

    pub(crate) fn new(gaussians: Vec<Gaussian>, shape: Shape) -> Result<Self, Error> {
        for (component, gaussian) in gaussians.iter().enumerate() {
            check_parameters(component, gaussian, shape)?;
        }
        let centre = gaussian::compute_centre(&gaussians, shape);
        let mut coefficients = Array2::zeros((shape.components, shape.term_count()));
        for (component, gaussian) in gaussians.iter().enumerate() {
            let precision = gaussian
                .compute_precision(shape)
                .ok_or(Error::NotPositiveDefinite { component })?;
            let deviations = gaussian::extract_diagonal(&precision.entries, shape)
                .dot(&gaussian.compute_second_moments(&centre, shape))
                .sqrt();
            if deviations > MAX_DEVIATIONS {
                return Err(Error::TooNarrow { component, deviations, limit: MAX_DEVIATIONS });
            }
            coefficients
                .row_mut(component)
                .assign(&gaussian.compute_log_density_coefficients(&precision, &centre, shape));
        }
        let lanes = assign_lanes_by_proximity(
            gaussian::standardise_means(&gaussians, &centre, shape).view(),
        );
        let kernel = Kernel::new(&coefficients, lanes, &centre, Assignment::Posterior, shape)?;
        Ok(Self { shape, gaussians, kernel, standardiser: OnceLock::new() })
    }

    pub(crate) fn gaussians(&self) -> &[Gaussian] {
        &self.gaussians
    }

    pub(crate) fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    pub(crate) fn standardiser(&self) -> &Standardiser {
        self.standardiser.get_or_init(|| Standardiser {
            means: self.means() - self.kernel.centre(),
            scales: self.variances().sqrt().recip(),
        })
    }

    /// The number of components and dimensions, and the kind of covariance.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The number of Gaussians.
    pub fn components(&self) -> usize {
        self.shape.components
    }

    /// The number of values in a frame.
    pub fn dimension(&self) -> usize {
        self.shape.dimension
    }

    /// Each component's weight.
    pub fn weights(&self) -> Array1<f64> {
        self.gaussians.iter().map(|gaussian| gaussian.weight).collect()
    }

    /// The means, components × dimensions.
    pub fn means(&self) -> Array2<f64> {
        self.stack_rows(|gaussian| gaussian.mean.clone())
    }

    /// The diagonal of each covariance, components × dimensions.
    pub fn variances(&self) -> Array2<f64> {
        self.stack_rows(|gaussian| gaussian.variances(self.shape))
    }

    /// The covariance matrices, components × dimensions × dimensions.
    #[cfg(feature = "linalg")]
    pub fn covariances(&self) -> ndarray::Array3<f64> {
        let Shape { components, dimension, .. } = self.shape;
        let mut matrices = ndarray::Array3::zeros((components, dimension, dimension));
        for (mut matrix, gaussian) in matrices.outer_iter_mut().zip(&self.gaussians) {
            matrix.assign(&crate::full::unpack_symmetric(&gaussian.covariance, self.shape));
        }
        matrices
    }

    /// The natural log of the likelihood of `frames` (frames × dimensions), summed over the
    /// frames. It is finite, and 0 for no frames.
    pub fn log_likelihood(&self, frames: ArrayView2<f32>) -> Result<f64, Error> {
        self.kernel.compute_score(&Frames::new(&[frames], self.dimension())?)
    }

    /// The E-step: accumulates Baum-Welch statistics, weighting each frame by its component
    /// posteriors. Normalised, the θ of Zhang and Zhu's eq. 5–7 is this posterior.
    pub fn statistics(&self, recordings: &[ArrayView2<f32>]) -> Result<Statistics, Error> {
        self.kernel.accumulate_statistics(&Frames::new(recordings, self.dimension())?)
    }

    fn stack_rows(&self, row: impl Fn(&Gaussian) -> Array1<f64>) -> Array2<f64> {
        let mut rows = Array2::zeros((self.components(), self.dimension()));
        for (mut target, gaussian) in rows.outer_iter_mut().zip(&self.gaussians) {
            target.assign(&row(gaussian));
        }
        rows
    }
}

impl PartialEq for Mixture {
    fn eq(&self, other: &Self) -> bool {
        self.shape == other.shape && self.gaussians == other.gaussians
    }
}

impl fmt::Debug for Mixture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mixture").field("components", &self.gaussians).finish_non_exhaustive()
    }
}

fn check_parameters(component: usize, gaussian: &Gaussian, shape: Shape) -> Result<(), Error> {
    let check_value = |name, value: f64, must_be_positive: bool| {
        let expected = if must_be_positive { "positive and finite" } else { "finite" };
        let is_valid = value.is_finite() && (value > 0.0 || !must_be_positive);
        if is_valid { Ok(()) } else { Err(Error::Parameter { component, name, value, expected }) }
    };
    check_value("weight", gaussian.weight, true)?;
    gaussian.mean.iter().try_for_each(|&value| check_value("mean", value, false))?;
    shape.pairs().zip(&gaussian.covariance).try_for_each(|((i, j), &value)| {
        check_value(if i == j { "variance" } else { "covariance" }, value, i == j)
    })
}
