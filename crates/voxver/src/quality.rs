//! The quality measures of a recording, and of a template's recordings.

use serde::{Deserialize, Serialize};

use crate::audio::{Audio, Band};
use crate::dsp::SignalQuality;
use crate::error::Error;

/// What a decision depends on besides the score. Each measure is a blind estimate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Quality {
    /// The speech that was measured.
    pub speech_seconds: f64,
    /// The ratio of the speech to the steady background: at most 60.
    pub snr_db: f64,
    /// The upper edge of the spectrum, whatever the sample rate: at most 8,000.
    pub bandwidth_hz: f64,
    /// The lower edge of the spectrum: 0, unless a steep filter has emptied the lowest band.
    pub low_cutoff_hz: f64,
    /// A rough RT60.
    pub reverberation_seconds: f64,
    /// The typical fundamental frequency, or 0 if none was found. High voices are harder to tell
    /// apart.
    pub pitch_hz: f64,
}

impl Quality {
    /// Of a segment at 16 kHz that occupies `band`. `None` if it has no speech.
    pub(crate) fn measure(
        audio: &Audio,
        band: Option<Band>,
        speech_seconds: f64,
    ) -> Result<Option<Self>, Error> {
        let Some(band) = band.filter(|_| speech_seconds > 0.0) else { return Ok(None) };
        Ok(SignalQuality::measure(audio.samples(), audio.sample_rate())?.map(|signal| Self {
            speech_seconds,
            snr_db: signal.snr_db,
            bandwidth_hz: signal.cutoff_hz.unwrap_or(f64::INFINITY).min(band.high.into()),
            low_cutoff_hz: band.low.into(),
            reverberation_seconds: signal.reverberation_seconds,
            pitch_hz: signal.pitch_hz.unwrap_or_default(),
        }))
    }

    /// Whether the spectrum ends within the telephone band.
    pub(crate) fn is_narrowband(self) -> bool {
        Band { low: self.low_cutoff_hz as f32, high: self.bandwidth_hz as f32 }.is_narrowband()
    }

    /// The mean of those that are known, weighted by their speech.
    pub(crate) fn combine(left: Option<Self>, right: Option<Self>) -> Option<Self> {
        let Some((left, right)) = left.zip(right) else { return left.or(right) };
        let speech_seconds = left.speech_seconds + right.speech_seconds;
        let fraction = right.speech_seconds / speech_seconds;
        let average =
            |select: fn(&Self) -> f64| select(&left) + fraction * (select(&right) - select(&left));
        Some(Self {
            speech_seconds,
            snr_db: average(|quality| quality.snr_db),
            bandwidth_hz: average(|quality| quality.bandwidth_hz),
            low_cutoff_hz: average(|quality| quality.low_cutoff_hz),
            reverberation_seconds: average(|quality| quality.reverberation_seconds),
            pitch_hz: average(|quality| quality.pitch_hz),
        })
    }
}
