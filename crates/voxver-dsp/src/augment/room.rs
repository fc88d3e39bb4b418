//! Reverberation.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::filter::{convolve, find_peak_magnitude};
use super::parameters::{
    RATIO_RANGE_DB, REVERBERATION_RANGE_SECONDS, RandomStream, db_to_amplitude, validate_input,
};
use crate::error::{Error, check_finite, check_range};

/// The delay of the first reflection: a path one metre longer than the direct one.
const FIRST_REFLECTION_SECONDS: f64 = 0.003;

/// Convolves `samples` with a random room impulse response that has an RT60 of `seconds` (0 to 10)
/// and a direct-to-reverberant ratio of `direct_db` (-60 to 120).
///
/// The reverberant tail is exponentially decaying noise. The level, averaged over frequency, is
/// preserved, and output past the last sample is dropped.
///
/// # Errors
///
/// Same as [`Degradation::apply`](super::Degradation::apply).
pub fn reverberate(
    samples: &mut [f32],
    sample_rate: u32,
    seconds: f64,
    direct_db: f64,
    seed: u64,
) -> Result<(), Error> {
    check_range("reverberation_seconds", seconds, REVERBERATION_RANGE_SECONDS)?;
    check_range("direct_to_reverberant_db", direct_db, RATIO_RANGE_DB)?;
    let rate = validate_input(samples, sample_rate)?;
    if seconds > 0.0 {
        convolve(samples, &generate_impulse_response(rate, seconds, direct_db, seed), 0);
    }
    Ok(())
}

/// Convolves `samples` with a measured impulse `response` of the same sample rate.
///
/// Its largest tap is taken for the direct sound, which is not delayed. The level, averaged over
/// frequency, is preserved.
///
/// # Errors
///
/// [`Error::Sample`] if a sample or a tap is NaN or infinite, or [`Error::Setting`] if the response
/// is silent.
pub fn apply_impulse_response(samples: &mut [f32], response: &[f32]) -> Result<(), Error> {
    check_finite(samples)?;
    check_finite(response)?;
    let norm = response.iter().map(|&tap| f64::from(tap).powi(2)).sum::<f64>().sqrt();
    if norm == 0.0 {
        return Err(Error::setting("the impulse response's energy", 0, "above 0".into()));
    }
    let taps = Vec::from_iter(response.iter().map(|&tap| (f64::from(tap) / norm) as f32));
    let peak = find_peak_magnitude(&taps);
    convolve(samples, &taps, taps.iter().position(|tap| tap.abs() == peak).unwrap_or(0));
    Ok(())
}

/// Generates a room impulse response of unit energy.
fn generate_impulse_response(rate: f64, seconds: f64, direct_db: f64, seed: u64) -> Vec<f32> {
    let mut rng = RandomStream::Room.create_rng(seed);
    let length = (seconds * rate).ceil();
    let decay = db_to_amplitude(-60.0 / length);
    let tail: Vec<f64> = std::iter::successors(Some(1.0), |envelope| Some(envelope * decay))
        .take(length as usize)
        .map(|envelope| envelope * rng.sample::<f64, _>(StandardNormal))
        .collect();

    let direct_gain = db_to_amplitude(direct_db);
    let norm = direct_gain.hypot(1.0);
    let gain = 1.0 / (norm * tail.iter().map(|tap| tap * tap).sum::<f64>().sqrt());
    let mut taps = vec![(direct_gain / norm) as f32];
    taps.resize((FIRST_REFLECTION_SECONDS * rate).ceil() as usize, 0.0);
    taps.extend(tail.iter().map(|tap| (tap * gain) as f32));
    taps
}
