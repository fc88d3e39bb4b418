//! Buffered random access to an [`Input`], for parsers that look ahead and search.

use std::io;

use memchr::memmem::Finder;

use crate::input::Input;

/// Large enough to make system calls rare, small enough to stay in the cache.
pub(crate) const WINDOW_BYTES: usize = 64 << 10;

/// The bytes around the position that was last read.
pub(crate) struct Window {
    input: Input,
    /// The position of `bytes[0]`.
    start: u64,
    bytes: Vec<u8>,
}

impl Window {
    pub(crate) fn new(input: Input) -> Self {
        Self { input, start: 0, bytes: Vec::new() }
    }

    /// The length of the whole input.
    pub(crate) fn len(&self) -> u64 {
        self.input.len()
    }

    /// `len` bytes from `position`; fewer at the end of the input.
    pub(crate) fn peek(&mut self, position: u64, len: usize) -> io::Result<&[u8]> {
        let bytes = self.peek_at_least(position, len)?;
        Ok(&bytes[..len.min(bytes.len())])
    }

    /// Every buffered byte from `position`: at least `min_len`, except at the end of the input.
    pub(crate) fn peek_at_least(&mut self, position: u64, min_len: usize) -> io::Result<&[u8]> {
        let position = position.min(self.len());
        let end = self.len().min(position + min_len as u64);
        if position < self.start || end > self.start + self.bytes.len() as u64 {
            let len = (self.len() - position).min(min_len.max(WINDOW_BYTES) as u64);
            self.bytes.resize(len as usize, 0);
            self.start = position;
            self.input
                .read_exact_at(position, &mut self.bytes)
                .inspect_err(|_| self.bytes.clear())?;
        }
        Ok(&self.bytes[(position - self.start) as usize..])
    }

    /// The position of the first `needle` that starts at or after `position`.
    pub(crate) fn find(&mut self, mut position: u64, needle: &[u8]) -> io::Result<Option<u64>> {
        let finder = Finder::new(needle);
        loop {
            let bytes = self.peek_at_least(position, needle.len())?;
            if let Some(index) = finder.find(bytes) {
                return Ok(Some(position + index as u64));
            }
            let Some(searched_len) = bytes.len().checked_sub(needle.len()) else { return Ok(None) };
            position += searched_len as u64 + 1;
        }
    }
}
