//! MP3, MP2 and ADTS: frames one after another, with no container and no timestamps.
//!
//! The duration of lost frames is therefore worked out from the bytes that they leave.

mod header;
mod scanner;

use std::io;

use symphonia::core::packet::Packet;

use self::header::{Coding, StreamFormat};
use self::scanner::{Frame, Item};
use super::container::{self, Container, create_unknown_format_error};
use super::demuxer::{Demuxer, Edit, End, Event, Timestamp, Timing, Track, create_packet};
use crate::input::Input;
use crate::window::Window;
use crate::{ErrorKind, validation};

/// The maximum number of bytes between two frames that is not damage. Some encoders miscount their
/// padding.
const MAX_JUNK_BYTES: u64 = 4;

pub(super) struct ElementaryStream {
    input: Input,
    window: Window,
    format: StreamFormat,
    /// Where the scan for the next frame starts.
    position: u64,
    /// The first frame, until it is read, if it holds audio.
    first_frame: Option<Frame>,
    /// The number of audio frames that the encoder's info frame states.
    declared_frame_count: Option<u64>,
    totals: Totals,
    /// The estimated lost frames per skipped byte. Set at the first damage.
    frames_per_skipped_byte: Option<f64>,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    frame_count: u64,
    frame_bytes: u64,
    skipped_bytes: u64,
}

impl Totals {
    fn add(&mut self, frame: &Frame) {
        self.frame_count += 1;
        self.frame_bytes += frame.header.frame_bytes as u64;
        self.skipped_bytes += if follows_damage(frame) { frame.skipped_bytes } else { 0 };
    }
}

fn follows_damage(frame: &Frame) -> bool {
    frame.skipped_bytes > MAX_JUNK_BYTES
}

impl ElementaryStream {
    pub(super) fn open(input: Input) -> Result<(Self, Track), ErrorKind> {
        let mut window = Window::new(input.clone());
        let mut first =
            scanner::find_first_frame(&mut window)?.ok_or_else(create_unknown_format_error)?;
        let format = first.header.format;
        if format.coding == Coding::Aac && format.samples_per_frame > 1024 {
            return Err(ErrorKind::unsupported("ADTS with several AAC frames under one header"));
        }
        let bytes = window.peek(first.position, first.header.frame_bytes)?;
        let has_info = first.header.is_info_frame(bytes);
        // Padding after a tag, or the end of the frame in which a capture began, is no loss.
        if first.header.can_start_recording(bytes) || first.skipped_bytes < 2 * bytes.len() as u64 {
            first.skipped_bytes = 0;
        }

        let reader = container::probe_stream(&input.slice_from(first.position))?;
        let container = Container::new(reader, None, false)?;
        let mut track = Track::new(container.read_params()?);
        let declared_frames = container.track.num_frames.filter(|&frames| has_info && frames > 0);
        let [delay, padding] = [container.track.delay, container.track.padding]
            .map(|frames| u64::from(frames.unwrap_or(0)));
        let to_seconds = |frames: u64| frames as f64 / f64::from(format.sample_rate);
        track.edits = match declared_frames {
            // Audio past the stated length is kept, since it was appended. Only the padding goes.
            Some(frames) => vec![
                Edit::new(to_seconds(delay), to_seconds(frames)),
                Edit::new(to_seconds(delay + frames + padding), f64::INFINITY),
            ],
            None => vec![Edit::new(to_seconds(delay), f64::INFINITY)],
        };
        // Only the encoders that state their delay can be trusted to count their frames alike.
        track.declared_frames = declared_frames.filter(|_| delay > 0);
        validation::check_duration(track.declared_frames.unwrap_or(0), format.sample_rate)?;

        let stream = Self {
            input,
            window,
            format,
            position: first.end(),
            first_frame: (!has_info).then_some(first),
            declared_frame_count: (track.declared_frames)
                .map(|frames| (delay + frames + padding) / u64::from(format.samples_per_frame)),
            totals: Totals::default(),
            frames_per_skipped_byte: None,
        };
        Ok((stream, track))
    }

    /// Scans the rest of the stream. The result is exact at a constant bit rate, or if the number
    /// of frames is stated and the damage is in one place. Otherwise it goes by the mean frame
    /// size.
    fn estimate_frames_per_skipped_byte(&mut self) -> io::Result<f64> {
        let (mut totals, mut position) = (self.totals, self.position);
        let is_truncated = loop {
            match scanner::scan_next(&mut self.window, position, self.format)? {
                Item::Frame(frame) => {
                    totals.add(&frame);
                    position = frame.end();
                }
                Item::NextPart(_) => break false,
                Item::End { is_truncated } => break is_truncated,
            }
        };
        let declared_frames = self.declared_frame_count.filter(|_| !is_truncated);
        Ok(
            match declared_frames
                .and_then(|declared_frames| declared_frames.checked_sub(totals.frame_count))
            {
                Some(lost_count) => lost_count as f64 / totals.skipped_bytes as f64,
                None => totals.frame_count as f64 / totals.frame_bytes as f64,
            },
        )
    }
}

impl Demuxer for ElementaryStream {
    fn read_packets(&mut self, packets: &mut Vec<Packet>) -> Result<Event, ErrorKind> {
        let item = match self.first_frame.take() {
            Some(frame) => Item::Frame(frame),
            None => scanner::scan_next(&mut self.window, self.position, self.format)?,
        };
        let frame = match item {
            Item::Frame(frame) => frame,
            Item::NextPart(position) => {
                let next_part = Some(self.input.slice_from(position));
                return Ok(Event::End(End { is_truncated: false, next_part }));
            }
            Item::End { is_truncated } => {
                return Ok(Event::End(End { is_truncated, next_part: None }));
            }
        };
        let bytes = self.window.peek(frame.position, frame.header.frame_bytes)?;
        packets.push(create_packet(&bytes[frame.header.packet_offset..]));
        self.position = frame.end();
        self.totals.add(&frame);

        if follows_damage(&frame) && self.frames_per_skipped_byte.is_none() {
            self.frames_per_skipped_byte = Some(self.estimate_frames_per_skipped_byte()?);
        }
        let frames_per_byte = self.frames_per_skipped_byte.unwrap_or(0.0);
        let lost_count = (self.totals.skipped_bytes as f64 * frames_per_byte).round();
        let frame_index = (self.totals.frame_count - 1) as f64 + lost_count;
        let StreamFormat { samples_per_frame, sample_rate, .. } = self.format;
        let start = frame_index * f64::from(samples_per_frame) / f64::from(sample_rate);
        Ok(Event::Packets(Timing {
            timestamp: Some(Timestamp::Start(start)),
            follows_loss: follows_damage(&frame) && frames_per_byte > 0.0,
            ..Timing::default()
        }))
    }
}
