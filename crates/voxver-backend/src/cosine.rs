//! Length normalisation and cosine scoring.

use ndarray::{Array1, ArrayView1};

use crate::error::Error;

/// The embedding at length 1. A zero vector stays zero.
pub fn normalise_length(embedding: ArrayView1<'_, f32>) -> Array1<f32> {
    let length = compute_dot_product(embedding, embedding).sqrt().max(f64::MIN_POSITIVE);
    embedding.mapv(|value| (f64::from(value) / length) as f32)
}

/// The cosine between two embeddings, or 0 if either is a zero vector.
///
/// # Errors
///
/// [`Error::DimensionMismatch`].
pub fn compute_cosine(left: ArrayView1<'_, f32>, right: ArrayView1<'_, f32>) -> Result<f64, Error> {
    Error::check_dimension(left.len(), right.len())?;
    let squared_lengths = compute_dot_product(left, left) * compute_dot_product(right, right);
    Ok(compute_dot_product(left, right) / squared_lengths.sqrt().max(f64::MIN_POSITIVE))
}

/// In `f64`, where no product of finite `f32` values overflows.
fn compute_dot_product(left: ArrayView1<'_, f32>, right: ArrayView1<'_, f32>) -> f64 {
    left.iter().zip(right).map(|(&left, &right)| f64::from(left) * f64::from(right)).sum()
}
