//! The linear algebra of full covariances.

use ndarray::{Array1, Array2};
use ndarray_linalg::{DeterminantC, Eigh, FactorizeC, InverseCInto, UPLO};

use crate::Shape;

/// The symmetric matrix that has one of `entries` for each of [`Shape::pairs`].
pub(crate) fn unpack_symmetric(entries: &Array1<f64>, shape: Shape) -> Array2<f64> {
    let mut matrix = Array2::zeros((shape.dimension, shape.dimension));
    for ((i, j), &entry) in shape.pairs().zip(entries) {
        matrix[(i, j)] = entry;
        matrix[(j, i)] = entry;
    }
    matrix
}

/// Inverts a covariance through its Cholesky factor, if it is positive definite. Returns the packed
/// inverse and the covariance's log determinant.
pub(crate) fn invert_covariance(
    covariance: &Array1<f64>,
    shape: Shape,
) -> Option<(Array1<f64>, f64)> {
    let factor = unpack_symmetric(covariance, shape).factorizec(UPLO::Lower).ok()?;
    let log_determinant = factor.ln_detc();
    let inverse = factor.invc_into().ok()?;
    Some((shape.pairs().map(|pair| inverse[pair]).collect(), log_determinant))
}

/// The maximum-likelihood covariance that is at least `diag(floor)` in every direction: in units of
/// the floor, eigenvalues below 1 are raised to 1.
pub(crate) fn apply_floor(
    covariance: &Array1<f64>,
    floor: &Array1<f64>,
    shape: Shape,
) -> Array1<f64> {
    let compute_scale = |(i, j): (usize, usize)| (floor[i] * floor[j]).sqrt();
    let scales: Array1<f64> = shape.pairs().map(compute_scale).collect();
    let excess =
        unpack_symmetric(&(covariance / &scales), shape) - Array2::<f64>::eye(shape.dimension);
    // Most covariances exceed the floor, which a Cholesky factorisation shows at a fraction of the
    // cost.
    if excess.factorizec(UPLO::Lower).is_ok() {
        return covariance.clone();
    }
    let Ok((values, vectors)) = excess.eigh(UPLO::Lower) else {
        // `Mixture` checks every covariance, and rejects this one if it is unusable.
        return covariance.clone();
    };
    let correction = (&vectors * &values.mapv(|value| (-value).max(0.0))).dot(&vectors.t());
    covariance + shape.pairs().map(|pair| correction[pair]).collect::<Array1<f64>>() * scales
}
