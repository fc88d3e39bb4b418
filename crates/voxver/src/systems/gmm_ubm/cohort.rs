//! The training speakers as a cohort for score normalisation.
//!
//! Normalising needs only the mean and variance of a vector's scores against the cohort, so the
//! cohort's mean and principal axes replace its members at a fraction of their size.

use ndarray::{Array1, Array2, Axis, s};
use ndarray_linalg::{Eigh, UPLO};

use super::embedding::normalise_length;
use crate::error::Error;
use crate::gmm::dots;

#[derive(Clone, Debug)]
pub(super) struct Cohort {
    pub(super) mean: Array1<f32>,
    /// One to a row, each as long as the members' standard deviation along it.
    pub(super) axes: Array2<f32>,
    /// The variance of the cosine between two members.
    pub(super) variance: f64,
}

impl Cohort {
    /// `members` has a supervector to a row, and at least two rows.
    pub(super) fn new(mut members: Array2<f32>, rank: usize) -> Result<Self, Error> {
        let count = members.nrows();
        let mean = members.sum_axis(Axis(0)) / count as f32;
        for mut member in members.outer_iter_mut() {
            let direction = normalise_length(&member - &mean);
            member.assign(&direction);
        }
        // There are far fewer members than dimensions, so the axes come from their cosines.
        let cosines = members.dot(&members.t()).mapv(f64::from);
        let off_diagonal = cosines.pow2().sum() - cosines.diag().pow2().sum();
        let (_, eigenvectors) =
            cosines.eigh(UPLO::Lower).map_err(|error| Error::Model(error.to_string()))?;
        let leading_eigenvectors =
            eigenvectors.slice(s![.., count.saturating_sub(rank)..]).mapv(|x| x as f32);
        let axes = leading_eigenvectors.t().dot(&members) / (count as f32).sqrt();
        Ok(Self { mean, axes, variance: (off_diagonal / (count * (count - 1)) as f64).max(1e-12) })
    }

    /// A supervector less the mean, at length 1. Its cosines with the members then average zero.
    pub(super) fn centre_supervector(&self, supervector: Array1<f32>) -> Array1<f32> {
        normalise_length(supervector - &self.mean)
    }

    /// The standard deviation of each direction's cosines with non-targets.
    pub(super) fn compute_stds(&self, directions: &[Array1<f32>]) -> Array1<f64> {
        let directions: Vec<_> = directions.iter().map(|direction| direction.view()).collect();
        let projections = dots(&Vec::from_iter(self.axes.rows()), &directions);
        let variances = projections.fold_axis(Axis(0), 0.0, |sum, &x| sum + f64::from(x).powi(2));
        // The axes that are dropped hold about half the variance, nearly equally for every vector.
        (variances + self.variance / 2.0).sqrt()
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn compute_stds_at_full_rank_gives_the_variance_against_the_members() {
        // About their mean of (1, 1), the members point along ±x, ±x and ±y.
        let members = array![[2., 1.], [0., 1.], [3., 1.], [-1., 1.], [1., 4.], [1., -2.]];
        let cohort = Cohort::new(members, 6).unwrap();
        // Of the 30 ordered pairs, 14 are parallel.
        approx::assert_abs_diff_eq!(cohort.variance, 14.0 / 30.0, epsilon = 1e-6);
        for (supervector, variance) in
            [(array![5.0, 1.0], 4.0 / 6.0), (array![1.0, 0.0], 2.0 / 6.0)]
        {
            let std = cohort.compute_stds(&[cohort.centre_supervector(supervector)])[0];
            approx::assert_abs_diff_eq!(std * std, variance + 7.0 / 30.0, epsilon = 1e-6);
        }
    }
}
