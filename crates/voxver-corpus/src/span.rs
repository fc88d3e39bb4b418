//! The time range of a segment.

use voxver_audio::Audio;

use crate::error::Error;

/// How far past the end of its recording a segment may extend, in seconds, as in Kaldi.
const MAX_OVERSHOOT_SECONDS: f64 = 0.5;

/// A time range of a recording, in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// The start, from 0.
    pub start: f64,
    /// The end, which is infinite if the segment extends to the end of the recording.
    pub end: f64,
}

impl Span {
    /// An entire recording.
    pub const WHOLE: Self = Self { start: 0.0, end: f64::INFINITY };

    pub(crate) fn new(start: f64, end: f64) -> Result<Self, String> {
        if start >= 0.0 && end > start {
            return Ok(Self { start, end });
        }
        Err(format!("invalid segment: `start` is {start} s and `end` is {end} s"))
    }

    /// Whether the ranges overlap by more than the rounding of a list's times.
    pub fn overlaps(self, other: Self) -> bool {
        self.end.min(other.end) - self.start.max(other.start) > 1e-6
    }

    /// This range of a recording's audio.
    ///
    /// # Errors
    ///
    /// [`Error::SegmentOutOfRange`].
    pub fn cut(self, audio: &Audio) -> Result<Audio, Error> {
        if self == Self::WHOLE {
            return Ok(audio.clone());
        }
        let seconds = audio.seconds();
        if self.start > seconds
            || (self.end.is_finite() && self.end > seconds + MAX_OVERSHOOT_SECONDS)
        {
            return Err(Error::SegmentOutOfRange { seconds });
        }
        let (samples, rate) = (audio.samples(), audio.sample_rate());
        let to_sample_index =
            |time: f64| ((time * f64::from(rate)).round() as usize).min(samples.len());
        Ok(Audio::new(
            samples[to_sample_index(self.start)..to_sample_index(self.end)].to_vec(),
            rate,
        )?)
    }
}
