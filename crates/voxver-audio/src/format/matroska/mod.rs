//! Matroska and WebM (RFC 9559).
//!
//! symphonia describes the codecs. The blocks are read here, since it stops at the first damage or
//! joined file, and drops a block's padding.

mod block;
mod clusters;
mod ebml;
mod ids;

use std::io;

use symphonia::core::packet::Packet;

use self::clusters::ClusterReader;
use self::ebml::{
    Element, MAX_ELEMENT_BYTES, MAX_HEADER_BYTES, find_child, iter_children, parse_unsigned,
};
use super::container::{self, Container};
use super::demuxer::{Demuxer, Event, Timestamp, Timing, Track, get_track};
use crate::ErrorKind;
use crate::input::Input;
use crate::window::Window;

const AUDIO_TRACK_TYPE: u64 = 2;

/// A longer step between two timestamps, in seconds, is checked against the ones that follow.
const MAX_UNCHECKED_STEP: f64 = 0.15;

struct TrackEntry {
    number: u64,
    is_default: bool,
}

pub(super) struct Matroska {
    clusters: ClusterReader,
    /// The last accepted timestamp, in seconds.
    previous_start: f64,
    /// The number of upcoming blocks with a corrupt timestamp.
    corrupt_count: usize,
}

pub(super) fn list_default_flags(input: Input) -> io::Result<Vec<bool>> {
    let tracks = read_audio_tracks(&mut Window::new(input))?;
    Ok(tracks.iter().map(|track| track.is_default).collect())
}

fn read_audio_tracks(window: &mut Window) -> io::Result<Vec<TrackEntry>> {
    let parse_entry = |(id, entry): (u64, &[u8])| {
        let read_field =
            |id| find_child(entry, id).filter(|bytes| !bytes.is_empty()).map(parse_unsigned);
        (id == ids::TRACK_ENTRY && read_field(ids::TRACK_TYPE)? == AUDIO_TRACK_TYPE).then_some(
            TrackEntry {
                number: read_field(ids::TRACK_NUMBER)?,
                is_default: read_field(ids::FLAG_DEFAULT) != Some(0),
            },
        )
    };
    let mut position = 0;
    while let Some(element) = Element::parse(window.peek(position, MAX_HEADER_BYTES)?) {
        position += element.header_len;
        match (element.id, element.size) {
            (ids::SEGMENT, _) => {}
            (ids::TRACKS, Some(size @ ..=MAX_ELEMENT_BYTES)) => {
                let entries = iter_children(window.peek(position, size as usize)?);
                return Ok(entries.filter_map(parse_entry).collect());
            }
            (_, Some(size)) => position += size,
            (_, None) => break,
        }
    }
    Ok(Vec::new())
}

impl Matroska {
    pub(super) fn open(input: Input, track_index: usize) -> Result<(Self, Track), ErrorKind> {
        let reader = container::probe_stream(&input).or_else(|_| container::probe(&input))?;
        let tracks = read_audio_tracks(&mut Window::new(input.clone()))?;
        let track_number = get_track(&tracks, track_index)?.number;
        let container = Container::new(reader, Some(track_number as u32), false)?;
        let tick_seconds = container.tick_seconds().unwrap_or(0.0);
        let clusters = ClusterReader::new(input, track_number, tick_seconds);
        let matroska = Self { clusters, previous_start: 0.0, corrupt_count: 0 };
        Ok((matroska, Track::new(container.read_params()?)))
    }

    /// Counts the blocks with a corrupt timestamp, from the one just read, which claims `start`.
    ///
    /// Matroska has no checksum on its timestamps. After a real pause or restart they carry on from
    /// the new time. After a corrupt one they return to the old: at the next block, or at the next
    /// cluster if it was the cluster's that jumped.
    fn count_corrupt_timestamps(&mut self, start: f64, is_new_cluster: bool) -> io::Result<usize> {
        let cursor = self.clusters.cursor;
        let (mut block_count, mut latest_start) = (1, start);
        let has_timestamp_gap = start > self.previous_start;
        let is_reverted = loop {
            let Some(next_start) = get_start(&self.clusters.read_block(&mut Vec::new())?) else {
                break false;
            };
            let is_reverted = if has_timestamp_gap {
                next_start < latest_start
            } else {
                next_start > self.previous_start
            };
            let is_same_cluster =
                self.clusters.cursor.cluster_timestamp == cursor.cluster_timestamp;
            if is_reverted || !is_new_cluster || !is_same_cluster {
                break is_reverted;
            }
            (block_count, latest_start) = (block_count + 1, next_start);
        };
        self.clusters.cursor = cursor;
        Ok(if is_reverted { block_count } else { 0 })
    }
}

impl Demuxer for Matroska {
    fn read_packets(&mut self, packets: &mut Vec<Packet>) -> Result<Event, ErrorKind> {
        let previous_cluster = self.clusters.cursor.cluster_timestamp;
        let mut event = self.clusters.read_block(packets)?;
        let (Some(start), Event::Packets(timing)) = (get_start(&event), &mut event) else {
            return Ok(event);
        };
        if self.corrupt_count == 0 && (start - self.previous_start).abs() > MAX_UNCHECKED_STEP {
            let is_new_cluster = self.clusters.cursor.cluster_timestamp != previous_cluster;
            self.corrupt_count = self.count_corrupt_timestamps(start, is_new_cluster)?;
        }
        match self.corrupt_count.checked_sub(1) {
            Some(remaining) => (self.corrupt_count, timing.timestamp) = (remaining, None),
            None => self.previous_start = start,
        }
        Ok(event)
    }
}

fn get_start(event: &Event) -> Option<f64> {
    match event {
        Event::Packets(Timing { timestamp: Some(Timestamp::Start(start)), .. }) => Some(*start),
        _ => None,
    }
}
