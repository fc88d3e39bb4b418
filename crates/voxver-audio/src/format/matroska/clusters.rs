//! Reads a track's blocks from the clusters of a segment, and resumes after damage.

use std::{io, mem};

use symphonia::core::packet::Packet;

use super::block::Block;
use super::ebml::{Element, MAX_ELEMENT_BYTES, MAX_HEADER_BYTES, find_child, parse_unsigned};
use super::ids;
use crate::format::demuxer::{End, Event, Timestamp, Timing, create_packet};
use crate::input::Input;
use crate::window::Window;

/// Consecutive blocks that show the first, after damage, to be real.
const RESYNC_BLOCKS: usize = 3;

pub(super) struct ClusterReader {
    input: Input,
    window: Window,
    track_number: u64,
    tick_seconds: f64,
    pub(super) cursor: Cursor,
}

/// Everything that reading changes, so that it can be restored after a look ahead.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    /// Of the next element. Segments and clusters are entered, and never left.
    position: u64,
    /// Where the segment and the current cluster end, if they say so.
    segment_end: Option<u64>,
    cluster_end: Option<u64>,
    pub(super) cluster_timestamp: Option<u64>,
    /// The timestamp of the start of the recording.
    origin: Option<u64>,
    follows_loss: bool,
}

/// What an element gives the demuxer.
enum ElementResult {
    Nothing,
    Packets(Timing),
    NextPart,
    Malformed,
}

impl ClusterReader {
    /// A tick of the timestamps lasts `tick_seconds`.
    pub(super) fn new(input: Input, track_number: u64, tick_seconds: f64) -> Self {
        let window = Window::new(input.clone());
        Self { input, window, track_number, tick_seconds, cursor: Cursor::default() }
    }

    /// Appends the packets of the track's next block.
    pub(super) fn read_block(&mut self, packets: &mut Vec<Packet>) -> io::Result<Event> {
        while self.cursor.position < self.window.len() {
            match self.read_element(packets)? {
                ElementResult::Nothing => {}
                ElementResult::Packets(timing) => return Ok(Event::Packets(timing)),
                ElementResult::NextPart => {
                    let next_part = Some(self.input.slice_from(self.cursor.position));
                    return Ok(Event::End(End { is_truncated: self.expects_more(), next_part }));
                }
                ElementResult::Malformed => {
                    let Some(position) = self.find_resume_position()? else {
                        let is_truncated = self.cursor.segment_end != Some(self.cursor.position);
                        return Ok(Event::End(End { is_truncated, next_part: None }));
                    };
                    (self.cursor.position, self.cursor.follows_loss) = (position, true);
                }
            }
        }
        Ok(Event::End(End { is_truncated: self.expects_more(), next_part: None }))
    }

    /// Reads the element at `position`, and moves past it unless it is malformed.
    fn read_element(&mut self, packets: &mut Vec<Packet>) -> io::Result<ElementResult> {
        let Some(element) =
            Element::parse(self.window.peek(self.cursor.position, MAX_HEADER_BYTES)?)
        else {
            return Ok(ElementResult::Malformed);
        };
        let start = self.cursor.position + element.header_len;
        let end = element.size.map(|size| start + size);
        let (step_result, next_position) = match (element.id, end) {
            (ids::EBML_HEADER, _) if self.cursor.position > 0 => {
                return Ok(ElementResult::NextPart);
            }
            (ids::SEGMENT, _) => {
                self.cursor.segment_end = end;
                (ElementResult::Nothing, start)
            }
            (ids::CLUSTER, _) => {
                (self.cursor.cluster_end, self.cursor.cluster_timestamp) = (end, None);
                (ElementResult::Nothing, start)
            }
            (id, Some(end)) if end <= self.window.len() => {
                (self.read_contents(id, start, end - start, packets)?, end)
            }
            _ => return Ok(ElementResult::Malformed),
        };
        if !matches!(step_result, ElementResult::Malformed) {
            self.cursor.position = next_position;
        }
        Ok(step_result)
    }

    fn read_contents(
        &mut self,
        id: u64,
        start: u64,
        size: u64,
        packets: &mut Vec<Packet>,
    ) -> io::Result<ElementResult> {
        if id == ids::EBML_HEADER || ids::IGNORED_IDS.contains(&id) {
            return Ok(ElementResult::Nothing);
        } else if !matches!(id, ids::CLUSTER_TIMESTAMP | ids::SIMPLE_BLOCK | ids::BLOCK_GROUP) {
            return Ok(ElementResult::Malformed);
        }
        let contents = self.window.peek(start, size.min(MAX_ELEMENT_BYTES) as usize)?;
        let (block, padding) = match id {
            ids::CLUSTER_TIMESTAMP => {
                let timestamp = *self.cursor.cluster_timestamp.insert(parse_unsigned(contents));
                self.cursor.origin.get_or_insert(if self.cursor.follows_loss {
                    0
                } else {
                    timestamp
                });
                return Ok(ElementResult::Nothing);
            }
            ids::BLOCK_GROUP => {
                (find_child(contents, ids::BLOCK), find_child(contents, ids::DISCARD_PADDING))
            }
            _ => (Some(contents), None),
        };
        let (Some(block), Some(cluster_timestamp), Some(origin)) =
            (block.and_then(Block::parse), self.cursor.cluster_timestamp, self.cursor.origin)
        else {
            return Ok(ElementResult::Malformed);
        };
        if block.track_number != self.track_number {
            return Ok(ElementResult::Nothing);
        }
        let Some(laced_packets) = block.split_packets() else {
            return Ok(ElementResult::Malformed);
        };
        packets.extend(laced_packets.into_iter().map(create_packet));
        let ticks = cluster_timestamp as f64 - origin as f64 + f64::from(block.relative_timestamp);
        // In nanoseconds. A negative value, for padding at the start, is not used in practice.
        let padding = padding.filter(|bytes| bytes.first() < Some(&0x80)).map_or(0, parse_unsigned);
        Ok(ElementResult::Packets(Timing {
            timestamp: Some(Timestamp::Start(ticks * self.tick_seconds)),
            follows_loss: mem::take(&mut self.cursor.follows_loss),
            is_last: false,
            padding: padding as f64 / 1e9,
        }))
    }

    /// Where to read on after a malformed element.
    ///
    /// A block's timestamp counts from its cluster's. So a block will do only if it is known to be
    /// in the current cluster, and otherwise it takes the next cluster.
    fn find_resume_position(&mut self) -> io::Result<Option<u64>> {
        let cluster =
            self.window.find(self.cursor.position + 1, &(ids::CLUSTER as u32).to_be_bytes())?;
        let cluster_end =
            self.cursor.cluster_end.filter(|_| self.cursor.cluster_timestamp.is_some());
        let end = cluster_end.unwrap_or(0).min(cluster.unwrap_or(self.window.len()));
        for position in self.cursor.position + 1..end {
            if self.has_simple_blocks(position, end)? {
                return Ok(Some(position));
            }
        }
        Ok(cluster)
    }

    /// Whether [`RESYNC_BLOCKS`] blocks start at `position`, or fewer that stop at `end`.
    fn has_simple_blocks(&mut self, mut position: u64, end: u64) -> io::Result<bool> {
        for _ in 0..RESYNC_BLOCKS {
            match Element::parse(self.window.peek(position, MAX_HEADER_BYTES)?) {
                Some(Element { id: ids::SIMPLE_BLOCK, header_len, size: Some(size) })
                    if position + header_len + size <= end =>
                {
                    position += header_len + size;
                }
                _ => return Ok(position == end),
            }
        }
        Ok(true)
    }

    /// Whether the segment or the cluster says that it goes on past `position`.
    fn expects_more(&self) -> bool {
        [self.cursor.segment_end, self.cursor.cluster_end]
            .into_iter()
            .flatten()
            .any(|end| end > self.cursor.position)
    }
}
