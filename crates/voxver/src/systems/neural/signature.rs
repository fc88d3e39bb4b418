//! Recognising a network by what it computes, since two exports of it differ in their bytes.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use super::frames::compute_frames;
use crate::audio_input::SAMPLE_RATE;
use crate::backend::normalise_length;
use crate::embedding::Network;
use crate::error::Error;

const SIGNAL_SECONDS: f64 = 0.3;
/// Engines and processors differ by a tenth of this. Another network differs by about 0.1.
const TOLERANCE: f32 = 0.005;

/// The first values of the unit embedding that a network gives for a synthetic signal.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Signature([f32; 12]);

impl Signature {
    /// As kaldi-native-fbank and ONNX Runtime compute it.
    pub(super) const CAMPPLUS: Self = Self([
        -0.0460, -0.0476, 0.0604, -0.1070, -0.0352, 0.0107, -0.0038, 0.0804, 0.0307, 0.0262,
        -0.0320, 0.0470,
    ]);

    pub(super) fn compute(network: &Network) -> Result<Self, Error> {
        let frames = compute_frames(&synthesise_signal(), false)?.frames;
        let embedding = normalise_length(network.embed(frames.view())?.view());
        Ok(Self(std::array::from_fn(|index| embedding.get(index).copied().unwrap_or_default())))
    }

    pub(super) fn matches(self, other: Self) -> bool {
        self.0.into_iter().zip(other.0).all(|(left, right)| (left - right).abs() < TOLERANCE)
    }
}

/// A sawtooth whose pitch rises from 110 Hz, with a level that swings five times a second.
fn synthesise_signal() -> Vec<f32> {
    let compute_sample = |index: u32| {
        let time = f64::from(index) / f64::from(SAMPLE_RATE);
        // The offset keeps every sample away from a discontinuity, where rounding would matter.
        let phase = 110.0 * time + 150.0 * time * time + 0.123_456_789;
        ((phase.fract() - 0.5) * (0.3 + 0.2 * (TAU * 5.0 * time).sin())) as f32
    };
    (0..(SIGNAL_SECONDS * f64::from(SAMPLE_RATE)) as u32).map(compute_sample).collect()
}
