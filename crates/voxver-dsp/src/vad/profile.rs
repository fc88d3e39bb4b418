//! The representation in which two voiced spectra are compared.
//!
//! Each part is a unit vector of amplitudes, so a distance is from 0 to √2 at any level.

use std::array;
use std::iter::zip;

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::spectrum::accumulate_power;

/// The envelope's bands. They end with the telephone band, so that a telephone channel has no
/// effect.
const BAND_EDGES_HZ: [f64; 8] =
    [60.0, 400.0, 700.0, 1100.0, 1550.0, 2100.0, 2700.0, MAX_FREQUENCY_HZ];
const MAX_FREQUENCY_HZ: f64 = 3400.0;

/// The number of harmonics compared.
const HARMONIC_COUNT: usize = 40;

/// One voiced spectrum.
pub(super) struct SpectralProfile {
    pub(super) amplitudes: UnitVector,
    pub(super) harmonics: UnitVector,
    pub(super) envelope: UnitVector,
}

impl SpectralProfile {
    /// `period` is in seconds, and `resolution` in Hz.
    #[inline(always)]
    pub(super) fn new<S: Simd>(simd: S, power: &[f32], period: f32, resolution: f64) -> Self {
        let power = &power[..power.len().min((MAX_FREQUENCY_HZ / resolution) as usize)];
        let mut cumulative_power = vec![0.0; power.len() + 1];
        accumulate_power(power, &mut cumulative_power[1..]);
        let cumulative_power = |bin: f64| cumulative_power[power.len().min(bin as u32 as usize)];

        let pitch = f64::from(period.recip()) / resolution;
        let edges: [_; HARMONIC_COUNT + 1] =
            array::from_fn(|n| cumulative_power((n as f64 + 0.5) * pitch));
        let harmonics: [_; HARMONIC_COUNT] = array::from_fn(|n| (edges[n + 1] - edges[n]) as f32);
        let edges = BAND_EDGES_HZ.map(|frequency_hz| cumulative_power(frequency_hz / resolution));
        // Undoes half the pre-emphasis, which weights F1 like the higher formants.
        let bands: [_; BAND_EDGES_HZ.len() - 1] = array::from_fn(|n| {
            ((edges[n + 1] - edges[n]) / (BAND_EDGES_HZ[n] + BAND_EDGES_HZ[n + 1])) as f32
        });
        Self {
            amplitudes: UnitVector::new(simd, power),
            harmonics: UnitVector::new(simd, &harmonics),
            envelope: UnitVector::new(simd, &bands),
        }
    }

    /// The amplitude in the two lowest bands of the envelope.
    #[inline(always)]
    pub(super) fn low_band_amplitude(&self) -> f32 {
        let bands = self.envelope.0[0];
        (bands[0].powi(2) + bands[1].powi(2)).sqrt()
    }
}

/// A zero-padded unit vector. The chunk width, and so the summation order, is the same on every
/// machine.
pub(super) struct UnitVector(Vec<[f32; 16]>);

impl UnitVector {
    #[inline(always)]
    fn new<S: Simd>(simd: S, powers: &[f32]) -> Self {
        let mut chunks = vec![[0.0; 16]; powers.len().div_ceil(16)];
        chunks.as_flattened_mut()[..powers.len()].copy_from_slice(powers);
        let mut total = f32x16::splat(simd, 0.0);
        for chunk in &chunks {
            total += f32x16::from_slice(simd, chunk);
        }
        let scale = total.reduce_sum().max(f32::MIN_POSITIVE).recip();
        for chunk in &mut chunks {
            (f32x16::from_slice(simd, chunk) * scale).sqrt().store_slice(chunk);
        }
        Self(chunks)
    }

    #[inline(always)]
    pub(super) fn distance<S: Simd>(&self, simd: S, other: &Self) -> f32 {
        let mut cosine = f32x16::splat(simd, 0.0);
        for (left, right) in zip(&self.0, &other.0) {
            cosine += f32x16::from_slice(simd, left) * f32x16::from_slice(simd, right);
        }
        (2.0 - 2.0 * cosine.reduce_sum()).max(0.0).sqrt()
    }
}
