//! FLAC (RFC 9639). symphonia drops damaged and partial frames silently, so this looks for
//! them by their numbers and their bytes.

use std::io;

use symphonia::core::formats::{SeekMode, SeekTo};
use symphonia::core::packet::Packet;

use super::container::{self, Container};
use super::demuxer::{Demuxer, Event, Timing, Track};
use crate::input::Input;
use crate::window::Window;
use crate::{ErrorKind, validation};

const ID3V1_BYTES: u64 = 128;

/// The size of a FLAC frame of digital silence.
const MIN_FRAME_BYTES: u64 = 11;

/// Longer than the part of a frame that a truncation leaves, but for frames of many channels.
const MAX_PARTIAL_FRAME_BYTES: u64 = 64 << 10;

pub(super) struct Flac {
    container: Container,
    input: Input,
    /// The timestamp that the next packet has if none is lost. `None` before the first.
    next_timestamp: Option<i64>,
    /// Kept for a file that states no length, in which only its bytes show a truncation.
    last_packet: Option<Vec<u8>>,
}

impl Flac {
    pub(super) fn open(mut input: Input) -> Result<(Self, Track), ErrorKind> {
        // symphonia takes a trailing ID3v1 tag for a part of the last frame, and drops both.
        let tag_start = input.len().saturating_sub(ID3V1_BYTES);
        if input.read_up_to(tag_start, 3)? == b"TAG" {
            input.truncate(tag_start);
        }
        let container = Container::new(container::probe(&input)?, None, false)?;
        let declared_frames = container.track.num_frames;
        let track = Track { declared_frames, ..Track::new(container.read_params()?) };
        validation::check_duration(
            declared_frames.unwrap_or(0),
            track.params.sample_rate.unwrap_or(0),
        )?;
        let last_packet = declared_frames.is_none().then(Vec::new);
        Ok((Self { container, input, next_timestamp: None, last_packet }, track))
    }

    /// The timestamp at which the recording starts, given its first valid packet.
    ///
    /// A stream that was captured or copied from partway starts at that packet. If there are bytes
    /// enough before it for the missing frames, those were damaged.
    fn find_origin(&self, first_packet: &Packet) -> io::Result<i64> {
        let missing_count = first_packet.pts.get() as u64 / first_packet.dur.get().max(1);
        if missing_count == 0 {
            return Ok(first_packet.pts.get());
        }
        let mut window = Window::new(self.input.clone());
        let mut audio_start = 4;
        while let &[kind, high, middle, low] = window.peek(audio_start, 4)? {
            audio_start += 4 + u64::from(u32::from_be_bytes([0, high, middle, low]));
            if kind & 0x80 != 0 {
                break;
            }
        }
        let skipped_frames = window
            .find(audio_start, &first_packet.data)?
            .map_or(0, |position| position - audio_start);
        Ok(if skipped_frames >= missing_count * MIN_FRAME_BYTES {
            0
        } else {
            first_packet.pts.get()
        })
    }

    /// Whether the last whole frame is followed by part of another, in a file that states no
    /// length.
    fn ends_in_partial_frame(&self) -> io::Result<bool> {
        let Some(last_packet) = &self.last_packet else { return Ok(false) };
        let len = MAX_PARTIAL_FRAME_BYTES + last_packet.len() as u64;
        let tail = self.input.read_up_to(self.input.len().saturating_sub(len), len)?;
        let start = memchr::memmem::rfind(&tail, last_packet);
        Ok(start.is_none_or(|start| tail.get(start + last_packet.len()) == Some(&0xff)))
    }
}

impl Demuxer for Flac {
    fn read_packets(&mut self, packets: &mut Vec<Packet>) -> Result<Event, ErrorKind> {
        let packet = match self.container.read_packet()? {
            Ok(packet) => packet,
            Err(mut end) => {
                end.is_truncated |= self.ends_in_partial_frame()?;
                return Ok(Event::End(end));
            }
        };
        let expected = match self.next_timestamp {
            Some(timestamp) => timestamp,
            None => *self.container.origin.insert(self.find_origin(&packet)?),
        };
        let timing = Timing {
            timestamp: self.container.compute_timestamp(&packet),
            follows_loss: packet.pts.get() > expected,
            ..Timing::default()
        };
        self.next_timestamp = Some(packet.pts.get() + packet.dur.get() as i64);
        if let Some(last_packet) = &mut self.last_packet {
            packet.data[..].clone_into(last_packet);
        }
        packets.push(packet);
        Ok(Event::Packets(timing))
    }

    /// The length in the header, once the first and last frames are found where it says.
    fn count_frames(self: Box<Self>) -> Option<u64> {
        let Container { mut reader, track, .. } = self.container;
        let frame_count = track.num_frames?;
        reader.next_packet().ok()?.filter(|first_packet| first_packet.pts.get() == 0)?;
        let last_frame_target =
            SeekTo::Timestamp { ts: (frame_count as i64 - 1).into(), track_id: track.id };
        reader.seek(SeekMode::Accurate, last_frame_target).ok()?;
        let packet = reader.next_packet().ok()??;
        (packet.pts.get() as u64 + packet.dur.get() == frame_count).then_some(frame_count)
    }
}
