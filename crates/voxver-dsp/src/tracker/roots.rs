//! The roots of linear predictors, one predictor to a SIMD lane.

use std::f64::consts::TAU;

use fearless_simd::prelude::*;

/// The search starts on this circle, near which the poles of speech lie.
const START_RADIUS: f64 = 0.9;

/// Convergence is cubic, so a step this short leaves an error far under 1 Hz.
const TOLERANCE: f64 = 1e-3;

/// Speech needs fewer than ten. Only a repeated root converges slowly enough to reach this.
const MAX_ITERATIONS: usize = 40;

/// One complex number in each lane.
#[derive(Clone, Copy)]
pub(super) struct Complex<S: Simd> {
    pub(super) re: S::f64s,
    pub(super) im: S::f64s,
}

impl<S: Simd> Complex<S> {
    #[inline(always)]
    pub(super) fn splat(simd: S, re: f64, im: f64) -> Self {
        Self { re: S::f64s::splat(simd, re), im: S::f64s::splat(simd, im) }
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }

    #[inline(always)]
    fn subtract(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }

    #[inline(always)]
    fn multiply(self, other: Self) -> Self {
        let re = self.re * other.re - self.im * other.im;
        Self { re, im: self.re * other.im + self.im * other.re }
    }

    #[inline(always)]
    fn norm_squared(self) -> S::f64s {
        self.re * self.re + self.im * self.im
    }

    #[inline(always)]
    fn reciprocal(self) -> Self {
        let scale = self.norm_squared().recip();
        Self { re: self.re * scale, im: -self.im * scale }
    }
}

/// Sets `roots` to those of zⁿ − Σ aₖ·zⁿ⁻¹⁻ᵏ, with aₖ from `predictor`, by the Aberth–Ehrlich
/// method. Each lane stops when it converges, independently of the others.
#[inline(always)]
pub(super) fn find<S: Simd>(simd: S, predictor: &[S::f64s], roots: &mut [Complex<S>]) {
    for (index, root) in roots.iter_mut().enumerate() {
        // Conjugate initial estimates could never converge to two distinct real roots.
        let (sin, cos) = (TAU * (index as f64 + 0.4) / predictor.len() as f64).sin_cos();
        *root = Complex::splat(simd, START_RADIUS * cos, START_RADIUS * sin);
    }
    let zero = Complex::splat(simd, 0.0, 0.0);
    let mut max_step_squared = S::f64s::splat(simd, f64::INFINITY);
    for _ in 0..MAX_ITERATIONS {
        let is_active = max_step_squared.simd_gt(TOLERANCE * TOLERANCE);
        if is_active.all_false() {
            break;
        }
        max_step_squared = zero.re;
        for index in 0..roots.len() {
            let z = roots[index];
            let (mut value, mut derivative) = (Complex::splat(simd, 1.0, 0.0), zero);
            let mut repulsion = zero;
            for (other_index, (&coefficient, &root)) in predictor.iter().zip(&*roots).enumerate() {
                derivative = derivative.multiply(z).add(value);
                value = value.multiply(z);
                value.re -= coefficient;
                if other_index != index {
                    repulsion = repulsion.add(z.subtract(root).reciprocal());
                }
            }
            let step = value.multiply(derivative.subtract(value.multiply(repulsion)).reciprocal());
            let (re, im) = (is_active.select(step.re, zero.re), is_active.select(step.im, zero.im));
            let step = Complex { re, im };
            roots[index] = z.subtract(step);
            max_step_squared = max_step_squared.max(step.norm_squared());
        }
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use fearless_simd::{Level, dispatch};

    use super::*;

    fn find_sorted_roots<S: Simd>(simd: S, a: &[f64]) -> Vec<f64> {
        let a: Vec<_> = a.iter().map(|&a| S::f64s::splat(simd, a)).collect();
        let mut roots = vec![Complex::splat(simd, 0.0, 0.0); a.len()];
        find(simd, &a, &mut roots);
        let mut roots: Vec<_> = roots.iter().map(|root| [root.re[0], root.im[0]]).collect();
        roots.sort_by(|a, b| (a[0] + a[1]).total_cmp(&(b[0] + b[1])));
        roots.concat()
    }

    #[test]
    fn find_returns_real_and_complex_roots() {
        // (z² + 0.81)(z − 0.5)(z + 0.25). The tolerance is the square of a settled step.
        let a = [0.25, -0.685, 0.2025, 0.10125];
        let roots = dispatch!(Level::new(), simd => find_sorted_roots(simd, &a));
        let expected = [0.0, -0.9, -0.25, 0.0, 0.5, 0.0, 0.0, 0.9];
        assert_abs_diff_eq!(roots[..], expected, epsilon = 1e-6);
    }
}
