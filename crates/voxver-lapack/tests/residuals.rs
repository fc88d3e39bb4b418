//! Each routine, called through `ndarray-linalg`, is checked against its defining identity.

use approx::assert_abs_diff_eq;
use ndarray::{Array1, Array2, ShapeBuilder, array};
use ndarray_linalg::{Cholesky, Eigh, InverseC, SolveC, UPLO};
use voxver_lapack as _;

/// Entries are at most about 40, so this is some hundred roundings.
const MAX_RESIDUAL: f64 = 1e-12;

/// Positive definite matrices of several sizes, in both memory orders.
fn generate_matrices() -> impl Iterator<Item = Array2<f64>> {
    [1, 2, 5, 33].into_iter().flat_map(|n| {
        let root =
            Array2::from_shape_fn((n, n), |(i, j)| ((1 + i * i + 7 * j * (i + j)) as f64).sin());
        let matrix = root.dot(&root.t()) + Array2::<f64>::eye(n);
        [false, true].map(|is_column_major| {
            Array2::from_shape_fn((n, n).set_f(is_column_major), |i| matrix[i])
        })
    })
}

#[test]
fn cholesky_factor_times_transpose_equals_matrix() {
    for matrix in generate_matrices() {
        let lower_triangle = matrix.cholesky(UPLO::Lower).unwrap();
        let upper_triangle = matrix.cholesky(UPLO::Upper).unwrap();
        assert_abs_diff_eq!(
            lower_triangle.dot(&lower_triangle.t()),
            matrix,
            epsilon = MAX_RESIDUAL
        );
        assert_abs_diff_eq!(
            upper_triangle.t().dot(&upper_triangle),
            matrix,
            epsilon = MAX_RESIDUAL
        );
    }
}

#[test]
fn solve_and_inverse_have_small_residuals() {
    for matrix in generate_matrices() {
        let n = matrix.nrows();
        let x = Array1::from_shape_fn(n, |i| (i as f64).cos());
        assert_abs_diff_eq!(matrix.solvec(&matrix.dot(&x)).unwrap(), x, epsilon = MAX_RESIDUAL);
        assert_abs_diff_eq!(
            matrix.invc().unwrap().dot(&matrix),
            Array2::eye(n),
            epsilon = MAX_RESIDUAL
        );
    }
}

#[test]
fn eigendecomposition_is_ascending_and_reconstructs_matrix() {
    for matrix in generate_matrices() {
        for triangle in [UPLO::Lower, UPLO::Upper] {
            let (values, vectors) = matrix.eigh(triangle).unwrap();
            assert!(values.iter().is_sorted());
            assert_abs_diff_eq!(
                (&vectors * &values).dot(&vectors.t()),
                matrix,
                epsilon = MAX_RESIDUAL
            );
        }
    }
}

#[test]
fn cholesky_reads_only_requested_triangle() {
    let lower_triangle = array![[4.0, f64::NAN], [2.0, 10.0]];
    assert_eq!(lower_triangle.cholesky(UPLO::Lower).unwrap(), array![[2.0, 0.0], [1.0, 3.0]]);
    assert!(lower_triangle.cholesky(UPLO::Upper).is_err());
}

#[test]
fn invalid_matrices_are_errors() {
    assert!(array![[1.0, 2.0], [2.0, 1.0]].cholesky(UPLO::Lower).is_err());
    assert!(array![[1.0, 1.0], [1.0, 1.0]].cholesky(UPLO::Lower).is_err());
    assert!(array![[f64::NAN, 0.0], [0.0, 1.0]].eigh(UPLO::Lower).is_err());
}
