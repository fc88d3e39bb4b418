//! Seeded data augmentation of speech, for training and for experiments.
//!
//! Each function works in place, preserves length and alignment, and leaves the samples unchanged
//! on error. [`Degradation`] applies several in their physical order.
//!
//! ```
//! use voxver_dsp::augment::Degradation;
//!
//! let clean: Vec<f32> = (0..16_000).map(|n| (n % 128) as f32 / 128.0 - 0.5).collect();
//! let degradation = Degradation { snr_db: Some(15.0), telephone: true, ..Degradation::default() };
//!
//! let mut degraded = clean.clone();
//! degradation.apply(&mut degraded, 16_000, 7)?;
//! assert_ne!(degraded, clean);
//! # Ok::<(), voxver_dsp::Error>(())
//! ```

mod channel;
mod filter;
#[cfg(feature = "gsm")]
mod gsm;
mod noise;
mod parameters;
mod room;

pub use channel::{equalise, telephone};
#[cfg(feature = "gsm")]
pub use gsm::transcode_gsm;
pub use noise::{Colour, add_noise, add_recorded_noise};
pub use room::{apply_impulse_response, reverberate};

use self::parameters::{EQUALISER_RANGE_DB, RATIO_RANGE_DB, REVERBERATION_RANGE_SECONDS};
use crate::error::{Error, check_range};

/// A chain of degradations, applied in this order: reverberation, noise, equalisation and the
/// telephone channel. All are off by default.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Degradation {
    /// The reverberation time (RT60), in seconds: 0 (none) to 10.
    pub reverberation_seconds: f64,
    /// The direct-to-reverberant energy ratio, in dB: -60 to 120.
    pub direct_to_reverberant_db: f64,
    /// The signal-to-noise ratio, in dB: -60 to 120. Unset, no noise is added.
    pub snr_db: Option<f64>,
    /// The spectrum of that noise.
    pub noise: Colour,
    /// The maximum boost or cut of a random smooth equaliser, in dB: 0 (none) to 40.
    pub equaliser_db: f64,
    /// Whether to band-limit to 300 to 3,400 Hz and quantise to 8-bit μ-law.
    pub telephone: bool,
}

impl Default for Degradation {
    fn default() -> Self {
        Self {
            reverberation_seconds: 0.0,
            direct_to_reverberant_db: 0.0,
            snr_db: None,
            noise: Colour::Random,
            equaliser_db: 0.0,
            telephone: false,
        }
    }
}

impl Degradation {
    /// Checks every setting.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`] names the first one that is out of range.
    pub fn check(&self) -> Result<(), Error> {
        check_range(
            "reverberation_seconds",
            self.reverberation_seconds,
            REVERBERATION_RANGE_SECONDS,
        )?;
        check_range("direct_to_reverberant_db", self.direct_to_reverberant_db, RATIO_RANGE_DB)?;
        self.snr_db.map_or(Ok(()), |snr_db| check_range("snr_db", snr_db, RATIO_RANGE_DB))?;
        check_range("equaliser_db", self.equaliser_db, EQUALISER_RANGE_DB)
    }

    /// Degrades mono `samples` at `sample_rate`. `seed` determines the impulse response, the noise
    /// and the equaliser, each independently of the other settings.
    ///
    /// # Errors
    ///
    /// Same as [`check`](Self::check), [`Error::Setting`] unless the rate is 1 to 384 kHz, and
    /// [`Error::Sample`] if a sample is NaN or infinite.
    pub fn apply(&self, samples: &mut [f32], sample_rate: u32, seed: u64) -> Result<(), Error> {
        self.check()?;
        let (seconds, direct_db) = (self.reverberation_seconds, self.direct_to_reverberant_db);
        reverberate(samples, sample_rate, seconds, direct_db, seed)?;
        if let Some(snr_db) = self.snr_db {
            add_noise(samples, sample_rate, snr_db, self.noise, seed)?;
        }
        equalise(samples, sample_rate, self.equaliser_db, seed)?;
        if self.telephone {
            telephone(samples, sample_rate)?;
        }
        Ok(())
    }
}
