//! Sine and cosine tables that are cheap enough to compute for each short recording.

use std::iter::successors;

use rustfft::num_complex::Complex64;

/// The points of the unit circle at angles `start`, `start + step` and so on. The nth has an error
/// of n `f64` roundings.
pub(crate) fn generate_phasors(start: f64, step: f64) -> impl Iterator<Item = Complex64> {
    let rotation = Complex64::cis(step);
    successors(Some(Complex64::cis(start)), move |phasor| Some(phasor * rotation))
}
