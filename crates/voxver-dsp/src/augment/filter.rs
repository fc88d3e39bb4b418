//! Filtering by FFT convolution.

use std::cell::RefCell;
use std::f32::consts::TAU;
use std::sync::Arc;

use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

/// The length of a designed filter, in seconds. It resolves about 60 Hz.
const FILTER_SECONDS: f64 = 0.032;

const BUFFER_INVARIANT: &str = "buffer lengths come from the FFT plan";

/// Planning costs more than transforming a short clip, so each thread caches its plans.
fn plan_fft(size: usize) -> (Arc<dyn RealToComplex<f32>>, Arc<dyn ComplexToReal<f32>>) {
    thread_local! {
        static PLANNER: RefCell<RealFftPlanner<f32>> = RefCell::new(RealFftPlanner::new());
    }
    PLANNER
        .with_borrow_mut(|planner| (planner.plan_fft_forward(size), planner.plan_fft_inverse(size)))
}

/// Applies a zero-phase filter whose amplitude response at a frequency in Hz is `gain`.
pub(super) fn apply_frequency_response(samples: &mut [f32], rate: f64, gain: impl Fn(f64) -> f64) {
    let size = ((FILTER_SECONDS * rate) as usize).next_power_of_two();
    let (_, inverse_fft) = plan_fft(size);
    let compute_response = |bin| (gain(bin as f64 * rate / size as f64) / size as f64) as f32;
    let mut bins: Vec<_> = (0..=size / 2).map(|bin| compute_response(bin).into()).collect();
    let mut taps = inverse_fft.make_output_vec();
    inverse_fft.process(&mut bins, &mut taps).expect(BUFFER_INVARIANT);
    taps.rotate_right(size / 2);
    // Without a window, the response would ripple between the frequencies that were sampled.
    for (n, tap) in taps.iter_mut().enumerate() {
        *tap *= 0.5 - 0.5 * (TAU * n as f32 / size as f32).cos();
    }
    convolve(samples, &taps, size / 2);
}

/// Convolves by overlap-add. `taps[origin]` is the tap that neither delays nor advances.
pub(super) fn convolve(samples: &mut [f32], taps: &[f32], origin: usize) {
    let size = (taps.len() + samples.len().min(3 * taps.len())).next_power_of_two();
    let (forward_fft, inverse_fft) = plan_fft(size);
    let (mut block, mut bins) = (forward_fft.make_input_vec(), forward_fft.make_output_vec());
    let mut scratch =
        vec![0.0.into(); forward_fft.get_scratch_len().max(inverse_fft.get_scratch_len())];

    let mut response = forward_fft.make_output_vec();
    block.iter_mut().zip(taps).for_each(|(input, tap)| *input = tap / size as f32);
    forward_fft
        .process_with_scratch(&mut block, &mut response, &mut scratch)
        .expect(BUFFER_INVARIANT);

    // Scaling to a peak of 1 prevents overflow in the FFT at any input level.
    let scale = find_peak_magnitude(samples);
    let step = size - taps.len() + 1;
    // Accumulates the output from the current block on. Earlier output has overwritten consumed
    // input.
    let mut sums = vec![0.0; size];
    let len = samples.len();
    for start in (0..len + origin).step_by(step) {
        if start < len {
            let chunk = &samples[start..len.min(start + step)];
            block.iter_mut().zip(chunk).for_each(|(input, sample)| *input = sample / scale);
            block[chunk.len()..].fill(0.0);
            forward_fft
                .process_with_scratch(&mut block, &mut bins, &mut scratch)
                .expect(BUFFER_INVARIANT);
            bins.iter_mut().zip(&response).for_each(|(bin, response)| *bin *= response);
            inverse_fft
                .process_with_scratch(&mut bins, &mut block, &mut scratch)
                .expect(BUFFER_INVARIANT);
            sums.iter_mut().zip(&block).for_each(|(sum, part)| *sum += part);
        }
        let finished_samples = sums.drain(..step).skip(origin.saturating_sub(start));
        for (sample, sum) in
            samples[start.saturating_sub(origin)..].iter_mut().zip(finished_samples)
        {
            *sample = saturate(sum * scale);
        }
        sums.resize(size, 0.0);
    }
}

/// Returns the maximum absolute sample, floored at `f32::MIN_POSITIVE` so that it is a safe
/// divisor.
pub(super) fn find_peak_magnitude(samples: &[f32]) -> f32 {
    // The bits of magnitudes order as the magnitudes do, and their maximum vectorises.
    let bits = samples.iter().map(|sample| sample.abs().to_bits());
    f32::from_bits(bits.fold(f32::MIN_POSITIVE.to_bits(), u32::max))
}

/// Clamps to the finite range.
pub(super) fn saturate(sample: f32) -> f32 {
    sample.clamp(f32::MIN, f32::MAX)
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    #[test]
    fn overlap_add_equals_direct_convolution() {
        let taps = [0.5, -1.0, 2.0, 0.25, 3.0];
        for (length, origin) in [(0, 0), (1, 4), (3, 0), (28, 2), (29, 0), (100, 3)] {
            let input: Vec<f32> = (0..length).map(|n| ((n * n + 1) as f32).sin()).collect();
            let compute_term =
                |n: usize, k| Some(taps[k] * input.get((n + origin).checked_sub(k)?)?);
            let expected: Vec<f32> =
                (0..length).map(|n| (0..5).filter_map(|k| compute_term(n, k)).sum()).collect();
            let mut actual = input.clone();
            convolve(&mut actual, &taps, origin);
            // The tolerance is f32 rounding.
            assert_abs_diff_eq!(actual[..], expected[..], epsilon = 1e-5);
        }
    }
}
