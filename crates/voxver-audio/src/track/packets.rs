//! Runs a demuxer's packets through their codec.

use symphonia::core::packet::Packet;

use super::loss::LossCounter;
use crate::ErrorKind;
use crate::codec::Codec;
use crate::format::{self, Demuxer, End, Event, OpenPart, Timing, Track};
use crate::input::Input;

/// The maximum number of samples (64 MiB), over all channels, under one timestamp. An Ogg page of
/// Opus in eight channels can have 12 million.
const MAX_GROUP_SAMPLES: usize = 1 << 24;

pub(super) enum Decoded {
    Audio {
        rate: u32,
        timing: Timing,
    },
    End {
        end: End,
        /// The estimated duration of the undecodable packets that the part ends in.
        lost_frames: u64,
    },
}

/// The demuxer and the codec of one track.
pub(super) struct PacketDecoder {
    demuxer: Box<dyn Demuxer>,
    track: Track,
    next_part: Option<Input>,
    codec: Codec,
    packets: Vec<Packet>,
    /// The samples of any packet but the first under one timestamp.
    scratch: Vec<Vec<f32>>,
    has_audio: bool,
}

impl PacketDecoder {
    pub(super) fn open(input: Input, track_index: usize) -> Result<Self, ErrorKind> {
        let OpenPart { demuxer, mut track, next_part } = format::open(input, track_index)?;
        let codec = Codec::new(&mut track)?;
        Ok(Self {
            demuxer,
            track,
            next_part,
            codec,
            packets: Vec::new(),
            scratch: Vec::new(),
            has_audio: false,
        })
    }

    pub(super) fn track(&self) -> &Track {
        &self.track
    }

    pub(super) fn expected_frames(&self) -> u64 {
        self.track.present_frames.or(self.track.declared_frames).unwrap_or(0)
    }

    /// Replaces `planes` with the next audio that decodes. Undecodable packets count as loss
    /// before it.
    pub(super) fn decode_next(
        &mut self,
        planes: &mut Vec<Vec<f32>>,
        loss: &mut LossCounter,
    ) -> Result<Decoded, ErrorKind> {
        let (mut follows_loss, mut failed_count) = (false, 0);
        loop {
            self.packets.clear();
            let timing = match self.demuxer.read_packets(&mut self.packets) {
                Ok(Event::Packets(timing)) => timing,
                Ok(Event::End(mut end)) => {
                    end.next_part = end.next_part.or(self.next_part.take());
                    let lost_frames = failed_count * loss.max_packet_frames();
                    return Ok(Decoded::End { end, lost_frames });
                }
                Err(ErrorKind::Malformed(_)) if self.has_audio => {
                    let end = End { is_truncated: true, next_part: self.next_part.take() };
                    return Ok(Decoded::End { end, lost_frames: 0 });
                }
                Err(other) => return Err(other),
            };
            if timing.follows_loss {
                self.codec.reset();
                loss.mark_damaged();
                follows_loss = true;
            }
            let mut rate = None;
            for packet in &self.packets {
                let output = if rate.is_none() { &mut *planes } else { &mut self.scratch };
                match self.codec.decode(packet, output) {
                    Ok(packet_rate) => {
                        loss.add_packet(output.first().map_or(0, Vec::len));
                        if rate.replace(packet_rate).is_some() {
                            append_planes(planes, &self.scratch)?;
                        }
                    }
                    Err(ErrorKind::Malformed(cause)) => {
                        loss.add_failed_packet(cause);
                        (follows_loss, failed_count) = (true, failed_count + 1);
                    }
                    Err(other) => return Err(other),
                }
            }
            if let Some(rate) = rate {
                self.has_audio = true;
                return Ok(Decoded::Audio { rate, timing: Timing { follows_loss, ..timing } });
            }
        }
    }
}

fn append_planes(planes: &mut [Vec<f32>], extra_planes: &[Vec<f32>]) -> Result<(), ErrorKind> {
    planes
        .iter_mut()
        .zip(extra_planes)
        .for_each(|(plane, samples)| plane.extend_from_slice(samples));
    match planes.iter().map(Vec::len).sum() {
        ..=MAX_GROUP_SAMPLES => Ok(()),
        _ => Err(ErrorKind::malformed(format!(
            "a page or block holds more than {MAX_GROUP_SAMPLES} samples"
        ))),
    }
}
