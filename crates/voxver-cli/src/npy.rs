//! Writes a NumPy array whose number of rows is known only at the end.

use std::io::{self, Seek, Write};

use ndarray::Array2;
use ndarray_npy::WritableElement;
use ndarray_npy::npy::header::{Header, Layout};

/// A `.npy` file of `f32` rows, written as they arrive.
pub(crate) struct NpyWriter<W> {
    writer: W,
    row_count: usize,
    column_count: usize,
}

impl<W: Write + Seek> NpyWriter<W> {
    pub(crate) fn new(writer: W, column_count: usize) -> io::Result<Self> {
        let mut npy = Self { writer, row_count: 0, column_count };
        npy.write_header()?;
        Ok(npy)
    }

    pub(crate) fn write_rows(&mut self, rows: &Array2<f32>) -> io::Result<()> {
        self.row_count += rows.nrows();
        let rows = rows.as_standard_layout();
        let values = rows.as_slice().expect("the layout is standard");
        f32::write_slice(values, &mut self.writer).map_err(io::Error::other)
    }

    /// Completes the header, and returns the writer and the number of rows.
    pub(crate) fn finish(mut self) -> io::Result<(W, usize)> {
        // A header is padded to a multiple of 64 bytes, which makes 128 for any two dimensions.
        self.writer.rewind()?;
        self.write_header()?;
        Ok((self.writer, self.row_count))
    }

    fn write_header(&mut self) -> io::Result<()> {
        let header = Header {
            type_descriptor: f32::type_descriptor(),
            layout: Layout::Standard,
            shape: vec![self.row_count, self.column_count],
        };
        header.write(&mut self.writer).map_err(io::Error::other)
    }
}
