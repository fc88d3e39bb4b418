//! The single pass over frames used by scoring, EM and k-means.
//!
//! Each component's score is a linear function of a frame's [terms](Shape::term_count), and its
//! statistics are weighted sums of the same terms. A pass is therefore two matrix products with a
//! softmax between them, which [`block`] fuses over a few frames at a time. This module packs the
//! coefficients and distributes the frames across threads.

mod block;
mod layout;
mod plan;
#[cfg(test)]
mod tests;
mod vector;

use std::f64::consts::{LN_2, LOG2_E};
use std::ops::Range;

use fearless_simd::{Level, dispatch};
use ndarray::{Array1, Array2};

use crate::frames::Frames;
use crate::{Error, Shape, Statistics};
pub(crate) use layout::assign_lanes_by_proximity;
use plan::PassResult;
pub(crate) use plan::{Assignment, Kernel};
use vector::{Lanes, PANEL_WIDTH};

/// The frames of one task. Their sums are kept in `f32`; the sums of tasks are added in `f64`.
const TASK_FRAMES: usize = 28 * block::BLOCK_FRAMES;

impl Kernel {
    /// `coefficients` is components × leading terms, and scores a frame minus `centre` in nats.
    /// `lanes` is any permutation of the components; that of [`assign_lanes_by_proximity`] is the
    /// fastest.
    pub(crate) fn new(
        coefficients: &Array2<f64>,
        lanes: Vec<usize>,
        centre: &Array1<f64>,
        assignment: Assignment,
        shape: Shape,
    ) -> Result<Self, Error> {
        let term_count = coefficients.ncols();
        let mut panels = vec![Lanes::ZERO; shape.components.div_ceil(PANEL_WIDTH) * term_count];
        // Padding lanes must never have a frame's best score.
        for panel in panels.chunks_exact_mut(term_count) {
            panel[0].0.fill(f32::NEG_INFINITY);
        }
        for (k, row) in lanes.iter().zip(coefficients.outer_iter()) {
            for (lanes, &coefficient) in panels[k / PANEL_WIDTH * term_count..].iter_mut().zip(row)
            {
                let bits = (coefficient * LOG2_E) as f32;
                if !bits.is_finite() {
                    return Err(Error::Overflow { magnitude: coefficient.abs() });
                }
                lanes.0[k % PANEL_WIDTH] = bits;
            }
        }
        let centre = centre.iter().map(|&value| value as f32).chain([0.0; PANEL_WIDTH]).collect();
        Ok(Self {
            shape,
            assignment,
            level: Level::new(),
            centre,
            term_count,
            coefficients: panels,
            lanes,
        })
    }

    /// The origin of the [accumulated sums](Self::accumulate_sums).
    pub(crate) fn centre(&self) -> Array1<f64> {
        self.centre[..self.shape.dimension].iter().map(|&value| value.into()).collect()
    }

    /// The total score of the frames, in nats.
    pub(crate) fn compute_score(&self, frames: &Frames) -> Result<f64, Error> {
        Ok(self.run_checked_pass(frames, 0)?.score * LN_2)
    }

    pub(crate) fn accumulate_statistics(&self, frames: &Frames) -> Result<Statistics, Error> {
        let (score, sums) = self.accumulate_sums(frames, self.shape.term_count())?;
        Ok(Statistics::from_centred(sums, &self.centre, frames.len(), score, self.shape))
    }

    /// Returns the total score in nats, and each component's sums of the first `term_count` terms
    /// of the centred frames.
    pub(crate) fn accumulate_sums(
        &self,
        frames: &Frames,
        term_count: usize,
    ) -> Result<(f64, Array2<f64>), Error> {
        let totals = self.run_checked_pass(frames, term_count)?;
        let sums = totals.to_component_matrix(&self.lanes, term_count);
        if sums.sum().is_finite() {
            Ok((totals.score * LN_2, sums))
        } else {
            Err(frames.locate_error())
        }
    }

    fn run_checked_pass(
        &self,
        frames: &Frames,
        accumulated_term_count: usize,
    ) -> Result<PassResult, Error> {
        let totals = self.run_pass(frames, 0..frames.len(), accumulated_term_count);
        if totals.score.is_finite() { Ok(totals) } else { Err(frames.locate_error()) }
    }

    /// Recursively bisects the range into tasks. The summation tree depends only on the frame
    /// count, so the result is independent of the thread count.
    fn run_pass(
        &self,
        frames: &Frames,
        range: Range<usize>,
        accumulated_term_count: usize,
    ) -> PassResult {
        let task_count = range.len().div_ceil(TASK_FRAMES);
        if task_count <= 1 {
            return dispatch!(self.level, simd => block::process_frames(simd, self, frames, range, accumulated_term_count));
        }
        let split_index = range.start + task_count / 2 * TASK_FRAMES;
        let (mut left, right) = rayon::join(
            || self.run_pass(frames, range.start..split_index, accumulated_term_count),
            || self.run_pass(frames, split_index..range.end, accumulated_term_count),
        );
        left.score += right.score;
        for (sum, right_sum) in
            left.sums.as_flattened_mut().iter_mut().zip(right.sums.as_flattened())
        {
            *sum += right_sum;
        }
        left
    }
}
