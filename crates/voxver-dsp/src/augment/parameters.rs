//! Parameter ranges, input validation and random streams of the degradations.

use std::ops::RangeInclusive;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::error::{Error, check_finite, check_range};

pub(super) const RATIO_RANGE_DB: RangeInclusive<f64> = -60.0..=120.0;
pub(super) const REVERBERATION_RANGE_SECONDS: RangeInclusive<f64> = 0.0..=10.0;
pub(super) const EQUALISER_RANGE_DB: RangeInclusive<f64> = 0.0..=40.0;

/// Each degradation has its own random stream, so that one seed serves all of them.
pub(super) enum RandomStream {
    Room,
    Noise,
    Equaliser,
}

impl RandomStream {
    /// The algorithm is fixed, so that a seed gives the same values in every version of `rand`.
    pub(super) fn create_rng(self, seed: u64) -> ChaCha8Rng {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(self as u64);
        rng
    }
}

/// Checks `sample_rate` and `samples`, and returns the rate in Hz.
pub(super) fn validate_input(samples: &[f32], sample_rate: u32) -> Result<f64, Error> {
    check_range("sample_rate", sample_rate, 1_000..=384_000)?;
    check_finite(samples)?;
    Ok(f64::from(sample_rate))
}

/// Converts `decibels` to an amplitude ratio.
pub(super) fn db_to_amplitude(decibels: f64) -> f64 {
    10f64.powf(decibels / 20.0)
}
