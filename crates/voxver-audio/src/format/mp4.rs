//! MP4 and QuickTime files: their audio tracks and edit lists, which symphonia does not report.
//! The boxes are those of ISO/IEC 14496-12.

use std::ops::Range;
use std::{iter, mem};

use super::container::{self, Container};
use super::demuxer::{Edit, Track, get_track};
use crate::ErrorKind;
use crate::input::Input;

/// The coarsest clock, in seconds, on which a writer rounds the length of an edit.
const EDIT_ROUNDING: f64 = 1.0 / 600.0;

/// A playback rate of 1, in 16.16 fixed point.
const NORMAL_RATE: u64 = 1 << 16;

/// Far more than any editor writes.
const MAX_EDITS: u64 = 1 << 16;

/// For each audio track, whether it is enabled, which is how a default track is marked.
pub(super) fn list_default_flags(input: &Input) -> Vec<bool> {
    let is_enabled = |track| {
        let flags =
            find_box(input, track, &[b"tkhd"]).and_then(|tkhd| read_integer(input, tkhd.start, 4));
        flags.is_some_and(|flags| flags & 1 == 1)
    };
    list_audio_tracks(input).into_iter().map(is_enabled).collect()
}

pub(super) fn open(input: Input, track_index: usize) -> Result<(Container, Track), ErrorKind> {
    let audio_tracks = list_audio_tracks(&input);
    if audio_tracks.get(track_index).is_some_and(|track| is_amr(&input, track.clone())) {
        return Err(ErrorKind::unsupported("AMR"));
    }
    let reader = match is_truncated(&input) {
        true => container::probe_stream(&input)?,
        false => container::probe(&input)?,
    };
    let track_box = get_track(&audio_tracks, track_index)?;
    let container = Container::new(reader, read_track_id(&input, track_box.clone()), false)?;
    let mut track = Track::new(container.read_params()?);
    let mut edits = read_edits(&input, track_box.clone())?;
    if let Some(last_edit) = edits.last_mut()
        && let Some(remaining_seconds) =
            container.seconds().map(|seconds| seconds - last_edit.start)
        && (remaining_seconds - last_edit.duration).abs() < EDIT_ROUNDING
    {
        last_edit.duration = remaining_seconds;
    }
    if let Some(first_edit) = edits.first_mut() {
        // The recording starts when its first track does.
        first_edit.pause = (first_edit.pause - find_first_start(&input)).max(0.0);
        track.edits = edits;
    }
    Ok((container, track))
}

/// The position of a second file that is appended.
pub(super) fn find_next_part(input: &Input) -> Option<u64> {
    iter_child_boxes(input, 0..input.len(), b"ftyp").nth(1).map(|contents| contents.start - 8)
}

/// A track's edit list, or nothing if it has none. It excludes the encoder's delay and padding,
/// and whatever the user has cut out.
fn read_edits(input: &Input, track: Range<u64>) -> Result<Vec<Edit>, ErrorKind> {
    let entries = read_edit_entries(input, track).unwrap_or_default();
    let mut edits: Vec<Edit> = Vec::new();
    let mut pause = 0.0;
    for &EditEntry { duration, start, rate } in &entries {
        let Some(start) = start else {
            pause += duration;
            continue;
        };
        if entries.len() > 1 && rate != NORMAL_RATE {
            return Err(ErrorKind::unsupported("an edit list that changes the speed"));
        }
        if edits
            .last()
            .is_some_and(|last_edit| start < last_edit.start + last_edit.duration - EDIT_ROUNDING)
        {
            return Err(ErrorKind::unsupported("an edit list that reorders or repeats audio"));
        }
        edits.push(Edit { pause: mem::take(&mut pause), start, duration });
    }
    // A fragmented file's header is written before its duration is known.
    if let Some(last_edit) = edits.last_mut().filter(|last_edit| last_edit.duration == 0.0) {
        last_edit.duration = f64::INFINITY;
    }
    Ok(edits)
}

/// An entry of an `elst` box, with times in seconds.
struct EditEntry {
    duration: f64,
    /// In the track's media. `None` for an empty edit, during which the track is silent.
    start: Option<f64>,
    rate: u64,
}

fn read_edit_entries(input: &Input, track: Range<u64>) -> Option<Vec<EditEntry>> {
    let list = find_box(input, track.clone(), &[b"edts", b"elst"])?;
    let movie_scale = read_timescale(input, 0..input.len(), &[b"moov", b"mvhd"])?;
    let media_scale = read_timescale(input, track, &[b"mdia", b"mdhd"])?;
    let width = read_time_width(input, list.start)?;
    let entry_count = read_integer(input, list.start + 4, 4).filter(|&count| count <= MAX_EDITS)?;
    let empty_start = u64::MAX >> (64 - 8 * width);
    let read_entry = |index: u64| {
        let position = list.start + 8 + index * (2 * width + 4);
        let start = read_integer(input, position + width, width)?;
        (position + 2 * width + 4 <= list.end).then_some(EditEntry {
            duration: read_integer(input, position, width)? as f64 / movie_scale,
            start: (start != empty_start).then(|| start as f64 / media_scale),
            rate: read_integer(input, position + 2 * width, 4)?,
        })
    };
    (0..entry_count).map(read_entry).collect()
}

/// The time in seconds at which the earliest track, audio or video, starts.
fn find_first_start(input: &Input) -> f64 {
    let compute_start = |track| {
        let entries = read_edit_entries(input, track).unwrap_or_default();
        entries.iter().take_while(|entry| entry.start.is_none()).map(|entry| entry.duration).sum()
    };
    list_tracks(input).map(compute_start).fold(f64::INFINITY, f64::min)
}

fn read_track_id(input: &Input, track: Range<u64>) -> Option<u32> {
    read_field_after_times(input, find_box(input, track, &[b"tkhd"])?.start)
}

/// The 3GP files of Android's recorders have AMR, which symphonia does not name.
fn is_amr(input: &Input, track: Range<u64>) -> bool {
    let descriptions = find_box(input, track, &[b"mdia", b"minf", b"stbl", b"stsd"]);
    let codec = descriptions.and_then(|stsd| input.read_array(stsd.start + 12).ok());
    matches!(codec.as_ref(), Some(b"samr" | b"sawb"))
}

/// Whether the file has its index, but stops inside the media that follow it.
fn is_truncated(input: &Input) -> bool {
    let has_complete_box = |kind| find_box(input, 0..input.len(), &[kind]).is_some();
    has_complete_box(b"moov") && !has_complete_box(b"mdat")
}

fn list_tracks(input: &Input) -> impl Iterator<Item = Range<u64>> {
    iter_child_boxes(input, find_box(input, 0..input.len(), &[b"moov"]).unwrap_or(0..0), b"trak")
}

fn list_audio_tracks(input: &Input) -> Vec<Range<u64>> {
    let is_audio = |track: &Range<u64>| {
        let handler = find_box(input, track.clone(), &[b"mdia", b"hdlr"]);
        handler
            .is_some_and(|hdlr| input.read_array(hdlr.start + 8).is_ok_and(|kind| &kind == b"soun"))
    };
    list_tracks(input).filter(is_audio).collect()
}

/// The ticks per second of a movie or media header.
fn read_timescale(input: &Input, parent: Range<u64>, path: &[&[u8; 4]]) -> Option<f64> {
    let scale = read_field_after_times(input, find_box(input, parent, path)?.start)?;
    (scale > 0).then_some(scale.into())
}

/// The 32 bits that follow the creation and modification times of the box at `header`.
fn read_field_after_times(input: &Input, header: u64) -> Option<u32> {
    input.read_array(header + 4 + 2 * read_time_width(input, header)?).ok().map(u32::from_be_bytes)
}

/// The bytes in a time, which depend on the version that a box starts with.
fn read_time_width(input: &Input, position: u64) -> Option<u64> {
    Some(if read_integer(input, position, 1)? == 0 { 4 } else { 8 })
}

fn read_integer(input: &Input, position: u64, width: u64) -> Option<u64> {
    let bytes = input.read_up_to(position, width).ok()?;
    let value = bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte));
    (bytes.len() as u64 == width).then_some(value)
}

/// The contents of the first box at `path` below `parent`.
fn find_box(input: &Input, parent: Range<u64>, path: &[&[u8; 4]]) -> Option<Range<u64>> {
    path.iter().try_fold(parent, |parent, kind| iter_child_boxes(input, parent, kind).next())
}

/// The contents of each box of one kind in `parent`.
fn iter_child_boxes(
    input: &Input,
    mut parent: Range<u64>,
    kind: &[u8; 4],
) -> impl Iterator<Item = Range<u64>> {
    iter::from_fn(move || {
        loop {
            let start = parent.start;
            let (header_len, len) = match read_integer(input, start, 4)? {
                0 => (8, parent.end - start),
                1 => (16, read_integer(input, start + 8, 8)?),
                len => (8, len),
            };
            if len < header_len || len > parent.end - start {
                return None;
            }
            parent.start += len;
            if &input.read_array(start + 4).ok()? == kind {
                return Some(start + header_len..start + len);
            }
        }
    })
}
