//! Channel effects: microphone response and telephone transmission.

use std::f64::consts::PI;
use std::ops::RangeInclusive;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::filter::{apply_frequency_response, find_peak_magnitude, saturate};
use super::parameters::{EQUALISER_RANGE_DB, RandomStream, db_to_amplitude, validate_input};
use crate::error::{Error, check_range};
use crate::mel::hz_to_mel;

/// The equaliser is a sum of cosines of 1 to this many half periods over the mel scale.
const COSINE_COUNT: usize = 6;

const TELEPHONE_BAND: RangeInclusive<f64> = 300.0..=3400.0;
const TELEPHONE_RATE: f64 = 8000.0;

/// Applies a random smooth equaliser whose maximum boost or cut is `depth_db` (0 to 40).
///
/// # Errors
///
/// Same as [`Degradation::apply`](super::Degradation::apply).
pub fn equalise(
    samples: &mut [f32],
    sample_rate: u32,
    depth_db: f64,
    seed: u64,
) -> Result<(), Error> {
    check_range("equaliser_db", depth_db, EQUALISER_RANGE_DB)?;
    let rate = validate_input(samples, sample_rate)?;
    if depth_db == 0.0 {
        return Ok(());
    }
    let mut rng = RandomStream::Equaliser.create_rng(seed);
    // Microphones differ more in spectral tilt than in fine structure.
    let cosine_terms: [(f64, f64); COSINE_COUNT] = std::array::from_fn(|index| {
        let order = (index + 1) as f64;
        (order, rng.sample::<f64, _>(StandardNormal) / order.sqrt())
    });
    let compute_gain_curve = |position: f64| -> f64 {
        cosine_terms.iter().map(|(order, weight)| weight * (PI * order * position).cos()).sum()
    };
    let max_magnitude =
        (0..=100).map(|step| compute_gain_curve(f64::from(step) / 100.0).abs()).fold(0.0, f64::max);
    let nyquist_mel = hz_to_mel(rate / 2.0);
    apply_frequency_response(samples, rate, |frequency_hz| {
        db_to_amplitude(
            depth_db * compute_gain_curve(hz_to_mel(frequency_hz) / nyquist_mel) / max_magnitude,
        )
    });
    Ok(())
}

/// Simulates a telephone channel: a 300 to 3,400 Hz band-pass, then G.711 μ-law quantisation with
/// the peak of `samples` at full scale. The sample rate and the level are unchanged.
///
/// # Errors
///
/// Same as [`Degradation::apply`](super::Degradation::apply).
pub fn telephone(samples: &mut [f32], sample_rate: u32) -> Result<(), Error> {
    let rate = validate_input(samples, sample_rate)?;
    apply_frequency_response(samples, rate, |frequency_hz| {
        TELEPHONE_BAND.contains(&frequency_hz).into()
    });
    let scale = find_peak_magnitude(samples);
    samples
        .iter_mut()
        .for_each(|sample| *sample = saturate(quantise_mu_law(*sample / scale) * scale));
    if rate > TELEPHONE_RATE {
        // A telephone channel quantises at 8 kHz, so its quantisation noise ends at 4 kHz.
        apply_frequency_response(samples, rate, |frequency_hz| {
            (frequency_hz < TELEPHONE_RATE / 2.0).into()
        });
    }
    Ok(())
}

/// Encodes a sample in -1 to 1 as μ-law, and decodes it.
fn quantise_mu_law(sample: f32) -> f32 {
    const FULL_SCALE: f32 = 8158.0;
    const MU_LAW_BIAS: f32 = 33.0;
    // A code is the biased magnitude as a float with four bits of mantissa, and stands for the
    // middle of its interval.
    const QUANTISATION_STEP: u32 = 1 << (f32::MANTISSA_DIGITS - 1 - 4);
    let biased_bits = (sample.abs() * FULL_SCALE + MU_LAW_BIAS).to_bits();
    let rounded_magnitude =
        f32::from_bits(biased_bits / QUANTISATION_STEP * QUANTISATION_STEP + QUANTISATION_STEP / 2);
    ((rounded_magnitude - MU_LAW_BIAS) / FULL_SCALE).copysign(sample)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mu_law_quantiser_gives_g711_levels() {
        let mut levels: Vec<i32> = (0..=8158)
            .map(|n| (quantise_mu_law(n as f32 / 8158.0) * 8158.0).round() as i32)
            .collect();
        levels.dedup();
        let g711 = (0..8).flat_map(|segment| (0..16).map(move |m| ((2 * m + 33) << segment) - 33));
        assert_eq!(levels, Vec::from_iter(g711));
        assert_eq!(quantise_mu_law(-0.3), -quantise_mu_law(0.3));
    }
}
