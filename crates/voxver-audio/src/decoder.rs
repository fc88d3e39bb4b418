//! From a file or a stream to blocks of mono samples, in constant memory.

use std::fmt;
use std::ops::Range;

use crate::channels::ChannelComparison;
use crate::input::Input;
use crate::resample::{Resampler, resampled_len};
use crate::track::{Loss, TrackDecoder};
use crate::track_selection::select_track;
use crate::validation::check_finite;
use crate::{Error, ErrorKind, Source};

/// The minimum length of every block but the last, which amortises the cost of a call.
const BLOCK_LEN: usize = 1 << 14;

/// Samples (32 MiB) over all channels that are compared before the first block is returned.
const LOOKAHEAD_LEN: usize = 1 << 23;

/// Decodes a recording block by block, in constant memory.
///
/// The blocks together are the samples of [`Reader::read`](crate::Reader::read). Whether the
/// recording is too damaged is known only at its end, so an error can follow any block.
///
/// ```
/// use voxver_audio::{Decoder, Reader, Source};
///
/// # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/audio"))?;
/// let reader = Reader { sample_rate: Some(16_000), ..Reader::default() };
/// let mut decoder = Decoder::new(&Source::from_path("clip.opus", reader))?;
/// let mut sample_count = 0;
/// while let Some(block) = decoder.read_block()? {
///     sample_count += block.len();
/// }
/// assert_eq!(sample_count, 6_400);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Decoder {
    source: Source,
    input: Input,
    track_index: usize,
    pass: Pass,
    /// The channel that blocks are taken from.
    channel: usize,
    /// Whether the last block, or an error, has been returned.
    is_finished: bool,
}

impl Decoder {
    /// Opens the source, and selects its track. If the file has several and its
    /// [`Reader`](crate::Reader) names none, a `tracing` warning names the one selected.
    pub fn new(source: &Source) -> Result<Self, Error> {
        source.guard(|| {
            let (input, reader) = (source.open()?, source.reader);
            let (track_index, track_count) = select_track(&input, reader.track)?;
            if reader.track.is_none() && track_count > 1 {
                tracing::warn!(
                    "{source}: reading track {track_index} of its {track_count} audio tracks, \
                     counted from 0; the `track` option selects another"
                );
            }
            let pass = Pass::new(input.clone(), track_index, reader.channel, reader.sample_rate)?;
            let channel = pass.channels.start;
            Ok(Self {
                source: source.clone(),
                input,
                track_index,
                pass,
                channel,
                is_finished: false,
            })
        })
    }

    /// The sample rate of the blocks, in Hz.
    pub fn sample_rate(&self) -> u32 {
        self.pass.sample_rate
    }

    /// The next samples, or `None` at the end of the recording.
    ///
    /// Selecting one of several channels takes the whole recording. Unless the `Reader` names the
    /// channel, a recording of over 32 MiB of samples is therefore decoded twice, which
    /// [`try_fold`](Self::try_fold) avoids.
    pub fn read_block(&mut self) -> Result<Option<&[f32]>, Error> {
        while !self.is_finished {
            self.advance(Self::decode_confirmed_block)?;
            if !self.block().is_empty() {
                return Ok(Some(self.block()));
            }
        }
        Ok(None)
    }

    /// Passes every block to `update`, with a state from `create_state`, and returns that state.
    ///
    /// Of several channels, the blocks are from the one that is loudest at the start. If another
    /// turns out to be the loudest, the state is dropped, and a new one gets that channel.
    pub fn try_fold<State, E: From<Error>>(
        mut self,
        mut create_state: impl FnMut() -> Result<State, E>,
        mut update: impl FnMut(&mut State, &[f32]) -> Result<(), E>,
    ) -> Result<State, E> {
        let mut state = create_state()?;
        while !self.is_finished {
            match self.advance(Self::decode_block)? {
                Step::Block => update(&mut state, self.block())?,
                Step::Restart => {
                    drop(state);
                    state = create_state()?;
                }
            }
        }
        Ok(state)
    }

    /// The expected sample count, or 0 if unknown: for rejecting early, never for allocating.
    pub(crate) fn expected_len(&self) -> u64 {
        let track = &self.pass.track;
        resampled_len(track.expected_frames(), track.spec().rate, self.sample_rate())
    }

    fn block(&self) -> &[f32] {
        &self.pass.buffers[self.channel - self.pass.channels.start]
    }

    fn advance<T>(&mut self, step: fn(&mut Self) -> Result<T, ErrorKind>) -> Result<T, Error> {
        self.source.clone().guard(|| step(self)).inspect_err(|_| self.is_finished = true)
    }

    fn decode_block(&mut self) -> Result<Step, ErrorKind> {
        let is_first = self.pass.position == 0;
        let has_ended = self.pass.fill_buffers()?;
        if !has_ended {
            if is_first && let Some(comparison) = &self.pass.comparison {
                self.channel = comparison.find_loudest();
            }
            return Ok(Step::Block);
        }
        let (loss, channel) = self.pass.finish()?;
        if !is_first && channel != self.channel {
            return self.restart(channel).map(|()| Step::Restart);
        }
        (self.channel, self.is_finished) = (channel, true);
        if let Some(loss) = loss {
            tracing::warn!("{}: {loss}", self.source);
        }
        Ok(Step::Block)
    }

    /// Decodes a block of a channel that will not change.
    fn decode_confirmed_block(&mut self) -> Result<(), ErrorKind> {
        self.decode_block()?;
        if self.pass.comparison.is_some() {
            while !self.pass.fill_buffers()? {}
            let (_, channel) = self.pass.finish()?;
            self.restart(channel)?;
        }
        Ok(())
    }

    fn restart(&mut self, channel: usize) -> Result<(), ErrorKind> {
        let sample_rate = Some(self.sample_rate());
        self.pass = Pass::new(self.input.clone(), self.track_index, Some(channel), sample_rate)?;
        self.channel = channel;
        Ok(())
    }
}

impl fmt::Debug for Decoder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Decoder");
        fields.field("source", &self.source).field("position", &self.pass.position);
        fields.finish_non_exhaustive()
    }
}

enum Step {
    Block,
    /// The blocks so far were of the wrong channel. The next is the first of the right one.
    Restart,
}

/// One pass over a track, which resamples the candidate channels and compares them.
struct Pass {
    track: TrackDecoder,
    sample_rate: u32,
    channels: Range<usize>,
    resamplers: Vec<Resampler>,
    /// The current block of each of `channels`.
    buffers: Vec<Vec<f32>>,
    /// Present until the end, if there are several `channels`.
    comparison: Option<ChannelComparison>,
    /// Samples of each channel so far.
    position: u64,
}

impl Pass {
    fn new(
        input: Input,
        track_index: usize,
        channel: Option<usize>,
        sample_rate: Option<u32>,
    ) -> Result<Self, ErrorKind> {
        let track = TrackDecoder::open(input, track_index)?;
        let spec = track.spec();
        let sample_rate = sample_rate.unwrap_or(spec.rate);
        let channels = match channel {
            None => 0..spec.channels,
            Some(channel) if channel < spec.channels => channel..channel + 1,
            Some(_) => return Err(ErrorKind::NoSuchChannel { channels: spec.channels }),
        };
        let resamplers = channels.clone().map(|_| Resampler::try_new(spec.rate, sample_rate));
        Ok(Self {
            resamplers: resamplers.collect::<Result<_, _>>()?,
            buffers: vec![Vec::new(); channels.len()],
            comparison: (channels.len() > 1)
                .then(|| ChannelComparison::new(channels.len(), sample_rate)),
            track,
            sample_rate,
            channels,
            position: 0,
        })
    }

    /// Replaces `buffers` with the next block, and returns whether it is the last.
    fn fill_buffers(&mut self) -> Result<bool, ErrorKind> {
        let is_lookahead = self.position == 0 && self.comparison.is_some();
        let min_len = if is_lookahead { LOOKAHEAD_LEN / self.channels.len() } else { BLOCK_LEN };
        self.buffers.iter_mut().for_each(Vec::clear);
        let mut has_ended = false;
        while !has_ended && self.buffers[0].len() < min_len {
            if let Some(block) = self.track.read_block()? {
                let outputs = self.resamplers.iter_mut().zip(&mut self.buffers);
                for (channel, (resampler, buffer)) in self.channels.clone().zip(outputs) {
                    resampler.push(block.channel(channel), buffer);
                }
            } else {
                for (resampler, buffer) in self.resamplers.drain(..).zip(&mut self.buffers) {
                    resampler.finish(buffer);
                }
                has_ended = true;
            }
        }
        match &mut self.comparison {
            Some(comparison) => comparison.push(&self.buffers)?,
            None => check_finite(&self.buffers[0], self.position, self.sample_rate)?,
        }
        self.position += self.buffers[0].len() as u64;
        Ok(has_ended)
    }

    /// After the last block: what was lost, and the channel that represents the recording.
    fn finish(&mut self) -> Result<(Option<Loss>, usize), ErrorKind> {
        let loss = self.track.check_loss()?;
        let channel = self
            .comparison
            .take()
            .map_or(Ok(self.channels.start), |comparison| comparison.finish())?;
        Ok((loss, channel))
    }
}
