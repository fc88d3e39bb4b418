//! Random perturbation and interpolation of synthesis parameters.

use rand::RngExt;
use rand_distr::StandardNormal;

/// The algorithm is fixed, so that a seed gives the same values in every version of `rand`.
pub(super) type Generator = rand_chacha::ChaCha8Rng;

/// Multiplies `value` by a log-normal factor with `log_std`, truncated at three standard deviations
/// so that no seed gives an implausible voice.
pub(super) fn perturb(rng: &mut Generator, value: f64, log_std: f64) -> f64 {
    value * (log_std * rng.sample::<f64, _>(StandardNormal).clamp(-3.0, 3.0)).exp()
}

/// Interpolates linearly: `from` at `fraction` 0, and `to` at 1.
pub(super) fn interpolate(from: f64, to: f64, fraction: f64) -> f64 {
    from + fraction * (to - from)
}
