//! A run of uncompressed samples, as WAV and SPHERE hold them.

use std::ops::Range;

use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::{AudioCodecId, AudioCodecParameters};
use symphonia::core::packet::Packet;

use super::chunk::ends_mid_block;
use super::demuxer::{Demuxer, End, Event, Timing, Track};
use crate::input::Input;
use crate::{ErrorKind, validation};

/// Large enough to make system calls rare, small enough to stay in the cache.
const PACKET_BYTES: u64 = 32 << 10;

/// Where a file's samples are, and how they are stored.
pub(super) struct Layout {
    pub(super) codec: AudioCodecId,
    pub(super) sample_bytes: u16,
    /// Set when only this many of each sample's bits, the lowest, are in use.
    pub(super) low_bits: Option<u32>,
    pub(super) channels: u16,
    pub(super) rate: u32,
    pub(super) start: u64,
    /// The data length in the header, if it is reliable. Otherwise the data runs to the end.
    pub(super) len: Option<u64>,
}

/// Splits the samples into packets.
pub(super) struct Pcm {
    input: Input,
    unread_range: Range<u64>,
    frame_bytes: u64,
}

impl Pcm {
    pub(super) fn open(input: Input, layout: &Layout) -> Result<(Self, Track), ErrorKind> {
        validation::check_header(layout.rate, layout.channels.into())?;
        let frame_bytes = u64::from(layout.sample_bytes) * u64::from(layout.channels);
        let available_bytes = input.len().saturating_sub(layout.start);
        let len = layout.len.map_or(available_bytes, |len| len.min(available_bytes));
        validation::check_duration(len / frame_bytes, layout.rate)?;

        let mut params = AudioCodecParameters::new();
        params
            .for_codec(layout.codec)
            .with_sample_rate(layout.rate)
            .with_channels(Channels::Discrete(layout.channels));
        params.bits_per_coded_sample = layout.low_bits;
        let started_frames =
            available_bytes / frame_bytes + u64::from(ends_mid_block(available_bytes, frame_bytes));
        let track = Track {
            declared_frames: Some(layout.len.map_or(started_frames, |len| len / frame_bytes)),
            present_frames: Some(len / frame_bytes),
            ..Track::new(params)
        };
        Ok((Self { input, unread_range: layout.start..layout.start + len, frame_bytes }, track))
    }

    fn count_remaining_frames(&self) -> u64 {
        (self.unread_range.end - self.unread_range.start) / self.frame_bytes
    }
}

impl Demuxer for Pcm {
    fn read_packets(&mut self, packets: &mut Vec<Packet>) -> Result<Event, ErrorKind> {
        let frames = self.count_remaining_frames().min(PACKET_BYTES / self.frame_bytes);
        if frames == 0 {
            return Ok(Event::End(End::default()));
        }
        let len = frames * self.frame_bytes;
        let bytes = self.input.read_up_to(self.unread_range.start, len).map_err(ErrorKind::Io)?;
        self.unread_range.start += len;
        packets.push(Packet::new(0, 0.into(), frames.into(), bytes));
        Ok(Event::Packets(Timing::default()))
    }

    fn count_frames(self: Box<Self>) -> Option<u64> {
        Some(self.count_remaining_frames())
    }
}
