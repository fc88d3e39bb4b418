//! A view of several recordings as one sequence of frames.

use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut2, Axis, Slice};

use crate::Error;

/// The frames of several recordings, indexed as if concatenated.
pub(crate) struct Frames<'a> {
    recordings: Vec<ArrayView2<'a, f32>>,
    /// The number of frames up to the end of each recording.
    ends: Vec<usize>,
    dimension: usize,
}

impl<'a> Frames<'a> {
    pub(crate) fn new(recordings: &'a [ArrayView2<f32>], dimension: usize) -> Result<Self, Error> {
        let mut ends = Vec::with_capacity(recordings.len());
        for (recording, frames) in recordings.iter().enumerate() {
            if frames.ncols() != dimension {
                let actual = frames.ncols();
                return Err(Error::Dimension { recording, expected: dimension, actual });
            }
            ends.push(ends.last().unwrap_or(&0) + frames.nrows());
        }
        let recordings = recordings.iter().map(|frames| frames.view()).collect();
        Ok(Self { recordings, ends, dimension })
    }

    pub(crate) fn len(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    /// Copies the frames in `range` contiguously to the start of `buffer`.
    pub(crate) fn copy_to(&self, range: Range<usize>, buffer: &mut [f32]) {
        let mut next_frame = range.start;
        while next_frame < range.end {
            let recording = self.ends.partition_point(|&end| end <= next_frame);
            let (frames, end) = (&self.recordings[recording], self.ends[recording]);
            let first_row = frames.nrows() - (end - next_frame);
            let frame_count = end.min(range.end) - next_frame;
            let source =
                frames.slice_axis(Axis(0), Slice::from(first_row..first_row + frame_count));
            let target = &mut buffer[(next_frame - range.start) * self.dimension..];
            ArrayViewMut2::from_shape(source.dim(), target)
                .expect("the buffer is large enough for the range")
                .assign(&source);
            next_frame += frame_count;
        }
    }

    /// Returns at least `buffer.len()` contiguous values, starting with the frames in `range`. They
    /// are copied to `buffer` only if they are not already contiguous.
    pub(crate) fn get_values<'b>(
        &'b self,
        range: Range<usize>,
        buffer: &'b mut [f32],
    ) -> &'b [f32] {
        let recording = self.ends.partition_point(|&end| end <= range.start);
        let remaining_count = (self.ends[recording] - range.start) * self.dimension;
        match self.recordings[recording].as_slice() {
            Some(values) if remaining_count >= buffer.len() => {
                &values[values.len() - remaining_count..]
            }
            _ => {
                self.copy_to(range, buffer);
                buffer
            }
        }
    }

    /// Finds the cause of a non-finite result. Searching only on failure saves a pass over the
    /// frames in every successful call.
    pub(crate) fn locate_error(&self) -> Error {
        let mut magnitude = 0.0_f32;
        for (recording, frames) in self.recordings.iter().enumerate() {
            for ((frame, dimension), &value) in frames.indexed_iter() {
                if !value.is_finite() {
                    return Error::NotFinite { recording, frame, dimension, value };
                }
                magnitude = magnitude.max(value.abs());
            }
        }
        Error::Overflow { magnitude: magnitude.into() }
    }
}
