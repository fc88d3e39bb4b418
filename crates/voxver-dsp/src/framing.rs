//! Cuts samples into windowed frames, one frame to a SIMD lane.
//!
//! A frame depends on its own samples alone and lanes never mix, so the vector width has no effect
//! on the result.

use std::f64::consts::TAU;

use fearless_simd::prelude::*;

use crate::lanes::gather_lanes;
use crate::phasor::generate_phasors;

/// A frame is digital silence if its standard deviation is below this fraction of its mean. That is
/// the rounding error of a constant `f32` signal in a resampler, far below one 16-bit step.
pub(crate) const SILENCE_TOLERANCE: f64 = 8.0 * f32::EPSILON as f64;

/// The window function applied to each frame. All are symmetric.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum Window {
    /// A raised cosine that falls to 0.08.
    Hamming,
    /// A raised cosine that falls to 0.
    Hann,
    /// Kaldi's default: the Hann window to the power 0.85.
    Povey,
    /// No taper.
    Rectangular,
}

impl Window {
    pub(crate) fn compute_weights(self, length: usize) -> Vec<f64> {
        let weight = |cosine: f64| match self {
            Self::Hamming => 0.54 - 0.46 * cosine,
            Self::Hann => 0.5 - 0.5 * cosine,
            Self::Povey => (0.5 - 0.5 * cosine).powf(0.85),
            Self::Rectangular => 1.0,
        };
        let unit_circle = generate_phasors(0.0, TAU / (length - 1) as f64).take(length);
        unit_circle.map(|phasor| weight(phasor.re.min(1.0))).collect()
    }
}

pub(crate) struct Framer {
    window: Vec<f64>,
    step: usize,
    pre_emphasis: f64,
}

impl Framer {
    /// `step` is in samples.
    pub(crate) fn new(window: Vec<f64>, step: usize, pre_emphasis: f64) -> Self {
        Self { window, step, pre_emphasis }
    }

    pub(crate) fn length(&self) -> usize {
        self.window.len()
    }

    /// Counts the complete frames in `samples`.
    pub(crate) fn count_frames(&self, samples: &[f32]) -> usize {
        samples.len().checked_sub(self.length()).map_or(0, |remainder| remainder / self.step + 1)
    }

    /// Loads frame `first_frame + i` into lane `i` of `frames`: mean-removed, pre-emphasised and
    /// windowed. Lanes past the last frame repeat it.
    ///
    /// Returns each centred frame's mean square, which is exactly 0 for digital silence.
    #[inline(always)]
    pub(crate) fn load<S: Simd>(
        &self,
        simd: S,
        samples: &[f32],
        first_frame: usize,
        frames: &mut [S::f64s],
    ) -> S::f64s {
        gather_lanes(simd, &samples[first_frame * self.step..], self.step, frames);

        let zero = S::f64s::splat(simd, 0.0);
        let length = self.length() as f64;
        // Summing in groups of four shortens the dependency chain.
        let (chunks, remainder) = frames.as_chunks();
        let sum = chunks.iter().fold(zero, |sum, &[a, b, c, d]| sum + ((a + b) + (c + d)));
        let mean = remainder.iter().fold(sum, |sum, &x| sum + x) / length;
        let mut sum_of_squares = zero;
        // The first sample is its own predecessor, as in Kaldi and HTK.
        let mut previous_sample = frames[0] - mean;
        for (sample, &weight) in frames.iter_mut().zip(&self.window) {
            let centred_sample = *sample - mean;
            sum_of_squares += centred_sample * centred_sample;
            *sample = (centred_sample - previous_sample * self.pre_emphasis) * weight;
            previous_sample = centred_sample;
        }
        let energy = sum_of_squares / length;
        energy.simd_gt(mean * mean * (SILENCE_TOLERANCE * SILENCE_TOLERANCE)).select(energy, zero)
    }
}
