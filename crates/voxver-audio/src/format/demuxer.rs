//! The interface that every file format implements: tracks, packets and their timing.

use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::packet::Packet;

use crate::ErrorKind;
use crate::input::Input;

/// The metadata of an audio track.
pub(crate) struct Track {
    pub(crate) params: AudioCodecParameters,
    /// The segments of the decoded audio that make the recording, in order.
    pub(crate) edits: Vec<Edit>,
    /// The frames that the header states. A recording with fewer is truncated.
    pub(crate) declared_frames: Option<u64>,
    /// The frame count that the file's size allows, if known.
    pub(crate) present_frames: Option<u64>,
}

impl Track {
    pub(super) fn new(params: AudioCodecParameters) -> Self {
        let edits = vec![Edit::new(0.0, f64::INFINITY)];
        Self { params, edits, declared_frames: None, present_frames: None }
    }
}

/// A segment of a track's decoded audio, in seconds.
#[derive(Clone, Copy)]
pub(crate) struct Edit {
    /// The silence that precedes it in the recording.
    pub(crate) pause: f64,
    pub(crate) start: f64,
    /// Infinite if it runs to the end.
    pub(crate) duration: f64,
}

impl Edit {
    pub(super) fn new(start: f64, duration: f64) -> Self {
        Self { pause: 0.0, start, duration }
    }
}

/// Reads the packets of one track.
pub(crate) trait Demuxer: Send {
    /// Appends to `packets` those that share the next timestamp.
    fn read_packets(&mut self, packets: &mut Vec<Packet>) -> Result<Event, ErrorKind>;

    /// The number of frames, if it can be known for sure without decoding.
    fn count_frames(self: Box<Self>) -> Option<u64> {
        None
    }
}

pub(crate) enum Event {
    Packets(Timing),
    End(End),
}

/// When some packets are played.
#[derive(Clone, Copy, Default)]
pub(crate) struct Timing {
    /// `None` if they follow on from the previous ones.
    pub(crate) timestamp: Option<Timestamp>,
    /// Whether packets before them are missing, so that a gap in the timestamps is no pause.
    pub(crate) follows_loss: bool,
    /// Whether they end the track, so that audio past a [`Timestamp::End`] is padding.
    pub(crate) is_last: bool,
    /// Seconds at their end that the container states to be padding.
    pub(crate) padding: f64,
}

/// In seconds, with the codec's delay included.
#[derive(Clone, Copy)]
pub(crate) enum Timestamp {
    /// Of the first frame, from the start of the recording.
    Start(f64),
    /// Of the end of the last frame, from an origin that the first such timestamp reveals.
    End(f64),
}

/// How a part ends.
#[derive(Default)]
pub(crate) struct End {
    /// Whether it stops where its format says that more must follow.
    pub(crate) is_truncated: bool,
    /// The files that are appended after it.
    pub(crate) next_part: Option<Input>,
}

/// One of a file's audio tracks.
pub(super) fn get_track<T>(tracks: &[T], index: usize) -> Result<&T, ErrorKind> {
    tracks.get(index).ok_or_else(|| match tracks.len() {
        0 => ErrorKind::malformed("the file has no audio track"),
        track_count => ErrorKind::NoSuchTrack { track: index, track_count },
    })
}

/// A packet that its codec does not trim.
pub(super) fn create_packet(data: impl Into<Box<[u8]>>) -> Packet {
    Packet::new(0, 0.into(), 0u64.into(), data)
}
