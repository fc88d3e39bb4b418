//! The spectrum of a real frame, from a complex FFT of half its length.
//!
//! `realfft` works in the same way, but its last step is scalar and takes longer than the FFT.

use std::cell::RefCell;
use std::f64::consts::TAU;
use std::sync::Arc;

use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlanner};

use crate::phasor::generate_phasors;

thread_local! {
    /// Planning costs more than transforming a short clip, so each thread caches its plans.
    static PLANNER: RefCell<FftPlanner<f32>> = RefCell::new(FftPlanner::new());
}

pub(crate) struct RealFft {
    fft: Arc<dyn Fft<f32>>,
    cosines: Vec<f32>,
    sines: Vec<f32>,
    bins: Vec<Complex32>,
    scratch: Vec<Complex32>,
    /// The parts of `bins`, with the first repeated after the last.
    real: Vec<f32>,
    imaginary: Vec<f32>,
}

impl RealFft {
    /// `size` is even.
    pub(crate) fn new(size: usize) -> Self {
        let half_size = size / 2;
        let fft = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(half_size));
        let twiddles = generate_phasors(0.0, TAU / size as f64).take(half_size + 1);
        let (cosines, sines) =
            twiddles.map(|twiddle| (twiddle.re as f32, twiddle.im as f32)).unzip();
        Self {
            cosines,
            sines,
            bins: vec![Complex32::ZERO; half_size],
            scratch: vec![Complex32::ZERO; fft.get_inplace_scratch_len()],
            real: vec![0.0; half_size + 1],
            imaginary: vec![0.0; half_size + 1],
            fft,
        }
    }

    pub(crate) fn size(&self) -> usize {
        2 * self.bins.len()
    }

    /// Transforms a frame of [`size`](Self::size) samples.
    #[inline(always)]
    pub(crate) fn transform(&mut self, frame: &[f32]) {
        let half_size = self.bins.len();
        for (bin, &[even, odd]) in self.bins.iter_mut().zip(frame.as_chunks().0) {
            *bin = Complex32::new(even, odd);
        }
        self.fft.process_with_scratch(&mut self.bins, &mut self.scratch);
        let (real, imaginary) = (&mut self.real[..=half_size], &mut self.imaginary[..=half_size]);
        for ((bin, re), im) in self.bins.iter().zip(&mut *real).zip(&mut *imaginary) {
            (*re, *im) = (bin.re, bin.im);
        }
        (real[half_size], imaginary[half_size]) = (real[0], imaginary[0]);
    }

    /// Fills `output` by applying `map` to the first bins of the last transform, at most up to the
    /// Nyquist frequency. The compiler vectorises this at its caller's SIMD level.
    #[inline(always)]
    pub(crate) fn map_bins(&self, output: &mut [f32], map: impl Fn(Complex32) -> f32) {
        let count = output.len();
        // A bin and its mirror image give the spectra of the even and of the odd samples.
        let (real, imaginary) = (&self.real[..count], &self.imaginary[..count]);
        let mirror_start = self.real.len() - count;
        let mirrored_bins =
            (&self.real[mirror_start..][..count], &self.imaginary[mirror_start..][..count]);
        let (cosines, sines) = (&self.cosines[..count], &self.sines[..count]);
        for bin in 0..count {
            let (a, b) = (real[bin], imaginary[bin]);
            let (c, d) = (mirrored_bins.0[count - 1 - bin], mirrored_bins.1[count - 1 - bin]);
            let (even, odd) = (Complex32::new(a + c, b - d), Complex32::new(b + d, c - a));
            output[bin] = map(0.5 * (even + odd * Complex32::new(cosines[bin], -sines[bin])));
        }
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    #[test]
    fn real_fft_matches_direct_dft() {
        for size in [2, 6, 64, 100] {
            let frame: Vec<f32> = (0..size).map(|n| ((n * n + 1) as f32).sin()).collect();
            let mut fft = RealFft::new(size);
            fft.transform(&frame);
            let [mut real, mut imaginary] = [(); 2].map(|()| vec![f32::NAN; size / 2 + 1]);
            fft.map_bins(&mut real, |bin| bin.re);
            fft.map_bins(&mut imaginary, |bin| bin.im);
            for bin in 0..=size / 2 {
                let compute_angle = |n: usize| -TAU * (bin * n) as f64 / size as f64;
                let compute_term =
                    |n: usize| Complex32::from_polar(frame[n], (compute_angle(n) % TAU) as f32);
                let sum: Complex32 = (0..size).map(compute_term).sum();
                // Up to 100 terms under 1 are rounded to `f32`.
                assert_abs_diff_eq!(real[bin], sum.re, epsilon = 2e-5);
                assert_abs_diff_eq!(imaginary[bin], sum.im, epsilon = 2e-5);
            }
        }
    }
}
