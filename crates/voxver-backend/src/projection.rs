//! Nuisance attribute projection (NAP; Solomonoff, Campbell and Boardman 2005), and whitening.

use nalgebra::{DMatrix, SymmetricEigen};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use crate::error::Error;

/// A linear map that removes the directions in which a channel moves an embedding, and partly
/// whitens the others.
#[derive(Clone, Debug, PartialEq)]
pub struct Projection {
    /// Outputs × inputs.
    matrix: Array2<f32>,
}

impl Projection {
    /// Fits a projection to centred embeddings. The rows of a group are one recording through
    /// several channels, so whatever differs among them is a nuisance.
    ///
    /// It removes the `nuisance_rank` directions of the largest variance within groups. It then
    /// whitens the total covariance, after adding `shrinkage` times the mean eigenvalue to each
    /// eigenvalue: a large `shrinkage` leaves the other directions as they are.
    ///
    /// # Errors
    ///
    /// [`Error::InsufficientData`] unless there are more groups than `nuisance_rank`, and more
    /// dimensions; [`Error::DimensionMismatch`], [`Error::NonFiniteValue`], or
    /// [`Error::InvalidParameter`] if `shrinkage` or the variance is not positive.
    pub fn fit(
        groups: &[ArrayView2<'_, f32>],
        nuisance_rank: usize,
        shrinkage: f64,
    ) -> Result<Self, Error> {
        let min_count = nuisance_rank.saturating_add(1);
        Error::check_positive("shrinkage", shrinkage)?;
        Error::check_count("groups of embeddings", groups.len(), min_count)?;
        let dimension = groups[0].ncols();
        Error::check_count("dimensions", dimension, min_count)?;
        let (mut rows, mut deviations) = (Vec::new(), Vec::new());
        for group in groups {
            Error::check_dimension(dimension, group.ncols())?;
            Error::check_finite(group)?;
            let group = group.mapv(f64::from);
            deviations.extend(group.mean_axis(Axis(0)).iter().flat_map(|mean| &group - mean));
            rows.extend(group);
        }
        let [rows, deviations] = [rows, deviations]
            .map(|values| DMatrix::from_vec(dimension, values.len() / dimension, values));

        let within = SymmetricEigen::new(&deviations * deviations.transpose());
        let mut order = Vec::from_iter(0..dimension);
        order.sort_by(|&a, &b| within.eigenvalues[b].total_cmp(&within.eigenvalues[a]));
        let basis = within.eigenvectors.select_columns(&order[nuisance_rank..]).transpose();

        let projected = &basis * rows;
        let total = SymmetricEigen::new(&projected * projected.transpose());
        let mean_eigenvalue = total.eigenvalues.mean();
        Error::check_positive("the variance of the embeddings", mean_eigenvalue)?;
        let whitening = total.eigenvectors.transpose() * basis;
        let compute_entry = |(output, input): (usize, usize)| {
            let variance = total.eigenvalues[output].max(0.0) / mean_eigenvalue;
            (whitening[(output, input)] / (variance + shrinkage).sqrt()) as f32
        };
        Self::from_matrix(Array2::from_shape_fn(whitening.shape(), compute_entry))
    }

    /// The projection with this matrix of outputs × inputs.
    ///
    /// # Errors
    ///
    /// [`Error::NonFiniteValue`].
    pub fn from_matrix(matrix: Array2<f32>) -> Result<Self, Error> {
        Error::check_finite(&matrix).map(|()| Self { matrix })
    }

    /// Its matrix of outputs × inputs.
    pub fn matrix(&self) -> ArrayView2<'_, f32> {
        self.matrix.view()
    }

    /// The projection of a centred embedding. Its length is not normalised.
    ///
    /// # Errors
    ///
    /// [`Error::DimensionMismatch`].
    pub fn apply(&self, embedding: ArrayView1<'_, f32>) -> Result<Array1<f32>, Error> {
        Error::check_dimension(self.matrix.ncols(), embedding.len())?;
        Ok(self.matrix.dot(&embedding))
    }
}
