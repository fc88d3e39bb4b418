//! The formats whose packets symphonia reads.

use std::io;

use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known::{CODEC_ID_AAC, CODEC_ID_OPUS};
use symphonia::core::errors::Error as SymphoniaError;
use symphonia::core::formats::well_known::FORMAT_ID_CAF;
use symphonia::core::formats::{self, FormatReader};
use symphonia::core::io::{MediaSource, MediaSourceStream, ReadOnlySource};
use symphonia::core::packet::Packet;

use super::demuxer::{Demuxer, Edit, End, Event, Timestamp, Timing, Track};
use super::header_repair;
use crate::input::Input;
use crate::{ErrorKind, validation};

/// One track, through symphonia.
pub(super) struct Container {
    pub(super) reader: Box<dyn FormatReader>,
    pub(super) track: formats::Track,
    /// Whether the header, before it was repaired, showed a truncation.
    is_truncated: bool,
    /// The timestamp of the start of the recording. By default it is that of the first packet.
    pub(super) origin: Option<i64>,
}

/// Opens an AIFF, CAF or ADPCM WAV file.
pub(super) fn open_chunked(mut input: Input) -> Result<(Container, Track), ErrorKind> {
    let is_truncated = header_repair::repair_header(&mut input)?;
    let container = Container::new(probe(&input)?, None, is_truncated)?;
    let mut track = Track::new(container.read_params()?);
    let rate = track.params.sample_rate.unwrap_or(0);
    let formats::Track { delay, num_frames, .. } = container.track;
    if container.reader.format_info().format != FORMAT_ID_CAF {
        validation::check_duration(num_frames.unwrap_or(0), rate)?;
        track.declared_frames = num_frames;
    } else if matches!(track.params.codec, CODEC_ID_AAC | CODEC_ID_OPUS) {
        let duration = num_frames.map_or(f64::INFINITY, |frames| frames as f64 / f64::from(rate));
        track.edits = vec![Edit::new(f64::from(delay.unwrap_or(0)) / f64::from(rate), duration)];
    }
    Ok((container, track))
}

impl Container {
    /// Selects the track with `track_id`, or else the first.
    pub(super) fn new(
        reader: Box<dyn FormatReader>,
        track_id: Option<u32>,
        is_truncated: bool,
    ) -> Result<Self, ErrorKind> {
        let track = reader.tracks().iter().find(|track| track_id.is_none_or(|id| id == track.id));
        let track =
            track.ok_or_else(|| ErrorKind::malformed("the file has no audio track"))?.clone();
        Ok(Self { reader, track, is_truncated, origin: None })
    }

    pub(super) fn read_params(&self) -> Result<AudioCodecParameters, ErrorKind> {
        let params = self.track.codec_params.as_ref().and_then(|params| params.audio());
        params.cloned().ok_or_else(|| ErrorKind::unsupported("the file's codec"))
    }

    /// The stated duration of the track.
    pub(super) fn seconds(&self) -> Option<f64> {
        Some(self.track.time_base?.calc_duration(self.track.duration?)?.as_secs_f64())
    }

    /// The seconds in one unit of the track's timestamps.
    pub(super) fn tick_seconds(&self) -> Option<f64> {
        self.track.time_base.map(|base| f64::from(base.numer.get()) / f64::from(base.denom.get()))
    }

    /// The timestamp of a packet of the track.
    pub(super) fn compute_timestamp(&mut self, packet: &Packet) -> Option<Timestamp> {
        let ticks = packet.pts.get().saturating_sub(*self.origin.get_or_insert(packet.pts.get()));
        self.tick_seconds().map(|tick| Timestamp::Start(ticks as f64 * tick))
    }

    /// The track's next packet, or how it ends.
    pub(super) fn read_packet(&mut self) -> Result<Result<Packet, End>, ErrorKind> {
        let end = |is_truncated| Ok(Err(End { is_truncated, next_part: None }));
        loop {
            return match self.reader.next_packet() {
                Ok(Some(packet)) if packet.track_id != self.track.id => continue,
                Ok(Some(packet)) => Ok(Ok(packet)),
                Ok(None) => end(self.is_truncated),
                Err(error) if is_end_of_file(&error) => end(true),
                Err(other) => Err(ErrorKind::from_symphonia(other)),
            };
        }
    }
}

impl Demuxer for Container {
    fn read_packets(&mut self, packets: &mut Vec<Packet>) -> Result<Event, ErrorKind> {
        Ok(match self.read_packet()? {
            Ok(packet) => {
                let timestamp = self.compute_timestamp(&packet);
                packets.push(packet);
                Event::Packets(Timing { timestamp, ..Timing::default() })
            }
            Err(end) => Event::End(end),
        })
    }
}

/// Reads a file's headers.
///
/// Given a source that it can seek in, symphonia looks past the audio and fails if the file is cut
/// off. Given a stream, it starts on the audio at once.
pub(super) fn probe(input: &Input) -> Result<Box<dyn FormatReader>, ErrorKind> {
    probe_source(input.clone()).or_else(|error| probe_stream(input).or(Err(error)))
}

/// Reads the headers that precede a file's audio.
pub(super) fn probe_stream(input: &Input) -> Result<Box<dyn FormatReader>, ErrorKind> {
    probe_source(ReadOnlySource::new(input.clone()))
}

fn probe_source(source: impl MediaSource + 'static) -> Result<Box<dyn FormatReader>, ErrorKind> {
    let stream = MediaSourceStream::new(Box::new(source), Default::default());
    symphonia::default::get_probe()
        .probe(&Default::default(), stream, Default::default(), Default::default())
        .map_err(|error| match error {
            SymphoniaError::Unsupported(reason) if reason.contains("probe") => {
                create_unknown_format_error()
            }
            SymphoniaError::Unsupported(reason) if reason.contains("missing") => {
                ErrorKind::malformed(format!(
                    "the file is truncated or was not finalised ({reason})"
                ))
            }
            error if is_end_of_file(&error) => {
                ErrorKind::malformed("the file is not audio, or is shorter than its header states")
            }
            other => ErrorKind::from_symphonia(other),
        })
}

fn is_end_of_file(error: &SymphoniaError) -> bool {
    matches!(error, SymphoniaError::IoError(error) if error.kind() == io::ErrorKind::UnexpectedEof)
}

pub(super) fn create_unknown_format_error() -> ErrorKind {
    ErrorKind::malformed("the file is not audio in a supported format")
}
