//! Arithmetic on GMM mean supervectors.
//!
//! These operations are memory-bound, so they take many vectors at once and process them in chunks.
//! The summation order, and so the result, is independent of the other vectors and of the
//! instruction set.

use std::array;
use std::iter::zip;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use ndarray::{Array2, ArrayView1};

/// A chunk of this length from each of a few dozen vectors stays in the cache.
const CHUNK_LENGTH: usize = 2048;

/// The number of vectors per operand in one register tile.
const TILE_SIZE: usize = 4;

const LAYOUT_INVARIANT: &str = "the standard layout is contiguous";

/// The dot product, truncated to the shorter vector. It is several times as fast as `ndarray`'s on
/// supervectors such as a speaker's [offsets](crate::CentredStatistics::offsets).
///
/// ```
/// # use voxver_lapack as _;
/// let whole_numbers = ndarray::Array1::range(1.0, 101.0, 1.0);
/// assert_eq!(voxver_gmm::dot(whole_numbers.view(), whole_numbers.view()), 338_350.0);
/// ```
pub fn dot(left: ArrayView1<'_, f32>, right: ArrayView1<'_, f32>) -> f32 {
    compute_tiled_dots::<1, 1>(&[left], &[right])[(0, 0)]
}

/// The [`dot`] of each vector of `left` (rows) with each of `right` (columns), all truncated to the
/// shortest length. It is bit-identical to separate calls, and faster.
pub fn dots(left: &[ArrayView1<'_, f32>], right: &[ArrayView1<'_, f32>]) -> Array2<f32> {
    match right.len() {
        1 => compute_tiled_dots::<TILE_SIZE, 1>(left, right),
        _ => compute_tiled_dots::<TILE_SIZE, TILE_SIZE>(left, right),
    }
}

fn compute_tiled_dots<const M: usize, const N: usize>(
    left: &[ArrayView1<'_, f32>],
    right: &[ArrayView1<'_, f32>],
) -> Array2<f32> {
    let mut sums = Array2::zeros((left.len(), right.len()));
    let operands: Vec<_> = left.iter().map(|vector| vector.as_standard_layout()).collect();
    let operands = [operands, right.iter().map(|vector| vector.as_standard_layout()).collect()];
    let length = operands.iter().flatten().map(|vector| vector.len()).min().unwrap_or(0);
    for chunk in split_into_chunks(length) {
        let [left, right]: [Vec<&[f32]>; 2] = operands.each_ref().map(|side| {
            side.iter()
                .map(|vector| &vector.as_slice().expect(LAYOUT_INVARIANT)[chunk.clone()])
                .collect()
        });
        for (first_row, left) in zip((0..).step_by(M), left.chunks(M)) {
            for (first_column, right) in zip((0..).step_by(N), right.chunks(N)) {
                let tile =
                    dispatch!(Level::new(), simd => compute_tile::<_, M, N>(simd, left, right));
                for (i, j) in ndarray::indices((left.len(), right.len())) {
                    sums[(first_row + i, first_column + j)] += tile[i][j];
                }
            }
        }
    }
    sums
}

/// The dot products of up to `M` vectors with up to `N` others, all of one length.
#[inline(always)]
fn compute_tile<S: Simd, const M: usize, const N: usize>(
    simd: S,
    left: &[&[f32]],
    right: &[&[f32]],
) -> [[f32; N]; M] {
    let step_count = left[0].len() / 16;
    let (left, right) = (pad_with_last::<_, M>(left), pad_with_last::<_, N>(right));
    let rows: [_; M] = array::from_fn(|i| &left[i].as_chunks::<16>().0[..step_count]);
    let columns: [_; N] = array::from_fn(|j| &right[j].as_chunks::<16>().0[..step_count]);
    let mut sums = [[f32x16::splat(simd, 0.0); N]; M];
    for step in 0..step_count {
        for i in 0..M {
            let row = f32x16::from_slice(simd, &rows[i][step]);
            for j in 0..N {
                sums[i][j] += row * f32x16::from_slice(simd, &columns[j][step]);
            }
        }
    }
    let mut totals = [[0.0; N]; M];
    for i in 0..M {
        for j in 0..N {
            let remainder = zip(&left[i][16 * step_count..], &right[j][16 * step_count..]);
            totals[i][j] = remainder.fold(sums[i][j].reduce_sum(), |sum, (a, b)| sum + a * b);
        }
    }
    totals
}

/// The matrix product of `weights` and `rows`: for each row of weights, a weighted sum of `rows`.
#[cfg(feature = "linalg")]
pub(crate) fn compute_weighted_sums(
    weights: ndarray::ArrayView2<'_, f32>,
    rows: ndarray::ArrayView2<'_, f32>,
) -> Vec<Vec<f32>> {
    /// The number of rows added per pass over the output.
    const GROUP_SIZE: usize = 10;
    let (weights, rows) = (weights.as_standard_layout(), rows.as_standard_layout());
    let mut outputs = vec![vec![0.0; rows.ncols()]; weights.nrows()];
    for chunk in split_into_chunks(rows.ncols()) {
        let rows =
            rows.outer_iter().map(|row| &row.to_slice().expect(LAYOUT_INVARIANT)[chunk.clone()]);
        for (first_row, rows) in
            zip((0..).step_by(GROUP_SIZE), rows.collect::<Vec<_>>().chunks(GROUP_SIZE))
        {
            for (sums, weights) in zip(&mut outputs, weights.outer_iter()) {
                let weights: [f32; GROUP_SIZE] =
                    array::from_fn(|row| weights.get(first_row + row).copied().unwrap_or(0.0));
                let sums = &mut sums[chunk.clone()];
                dispatch!(Level::new(), _ => add_rows(sums, weights, pad_with_last(rows)));
            }
        }
    }
    outputs
}

/// The compiler vectorises this, at its caller's level.
#[cfg(feature = "linalg")]
#[inline(always)]
fn add_rows<const N: usize>(sums: &mut [f32], weights: [f32; N], rows: [&[f32]; N]) {
    let length = sums.len();
    let rows: [_; N] = array::from_fn(|row| &rows[row][..length]);
    for index in 0..length {
        let mut sum = sums[index];
        for row in 0..N {
            sum += weights[row] * rows[row][index];
        }
        sums[index] = sum;
    }
}

fn split_into_chunks(length: usize) -> impl Iterator<Item = Range<usize>> {
    (0..length).step_by(CHUNK_LENGTH).map(move |start| start..length.min(start + CHUNK_LENGTH))
}

/// The items, with the last repeated until there are `N`.
#[inline(always)]
fn pad_with_last<T: Copy, const N: usize>(items: &[T]) -> [T; N] {
    array::from_fn(|index| items[index.min(items.len() - 1)])
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    fn generate_matrix(rows: usize, columns: usize) -> Array2<f32> {
        Array2::from_shape_fn((rows, columns), |(i, j)| ((rows + i * i + j * (i + 1)) as f32).sin())
    }

    #[test]
    fn dots_match_matrix_product_and_single_dot_bit_for_bit() {
        for (rows, columns, length) in
            [(0, 2, 5), (1, 1, 0), (6, 1, 40), (3, 9, 17), (5, 4, 2 * CHUNK_LENGTH + 21)]
        {
            // The columns of a matrix are not contiguous.
            let (left, right) = (generate_matrix(rows, length), generate_matrix(length, columns));
            let [left_vectors, right_vectors] = [left.rows(), right.columns()].map(Vec::from_iter);
            let actual = dots(&left_vectors, &right_vectors);
            // Thousands of terms under 1 are rounded to `f32`.
            assert_abs_diff_eq!(actual, left.dot(&right), epsilon = 1e-3);
            for ((i, j), &value) in actual.indexed_iter() {
                assert_eq!(value, dot(left_vectors[i], right_vectors[j]));
            }
        }
    }

    #[cfg(feature = "linalg")]
    #[test]
    fn weighted_sums_match_matrix_product() {
        for (sums, rows, length) in [(1, 1, 1), (2, 0, 4), (3, 10, 33), (2, 23, CHUNK_LENGTH + 5)] {
            let (weights, rows) = (generate_matrix(sums, rows), generate_matrix(rows, length));
            let actual = compute_weighted_sums(weights.view(), rows.view()).concat();
            let expected = Vec::from_iter(weights.dot(&rows));
            // A few terms under 1 are rounded to `f32`.
            assert_abs_diff_eq!(actual[..], expected[..], epsilon = 1e-5);
        }
    }
}
