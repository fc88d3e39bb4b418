//! A convolution over time and frequency, fused with what precedes and follows it.

use std::array;
use std::iter::zip;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::kernel::{PANEL_WIDTH, Runs, TILE_ROWS, WeightPairs, multiply_tile};
use super::quantisation::{Affine, Preprocessing, round_to_i16};
use super::tensor::Tensor;

/// A convolution's extent along one axis.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub(super) size: usize,
    pub(super) stride: usize,
    /// On each side.
    pub(super) padding: usize,
    pub(super) dilation: usize,
}

impl Axis {
    /// The output's length. `None` if the padded input is shorter than the kernel.
    pub(super) fn compute_output_len(self, input_len: usize) -> Option<usize> {
        let span = (self.size - 1) * self.dilation + 1;
        Some((input_len + 2 * self.padding).checked_sub(span)? / self.stride + 1)
    }
}

/// The shape of the weights, which is outputs × inputs × frequency × time.
#[derive(Clone, Copy)]
pub(super) struct Geometry {
    pub(super) output_count: usize,
    pub(super) input_count: usize,
    /// It has no dilation.
    pub(super) frequency: Axis,
    pub(super) time: Axis,
}

impl Geometry {
    fn count_pairs(self) -> usize {
        self.input_count.div_ceil(2)
    }

    fn count_steps(self) -> usize {
        self.time.size * self.frequency.size * self.count_pairs()
    }
}

pub(super) struct Convolution {
    pub(super) geometry: Geometry,
    preprocessing: Preprocessing,
    /// For each panel, a step for each time, frequency and pair of input channels.
    panels: Vec<WeightPairs>,
    /// From a sum of integers to the output, for each channel of each panel.
    output_affine: Affine,
    /// 0 for a ReLU, and otherwise −∞.
    min_output: f32,
}

impl Convolution {
    /// `output_affine` holds the bias and any batch normalisation after it. `None` if a weight is
    /// not finite.
    pub(super) fn new(
        geometry: Geometry,
        weights: &[[u8; 4]],
        preprocessing: Preprocessing,
        mut output_affine: Affine,
        is_rectified: bool,
    ) -> Option<Self> {
        let (step_count, panel_count) =
            (geometry.count_steps(), geometry.output_count.div_ceil(PANEL_WIDTH));
        let mut panels = vec![WeightPairs([[0; 2]; PANEL_WIDTH]); panel_count * step_count];
        let (mut reordered, mut integers) = (vec![0.0; 2 * step_count], vec![[0; 2]; step_count]);
        let channels = weights.chunks_exact(weights.len() / geometry.output_count);
        dispatch!(Level::new(), simd => for (channel, weights) in channels.enumerate() {
            reorder_weights(geometry, weights, &mut reordered);
            let factor = preprocessing.compute_weight_factor(simd, &reordered);
            output_affine.scales[channel] /= factor;
            for (integer, weight) in zip(integers.as_flattened_mut(), &reordered) {
                *integer = round_to_i16(weight * factor);
            }
            let panel = &mut panels[channel / PANEL_WIDTH * step_count..][..step_count];
            zip(panel, &integers).for_each(|(step, &pair)| step.0[channel % PANEL_WIDTH] = pair);
        });
        output_affine.scales.resize(panel_count * PANEL_WIDTH, 0.0);
        output_affine.offsets.resize(panel_count * PANEL_WIDTH, 0.0);
        let min_output = if is_rectified { 0.0 } else { f32::NEG_INFINITY };
        let is_finite = output_affine.scales.iter().all(|scale| scale.is_finite());
        is_finite.then_some(Self { geometry, preprocessing, panels, output_affine, min_output })
    }

    /// `pairs` is scratch space for the quantised input.
    pub(super) fn apply(&self, input: &Tensor, output: &mut Tensor, pairs: &mut Vec<i32>) {
        self.apply_with_capacity(input, output, self.geometry.output_count, pairs);
    }

    /// As [`apply`](Self::apply), but the output's rows have room for `channel_capacity` channels.
    pub(super) fn apply_with_capacity(
        &self,
        input: &Tensor,
        output: &mut Tensor,
        channel_capacity: usize,
        pairs: &mut Vec<i32>,
    ) {
        let Geometry { time, frequency, output_count, .. } = self.geometry;
        let shape = time
            .compute_output_len(input.time_len)
            .zip(frequency.compute_output_len(input.frequency_len));
        output.reshape(
            shape.expect("the shapes were checked at load time"),
            output_count,
            channel_capacity,
        );
        let input_scale = dispatch!(Level::new(), _ => self.quantise_input(input, pairs));
        dispatch!(Level::new(), simd => self.multiply(simd, (pairs, input_scale), input.frequency_len, output));
    }

    /// Writes the input, with zero padding around it, and returns the value of the integer 1.
    #[inline(always)]
    fn quantise_input(&self, input: &Tensor, pairs: &mut Vec<i32>) -> f32 {
        let Geometry { time, frequency, .. } = self.geometry;
        let pair_count = self.geometry.count_pairs();
        let padded_frequency_len = input.frequency_len + 2 * frequency.padding;
        let len = (input.time_len + 2 * time.padding) * padded_frequency_len * pair_count;
        if time.padding + frequency.padding > 0 {
            pairs.clear();
        }
        pairs.resize(len.max(pairs.len()), 0);
        let (mut row, mut column) = (time.padding * padded_frequency_len + frequency.padding, 0);
        let next_row_start = || {
            if column == input.frequency_len {
                (row, column) = (row + padded_frequency_len, 0);
            }
            column += 1;
            (row + column - 1) * 2 * pair_count
        };
        self.preprocessing.quantise(input, bytemuck::cast_slice_mut(pairs), next_row_start)
    }

    #[inline(always)]
    fn multiply<S: Simd>(
        &self,
        simd: S,
        (pairs, input_scale): (&[i32], f32),
        input_frequency_len: usize,
        output: &mut Tensor,
    ) {
        let Geometry { time, frequency, .. } = self.geometry;
        let pair_count = self.geometry.count_pairs();
        let time_stride = (input_frequency_len + 2 * frequency.padding) * pair_count;
        let runs = Runs {
            run_count: time.size,
            run_len: frequency.size * pair_count,
            run_stride: time.dilation * time_stride,
        };
        let (time_len, frequency_len, row_stride) =
            (output.time_len, output.frequency_len, output.row_stride);
        let mut row_starts = (0..time_len).flat_map(|t| {
            (0..frequency_len)
                .map(move |f| t * time.stride * time_stride + f * frequency.stride * pair_count)
        });
        let Affine { scales, offsets } = &self.output_affine;
        for tile in output.as_mut_slice().chunks_mut(TILE_ROWS * row_stride) {
            // The last tile repeats the first row, and discards those sums.
            let row_starts = array::from_fn(|_| row_starts.next().unwrap_or(0));
            for (first_channel, panel) in zip(
                (0..).step_by(PANEL_WIDTH),
                self.panels.chunks_exact(self.geometry.count_steps()),
            ) {
                multiply_tile(
                    simd,
                    pairs,
                    row_starts,
                    runs,
                    panel,
                    #[inline(always)]
                    |row, lane, sums| {
                        let channels = first_channel + lane..first_channel + lane + S::f32s::LEN;
                        let scale =
                            S::f32s::from_slice(simd, &scales[channels.clone()]) * input_scale;
                        let offset = S::f32s::from_slice(simd, &offsets[channels.clone()]);
                        let values =
                            (S::f32s::float_from(sums) * scale + offset).max(self.min_output);
                        if let Some(output) = tile.get_mut(
                            row * row_stride + channels.start..row * row_stride + channels.end,
                        ) {
                            values.store_slice(output);
                        }
                    },
                );
            }
        }
    }
}

/// From inputs × frequency × time to time × frequency × inputs, with the inputs padded to pairs.
#[inline(always)]
fn reorder_weights(geometry: Geometry, weights: &[[u8; 4]], reordered: &mut [f32]) {
    let (frequency_size, time_size) = (geometry.frequency.size, geometry.time.size);
    let tap_count = frequency_size * time_size;
    if tap_count == 1 {
        return zip(reordered, weights)
            .for_each(|(value, &bytes)| *value = f32::from_le_bytes(bytes));
    }
    for (tap, values) in reordered.chunks_exact_mut(2 * geometry.count_pairs()).enumerate() {
        let first = tap % frequency_size * time_size + tap / frequency_size;
        for (value, taps) in zip(values, weights.chunks_exact(tap_count)) {
            *value = f32::from_le_bytes(taps[first]);
        }
    }
}
