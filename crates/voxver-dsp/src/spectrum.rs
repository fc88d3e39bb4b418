//! Power spectra of frames whose position and length are in seconds, so that the result is
//! independent of the sample rate.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

use crate::framing::{SILENCE_TOLERANCE, Window};
use crate::real_fft::RealFft;

/// Pre-emphasis rises by 6 dB an octave above this frequency, in Hz. The voice source, whose slope
/// it undoes, peaks near the fundamental.
const EMPHASIS_CORNER_HZ: f64 = 150.0;

/// Zeros pad a frame to at least this many times its length, so that the first quarter of its
/// autocorrelation does not wrap around.
const MIN_PADDING_FACTOR: f64 = 1.25;

/// Computes pre-emphasised power spectra, reusing its buffers.
pub(crate) struct SpectrumAnalyser {
    rate: f64,
    window: Vec<f32>,
    emphasis: Vec<f32>,
    fft: RealFft,
    frame: Vec<f32>,
    power: Vec<f32>,
}

impl SpectrumAnalyser {
    /// Bins above `max_frequency` Hz are dropped.
    pub(crate) fn new(window: Window, seconds: f64, rate: f64, max_frequency: f64) -> Self {
        let length = (seconds * rate).round();
        let size = ((length * MIN_PADDING_FACTOR) as usize).next_power_of_two();
        let emphasis: Vec<f32> = (0..=size / 2)
            .map(|bin| bin as f64 * rate / size as f64)
            .take_while(|&frequency| frequency <= max_frequency)
            .map(|frequency| 1.0 + (frequency / EMPHASIS_CORNER_HZ).powi(2) as f32)
            .collect();
        Self {
            rate,
            window: window
                .compute_weights(length as usize)
                .iter()
                .map(|&weight| weight as f32)
                .collect(),
            fft: RealFft::new(size),
            frame: vec![0.0; size],
            power: vec![0.0; emphasis.len()],
            emphasis,
        }
    }

    /// The distance between bins, in Hz.
    pub(crate) fn resolution(&self) -> f64 {
        self.rate / self.frame.len() as f64
    }

    /// The number of bins in a spectrum.
    pub(crate) fn bin_count(&self) -> usize {
        self.power.len()
    }

    /// The sample range of the window centred on `time`, clamped to start at or after 0.
    pub(crate) fn window_range(&self, time: f64) -> Range<usize> {
        let start = (time * self.rate - self.window.len() as f64 / 2.0).round() as usize;
        start..start + self.window.len()
    }

    /// The spectrum at `time`, to an arbitrary scale. A window that would overhang the recording
    /// is moved inside it.
    pub(crate) fn compute_power(&mut self, samples: &[f32], time: f64) -> &[f32] {
        let end = self.window_range(time).end.min(samples.len());
        let samples = &samples[end.saturating_sub(self.window.len())..end];
        // The compiler vectorises its loops, at the widest level that the machine has.
        dispatch!(Level::new(), _ => self.analyse_frame(samples));
        &self.power
    }

    #[inline(always)]
    fn analyse_frame(&mut self, samples: &[f32]) {
        let (mean, energy) = compute_moments(samples);
        // Scaling to unit energy prevents `f32` overflow and underflow at any input level.
        let gain = if energy > 0.0 { energy.sqrt().recip() } else { 0.0 };
        for ((windowed_sample, &sample), weight) in
            self.frame.iter_mut().zip(samples).zip(&self.window)
        {
            *windowed_sample = ((f64::from(sample) - mean) * gain) as f32 * weight;
        }
        self.frame[samples.len()..].fill(0.0);
        self.fft.transform(&self.frame);
        self.fft.map_bins(&mut self.power, |bin| bin.norm_sqr());
        self.power.iter_mut().zip(&self.emphasis).for_each(|(power, gain)| *power *= gain);
    }
}

/// Sets `totals` to the cumulative sum of `power`. Entries past its end get the full sum.
#[inline(always)]
pub(crate) fn accumulate_power(power: &[f32], totals: &mut [f64]) {
    let mut sum = 0.0;
    for (total, &power) in totals.iter_mut().zip(power) {
        sum += f64::from(power);
        *total = sum;
    }
    totals[power.len()..].fill(sum);
}

/// The mean of `samples` and their mean square about it, which is exactly 0 for digital silence.
pub(crate) fn compute_moments(samples: &[f32]) -> (f64, f64) {
    dispatch!(Level::new(), simd => {
        let mean = compute_mean(simd, samples, |sample| sample);
        let energy = compute_mean(simd, samples, |sample| (sample - mean).powi(2));
        (mean, if energy > (mean * SILENCE_TOLERANCE).powi(2) { energy } else { 0.0 })
    })
}

/// The mean of `term` over `values`. Independent partial sums hide the addition latency.
#[inline(always)]
fn compute_mean<S: Simd>(simd: S, values: &[f32], term: impl Fn(f64) -> f64) -> f64 {
    let mut sums = [f64x8::splat(simd, 0.0); 4];
    let (chunks, remainder) = values.as_chunks::<32>();
    for chunk in chunks {
        for (sum, group) in sums.iter_mut().zip(chunk.as_chunks::<8>().0) {
            *sum += f64x8::from_fn(simd, |lane| term(group[lane].into()));
        }
    }
    let sums = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    let remainder: f64 = remainder.iter().map(|&value| term(value.into())).sum();
    (sums.reduce_sum() + remainder) / values.len() as f64
}
