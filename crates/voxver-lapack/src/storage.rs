//! Copies between LAPACK's column-major arrays and `nalgebra` matrices.
//!
//! Each `unsafe` function needs `data` to hold the columns that its [`Storage`] describes.

use std::ffi::{c_char, c_int};

use nalgebra::DMatrix;

/// The size of a column-major array, and the distance between its columns.
#[derive(Clone, Copy)]
pub(crate) struct Storage {
    row_count: usize,
    column_count: usize,
    stride: usize,
}

impl Storage {
    pub(crate) fn new(row_count: c_int, column_count: c_int, stride: c_int) -> Self {
        let to_size = |value| usize::try_from(value).expect("LAPACK sizes are not negative");
        Self {
            row_count: to_size(row_count),
            column_count: to_size(column_count),
            stride: to_size(stride),
        }
    }

    fn offset(self, (row, column): (usize, usize)) -> usize {
        row + column * self.stride
    }

    pub(crate) unsafe fn read(self, data: *const f64) -> DMatrix<f64> {
        // SAFETY: every index is within the array.
        DMatrix::from_fn(self.row_count, self.column_count, |i, j| unsafe {
            *data.add(self.offset((i, j)))
        })
    }

    pub(crate) unsafe fn write(self, matrix: &DMatrix<f64>, data: *mut f64) {
        for index in (0..self.column_count).flat_map(|j| (0..self.row_count).map(move |i| (i, j))) {
            // SAFETY: the index is within the array.
            unsafe { data.add(self.offset(index)).write(matrix[index]) };
        }
    }
}

/// The half of a square array that a routine may access. `nalgebra` works on lower triangles, so an
/// upper one is transposed when read and written.
#[derive(Clone, Copy)]
pub(crate) enum Triangle {
    Lower,
    Upper,
}

impl Triangle {
    pub(crate) fn new(uplo: c_char) -> Self {
        if (uplo as u8).eq_ignore_ascii_case(&b'U') { Self::Upper } else { Self::Lower }
    }

    /// Each index of a lower triangle, with its offset in the array.
    fn entries(self, storage: Storage) -> impl Iterator<Item = ((usize, usize), usize)> {
        let lower_indices = (0..storage.column_count)
            .flat_map(move |j| (j..storage.row_count).map(move |i| (i, j)));
        lower_indices.map(move |(i, j)| match self {
            Self::Lower => ((i, j), storage.offset((i, j))),
            Self::Upper => ((i, j), storage.offset((j, i))),
        })
    }

    /// The triangle as a lower-triangular matrix, or `None` if an entry is not finite.
    pub(crate) unsafe fn read(self, storage: Storage, data: *const f64) -> Option<DMatrix<f64>> {
        let mut matrix = DMatrix::zeros(storage.row_count, storage.column_count);
        for (index, offset) in self.entries(storage) {
            // SAFETY: the offset is within the array.
            matrix[index] = unsafe { *data.add(offset) };
        }
        matrix.iter().all(|entry| entry.is_finite()).then_some(matrix)
    }

    /// Writes the lower triangle of `matrix` to this triangle.
    pub(crate) unsafe fn write(self, matrix: &DMatrix<f64>, storage: Storage, data: *mut f64) {
        for (index, offset) in self.entries(storage) {
            // SAFETY: the offset is within the array.
            unsafe { data.add(offset).write(matrix[index]) };
        }
    }
}
