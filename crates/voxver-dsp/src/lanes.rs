//! Moves values between rows in memory and SIMD lanes, a block at a time.
//!
//! A block is shuffled as `f32`, where each vector holds two values of every row. Each perfect
//! shuffle moves one bit of a value's row number to its lane number.

use fearless_simd::prelude::*;

/// The lanes of the widest vector of `f64`.
const MAX_LANE_COUNT: usize = 8;

/// Fills lane `i` of `vectors` from the row that starts at `rows[i * stride]`. Lanes for which
/// there is no whole row repeat the last.
#[inline(always)]
pub(crate) fn gather_lanes<S: Simd>(simd: S, rows: &[f32], stride: usize, vectors: &mut [S::f64s]) {
    let (lane_count, length) = (S::f64s::LEN, vectors.len());
    let last_row = (rows.len() - length) / stride;
    let rows: [&[f32]; MAX_LANE_COUNT] =
        std::array::from_fn(|lane| &rows[lane.min(last_row) * stride..][..length]);
    for (index, vectors) in vectors.chunks_exact_mut(2 * lane_count).enumerate() {
        let mut block = [S::f32s::splat(simd, 0.0); MAX_LANE_COUNT];
        for lane in 0..lane_count {
            block[lane] =
                S::f32s::from_slice(simd, &rows[lane][index * 2 * lane_count..][..2 * lane_count]);
        }
        for _ in 0..lane_count.ilog2() {
            let previous_block = block;
            for row in 0..lane_count / 2 {
                (block[2 * row], block[2 * row + 1]) =
                    previous_block[row].interleave(previous_block[row + lane_count / 2]);
            }
        }
        for n in 0..lane_count {
            (vectors[2 * n], vectors[2 * n + 1]) = block[n].widen();
        }
    }
    for n in length - length % (2 * lane_count)..length {
        vectors[n] = S::f64s::from_fn(simd, |lane| rows[lane][n].into());
    }
}

/// Writes lane `i` of `vectors` times `gain` to the row that starts at `rows[i * stride]`.
#[inline(always)]
pub(crate) fn scatter_lanes<S: Simd>(
    vectors: &[S::f64s],
    gain: S::f64s,
    rows: &mut [f32],
    stride: usize,
) {
    let (lane_count, length) = (S::f64s::LEN, vectors.len());
    for (index, vectors) in vectors.chunks_exact(2 * lane_count).enumerate() {
        let mut block = [gain.narrow(gain); MAX_LANE_COUNT];
        for n in 0..lane_count {
            block[n] = (vectors[2 * n] * gain).narrow(vectors[2 * n + 1] * gain);
        }
        for _ in 0..lane_count.ilog2() {
            let previous_block = block;
            for row in 0..lane_count / 2 {
                (block[row], block[row + lane_count / 2]) =
                    previous_block[2 * row].deinterleave(previous_block[2 * row + 1]);
            }
        }
        for lane in 0..lane_count {
            block[lane]
                .store_slice(&mut rows[lane * stride + index * 2 * lane_count..][..2 * lane_count]);
        }
    }
    for n in length - length % (2 * lane_count)..length {
        for (lane, &value) in (vectors[n] * gain).as_slice().iter().enumerate() {
            rows[lane * stride + n] = value as f32;
        }
    }
}
