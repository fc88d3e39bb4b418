//! Linear prediction by the autocorrelation method, one frame to a SIMD lane.
//!
//! The arithmetic is `f64`, because band-limited speech spans more decibels than an `f32`
//! autocorrelation resolves. No multiply is fused with its add, so every instruction set rounds
//! alike.

use fearless_simd::prelude::*;

/// White noise at -120 dB, which keeps the prediction error of any signal above rounding.
const NOISE_FLOOR: f64 = 1e-12;

/// Lags summed in one pass over the frame. A single sum would be bound by addition latency.
const LAGS_PER_PASS: usize = 6;

/// Computes LPC cepstra of windowed frames, reusing its buffers.
pub(crate) struct Lpcc<S: Simd> {
    simd: S,
    lags: Vec<S::f64s>,
    predictor: Vec<S::f64s>,
    cepstra: Vec<S::f64s>,
}

impl<S: Simd> Lpcc<S> {
    #[inline(always)]
    pub(crate) fn new(simd: S, order: usize, cepstra: usize) -> Self {
        let zero = S::f64s::splat(simd, 0.0);
        Self {
            simd,
            lags: vec![zero; order + 1],
            predictor: vec![zero; order],
            cepstra: vec![zero; cepstra],
        }
    }

    /// The cepstra from c₁ on. Same as an all-zero frame are 0.
    #[inline(always)]
    pub(crate) fn compute_cepstra(&mut self, frames: &[S::f64s]) -> &[S::f64s] {
        compute_autocorrelation(self.simd, frames, &mut self.lags);
        solve_levinson_durbin(self.simd, &self.lags, &mut self.predictor);
        compute_cepstrum(self.simd, &self.predictor, &mut self.cepstra);
        &self.cepstra
    }

    /// The residual energy of the last predictors: the square of their gain.
    #[inline(always)]
    pub(crate) fn prediction_error(&self) -> S::f64s {
        let mut error = self.lags[0];
        for (&coefficient, &lag) in self.predictor.iter().zip(&self.lags[1..]) {
            error -= coefficient * lag;
        }
        error
    }
}

/// Sets `lags[k]` to Σ x(n)·x(n + k). `lags` must not be longer than `samples`.
#[inline(always)]
fn compute_autocorrelation<S: Simd>(simd: S, samples: &[S::f64s], lags: &mut [S::f64s]) {
    for (pass, lags) in lags.chunks_mut(LAGS_PER_PASS).enumerate() {
        let shifted_samples = &samples[pass * LAGS_PER_PASS..];
        let mut sums = [S::f64s::splat(simd, 0.0); LAGS_PER_PASS];
        let windows = shifted_samples.array_windows::<LAGS_PER_PASS>();
        let window_count = windows.len();
        for (&sample, window) in samples.iter().zip(windows) {
            for (sum, &lagged_sample) in sums.iter_mut().zip(window) {
                *sum += sample * lagged_sample;
            }
        }
        lags.copy_from_slice(&sums[..lags.len()]);
        // The last samples contribute to the shorter lags only.
        for n in window_count..shifted_samples.len() {
            for (sum, &lagged_sample) in lags.iter_mut().zip(&shifted_samples[n..]) {
                *sum += samples[n] * lagged_sample;
            }
        }
    }
}

/// Sets `predictor` to the coefficients aₖ for which Σ aₖ·x(n − 1 − k) best predicts x(n).
#[inline(always)]
pub(crate) fn solve_levinson_durbin<S: Simd>(_: S, lags: &[S::f64s], predictor: &mut [S::f64s]) {
    // `f64::MIN_POSITIVE` prevents 0 / 0 for an all-zero frame.
    let mut error = lags[0] * (1.0 + NOISE_FLOOR) + f64::MIN_POSITIVE;
    for order in 0..predictor.len() {
        let mut residual = lags[order + 1];
        for k in 0..order {
            residual -= predictor[k] * lags[order - k];
        }
        let reflection = residual / error;
        for low in 0..order.div_ceil(2) {
            let high = order - 1 - low;
            (predictor[low], predictor[high]) = (
                predictor[low] - reflection * predictor[high],
                predictor[high] - reflection * predictor[low],
            );
        }
        predictor[order] = reflection;
        error -= reflection * residual;
    }
}

/// The cepstrum of an all-pole filter with predictor coefficients aₙ: cₙ = aₙ + Σ (k / n)·cₖ·aₙ₋ₖ,
/// where both are numbered from 1 and aₙ is 0 beyond the order.
#[inline(always)]
fn compute_cepstrum<S: Simd>(simd: S, predictor: &[S::f64s], cepstra: &mut [S::f64s]) {
    let zero = S::f64s::splat(simd, 0.0);
    for n in 1..=cepstra.len() {
        let mut sum = zero;
        for k in n.saturating_sub(predictor.len()).max(1)..n {
            sum += cepstra[k - 1] * predictor[n - k - 1] * k as f64;
        }
        cepstra[n - 1] = *predictor.get(n - 1).unwrap_or(&zero) + sum / n as f64;
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use fearless_simd::{Level, dispatch};

    use super::*;

    /// Returns `count` outputs of `operation` for an input that is identical in every lane.
    fn apply_to_all_lanes<S: Simd>(
        simd: S,
        operation: impl Fn(S, &[S::f64s], &mut [S::f64s]),
        input: &[f64],
        count: usize,
    ) -> Vec<f64> {
        let input: Vec<_> = input.iter().map(|&x| S::f64s::splat(simd, x)).collect();
        let mut output = vec![S::f64s::splat(simd, f64::NAN); count];
        operation(simd, &input, &mut output);
        output.iter().map(|lanes| lanes.as_slice()[0]).collect()
    }

    #[test]
    fn autocorrelation_of_ramp_matches_hand_computed_lags() {
        let ramp = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
        let lags = dispatch!(Level::new(), simd => apply_to_all_lanes(simd, compute_autocorrelation, &ramp, 8));
        assert_eq!(lags, [204.0, 168.0, 133.0, 100.0, 70.0, 44.0, 23.0, 8.0]);
    }

    #[test]
    fn levinson_durbin_solves_normal_equations() {
        // [4 3 2; 3 4 3; 2 3 4]·a = [3 2 1]. The tolerance allows for NOISE_FLOOR.
        let predictor = dispatch!(Level::new(), simd => apply_to_all_lanes(simd, solve_levinson_durbin, &[4.0, 3.0, 2.0, 1.0], 3));
        assert_abs_diff_eq!(predictor[..], [5.0 / 6.0, 0.0, -1.0 / 6.0], epsilon = 1e-10);
    }

    #[test]
    fn cepstrum_equals_power_sums_of_poles() {
        // With poles at 1/2 and 1/4, cₙ = (2⁻ⁿ + 4⁻ⁿ) / n. The tolerance is f64 rounding.
        let cepstra = dispatch!(Level::new(), simd => apply_to_all_lanes(simd, compute_cepstrum, &[0.75, -0.125], 4));
        let expected = [1, 2, 3, 4].map(|n| (0.5f64.powi(n) + 0.25f64.powi(n)) / f64::from(n));
        assert_abs_diff_eq!(cepstra[..], expected, epsilon = 1e-15);
    }
}
