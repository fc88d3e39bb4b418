//! Finds the frames of an elementary stream among tags and damaged bytes.

use std::io;

use super::header::{HEADER_BYTES, Header, StreamFormat};
use crate::format::signature::measure_id3v2;
use crate::window::Window;

/// Consecutive frames that show a header after damage to be real.
const RESYNC_FRAMES: usize = 2;

/// Consecutive frames that show other bytes to be audio at all. Many files have a few by chance.
const NEW_STREAM_FRAMES: usize = 8;

/// How far the first frame is looked for, so that a large file of another kind is rejected quickly.
const MAX_PREFIX_BYTES: u64 = 1 << 20;

/// Trailing zeros past this many bytes stand where audio was, and are no padding.
const MAX_PADDING_BYTES: usize = 4096;

const ID3V1_BYTES: u64 = 128;
const APE_HEADER_BYTES: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub(super) position: u64,
    pub(super) header: Header,
    /// Bytes before it that are neither a frame nor a tag.
    pub(super) skipped_bytes: u64,
}

impl Frame {
    pub(super) fn end(&self) -> u64 {
        self.position + self.header.frame_bytes as u64
    }
}

pub(super) enum Item {
    Frame(Frame),
    /// Another file starts at this position.
    NextPart(u64),
    End {
        is_truncated: bool,
    },
}

/// The first frame of the input.
pub(super) fn find_first_frame(window: &mut Window) -> io::Result<Option<Frame>> {
    find_frame(window, 0, None)
}

/// What follows the frame that ends at `position`, in a stream of `format`.
pub(super) fn scan_next(
    window: &mut Window,
    position: u64,
    format: StreamFormat,
) -> io::Result<Item> {
    let Some(frame) = find_frame(window, position, Some(format))? else {
        let end = skip_tags(window, position)?;
        let remaining_bytes = window.peek(end, MAX_PADDING_BYTES + 1)?;
        let is_zeroed = remaining_bytes.len() > MAX_PADDING_BYTES
            && remaining_bytes.iter().all(|&byte| byte == 0);
        return Ok(Item::End { is_truncated: remaining_bytes.first() == Some(&0xff) || is_zeroed });
    };
    let bytes = window.peek(frame.position, frame.header.frame_bytes)?;
    if frame.header.format != format || frame.header.is_info_frame(bytes) {
        return Ok(Item::NextPart(frame.position));
    }
    Ok(Item::Frame(frame))
}

/// The first whole frame at or after `position`. One of the `expected` format needs less evidence.
fn find_frame(
    window: &mut Window,
    mut position: u64,
    expected: Option<StreamFormat>,
) -> io::Result<Option<Frame>> {
    let mut skipped_bytes = 0;
    while expected.is_some() || skipped_bytes <= MAX_PREFIX_BYTES {
        position = skip_tags(window, position)?;
        if let Some(header) = Header::parse(window.peek(position, HEADER_BYTES)?) {
            let min_frames = match (expected.map(|format| format == header.format), skipped_bytes) {
                (Some(true), 0) => 1,
                (Some(true), _) | (None, 0) => RESYNC_FRAMES,
                _ => NEW_STREAM_FRAMES,
            };
            if has_frames(window, position, header.format, min_frames)? {
                return Ok(Some(Frame { position, header, skipped_bytes }));
            }
        }
        let Some((_, remaining_bytes)) = window.peek_at_least(position, 1)?.split_first() else {
            return Ok(None);
        };
        // On to the next byte that can start a frame or an ID3v2 tag.
        let distance = 1 + memchr::memchr2(0xff, b'I', remaining_bytes)
            .unwrap_or(remaining_bytes.len()) as u64;
        position += distance;
        skipped_bytes += distance;
    }
    Ok(None)
}

/// Whether `count` whole frames of `format` start at `position`, or fewer that end the input.
fn has_frames(
    window: &mut Window,
    mut position: u64,
    format: StreamFormat,
    count: usize,
) -> io::Result<bool> {
    for _ in 0..count {
        let header = Header::parse(window.peek(position, HEADER_BYTES)?);
        let Some(header) = header.filter(|header| header.format == format) else {
            return Ok(skip_tags(window, position)? == window.len());
        };
        position += header.frame_bytes as u64;
    }
    Ok(position <= window.len())
}

/// The position after the ID3 and APE tags that start at `position`.
fn skip_tags(window: &mut Window, mut position: u64) -> io::Result<u64> {
    loop {
        let bytes = window.peek(position, APE_HEADER_BYTES)?;
        let tag_len = match bytes {
            [b'T', b'A', b'G', ..] => Some(ID3V1_BYTES),
            [b'A', b'P', b'E', b'T', b'A', b'G', b'E', b'X', _, _, _, _, size @ ..] => size
                .first_chunk()
                .map(|&size| u64::from(u32::from_le_bytes(size)) + APE_HEADER_BYTES as u64),
            _ => measure_id3v2(bytes),
        };
        match tag_len {
            Some(len) => position = window.len().min(position + len),
            None => return Ok(position),
        }
    }
}
