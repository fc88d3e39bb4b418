//! A periodicity measure that distinguishes voiced speech from noise and pure tones.

use std::f64::consts::{PI, TAU};
use std::ops::Range;

use fearless_simd::{Level, dispatch};

use crate::real_fft::RealFft;
use crate::spectrum::{SpectrumAnalyser, accumulate_power};

/// Three and a half periods of the lowest pitch.
pub(crate) const WINDOW_SECONDS: f64 = 0.05;

/// The pitch range of speech. A higher pitch is detected at twice its period.
const PITCH_RANGE_HZ: Range<f64> = 70.0..400.0;

/// Harmonics below this frequency remain resolved while the pitch changes.
const MAX_HARMONIC_HZ: f64 = 2000.0;

/// The minimum sample rate of the autocorrelation, in Hz.
const MIN_LAG_RATE: f64 = 8000.0;

/// The half-width of the moving average that estimates the spectral envelope.
const ENVELOPE_RADIUS_HZ: f64 = 250.0;

/// The half-width of a windowed sinusoid's spectrum, including the first side lobe.
const LINE_RADIUS_HZ: f64 = 3.0 / WINDOW_SECONDS;

/// A pure tone has one spectral line and a DTMF tone two. Voiced speech has a third below
/// [`MAX_TONE_HZ`], with more than this fraction (-30 dB) of the strongest line's power.
const MIN_THIRD_LINE_RATIO: f32 = 1e-3;
pub(crate) const MAX_TONE_HZ: f64 = 4000.0;

/// Estimates the periodicity of frames, reusing its buffers.
pub(crate) struct PeriodicityEstimator {
    resolution: f64,
    fft: RealFft,
    /// The lags of [`PITCH_RANGE_HZ`].
    lags: Range<usize>,
    /// For each lag, the reciprocal of the window's autocorrelation.
    gains: Vec<f32>,
    /// The number of bins that contain the harmonics, and the envelope's half-width in bins.
    bin_count: usize,
    radius: usize,
    /// The power below each bin, from `radius` before the first to as far past the last.
    cumulative_power: Vec<f64>,
    flattened_power: Vec<f32>,
    /// The autocorrelation from lag 0. Within `lags`, it is divided by the window's.
    correlation: Vec<f32>,
    residual: Vec<f32>,
}

impl PeriodicityEstimator {
    /// `analyser` has a Hann window of [`WINDOW_SECONDS`].
    pub(crate) fn new(analyser: &SpectrumAnalyser) -> Self {
        let resolution = analyser.resolution();
        let size = ((MIN_LAG_RATE / resolution) as usize).next_power_of_two();
        let lag_rate = size as f64 * resolution;
        let lags = (lag_rate / PITCH_RANGE_HZ.end) as usize
            ..(lag_rate / PITCH_RANGE_HZ.start) as usize + 1;
        let window_correlation =
            |lag| compute_hann_autocorrelation(lag as f64 / lag_rate / WINDOW_SECONDS);
        let bin_count = analyser.bin_count().min((MAX_HARMONIC_HZ / resolution) as usize);
        let radius = (ENVELOPE_RADIUS_HZ / resolution) as usize;
        Self {
            resolution,
            fft: RealFft::new(size),
            gains: lags.clone().map(|lag| window_correlation(lag).recip() as f32).collect(),
            bin_count,
            radius,
            cumulative_power: vec![0.0; bin_count + 2 * radius + 1],
            flattened_power: vec![0.0; size],
            correlation: vec![0.0; lags.end.next_multiple_of(16)],
            residual: Vec::new(),
            lags,
        }
    }

    /// Returns the maximum normalised autocorrelation in the pitch range, from 0 to 1. It is 0 for
    /// a pure tone, which is periodic but carries no vocal tract information.
    pub(crate) fn estimate(&mut self, power: &[f32]) -> f32 {
        // The compiler vectorises its loops, at the widest level that the machine has.
        dispatch!(Level::new(), _ => self.compute_periodicity(power))
    }

    #[inline(always)]
    fn compute_periodicity(&mut self, power: &[f32]) -> f32 {
        if self.is_tone(power) {
            return 0.0;
        }
        self.flatten_envelope(power);
        self.fft.transform(&self.flattened_power);
        self.fft.map_bins(&mut self.correlation, |bin| bin.re);
        let (energy, correlations) =
            (self.correlation[0], &mut self.correlation[self.lags.clone()]);
        correlations
            .iter_mut()
            .zip(&self.gains)
            .for_each(|(correlation, gain)| *correlation *= gain);
        (find_maximum(correlations) / energy.max(f32::MIN_POSITIVE)).min(1.0)
    }

    /// The period in seconds, or a multiple of it, of the last spectrum that was not a tone.
    #[inline(always)]
    pub(crate) fn estimate_period(&self) -> f32 {
        let interior_lags = self.lags.start + 1..self.lags.end - 1;
        let best_lag = interior_lags.start + find_peak_index(&self.correlation[interior_lags]);
        // Parabolic interpolation through the peak and its neighbours.
        let [left_value, peak, right_value] =
            [best_lag - 1, best_lag, best_lag + 1].map(|lag| self.correlation[lag]);
        let curvature = (2.0 * peak - left_value - right_value).max(f32::MIN_POSITIVE);
        let offset = (0.5 * (right_value - left_value) / curvature).clamp(-1.0, 1.0);
        (best_lag as f32 + offset) / (self.flattened_power.len() as f64 * self.resolution) as f32
    }

    /// Halves the dynamic range, in dB, of the spectral envelope. Resonant noise would otherwise
    /// appear periodic; full whitening would overweight the spectral valleys.
    #[inline(always)]
    fn flatten_envelope(&mut self, power: &[f32]) {
        let (bin_count, radius) = (self.bin_count, self.radius);
        accumulate_power(&power[..bin_count], &mut self.cumulative_power[radius + 1..]);
        let bounds = self.cumulative_power.iter().zip(&self.cumulative_power[2 * radius + 1..]);
        for ((value, power), (lower_sum, upper_sum)) in
            self.flattened_power.iter_mut().zip(power).zip(bounds)
        {
            let envelope = (upper_sum - lower_sum) as f32;
            *value = if envelope > 0.0 { power / envelope.sqrt() } else { 0.0 };
        }
        // Low-frequency noise resembles a constant, which correlates at every lag.
        self.flattened_power[..(PITCH_RANGE_HZ.start / self.resolution) as usize].fill(0.0);
    }

    #[inline(always)]
    fn is_tone(&mut self, power: &[f32]) -> bool {
        let radius = (LINE_RADIUS_HZ / self.resolution).ceil() as usize;
        let power = &power[..power.len().min((MAX_TONE_HZ / self.resolution) as usize)];
        power.clone_into(&mut self.residual);
        for _ in 0..2 {
            let peak = find_peak_index(&self.residual);
            self.residual[peak.saturating_sub(radius)..power.len().min(peak + radius + 1)]
                .fill(0.0);
        }
        find_maximum(&self.residual) <= MIN_THIRD_LINE_RATIO * find_maximum(power)
    }
}

/// The maximum value, or 0 if none is positive. The bits of positive values order as the values do,
/// and unlike floats their maximum vectorises.
#[inline(always)]
fn find_maximum(values: &[f32]) -> f32 {
    let max_bits =
        values.iter().fold(0, |max_bits, value| value.to_bits().cast_signed().max(max_bits));
    f32::from_bits(max_bits.cast_unsigned())
}

/// The index of the first value equal to [`find_maximum`], or 0 if there is none.
#[inline(always)]
fn find_peak_index(values: &[f32]) -> usize {
    let max_value = find_maximum(values);
    // Without an early exit, this vectorises too.
    let count = values.len() as u32;
    let indices = (0..count)
        .zip(values)
        .map(|(index, &value)| if value == max_value { index } else { count });
    (indices.fold(count, u32::min) % count.max(1)) as usize
}

/// The normalised autocorrelation of a Hann window, at a lag that is `fraction` of its length.
fn compute_hann_autocorrelation(fraction: f64) -> f64 {
    (1.0 - fraction) * (2.0 + (TAU * fraction).cos()) / 3.0 + (TAU * fraction).sin() / (2.0 * PI)
}
