//! From `f32` to 16-bit integers, with scales under which no sum can overflow.

use std::iter::zip;

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::tensor::Tensor;

/// The magnitude of a tensor's largest activation. It leaves the weights about as many bits.
const MAX_ACTIVATION: f32 = 8191.0;

/// A per-channel scale and offset: a batch normalisation at inference time.
#[derive(Clone)]
pub(super) struct Affine {
    pub(super) scales: Vec<f32>,
    pub(super) offsets: Vec<f32>,
}

/// What is applied to a convolution's input.
pub(super) enum Preprocessing {
    /// Nothing, and the input may be negative.
    Signed,
    /// Nothing, and the input is never negative, which doubles the range of the weights.
    NonNegative,
    /// A batch normalisation and a ReLU.
    NormaliseAndRectify(Affine),
}

impl Preprocessing {
    /// The factor that takes one output channel's `weights` to integers. It bounds the worst case of
    /// their sum with any quantised input, and leaves a margin of 1 for each weight's rounding.
    #[inline(always)]
    pub(super) fn compute_weight_factor<S: Simd>(&self, simd: S, weights: &[f32]) -> f32 {
        let (mut positive, mut negative) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0));
        let (chunks, remainder) = weights.as_chunks::<16>();
        let mut last_chunk = [0.0; 16];
        last_chunk[..remainder.len()].copy_from_slice(remainder);
        for chunk in chunks.iter().chain([&last_chunk]) {
            let values = f32x16::from_slice(simd, chunk);
            (positive, negative) = (positive + values.max(0.0), negative - values.min(0.0));
        }
        let (positive, negative) = (positive.reduce_sum(), negative.reduce_sum());
        let peak = find_max_magnitude(weights.iter().copied());
        let bound =
            if matches!(self, Self::Signed) { positive + negative } else { positive.max(negative) };
        let max_sum = i32::MAX as f32 / MAX_ACTIVATION - weights.len() as f32;
        let factor = (max_sum / bound).min(f32::from(i16::MAX) / peak).min(MAX_FACTOR);
        if peak.is_finite() { factor } else { f32::NAN }
    }

    /// Quantises `input` into the rows that `next_row_start` gives, in `i16`s. Returns the value of 1.
    #[inline(always)]
    pub(super) fn quantise(
        &self,
        input: &Tensor,
        output: &mut [i16],
        mut next_row_start: impl FnMut() -> usize,
    ) -> f32 {
        let peak = match self {
            Self::NormaliseAndRectify(affine) => find_normalised_peak(input, affine),
            _ => find_peak(input),
        };
        let factor = (MAX_ACTIVATION / peak).min(MAX_FACTOR);
        for row in input.iter_rows() {
            let output = &mut output[next_row_start()..][..row.len()];
            match self {
                Self::NormaliseAndRectify(Affine { scales, offsets }) => {
                    for ((output, value), (scale, offset)) in
                        zip(zip(output, row), zip(scales, offsets))
                    {
                        *output = round_to_i16(rectify(value * scale + offset) * factor);
                    }
                }
                _ => zip(output, row)
                    .for_each(|(output, value)| *output = round_to_i16(value * factor)),
            }
        }
        factor.recip()
    }
}

/// The factor of a tensor or a channel that is all zero.
const MAX_FACTOR: f32 = 1e15;

/// Adding this leaves the nearest integer in the lowest bits, which vectorises where a cast does not.
#[inline(always)]
pub(super) fn round_to_i16(value: f32) -> i16 {
    const ROUNDING_BIAS: f32 = 1.5 * (1 << 23) as f32;
    (value + ROUNDING_BIAS).to_bits() as i16
}

#[inline(always)]
pub(super) fn rectify(value: f32) -> f32 {
    if value > 0.0 { value } else { 0.0 }
}

/// The bits of non-negative floats are ordered as they are, and an integer maximum vectorises.
#[inline(always)]
fn find_max_magnitude(values: impl Iterator<Item = f32>) -> f32 {
    f32::from_bits(values.fold(0, |peak, value| value.abs().to_bits().max(peak)))
}

#[inline(always)]
fn find_peak(input: &Tensor) -> f32 {
    if input.channel_count == input.row_stride {
        return find_max_magnitude(input.as_slice().iter().copied());
    }
    let mut peak = 0.0_f32;
    for row in input.iter_rows() {
        peak = peak.max(find_max_magnitude(row.iter().copied()));
    }
    peak
}

/// The bits of a negative float are a negative integer, so a signed maximum also rectifies.
#[inline(always)]
fn find_normalised_peak(input: &Tensor, Affine { scales, offsets }: &Affine) -> f32 {
    let mut peak_bits = 0;
    for row in input.iter_rows() {
        for (value, (scale, offset)) in zip(row, zip(scales, offsets)) {
            peak_bits = (value * scale + offset).to_bits().cast_signed().max(peak_bits);
        }
    }
    f32::from_bits(peak_bits.cast_unsigned())
}
