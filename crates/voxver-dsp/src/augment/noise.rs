//! Additive noise.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::filter::{apply_frequency_response, saturate};
use super::parameters::{RATIO_RANGE_DB, RandomStream, db_to_amplitude, validate_input};
use crate::error::{Error, check_finite, check_range};
use crate::vad::mask_within_range;

/// Coloured noise is flat below this frequency. Otherwise nearly all of its power would be
/// infrasonic.
const CORNER_HZ: f64 = 100.0;

/// The power of speech is the mean over frames of this many seconds that are within
/// [`SPEECH_RANGE_DB`] of its level.
const FRAME_SECONDS: f64 = 0.025;
const SPEECH_RANGE_DB: f64 = 30.0;

/// The spectral slope of noise above 100 Hz.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum Colour {
    /// Flat.
    White,
    /// -3 dB per octave.
    Pink,
    /// -6 dB per octave.
    Brown,
    /// From 0 to -6 dB per octave, determined by the seed.
    Random,
}

/// Adds Gaussian noise whose power is `snr_db` (-60 to 120) below that of the speech.
///
/// Pauses and a DC offset do not count towards the power of the speech. Silence stays silent.
///
/// # Errors
///
/// Same as [`Degradation::apply`](super::Degradation::apply).
pub fn add_noise(
    samples: &mut [f32],
    sample_rate: u32,
    snr_db: f64,
    colour: Colour,
    seed: u64,
) -> Result<(), Error> {
    check_range("snr_db", snr_db, RATIO_RANGE_DB)?;
    let rate = validate_input(samples, sample_rate)?;
    let Some(speech_power) = estimate_speech_power(samples, rate) else { return Ok(()) };

    let mut rng = RandomStream::Noise.create_rng(seed);
    let exponent = match colour {
        Colour::White => 0.0,
        Colour::Pink => 1.0,
        Colour::Brown => 2.0,
        Colour::Random => rng.random_range(0.0..2.0),
    };
    let mut noise: Vec<f32> = rng.sample_iter(StandardNormal).take(samples.len()).collect();
    if exponent > 0.0 {
        apply_frequency_response(&mut noise, rate, |frequency_hz| {
            frequency_hz.max(CORNER_HZ).powf(-exponent / 2.0)
        });
    }
    mix_noise(samples, &noise, speech_power, snr_db);
    Ok(())
}

/// Adds a recorded `noise` of the same sample rate, from its start and repeated as needed, at the
/// level that [`add_noise`] would. If the part that is used is silent, nothing is added.
///
/// # Errors
///
/// Same as [`Degradation::apply`](super::Degradation::apply), for `noise` too.
pub fn add_recorded_noise(
    samples: &mut [f32],
    sample_rate: u32,
    snr_db: f64,
    noise: &[f32],
) -> Result<(), Error> {
    check_range("snr_db", snr_db, RATIO_RANGE_DB)?;
    let rate = validate_input(samples, sample_rate)?;
    check_finite(noise)?;
    if let Some(speech_power) = estimate_speech_power(samples, rate) {
        let noise = Vec::from_iter(noise.iter().copied().cycle().take(samples.len()));
        mix_noise(samples, &noise, speech_power, snr_db);
    }
    Ok(())
}

fn mix_noise(samples: &mut [f32], noise: &[f32], speech_power: f64, snr_db: f64) {
    let gain = (speech_power / compute_variance(noise)).sqrt() * db_to_amplitude(-snr_db);
    if gain.is_finite() {
        for (sample, &noise) in samples.iter_mut().zip(noise) {
            *sample = saturate(*sample + (gain * f64::from(noise)) as f32);
        }
    }
}

fn estimate_speech_power(samples: &[f32], rate: f64) -> Option<f64> {
    let energies: Vec<f64> =
        samples.chunks((FRAME_SECONDS * rate) as usize).map(compute_variance).collect();
    let is_speech = mask_within_range(&energies, SPEECH_RANGE_DB);
    let speech_energies = energies
        .iter()
        .zip(is_speech)
        .filter_map(|(energy, is_speech)| is_speech.then_some(energy));
    let (sum, count) =
        speech_energies.fold((0.0, 0.0), |(sum, count), energy| (sum + energy, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

fn compute_variance(samples: &[f32]) -> f64 {
    let iter_values = || samples.iter().map(|&sample| f64::from(sample));
    let mean = iter_values().sum::<f64>() / samples.len() as f64;
    iter_values().map(|value| (value - mean).powi(2)).sum::<f64>() / samples.len() as f64
}
