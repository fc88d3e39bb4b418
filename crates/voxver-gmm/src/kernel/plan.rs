//! The packed input of a pass, and its result.

use fearless_simd::Level;
use ndarray::Array2;

use super::vector::{Lanes, PANEL_WIDTH};
use crate::Shape;

/// How a frame is assigned to components.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Assignment {
    /// Soft assignment: the softmax of the scores.
    Posterior,
    /// Hard assignment to the best component, split equally among ties.
    Best,
}

/// The components' scoring functions, laid out for SIMD.
#[derive(Clone)]
pub(crate) struct Kernel {
    pub(super) shape: Shape,
    pub(super) assignment: Assignment,
    pub(super) level: Level,
    /// Subtracted from each frame to prevent cancellation in `f32`. It is padded so that a whole
    /// vector can be read from any dimension.
    pub(super) centre: Vec<f32>,
    /// The number of a frame's leading terms that have coefficients.
    pub(super) term_count: usize,
    /// For each panel of [`PANEL_WIDTH`] components, `term_count` coefficients. They give scores in
    /// bits, which saves a multiplication in every exponential.
    pub(super) coefficients: Vec<Lanes>,
    /// Each component's lane, counted through all the panels.
    pub(super) lanes: Vec<usize>,
}

/// The result of a pass over a range of frames.
pub(super) struct PassResult {
    /// The frames' total score, in bits.
    pub(super) score: f64,
    /// For each panel, the weighted sum of each term. Empty if the pass only scored.
    pub(super) sums: Vec<[f64; PANEL_WIDTH]>,
}

impl PassResult {
    /// The sums as components × terms, without the padding.
    pub(super) fn to_component_matrix(&self, lanes: &[usize], term_count: usize) -> Array2<f64> {
        let component_count = lanes.len();
        let stride = self.sums.len() / component_count.div_ceil(PANEL_WIDTH);
        let mut sums = Vec::with_capacity(component_count * term_count);
        for k in lanes {
            let panel = &self.sums[k / PANEL_WIDTH * stride..][..term_count];
            sums.extend(panel.iter().map(|lanes| lanes[k % PANEL_WIDTH]));
        }
        Array2::from_shape_vec((component_count, term_count), sums)
            .expect("there is one sum per component and term")
    }
}
