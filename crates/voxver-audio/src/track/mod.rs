//! Decodes one track of a file onto its timeline, where a frame's index is its time.
//!
//! Audio that was lost, and pauses that were never stored, become silence. What an edit list or
//! an encoder's padding excludes is dropped. Files that were joined end to end follow one another.

mod clock;
mod editor;
mod loss;
mod packets;

use std::mem;
use std::ops::Range;

use self::clock::Clock;
use self::editor::{Editor, Step};
pub(crate) use self::loss::Loss;
use self::loss::LossCounter;
use self::packets::{Decoded, PacketDecoder};
use crate::format::End;
use crate::input::Input;
use crate::{ErrorKind, validation};

/// The maximum number of frames in a block, so that no timestamp decides an allocation.
const MAX_BLOCK_FRAMES: usize = 1 << 14;

static SILENCE: [f32; MAX_BLOCK_FRAMES] = [0.0; MAX_BLOCK_FRAMES];

/// The next frames of a track, at the file's own rate.
pub(crate) enum Block<'a> {
    Audio { planes: &'a [Vec<f32>], frames: Range<usize> },
    Silence { frame_count: usize },
}

impl Block<'_> {
    pub(crate) fn channel(&self, index: usize) -> &[f32] {
        match self {
            Self::Audio { planes, frames } => &planes[index][frames.clone()],
            Self::Silence { frame_count } => &SILENCE[..*frame_count],
        }
    }
}

/// The sample rate and the number of channels.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct SignalSpec {
    pub(crate) rate: u32,
    pub(crate) channels: usize,
}

/// Silence that precedes the decoded audio.
#[derive(Default)]
struct Gap {
    frame_count: u64,
    /// Whether it stands for lost audio, and not for a pause.
    is_damage: bool,
}

/// One of the files that were joined, which is usually the only one.
struct Part {
    packets: PacketDecoder,
    clock: Clock,
    editor: Editor,
    /// The track's frames before this part.
    start_frame: u64,
    /// Set once the last packet is decoded.
    end: Option<End>,
}

impl Part {
    fn open(input: Input, track_index: usize, start_frame: u64) -> Result<Self, ErrorKind> {
        let packets = PacketDecoder::open(input, track_index)?;
        let editor = Editor::new(&packets.track().edits);
        Ok(Self { packets, clock: Clock::default(), editor, start_frame, end: None })
    }

    fn pause_seconds(&self) -> f64 {
        self.packets.track().edits.iter().map(|edit| edit.pause).sum()
    }
}

/// Decodes a track block by block.
pub(crate) struct TrackDecoder {
    track_index: usize,
    file_bytes: u64,
    part: Part,
    /// `None` until a packet has been decoded.
    spec: Option<SignalSpec>,
    gap: Gap,
    planes: Vec<Vec<f32>>,
    /// The frames of `planes` that are still to be returned.
    unread_range: Range<usize>,
    frame_count: u64,
    /// Of gaps and of the edits' pauses.
    silent_seconds: f64,
    loss: LossCounter,
}

impl TrackDecoder {
    pub(crate) fn open(input: Input, track_index: usize) -> Result<Self, ErrorKind> {
        let mut decoder = Self {
            track_index,
            file_bytes: input.len(),
            part: Part::open(input, track_index, 0)?,
            spec: None,
            gap: Gap::default(),
            planes: Vec::new(),
            unread_range: 0..0,
            frame_count: 0,
            silent_seconds: 0.0,
            loss: LossCounter::default(),
        };
        decoder.reserve_silence(decoder.part.pause_seconds())?;
        // The codec is more reliable than the container: an MP4 header cannot store 96 kHz, and
        // often states stereo for mono.
        while decoder.spec.is_none() && decoder.refill_buffer()? {}
        if decoder.spec.is_none() {
            decoder.check_loss()?;
        }
        validation::check_header(decoder.spec().rate, decoder.spec().channels)?;
        Ok(decoder)
    }

    pub(crate) fn spec(&self) -> SignalSpec {
        self.spec.unwrap_or_else(|| {
            let params = &self.part.packets.track().params;
            let channels = params.channels.as_ref().map_or(1, |channels| channels.count());
            SignalSpec { rate: params.sample_rate.unwrap_or(0), channels }
        })
    }

    /// The frames that the first part will give if all is well, or 0 if unknown.
    pub(crate) fn expected_frames(&self) -> u64 {
        self.part.packets.expected_frames()
    }

    /// The duration of the blocks so far.
    pub(crate) fn seconds(&self) -> f64 {
        self.frame_count as f64 / f64::from(self.spec().rate)
    }

    pub(crate) fn read_block(&mut self) -> Result<Option<Block<'_>>, ErrorKind> {
        let rate = self.spec().rate;
        loop {
            let is_gap = self.gap.frame_count > 0;
            let available_frames =
                if is_gap { self.gap.frame_count } else { self.unread_range.len() as u64 };
            if available_frames == 0 {
                if self.refill_buffer()? {
                    continue;
                }
                return Ok(None);
            }
            match self.part.editor.step(available_frames.min(MAX_BLOCK_FRAMES as u64), rate) {
                Step::Skip(count) if is_gap => self.gap.frame_count -= count,
                Step::Skip(count) => self.unread_range.start += count as usize,
                Step::Keep(count) if is_gap => {
                    self.gap.frame_count -= count;
                    if self.gap.is_damage {
                        self.loss.add_damaged_frames(count);
                    }
                    return self.emit_silence(count).map(Some);
                }
                Step::Keep(count) => {
                    let frames = self.unread_range.start..self.unread_range.start + count as usize;
                    self.unread_range.start = frames.end;
                    self.add_frames(count)?;
                    return Ok(Some(Block::Audio { planes: &self.planes, frames }));
                }
                Step::InsertSilence(count) => return self.emit_silence(count).map(Some),
            }
        }
    }

    /// After the last block: what was lost, or an error if too little is left to trust.
    pub(crate) fn check_loss(&self) -> Result<Option<Loss>, ErrorKind> {
        self.loss.check(self.frame_count, self.spec().rate)
    }

    fn emit_silence(&mut self, frame_count: u64) -> Result<Block<'static>, ErrorKind> {
        self.add_frames(frame_count)?;
        Ok(Block::Silence { frame_count: frame_count as usize })
    }

    /// Rejects silence that is past a limit, before any of it is returned.
    fn reserve_silence(&mut self, seconds: f64) -> Result<(), ErrorKind> {
        self.silent_seconds += seconds;
        validation::check_gaps(self.silent_seconds, self.file_bytes)
    }

    fn add_frames(&mut self, frame_count: u64) -> Result<(), ErrorKind> {
        self.frame_count += frame_count;
        validation::check_duration(self.frame_count, self.spec().rate)
    }

    /// Sets `gap` and `unread_range` from the next packets. Returns false at the end of the file.
    fn refill_buffer(&mut self) -> Result<bool, ErrorKind> {
        if self.part.end.is_some() {
            return self.open_next_part();
        }
        match self.part.packets.decode_next(&mut self.planes, &mut self.loss)? {
            Decoded::Audio { rate, timing } => {
                let spec = SignalSpec { rate, channels: self.planes.len() };
                validation::check_header(spec.rate, spec.channels)?;
                if *self.spec.get_or_insert(spec) != spec {
                    return Err(ErrorKind::unsupported(
                        "a change of sample rate or channels mid-stream",
                    ));
                }
                let (len, packet_len) =
                    (self.planes[0].len() as u64, self.loss.max_packet_frames());
                let placement = self.part.clock.compute_placement(&timing, len, packet_len, rate);
                self.reserve_silence(placement.gap as f64 / f64::from(rate))?;
                self.gap = Gap { frame_count: placement.gap, is_damage: timing.follows_loss };
                self.unread_range = 0..(len - placement.padding) as usize;
            }
            Decoded::End { end, lost_frames } => {
                // A damaged packet is how a truncated file often ends.
                let frame_count = if end.is_truncated { 0 } else { lost_frames };
                self.reserve_silence(frame_count as f64 / f64::from(self.spec().rate.max(1)))?;
                self.gap = Gap { frame_count, is_damage: true };
                self.part.end = Some(end);
            }
        }
        Ok(true)
    }

    fn open_next_part(&mut self) -> Result<bool, ErrorKind> {
        let End { is_truncated, next_part } =
            self.part.end.as_mut().map(mem::take).unwrap_or_default();
        let declared_frames = self.part.packets.track().declared_frames.unwrap_or(0);
        if is_truncated || self.frame_count - self.part.start_frame < declared_frames {
            self.loss.mark_truncated();
        }
        let Some(input) = next_part else { return Ok(false) };
        match Part::open(input, self.track_index, self.frame_count) {
            Ok(part) => {
                self.reserve_silence(part.pause_seconds())?;
                self.part = part;
            }
            Err(ErrorKind::Malformed(_)) => self.loss.mark_truncated(),
            Err(other) => return Err(other),
        }
        Ok(true)
    }
}
