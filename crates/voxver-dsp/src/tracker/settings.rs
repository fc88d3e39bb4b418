//! The settings of formant tracking.

use crate::error::{Error, check_range};

/// The upper frequency limit of every spectrum.
pub(super) const MAX_CEILING_HZ: f64 = 10_000.0;

/// The number of vocal tract lengths tried. By default they are 11% apart.
pub(super) const TRACT_COUNT: usize = 5;

/// The configuration of formant tracking. The defaults suit men, women and children.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct FormantTracker {
    /// The length of a frame, in milliseconds: 10 to 100.
    pub frame_ms: f64,
    /// The frame shift, in milliseconds: 1 to 50.
    pub step_ms: f64,
    /// The ceiling of the longest vocal tract to try, in Hz: 3,000 to 10,000. Five formants lie
    /// under a ceiling, which is about 5,000 Hz for a man, 5,500 for a woman and 6,500 for a child.
    pub min_ceiling_hz: f64,
    /// The ceiling of the shortest vocal tract to try, in Hz: `min_ceiling_hz` to 10,000.
    pub max_ceiling_hz: f64,
    /// The [`voicing`](crate::FormantFrame::voicing) that a segment must reach for 30 ms to have
    /// formants: 0 to 1. The segment extends while its voicing stays above 3/4 of this, and 20 ms
    /// further at each end unless the energy drops.
    pub voicing_threshold: f64,
    /// The maximum distance below the speech level of a frame with formants, in dB: 0 to 200.
    pub speech_range_db: f64,
}

impl Default for FormantTracker {
    fn default() -> Self {
        Self {
            frame_ms: 25.0,
            step_ms: 10.0,
            min_ceiling_hz: 4600.0,
            max_ceiling_hz: 7000.0,
            voicing_threshold: 0.55,
            speech_range_db: 40.0,
        }
    }
}

impl FormantTracker {
    /// Checks every setting.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`] names the first one that is out of range.
    pub fn check(&self) -> Result<(), Error> {
        check_range("frame_ms", self.frame_ms, 10.0..=100.0)?;
        check_range("step_ms", self.step_ms, 1.0..=50.0)?;
        check_range("min_ceiling_hz", self.min_ceiling_hz, 3000.0..=MAX_CEILING_HZ)?;
        check_range("max_ceiling_hz", self.max_ceiling_hz, self.min_ceiling_hz..=MAX_CEILING_HZ)?;
        check_range("voicing_threshold", self.voicing_threshold, 0.0..=1.0)?;
        check_range("speech_range_db", self.speech_range_db, 0.0..=200.0)
    }

    pub(super) fn seconds_to_frames(&self, seconds: f64) -> usize {
        (seconds * 1000.0 / self.step_ms).round() as usize
    }
}
