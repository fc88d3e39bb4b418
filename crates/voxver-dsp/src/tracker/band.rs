//! Estimates the upper edge of a recording's band. Poles fitted to an empty band appear in the
//! occupied band as spurious formants.

use std::ops::Range;

use crate::spectrum::SpectrumAnalyser;

/// A band that a telephone channel passes and in which every voice has a formant.
const REFERENCE_BAND_HZ: Range<f64> = 2000.0..3400.0;

/// A band is empty below this fraction (-30 dB) of the reference band's pre-emphasised power.
const EMPTY_BAND_RATIO: f64 = 1e-3;

/// Levels are averaged over this many Hz, to span the gap between two harmonics.
const SMOOTHING_HZ: f64 = 300.0;

/// The sum of a recording's spectra.
pub(super) struct LongTermSpectrum {
    resolution: f64,
    power: Vec<f64>,
}

impl LongTermSpectrum {
    pub(super) fn new(analyser: &SpectrumAnalyser) -> Self {
        Self { resolution: analyser.resolution(), power: vec![0.0; analyser.bin_count()] }
    }

    pub(super) fn add(&mut self, power: &[f32], weight: f64) {
        for (sum, &power) in self.power.iter_mut().zip(power) {
            *sum += f64::from(power) * weight;
        }
    }

    /// The frequency above which the power is negligible, in Hz.
    pub(super) fn estimate_band_edge(&self) -> f64 {
        let last_bin = self.power.len() - 1;
        let frequency_to_bin =
            |frequency: f64| ((frequency / self.resolution) as usize).min(last_bin);
        let compute_mean = |bins: &[f64]| bins.iter().sum::<f64>() / bins.len() as f64;
        let floor = EMPTY_BAND_RATIO
            * compute_mean(
                &self.power[frequency_to_bin(REFERENCE_BAND_HZ.start)
                    ..=frequency_to_bin(REFERENCE_BAND_HZ.end)],
            );
        let is_occupied = |&start_bin: &usize| {
            compute_mean(
                &self.power[start_bin..=last_bin.min(start_bin + frequency_to_bin(SMOOTHING_HZ))],
            ) >= floor
        };
        (frequency_to_bin(REFERENCE_BAND_HZ.start)..=last_bin)
            .rfind(is_occupied)
            .unwrap_or(last_bin) as f64
            * self.resolution
    }
}
