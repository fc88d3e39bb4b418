//! Finds where a second file is appended, as when a recorder's chunks are concatenated.
//!
//! The Ogg, Matroska and elementary stream demuxers detect the next file themselves.

use super::chunk::ChunkFormat;
use super::mp4;
use super::signature::{Format, SIGNATURE_BYTES};
use crate::ErrorKind;
use crate::input::Input;
use crate::window::Window;

/// Truncates `input` to its first file, and returns the files that follow it.
pub(super) fn split_off_next_part(
    input: &mut Input,
    format: Format,
) -> Result<Option<Input>, ErrorKind> {
    let position = match format {
        Format::Wav => find_after_audio(input, format, ChunkFormat::Wav, b"WAVE", 8)?,
        Format::Aiff => find_after_audio(input, format, ChunkFormat::Aiff, b"FORM", 0)?,
        Format::Caf => find_after_audio(input, format, ChunkFormat::Caf, b"caff", 0)?,
        Format::Sphere => find_signature(input, 1, format, b"NIST_1A", 0)?,
        Format::Flac => find_signature(input, 1, format, b"fLaC", 0)?,
        Format::Mp4 => mp4::find_next_part(input),
        Format::Matroska | Format::Ogg | Format::Elementary => None,
    };
    Ok(position.map(|position| {
        let next_part = input.slice_from(position);
        input.truncate(position);
        next_part
    }))
}

/// Searches the audio itself only if its stated length is unreliable.
fn find_after_audio(
    input: &Input,
    format: Format,
    chunk_format: ChunkFormat,
    needle: &[u8],
    needle_offset: u64,
) -> Result<Option<u64>, ErrorKind> {
    // The demuxer reports a broken header.
    let Ok(audio) = chunk_format.find_audio(input) else { return Ok(None) };
    // In a pipe, libsndfile writes copies of a CAF header before and after the audio.
    if input.read_array(audio.start + chunk_format.preamble_len()).is_ok_and(|id| &id == b"caff") {
        return Ok(None);
    }
    let is_complete = audio.len > chunk_format.preamble_len() && audio.has_consistent_end(input);
    let start = if is_complete { audio.end() } else { audio.start };
    find_signature(input, start, format, needle, needle_offset)
}

/// The first signature of `format` at or after `start`. It has `needle` at `needle_offset`.
fn find_signature(
    input: &Input,
    mut start: u64,
    format: Format,
    needle: &[u8],
    needle_offset: u64,
) -> Result<Option<u64>, ErrorKind> {
    let mut window = Window::new(input.clone());
    while let Some(match_position) = window.find(start + needle_offset, needle)? {
        start = match_position - needle_offset;
        if Format::from_signature(window.peek(start, SIGNATURE_BYTES)?) == Some(format) {
            return Ok(Some(start));
        }
        start += 1;
    }
    Ok(None)
}
