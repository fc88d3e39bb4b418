//! The accumulator: sufficient statistics that add and scale.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, s};

use crate::gaussian::Gaussian;
use crate::{Error, Shape};

/// Baum-Welch statistics: the zeroth-, first- and second-order sums of frames, weighted by their
/// component posteriors.
///
/// They are stored in `f64` and uncentred, so statistics accumulated under different mixtures of
/// the same [`Shape`] can be added.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias("Baum-Welch", "BaumWelchStatistics"))]
pub struct Statistics {
    shape: Shape,
    /// Components × [terms](Shape::term_count).
    sums: Array2<f64>,
    frames: f64,
    log_likelihood: f64,
}

impl Statistics {
    /// Converts sums of the terms of frames minus `centre` to uncentred statistics.
    pub(crate) fn from_centred(
        mut sums: Array2<f64>,
        centre: &[f32],
        frames: usize,
        log_likelihood: f64,
        shape: Shape,
    ) -> Self {
        let centre: Vec<f64> = centre.iter().map(|&value| value.into()).collect();
        let pairs: Vec<_> = shape.pairs().collect();
        for mut sums in sums.outer_iter_mut() {
            let sums = sums.as_slice_mut().expect("the sums are stored by rows");
            let occupancy = sums[0];
            let (first_order, second_order) = sums[1..].split_at_mut(shape.dimension);
            for (&(i, j), sum) in pairs.iter().zip(second_order) {
                *sum += centre[i] * first_order[j]
                    + centre[j] * (first_order[i] + occupancy * centre[i]);
            }
            for (sum, centre) in first_order.iter_mut().zip(&centre) {
                *sum += occupancy * centre;
            }
        }
        Self { shape, sums, frames: frames as f64, log_likelihood }
    }

    /// The shape of the mixture that they were accumulated under.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The number of frames, which scaling can make fractional.
    pub fn frames(&self) -> f64 {
        self.frames
    }

    /// The frames' total log-likelihood under the mixtures that they were accumulated under.
    pub fn log_likelihood(&self) -> f64 {
        self.log_likelihood
    }

    /// The zeroth-order statistics: each component's occupancy, in frames.
    pub fn occupancies(&self) -> ArrayView1<'_, f64> {
        self.sums.column(0)
    }

    /// The first-order statistics: each component's posterior-weighted sum of frames, components ×
    /// dimensions.
    pub fn first_order(&self) -> ArrayView2<'_, f64> {
        self.sums.slice(s![.., 1..=self.shape.dimension])
    }

    /// Adds the statistics of other frames.
    pub fn add(&mut self, other: &Self) -> Result<(), Error> {
        other.require_shape(self.shape)?;
        self.sums += &other.sums;
        self.frames += other.frames;
        self.log_likelihood += other.log_likelihood;
        Ok(())
    }

    /// Weights every frame by `factor`. Scaling by -1 and adding subtracts frames.
    pub fn scale(&mut self, factor: f64) {
        self.sums *= factor;
        self.frames *= factor;
        self.log_likelihood *= factor;
    }

    pub(crate) fn require_shape(&self, expected: Shape) -> Result<(), Error> {
        if self.shape == expected {
            return Ok(());
        }
        Err(Error::StatisticsShape { expected, actual: self.shape })
    }

    /// The maximum-likelihood weight, mean and covariance of a component with non-zero occupancy:
    /// Zhang and Zhu's eq. 4, 8 and 9.
    pub(crate) fn estimate_component(&self, component: usize) -> Gaussian {
        let sums = self.sums.row(component);
        let occupancy = sums[0];
        let mean = &self.first_order().row(component) / occupancy;
        let second_order = sums.slice(s![1 + self.shape.dimension..]);
        let covariance: Array1<f64> = (self.shape.pairs().zip(second_order))
            .map(|((i, j), sum)| sum / occupancy - mean[i] * mean[j])
            .collect();
        Gaussian { weight: occupancy / self.frames, mean, covariance }
    }
}
