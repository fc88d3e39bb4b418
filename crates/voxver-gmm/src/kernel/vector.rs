//! The SIMD building blocks, written once for every vector width.
//!
//! Everything here is inlined, since only then is it compiled for the caller's instruction set.

use fearless_simd::prelude::*;

/// The components in a panel: two of the widest vectors.
pub(super) const PANEL_WIDTH: usize = 32;

/// The rows of a matrix-product tile. Six rows of two vectors hide the latency of the
/// multiply-adds, and with their operands just fill the 16 registers of AVX2.
pub(super) const TILE_ROWS: usize = 6;

/// One value for each component of a panel.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Lanes(pub(super) [f32; PANEL_WIDTH]);

impl Lanes {
    pub(super) const ZERO: Self = Self([0.0; PANEL_WIDTH]);

    /// Folds the lanes into one vector by element-wise maximum.
    #[inline(always)]
    pub(super) fn fold_max<S: Simd>(&self, simd: S) -> S::f32s {
        let mut maxima = load(simd, &self.0, 0);
        for lane in (S::f32s::LEN..PANEL_WIDTH).step_by(S::f32s::LEN) {
            maxima = maxima.max(load(simd, &self.0, lane));
        }
        maxima
    }

    /// Adds a vector to the lanes from `lane` on.
    #[inline(always)]
    pub(super) fn add<S: Simd>(&mut self, simd: S, lane: usize, vector: S::f32s) {
        store::<S>(load(simd, &self.0, lane) + vector, &mut self.0, lane);
    }
}

/// The vector that starts at `values[offset]`.
#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, values: &[f32], offset: usize) -> S::f32s {
    S::f32s::from_slice(simd, &values[offset..offset + S::f32s::LEN])
}

/// Writes a vector from `values[offset]` on.
#[inline(always)]
pub(super) fn store<S: Simd>(vector: S::f32s, values: &mut [f32], offset: usize) {
    vector.store_slice(&mut values[offset..offset + S::f32s::LEN]);
}

/// One tile of a matrix product: `start + Σ left[step][row] * right[step]` for each row. It is
/// passed to `emit_sum` one vector at a time, with its row and first lane.
///
/// `left` yields references so that each factor is broadcast by its load instruction.
#[inline(always)]
pub(super) fn multiply_tile<'a, S: Simd>(
    simd: S,
    start: &Lanes,
    left: impl Iterator<Item = [&'a f32; TILE_ROWS]> + Clone,
    right: &[Lanes],
    mut emit_sum: impl FnMut(usize, usize, S::f32s),
) {
    let width = S::f32s::LEN;
    for lane in (0..PANEL_WIDTH).step_by(2 * width) {
        let mut sums =
            [[load(simd, &start.0, lane), load(simd, &start.0, lane + width)]; TILE_ROWS];
        for (factors, lanes) in left.clone().zip(right) {
            let pair = [load(simd, &lanes.0, lane), load(simd, &lanes.0, lane + width)];
            for (sums, &factor) in sums.iter_mut().zip(factors) {
                *sums = [pair[0].mul_add(factor, sums[0]), pair[1].mul_add(factor, sums[1])];
            }
        }
        for (row, [low, high]) in sums.into_iter().enumerate() {
            emit_sum(row, lane, low);
            emit_sum(row, lane + width, high);
        }
    }
}

/// Two to the power `x <= 0`, to about 2e-7 of the result.
///
/// The result is clamped to at least 2⁻⁶⁰, which affects no sum. Denormals would halve the speed of
/// the following product.
#[inline(always)]
pub(super) fn exp2<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    /// Adding this rounds to an integer, and leaves that integer in the lowest bits.
    const ROUNDING_BIAS: f32 = 1.5 * (1 << 23) as f32;
    /// The polynomial that is 1 at 0 and has the least relative error from 2^x on -0.5 to 0.5.
    #[allow(clippy::approx_constant, reason = "it is fitted, and not ln 2")]
    const POLYNOMIAL_COEFFICIENTS: [f32; 6] =
        [1.0, 0.693_147, 0.240_222_42, 0.055_507_336, 0.009_671_513, 0.001_326_472_7];
    let x = x.max(-60.0);
    let biased_exponent = x + ROUNDING_BIAS;
    let fraction = x - (biased_exponent - ROUNDING_BIAS);
    let mut power = S::f32s::splat(simd, POLYNOMIAL_COEFFICIENTS[5]);
    for &coefficient in POLYNOMIAL_COEFFICIENTS[..5].iter().rev() {
        power = power.mul_add(fraction, coefficient);
    }
    S::f32s::from_bits(power.to_bits() + (biased_exponent.to_bits() << 23))
}
