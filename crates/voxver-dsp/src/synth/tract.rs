//! The filter of the source–filter model.
//!
//! The formant resonators run in parallel, each at the amplitude that it would have in a cascade.
//! Unlike a cascade, this has no transients when formants move, and is independent of the sample
//! rate.

use std::array::from_fn;
use std::f64::consts::{PI, TAU};

/// The number of formants of a tract.
pub(super) const FORMANT_COUNT: usize = 8;

/// Damped oscillators that share an input and are summed, each a complex one-pole filter.
pub(super) struct Resonators<const N: usize> {
    sample_rate: f64,
    gain: [f32; N],
    pole: [[f32; N]; 2],
    state: [[f32; N]; 2],
}

impl<const N: usize> Resonators<N> {
    pub(super) fn new(sample_rate: f64) -> Self {
        Self { sample_rate, gain: [0.0; N], pole: [[0.0; N]; 2], state: [[0.0; N]; 2] }
    }

    /// Sets the impulse response to Σ amplitude·exp(−π·bandwidth·t)·sin(2π·frequency·t), with all
    /// three in Hz. The filter state is preserved.
    pub(super) fn set_resonances(
        &mut self,
        frequency: [f64; N],
        bandwidth: [f64; N],
        amplitude: [f64; N],
    ) {
        for k in 0..N {
            let radius = ((-PI * bandwidth[k] / self.sample_rate) as f32).exp();
            let (sin, cos) = ((TAU * frequency[k] / self.sample_rate) as f32).sin_cos();
            (self.pole[0][k], self.pole[1][k]) = (radius * cos, radius * sin);
            let is_aliased = 2.0 * frequency[k] >= self.sample_rate;
            self.gain[k] = if is_aliased { 0.0 } else { (amplitude[k] / self.sample_rate) as f32 };
        }
    }

    pub(super) fn filter(&mut self, samples: &mut [f32]) {
        let ([cos, sin], [mut re, mut im]) = (self.pole, self.state);
        for sample in samples {
            (re, im) = (
                from_fn(|k| cos[k] * re[k] + (self.gain[k] * *sample - sin[k] * im[k])),
                from_fn(|k| sin[k] * re[k] + cos[k] * im[k]),
            );
            *sample = im.iter().sum();
        }
        self.state = [re, im];
    }
}

/// The amplitude of each of the distinct `formants` in a lossless tube with a gain of 1 at 0 Hz.
///
/// `spacing` is the mean distance between formants, in Hz. Such a tube is an all-pole filter at
/// `2 * FORMANT_COUNT * spacing` samples a second, and these are its partial fractions.
pub(super) fn compute_amplitudes(
    formants: [f64; FORMANT_COUNT],
    spacing: f64,
) -> [f64; FORMANT_COUNT] {
    let rate = 2.0 * FORMANT_COUNT as f64 * spacing;
    let cos = formants.map(|formant| (TAU * formant / rate).cos());
    let gain = 2.0 * rate * cos.iter().map(|cos| 1.0 - cos).product::<f64>();
    from_fn(|n| {
        let distances: f64 =
            (0..FORMANT_COUNT).filter(|&k| k != n).map(|k| cos[n] - cos[k]).product();
        gain / (distances * (1.0 - cos[n] * cos[n]).sqrt())
    })
}
