//! The fused steps of a pass, over blocks of frames small enough to stay in cache.
//!
//! Components map to SIMD lanes throughout, so neither product needs a transpose. After the first
//! product, each panel processes only its active frames.

use std::array;
use std::iter::zip;
use std::ops::Range;

use fearless_simd::prelude::*;
use prefetch_index::prefetch_index;

use super::plan::{Assignment, Kernel, PassResult};
use super::vector::{Lanes, PANEL_WIDTH, TILE_ROWS, exp2, load, multiply_tile, store};
use crate::frames::Frames;
use crate::{Covariance, MAX_COMPONENTS};

/// The number of frames in a block.
pub(super) const BLOCK_FRAMES: usize = 12 * TILE_ROWS;

/// A posterior this many bits below the frame's maximum is a millionth of it, which is less than
/// the rounding error of that maximum.
const PRUNING_BEAM: f32 = 20.0;

// `Block::compute_posteriors` multiplies a block's sums, each at most the number of components, in
// an `f64`.
const _: () = assert!(BLOCK_FRAMES * (MAX_COMPONENTS.ilog2() as usize) < f64::MAX_EXP as usize);

/// Scores the frames in `range`, and accumulates their first `accumulated_term_count` terms.
#[inline(always)]
pub(super) fn process_frames<S: Simd>(
    simd: S,
    kernel: &Kernel,
    frames: &Frames,
    range: Range<usize>,
    accumulated_term_count: usize,
) -> PassResult {
    let should_accumulate = accumulated_term_count > 0;
    let mut block = Block::new(simd, kernel, accumulated_term_count.max(kernel.term_count));
    let panel_count = if should_accumulate { block.panels.len() } else { 0 };
    let width = 1 + accumulated_term_count.saturating_sub(1).next_multiple_of(TILE_ROWS);
    let mut sums = vec![Lanes::ZERO; panel_count * width];
    let mut buffer = vec![0.0; BLOCK_FRAMES * kernel.shape.dimension + PANEL_WIDTH];
    let mut score = 0.0;
    for start in range.clone().step_by(BLOCK_FRAMES) {
        block.len = BLOCK_FRAMES.min(range.end - start);
        block.expand_terms(frames.get_values(start..start + block.len, &mut buffer));
        let max_scores = block.compute_scores();
        score += match kernel.assignment {
            Assignment::Posterior => block.compute_posteriors(
                &max_scores,
                PRUNING_BEAM,
                #[inline(always)]
                |relative_score| exp2(simd, relative_score),
            ),
            Assignment::Best => {
                let [zero, one] = [0.0, 1.0].map(|value| S::f32s::splat(simd, value));
                block.compute_posteriors(
                    &max_scores,
                    0.0,
                    #[inline(always)]
                    |relative_score| relative_score.simd_eq(zero).select(one, zero),
                )
            }
        };
        if should_accumulate {
            block.accumulate_sums(&mut sums, width);
        }
    }
    PassResult { score, sums: sums.iter().map(|lanes| lanes.0.map(f64::from)).collect() }
}

/// The working memory for up to [`BLOCK_FRAMES`] frames.
struct Block<'a, S> {
    simd: S,
    kernel: &'a Kernel,
    len: usize,
    /// Each frame's terms, `stride` apart. The constant 1 is omitted: typical dimensions are
    /// multiples of three, and the other terms then fill whole tiles.
    terms: Vec<f32>,
    /// The number of those terms, rounded up to whole tiles.
    stride: usize,
    /// Whether they include the products of two values.
    has_quadratic_terms: bool,
    panels: Vec<Panel>,
    /// The sum of each frame's unnormalised posteriors.
    totals: [f32; BLOCK_FRAMES],
}

/// The scores and posteriors of [`PANEL_WIDTH`] components for a block's frames.
#[derive(Clone)]
struct Panel {
    /// First each frame's scores, then the posteriors of the active frames.
    posteriors: [Lanes; BLOCK_FRAMES],
    /// The `active_count` frames for which some component is within [`PRUNING_BEAM`] of the best.
    active_frames: [u8; BLOCK_FRAMES],
    active_count: usize,
}

impl Panel {
    const EMPTY: Self = Self {
        posteriors: [Lanes::ZERO; BLOCK_FRAMES],
        active_frames: [0; BLOCK_FRAMES],
        active_count: 0,
    };
}

impl<'a, S: Simd> Block<'a, S> {
    const WIDTH: usize = S::f32s::LEN;

    #[inline(always)]
    fn new(simd: S, kernel: &'a Kernel, term_count: usize) -> Self {
        let stride = (term_count - 1).next_multiple_of(TILE_ROWS);
        Self {
            simd,
            kernel,
            len: 0,
            terms: vec![0.0; BLOCK_FRAMES * stride + PANEL_WIDTH],
            stride,
            has_quadratic_terms: term_count > 1 + kernel.shape.dimension,
            panels: vec![Panel::EMPTY; kernel.shape.components.div_ceil(PANEL_WIDTH)],
            totals: [0.0; BLOCK_FRAMES],
        }
    }

    /// Computes the terms of the leading `frames`, and prefetches the next block. Without
    /// prefetching, a long input spends a tenth of its time on memory stalls.
    ///
    /// Whole vectors are written for any dimension. Excess values past one run of terms are
    /// overwritten by the next run, or fall in unused padding.
    #[inline(always)]
    #[expect(clippy::chunks_exact_to_as_chunks, reason = "`WIDTH` depends on a type parameter")]
    fn expand_terms(&mut self, frames: &[f32]) {
        let (simd, centre) = (self.simd, &self.kernel.centre[..]);
        let dimension = self.kernel.shape.dimension;
        let padded_dimension = dimension.next_multiple_of(Self::WIDTH);
        for frame_index in 0..self.len {
            let frame = &frames[frame_index * dimension..];
            let terms = &mut self.terms[frame_index * self.stride..];
            let chunks = zip(
                frame[..padded_dimension].chunks_exact(Self::WIDTH),
                centre[..padded_dimension].chunks_exact(Self::WIDTH),
            );
            for (i, ((x, centre), terms)) in
                zip(chunks.clone(), terms[..padded_dimension].chunks_exact_mut(Self::WIDTH))
                    .enumerate()
            {
                store::<S>(load(simd, x, 0) - load(simd, centre, 0), terms, 0);
                prefetch_index(frame, BLOCK_FRAMES * dimension + i * Self::WIDTH);
            }
            if !self.has_quadratic_terms {
                continue;
            }
            let mut products = &mut terms[dimension..];
            if self.kernel.shape.covariance == Covariance::Diagonal {
                for ((x, centre), squares) in
                    zip(chunks, products[..padded_dimension].chunks_exact_mut(Self::WIDTH))
                {
                    let x = load(simd, x, 0) - load(simd, centre, 0);
                    store::<S>(x * x, squares, 0);
                }
                continue;
            }
            for i in 0..dimension {
                let factor = frame[i] - centre[i];
                for j in (i..dimension).step_by(Self::WIDTH) {
                    let x = load(simd, frame, j) - load(simd, centre, j);
                    store::<S>(x * factor, products, j - i);
                }
                products = &mut products[dimension - i..];
            }
        }
    }

    /// The first product: scores = terms × coefficients. Returns each frame's maximum.
    #[inline(always)]
    fn compute_scores(&mut self) -> [f32; BLOCK_FRAMES] {
        let mut maxima = [S::f32s::splat(self.simd, f32::NEG_INFINITY); BLOCK_FRAMES];
        let panels = self.kernel.coefficients.chunks_exact(self.kernel.term_count);
        for (panel, Panel { posteriors: scores, .. }) in panels.zip(&mut self.panels) {
            let (constants, coefficients) = (&panel[0], &panel[1..]);
            let term_count = coefficients.len();
            let tiles = self.terms.chunks_exact(TILE_ROWS * self.stride);
            let scores = &mut scores.as_chunks_mut::<TILE_ROWS>().0[..self.len.div_ceil(TILE_ROWS)];
            for ((terms, scores), maxima) in
                tiles.zip(scores).zip(maxima.as_chunks_mut::<TILE_ROWS>().0)
            {
                let rows: [_; TILE_ROWS] =
                    array::from_fn(|frame_index| &terms[frame_index * self.stride..][..term_count]);
                multiply_tile(
                    self.simd,
                    constants,
                    (0..term_count)
                        .map(|term| array::from_fn(|frame_index| &rows[frame_index][term])),
                    coefficients,
                    #[inline(always)]
                    |frame_index, lane, score| {
                        store::<S>(score, &mut scores[frame_index].0, lane);
                        maxima[frame_index] = maxima[frame_index].max(score);
                    },
                );
            }
        }
        let mut max_scores = [0.0; BLOCK_FRAMES];
        for (max_score, maxima) in max_scores[..self.len].iter_mut().zip(&maxima) {
            *max_score = maxima.reduce_max();
        }
        max_scores
    }

    /// Converts scores to unnormalised posteriors, and returns the block's log-sum-exp in bits.
    /// `compute_exp2` receives a score minus its frame's maximum, and is negligible beyond `beam`.
    #[inline(always)]
    fn compute_posteriors(
        &mut self,
        max_scores: &[f32; BLOCK_FRAMES],
        beam: f32,
        compute_exp2: impl Fn(S::f32s) -> S::f32s,
    ) -> f64 {
        let simd = self.simd;
        let mut totals = [S::f32s::splat(simd, 0.0); BLOCK_FRAMES];
        for Panel { posteriors, active_frames, active_count } in &mut self.panels {
            // Whether a frame is active is unpredictable, so this loop is branchless.
            let mut selected_count = 0;
            for (frame_index, (scores, max_score)) in
                posteriors.iter().zip(&max_scores[..self.len]).enumerate()
            {
                active_frames[selected_count] = frame_index as u8;
                selected_count +=
                    usize::from(scores.fold_max(simd).simd_ge(max_score - beam).any_true());
            }
            *active_count = selected_count;
            for (active_index, &frame_index) in active_frames[..selected_count].iter().enumerate() {
                let (frame_index, max_score) =
                    (usize::from(frame_index), max_scores[usize::from(frame_index)]);
                let mut total = totals[frame_index];
                for lane in (0..PANEL_WIDTH).step_by(Self::WIDTH) {
                    let posterior =
                        compute_exp2(load(simd, &posteriors[frame_index].0, lane) - max_score);
                    store::<S>(posterior, &mut posteriors[active_index].0, lane);
                    total += posterior;
                }
                totals[frame_index] = total;
            }
        }
        // One logarithm of the product of the sums serves the whole block.
        let (mut sum_of_maxima, mut product_of_sums) = (0.0, 1.0);
        for (frame_index, &max_score) in max_scores[..self.len].iter().enumerate() {
            self.totals[frame_index] = totals[frame_index].reduce_sum();
            sum_of_maxima += f64::from(max_score);
            product_of_sums *= f64::from(self.totals[frame_index]);
        }
        sum_of_maxima + product_of_sums.log2()
    }

    /// The second product: sums += termsᵀ × normalised posteriors, for the `width` leading terms.
    #[inline(always)]
    fn accumulate_sums(&mut self, sums: &mut [Lanes], width: usize) {
        let simd = self.simd;
        let scales = self.totals.map(f32::recip);
        let (tiles, _) = self.terms.as_chunks::<TILE_ROWS>();
        for (panel, sums) in self.panels.iter_mut().zip(sums.chunks_exact_mut(width)) {
            let (posteriors, active_frames) = (
                &mut panel.posteriors[..panel.active_count],
                &panel.active_frames[..panel.active_count],
            );
            let mut occupancies = Lanes::ZERO;
            let mut starts = [0; BLOCK_FRAMES];
            for ((posteriors, &frame_index), start) in
                posteriors.iter_mut().zip(active_frames).zip(&mut starts)
            {
                *start = usize::from(frame_index) * (self.stride / TILE_ROWS);
                for lane in (0..PANEL_WIDTH).step_by(Self::WIDTH) {
                    let posterior =
                        load(simd, &posteriors.0, lane) * scales[usize::from(frame_index)];
                    store::<S>(posterior, &mut posteriors.0, lane);
                    occupancies.add(simd, lane, posterior);
                }
            }
            for lane in (0..PANEL_WIDTH).step_by(Self::WIDTH) {
                sums[0].add(simd, lane, load(simd, &occupancies.0, lane));
            }
            for (tile, sums) in sums[1..].as_chunks_mut::<TILE_ROWS>().0.iter_mut().enumerate() {
                let tiles = &tiles[tile..];
                multiply_tile(
                    simd,
                    &Lanes::ZERO,
                    starts.iter().map(|&start| tiles[start].each_ref()),
                    posteriors,
                    #[inline(always)]
                    |term, lane, sum| sums[term].add(simd, lane, sum),
                );
            }
        }
    }
}
