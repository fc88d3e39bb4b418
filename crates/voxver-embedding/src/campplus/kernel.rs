//! The integer matrix product, written once for every vector width.
//!
//! One instruction multiplies two pairs of `i16` and adds them into an `i32` lane, so a step covers
//! two input channels. That is twice the rate of `f32` multiply-adds.

use std::array;

use fearless_simd::prelude::*;

/// The output channels in a panel: two of the widest vectors.
pub(super) const PANEL_WIDTH: usize = 32;
/// The rows of a tile. With their operands, they just fit the 16 registers of AVX2.
pub(super) const TILE_ROWS: usize = 6;

/// For each output channel of a panel, its weights for one pair of input channels.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct WeightPairs(pub(super) [[i16; 2]; PANEL_WIDTH]);

/// Where the inputs of an output row are: `run_count` runs of `run_len` pairs, `run_stride` apart.
#[derive(Clone, Copy)]
pub(super) struct Runs {
    pub(super) run_count: usize,
    pub(super) run_len: usize,
    pub(super) run_stride: usize,
}

/// Multiplies the rows that start at `row_starts` of `pairs` by a `panel`. Each vector of sums goes
/// to `emit_sums`, with its row and first lane.
#[inline(always)]
pub(super) fn multiply_tile<S: Simd>(
    simd: S,
    pairs: &[i32],
    row_starts: [usize; TILE_ROWS],
    Runs { run_count, run_len, run_stride }: Runs,
    panel: &[WeightPairs],
    mut emit_sums: impl FnMut(usize, usize, S::i32s),
) {
    let width = S::i32s::LEN;
    for lane in (0..PANEL_WIDTH).step_by(2 * width) {
        let mut sums = [[S::i32s::splat(simd, 0); 2]; TILE_ROWS];
        for run in 0..run_count {
            let rows: [&[i32]; TILE_ROWS] =
                array::from_fn(|row| &pairs[row_starts[row] + run * run_stride..][..run_len]);
            let weights = &panel[run * run_len..][..run_len];
            for step in 0..run_len {
                let load = |lane: usize| {
                    S::i16s::from_slice(simd, weights[step].0[lane..lane + width].as_flattened())
                };
                let (low, high) = (load(lane), load(lane + width));
                for row in 0..TILE_ROWS {
                    let pair: S::i16s = S::i32s::splat(simd, rows[row][step]).bitcast();
                    sums[row][0] += low.pairwise_dot_product(pair);
                    sums[row][1] += high.pairwise_dot_product(pair);
                }
            }
        }
        for (row, [low, high]) in sums.into_iter().enumerate() {
            emit_sums(row, lane, low);
            emit_sums(row, lane + width, high);
        }
    }
}
