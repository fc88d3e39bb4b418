//! The chunks of WAV, AIFF and CAF files, and validation of their lengths.
//!
//! A recorder writes the header lengths last, so they are wrong if it wrote to a pipe or crashed.

use std::io;

use crate::ErrorKind;
use crate::input::Input;

/// The maximum number of bytes after the audio that count as padding, such as to a disk sector.
const PADDING_BYTES: u64 = 4096;

/// Far more chunks than any writer puts before the audio.
const MAX_CHUNKS: usize = 1000;

/// The formats differ in how they encode a length.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ChunkFormat {
    Wav,
    Aiff,
    Caf,
}

impl ChunkFormat {
    /// The bytes that an audio chunk has before its samples.
    pub(super) fn preamble_len(self) -> u64 {
        match self {
            Self::Wav => 0,
            Self::Aiff => 8,
            Self::Caf => 4,
        }
    }

    /// The first chunk named `id`, if the chunks before it can be followed.
    pub(super) fn find(self, input: &Input, id: &[u8; 4]) -> Result<Chunk, ErrorKind> {
        let mut position = if self == Self::Caf { 8 } else { 12 };
        for _ in 0..MAX_CHUNKS {
            let chunk = self.read_chunk(input, position)?;
            if &chunk.id == id {
                return Ok(chunk);
            }
            position = chunk.find_next_position(input)?;
        }
        Err(ErrorKind::malformed(format!("the file has no `{}` chunk", id.escape_ascii())))
    }

    /// The chunk that holds the audio.
    pub(super) fn find_audio(self, input: &Input) -> Result<Chunk, ErrorKind> {
        let mut audio = self.find(input, if self == Self::Aiff { b"SSND" } else { b"data" })?;
        // RF64 stores the 64-bit length in its first chunk.
        if self == Self::Wav && &input.read_array(12)? == b"ds64" {
            audio.len = u64::from_le_bytes(input.read_array(28)?);
        }
        Ok(audio)
    }

    pub(super) fn read_chunk(self, input: &Input, position: u64) -> io::Result<Chunk> {
        let id = input.read_array(position)?;
        let (header_len, len) = match self {
            Self::Wav => (8, u32::from_le_bytes(input.read_array(position + 4)?).into()),
            Self::Aiff => (8, u32::from_be_bytes(input.read_array(position + 4)?).into()),
            Self::Caf => (12, u64::from_be_bytes(input.read_array(position + 4)?)),
        };
        Ok(Chunk { chunk_format: self, id, position, start: position + header_len, len })
    }

    /// Whether a chunk or an appended tag starts at `position`.
    fn starts_metadata(self, input: &Input, position: u64) -> bool {
        self.read_chunk(input, position).is_ok_and(|chunk| {
            let has_valid_id =
                chunk.id.iter().all(|byte| byte.is_ascii_alphanumeric() || b" _".contains(byte));
            let is_known_id =
                matches!(&chunk.id, b"LIST" | b"APET" | b"pakt" | [b'I', b'D', b'3', 2..=4]);
            (has_valid_id && chunk.end() <= input.len()) || is_known_id
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Chunk {
    pub(super) chunk_format: ChunkFormat,
    id: [u8; 4],
    /// The offset of its id.
    pub(super) position: u64,
    /// The offset of its contents.
    pub(super) start: u64,
    pub(super) len: u64,
}

impl Chunk {
    pub(super) fn end(&self) -> u64 {
        self.start.saturating_add(self.len)
    }

    /// Where the next chunk starts. An odd length calls for a zero byte, which some writers omit.
    fn find_next_position(&self, input: &Input) -> io::Result<u64> {
        let is_padded = self.chunk_format != ChunkFormat::Caf
            && self.len % 2 == 1
            && !input.read_array::<1>(self.end())?[0].is_ascii_alphabetic();
        Ok(self.end() + u64::from(is_padded))
    }

    /// Whether this audio chunk's length was finalised.
    pub(super) fn has_final_length(&self, input: &Input) -> bool {
        let Some(trailing_bytes) = input.len().checked_sub(self.end()) else {
            // Writers to a pipe use the maximum signed or unsigned length, or a value near it.
            return !matches!(
                (self.chunk_format, self.len),
                (ChunkFormat::Wav, 0x7fff_0000..=0x8000_0000 | 0xffff_0000..=0xffff_ffff)
                    | (ChunkFormat::Aiff, 0x7eff_0000..=0x8000_0000 | 0xffff_0000..)
                    | (ChunkFormat::Caf, u64::MAX)
            );
        };
        // Otherwise the length is 0, or was last updated some time before the recording ended,
        // exactly when more audio follows it.
        (self.len > self.chunk_format.preamble_len() && trailing_bytes <= PADDING_BYTES)
            || self.precedes_metadata(input)
    }

    /// Whether the input ends, or something other than audio starts, where this chunk ends.
    pub(super) fn has_consistent_end(&self, input: &Input) -> bool {
        let trailing_bytes = input.len().checked_sub(self.end());
        trailing_bytes.is_some_and(|trailing_bytes| {
            trailing_bytes <= self.len % 2 || self.precedes_metadata(input)
        })
    }

    fn precedes_metadata(&self, input: &Input) -> bool {
        self.chunk_format.starts_metadata(input, self.end())
            || self.chunk_format.starts_metadata(input, self.end() + self.len % 2)
    }
}

/// Whether `len` bytes of audio end inside a block, the only sign of truncation in a file that
/// states no length. One byte may pad an odd length.
pub(super) fn ends_mid_block(len: u64, block_bytes: u64) -> bool {
    len.checked_rem(block_bytes)
        .is_some_and(|remainder| remainder > 1 || (remainder == 1 && len % 2 == 1))
}
