//! Mel filter banks and their cepstra, by Kaldi's conventions, one frame to a SIMD lane.

use std::f64::consts::{LN_2, PI, SQRT_2};
use std::ops::Range;

use fearless_simd::prelude::*;

use crate::lanes::{gather_lanes, scatter_lanes};
use crate::phasor::generate_phasors;
use crate::real_fft::RealFft;

/// Kaldi reads samples as 16-bit integers, so its powers are this many times ours.
const INT16_POWER_SCALE: f64 = 32768.0 * 32768.0;

/// The power floor on that scale, which keeps the logarithm of silence finite.
const MIN_POWER: f64 = f32::EPSILON as f64;

pub(crate) fn hz_to_mel(frequency_hz: f64) -> f64 {
    1127.0 * (frequency_hz / 700.0).ln_1p()
}

pub(crate) fn mel_to_hz(mel: f64) -> f64 {
    700.0 * (mel / 1127.0).exp_m1()
}

/// The natural log of a power, on the scale of 16-bit samples.
#[inline(always)]
pub(crate) fn compute_log_power<S: Simd>(power: S::f64s) -> S::f64s {
    ln::<S>((power * INT16_POWER_SCALE).max(MIN_POWER))
}

/// The natural log of positive normal numbers, to 1e-11.
#[inline(always)]
fn ln<S: Simd>(x: S::f64s) -> S::f64s {
    const MANTISSA_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    /// An integer stored in the low mantissa bits of this number is added to its value.
    const INTEGER_BIAS: f64 = (1u64 << MANTISSA_BITS) as f64;
    // x is 2^(exponent - 1023) times a factor from 1/√2 to √2.
    let exponent = (x * SQRT_2).to_bits() >> MANTISSA_BITS;
    let factor = x / S::f64s::from_bits(exponent << MANTISSA_BITS);
    let exponent = S::f64s::from_bits(exponent | INTEGER_BIAS.to_bits()) - (INTEGER_BIAS + 1023.0);
    // The series of ln f = 2·artanh((f − 1) / (f + 1)).
    let z = (factor - 1.0) / (factor + 1.0);
    let mut series = z * 0.0;
    for odd_divisor in [13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = series * (z * z) + 2.0 / odd_divisor;
    }
    exponent * LN_2 + series * z
}

/// A weighted sum of neighbouring values: a mel band of a spectrum, or a cepstrum of the bands.
pub(crate) struct WeightedSum {
    first_index: usize,
    weights: Vec<f64>,
}

impl WeightedSum {
    #[inline(always)]
    pub(crate) fn sum<S: Simd>(&self, simd: S, values: &[S::f64s]) -> S::f64s {
        let mut sum = S::f64s::splat(simd, 0.0);
        for (&value, &weight) in values[self.first_index..].iter().zip(&self.weights) {
            sum += value * weight;
        }
        sum
    }
}

/// Builds triangular filters that overlap by half and are evenly spaced in mels over `range_hz`.
/// Returns `None` if one contains no FFT bin.
pub(crate) fn build_mel_filters(
    band_count: usize,
    range_hz: Range<f64>,
    fft_size: usize,
    rate: f64,
) -> Option<Vec<WeightedSum>> {
    let bins: Vec<f64> =
        (0..fft_size / 2).map(|bin| hz_to_mel(bin as f64 * rate / fft_size as f64)).collect();
    let (low, high) = (hz_to_mel(range_hz.start), hz_to_mel(range_hz.end));
    let spacing = (high - low) / (band_count + 1) as f64;
    let build_triangular_filter = |band: usize| {
        let centre = low + (band + 1) as f64 * spacing;
        let first_index = bins.partition_point(|&bin| bin <= centre - spacing);
        let heights = bins[first_index..].iter().map(|bin| 1.0 - (bin - centre).abs() / spacing);
        let weights: Vec<f64> = heights.take_while(|&height| height > 0.0).collect();
        (!weights.is_empty()).then_some(WeightedSum { first_index, weights })
    };
    (0..band_count).map(build_triangular_filter).collect()
}

/// The given rows of the orthonormal DCT-II of `bands` values, each scaled by a sine lifter.
pub(crate) fn build_dct_rows(rows: Range<usize>, bands: usize, lifter: f64) -> Vec<WeightedSum> {
    let bands = bands as f64;
    let row = |order: f64| {
        let norm = (if order == 0.0 { 1.0 } else { 2.0 } / bands).sqrt();
        let lifter_gain =
            if lifter > 0.0 { 1.0 + lifter / 2.0 * (PI * order / lifter).sin() } else { 1.0 };
        let step = PI * order / bands;
        let basis = generate_phasors(step / 2.0, step).take(bands as usize);
        WeightedSum {
            first_index: 0,
            weights: basis.map(|phasor| norm * lifter_gain * phasor.re).collect(),
        }
    };
    rows.map(|order| row(order as f64)).collect()
}

/// Computes the log power in each mel band of windowed frames, reusing its buffers.
pub(crate) struct FilterBank {
    bands: Vec<WeightedSum>,
    fft: RealFft,
    /// For each lane, a frame and then its power spectrum.
    rows: Vec<f32>,
}

impl FilterBank {
    pub(crate) fn new(bands: Vec<WeightedSum>, fft_size: usize) -> Self {
        Self { bands, fft: RealFft::new(fft_size), rows: Vec::new() }
    }

    /// The log power of each band of `frames`, whose mean squares are `energy`.
    #[inline(always)]
    pub(crate) fn compute_log_bands<S: Simd>(
        &mut self,
        simd: S,
        frames: &[S::f64s],
        energy: S::f64s,
        spectrum: &mut Vec<S::f64s>,
        bands: &mut Vec<S::f64s>,
    ) {
        let (size, zero) = (self.fft.size(), S::f64s::splat(simd, 0.0));
        // Scaling to unit energy prevents `f32` overflow and underflow at any input level.
        let gain = energy.simd_gt(zero).select(energy.sqrt().recip(), zero);
        self.rows.resize(S::f64s::LEN * size, 0.0);
        scatter_lanes::<S>(frames, gain, &mut self.rows, size);
        for row in self.rows.chunks_exact_mut(size) {
            row[frames.len()..].fill(0.0);
            self.fft.transform(row);
            self.fft.map_bins(&mut row[..size / 2], |bin| bin.norm_sqr());
        }
        spectrum.resize(size / 2, zero);
        gather_lanes(simd, &self.rows, size, spectrum);

        bands.clear();
        for band in &self.bands {
            bands.push(compute_log_power::<S>(band.sum(simd, spectrum) * energy));
        }
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use fearless_simd::{Level, dispatch};

    use super::*;

    fn compute_simd_ln<S: Simd>(simd: S, x: f64) -> f64 {
        ln::<S>(S::f64s::splat(simd, x)).as_slice()[0]
    }

    #[test]
    fn simd_ln_matches_scalar_ln() {
        for x in (-2000..9000).map(|n| 1.03f64.powi(n)) {
            let actual = dispatch!(Level::new(), simd => compute_simd_ln(simd, x));
            assert_abs_diff_eq!(actual, x.ln(), epsilon = 1e-11);
        }
    }
}
