//! Opus, which symphonia does not decode.

use opus_rs::OpusDecoder;
use opus_rs::multistream::{ChannelMappingTable, MultistreamDecoder};

use crate::{ErrorKind, validation};

/// Every count in an Opus stream is at this rate, whatever the recording's was.
const SAMPLE_RATE: u32 = 48_000;

/// The longest packet: 120 ms.
const MAX_FRAMES: usize = 5_760;

/// In a channel mapping table, the index of a channel that no stream carries.
const SILENT_CHANNEL: u8 = 255;

enum Streams {
    /// Mapping family 0: one mono or stereo stream.
    Single(Box<OpusDecoder>),
    Mapped(MultistreamDecoder),
}

pub(crate) struct Opus {
    streams: Streams,
    channel_count: usize,
    pre_skip: u16,
    gain: f32,
    interleaved_samples: Vec<f32>,
}

impl Opus {
    /// Reads an identification header (RFC 7845, section 5.1).
    pub(super) fn new(header: &[u8]) -> Result<Self, ErrorKind> {
        let fields = header.strip_prefix(b"OpusHead").and_then(|fields| fields.split_first_chunk());
        let Some((&[version, channels, skip_0, skip_1, _, _, _, _, gain_0, gain_1, family], table)) =
            fields
        else {
            return Err(ErrorKind::malformed("the Opus header is missing"));
        };
        let channel_count = usize::from(channels);
        validation::check_channels(channel_count)?;
        let streams = match family {
            0 => Streams::Single(
                OpusDecoder::new(SAMPLE_RATE.cast_signed(), channel_count)
                    .map_err(create_malformed_error)?
                    .into(),
            ),
            // Surround, ambisonic and discrete channels. Family 3 has a matrix in place of a table.
            1 | 2 | 255 => {
                let table = read_mapping_table(family, channels, table)?;
                Streams::Mapped(
                    MultistreamDecoder::new(SAMPLE_RATE.cast_signed(), table)
                        .map_err(create_malformed_error)?,
                )
            }
            _ => return Err(ErrorKind::unsupported(format!("Opus mapping family {family}"))),
        };
        // MP4 has the same fields as version 0, and big-endian.
        let parse_u16 = if version == 0 { u16::from_be_bytes } else { u16::from_le_bytes };
        let decibels = f32::from(parse_u16([gain_0, gain_1]).cast_signed()) / 256.0;
        Ok(Self {
            streams,
            channel_count,
            pre_skip: parse_u16([skip_0, skip_1]),
            gain: 10f32.powf(decibels / 20.0),
            interleaved_samples: vec![0.0; MAX_FRAMES * channel_count],
        })
    }

    /// The encoder's delay, in seconds.
    pub(super) fn delay_seconds(&self) -> f64 {
        f64::from(self.pre_skip) / f64::from(SAMPLE_RATE)
    }

    pub(super) fn decode(
        &mut self,
        packet: &[u8],
        planes: &mut Vec<Vec<f32>>,
    ) -> Result<u32, ErrorKind> {
        let decode_result = match &mut self.streams {
            // An empty packet would make the decoder conceal the longest one.
            _ if packet.is_empty() => Ok(0),
            Streams::Single(decoder) => {
                decoder.decode(packet, MAX_FRAMES, &mut self.interleaved_samples)
            }
            Streams::Mapped(decoder) => {
                decoder.decode(packet, MAX_FRAMES, &mut self.interleaved_samples)
            }
        };
        let frame_count = decode_result.map_err(create_malformed_error)?;
        planes.resize(self.channel_count, Vec::new());
        for (channel, plane) in planes.iter_mut().enumerate() {
            let frames =
                self.interleaved_samples.chunks_exact(self.channel_count).take(frame_count);
            plane.clear();
            plane.extend(frames.map(|frame| frame[channel] * self.gain));
        }
        Ok(SAMPLE_RATE)
    }
}

/// RFC 7845, section 5.1.1. The decoder indexes by the table without checking it.
fn read_mapping_table(
    family: u8,
    channels: u8,
    bytes: &[u8],
) -> Result<ChannelMappingTable, ErrorKind> {
    let table = ChannelMappingTable::parse(family, channels, bytes)
        .ok_or_else(|| create_malformed_error("the channel mapping table is truncated"))?;
    let decoded_count = usize::from(table.stream_count) + usize::from(table.coupled_count);
    validation::check_channels(decoded_count)?;
    let is_invalid = |&&index: &&u8| index != SILENT_CHANNEL && usize::from(index) >= decoded_count;
    match table.mapping.iter().find(is_invalid) {
        Some(index) => Err(create_malformed_error(&format!(
            "the channel mapping table has index {index}, but {decoded_count} channels are coded"
        ))),
        None => Ok(table),
    }
}

fn create_malformed_error(cause: &str) -> ErrorKind {
    ErrorKind::malformed(format!("malformed Opus stream: {cause}"))
}
