#![doc = include_str!("../README.md")]
#![allow(unsafe_code, reason = "LAPACK's interface is raw pointers behind unmangled names")]

mod storage;

use std::ffi::{c_char, c_int};

use nalgebra::{Cholesky, SymmetricEigen};
use storage::{Storage, Triangle};

/// Overwrites a triangle of the positive definite `a` with its Cholesky factor.
///
/// # Safety
///
/// The arguments must be as LAPACK's `DPOTRF` requires.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpotrf_(
    uplo: *const c_char,
    n: *const c_int,
    a: *mut f64,
    lda: *const c_int,
    info: *mut c_int,
) {
    // SAFETY: the scalars are valid, and `a` holds `n` columns, `lda` apart.
    unsafe {
        let (triangle, storage) = (Triangle::new(*uplo), Storage::new(*n, *n, *lda));
        let factor = triangle.read(storage, a).and_then(Cholesky::new);
        *info = to_info_code(factor.map(|factor| triangle.write(&factor.l(), storage, a)));
    }
}

/// Overwrites the columns of `b` with the solutions of `A x = b`, given the factor of `A`.
///
/// # Safety
///
/// The arguments must be as LAPACK's `DPOTRS` requires.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpotrs_(
    uplo: *const c_char,
    n: *const c_int,
    nrhs: *const c_int,
    a: *const f64,
    lda: *const c_int,
    b: *mut f64,
    ldb: *const c_int,
    info: *mut c_int,
) {
    // SAFETY: the scalars are valid, `a` holds `n` columns `lda` apart, and `b` holds `nrhs`
    // columns `ldb` apart.
    unsafe {
        let factor = Triangle::new(*uplo).read(Storage::new(*n, *n, *lda), a);
        let rhs_storage = Storage::new(*n, *nrhs, *ldb);
        let solve_with_factor = |factor| {
            rhs_storage.write(&Cholesky::pack_dirty(factor).solve(&rhs_storage.read(b)), b);
        };
        *info = to_info_code(factor.map(solve_with_factor));
    }
}

/// Overwrites the Cholesky factor in `a` with the same triangle of the matrix's inverse.
///
/// # Safety
///
/// The arguments must be as LAPACK's `DPOTRI` requires.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpotri_(
    uplo: *const c_char,
    n: *const c_int,
    a: *mut f64,
    lda: *const c_int,
    info: *mut c_int,
) {
    // SAFETY: the scalars are valid, and `a` holds `n` columns, `lda` apart.
    unsafe {
        let (triangle, storage) = (Triangle::new(*uplo), Storage::new(*n, *n, *lda));
        let factor = triangle
            .read(storage, a)
            .filter(|lower_factor| lower_factor.diagonal().iter().all(|&x| x != 0.0));
        let inverse = factor.map(|factor| Cholesky::pack_dirty(factor).inverse());
        *info = to_info_code(inverse.map(|inverse| triangle.write(&inverse, storage, a)));
    }
}

/// Writes the eigenvalues of the symmetric `a` to `w` in ascending order and, if `jobz` is `V`,
/// overwrites the columns of `a` with their eigenvectors.
///
/// # Safety
///
/// The arguments must be as LAPACK's `DSYEV` requires.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dsyev_(
    jobz: *const c_char,
    uplo: *const c_char,
    n: *const c_int,
    a: *mut f64,
    lda: *const c_int,
    w: *mut f64,
    work: *mut f64,
    lwork: *const c_int,
    info: *mut c_int,
) {
    // SAFETY: the scalars are valid and `work` holds at least one value. Unless this is a query,
    // `a` holds `n` columns `lda` apart, and `w` holds `n` values.
    unsafe {
        // A workspace query. No workspace is used, and `a` may be null.
        if *lwork == -1 || *n == 0 {
            (*work, *info) = (1.0, 0);
            return;
        }
        let storage = Storage::new(*n, *n, *lda);
        let matrix = Triangle::new(*uplo).read(storage, a);
        // The same iteration limit as LAPACK's.
        let max_iterations = 30 * *n as usize;
        let eigen =
            matrix.and_then(|matrix| SymmetricEigen::try_new(matrix, f64::EPSILON, max_iterations));
        *info = to_info_code(eigen.map(|SymmetricEigen { eigenvalues, eigenvectors }| {
            let mut order: Vec<usize> = (0..eigenvalues.len()).collect();
            order.sort_by(|&i, &j| eigenvalues[i].total_cmp(&eigenvalues[j]));
            for (rank, &i) in order.iter().enumerate() {
                w.add(rank).write(eigenvalues[i]);
            }
            if (*jobz as u8).eq_ignore_ascii_case(&b'V') {
                storage.write(&eigenvectors.select_columns(&order), a);
            }
        }));
    }
}

fn to_info_code(result: Option<()>) -> c_int {
    result.is_none().into()
}
