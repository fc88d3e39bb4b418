//! Activations, laid out as time × frequency × channels.

use super::kernel::PANEL_WIDTH;

/// The channels of one time and frequency are a row.
#[derive(Default)]
pub(super) struct Tensor {
    pub(super) time_len: usize,
    pub(super) frequency_len: usize,
    pub(super) channel_count: usize,
    /// The distance between rows: a multiple of [`PANEL_WIDTH`], or 1 for a single channel.
    pub(super) row_stride: usize,
    /// It may be longer than the rows, so that it is allocated once.
    values: Vec<f32>,
}

impl Tensor {
    /// One channel, from time × frequency values.
    pub(super) fn from_frames(values: Vec<f32>, frequency_len: usize) -> Self {
        Self {
            time_len: values.len() / frequency_len,
            frequency_len,
            channel_count: 1,
            row_stride: 1,
            values,
        }
    }

    /// Sets the shape, with room for `channel_capacity` channels. The values become arbitrary.
    pub(super) fn reshape(
        &mut self,
        (time_len, frequency_len): (usize, usize),
        channel_count: usize,
        channel_capacity: usize,
    ) {
        let row_stride = channel_capacity.next_multiple_of(PANEL_WIDTH);
        let mut values = std::mem::take(&mut self.values);
        if values.len() < time_len * frequency_len * row_stride {
            values = vec![0.0; time_len * frequency_len * row_stride];
        }
        *self = Self { time_len, frequency_len, channel_count, row_stride, values };
    }

    pub(super) fn row_count(&self) -> usize {
        self.time_len * self.frequency_len
    }

    /// The rows, with their padding.
    pub(super) fn as_slice(&self) -> &[f32] {
        &self.values[..self.row_count() * self.row_stride]
    }

    pub(super) fn as_mut_slice(&mut self) -> &mut [f32] {
        let len = self.row_count() * self.row_stride;
        &mut self.values[..len]
    }

    #[inline(always)]
    pub(super) fn iter_rows(&self) -> impl Iterator<Item = &[f32]> {
        self.as_slice().chunks_exact(self.row_stride).map(|row| &row[..self.channel_count])
    }

    /// Each with its padding.
    #[inline(always)]
    pub(super) fn iter_rows_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        let row_stride = self.row_stride;
        self.as_mut_slice().chunks_exact_mut(row_stride)
    }
}
