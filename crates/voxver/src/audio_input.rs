//! A recording as an extractor takes it, and its division into segments of bounded size.

use std::mem;

use crate::audio::{Audio, Decoder, Resampler, Source};
use crate::error::Error;

/// The sample rate of segments, in Hz.
pub(crate) const SAMPLE_RATE: u32 = 16_000;

/// The duration of a segment. A longer recording is analysed one segment at a time, so that memory
/// does not grow with it.
pub(crate) const SEGMENT_SECONDS: usize = 600;

/// The samples in a segment, at [`SAMPLE_RATE`].
const SEGMENT_LEN: usize = SEGMENT_SECONDS * SAMPLE_RATE as usize;

/// A recording: either `&Audio`, or `&audio::Source` to decode it block by block and never hold
/// all of it in memory. Both give the same result.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum AudioInput<'a> {
    /// Samples in memory.
    Samples(&'a Audio),
    /// A file or a stream.
    Encoded(&'a Source),
}

impl<'a> From<&'a Audio> for AudioInput<'a> {
    fn from(audio: &'a Audio) -> Self {
        Self::Samples(audio)
    }
}

impl<'a> From<&'a Source> for AudioInput<'a> {
    fn from(source: &'a Source) -> Self {
        Self::Encoded(source)
    }
}

impl AudioInput<'_> {
    /// The whole recording in memory, at `sample_rate` Hz.
    ///
    /// # Errors
    ///
    /// [`Error::Audio`].
    pub fn read(self, sample_rate: u32) -> Result<Audio, Error> {
        let audio = match self {
            Self::Samples(audio) => audio.clone(),
            Self::Encoded(source) => source.read()?,
        };
        Ok(audio.resampled(sample_rate)?)
    }

    /// Passes each segment, at [`SAMPLE_RATE`], to `update`. There is always at least one.
    pub(crate) fn fold_segments<State: Default>(
        self,
        update: impl Fn(&mut State, &Audio) -> Result<(), Error>,
    ) -> Result<State, Error> {
        let segmenter = match self {
            Self::Samples(audio)
                if audio.sample_rate() == SAMPLE_RATE && audio.samples().len() <= SEGMENT_LEN =>
            {
                let mut state = State::default();
                return update(&mut state, audio).map(|()| state);
            }
            Self::Samples(audio) if audio.sample_rate() == SAMPLE_RATE => {
                let (mut state, mut buffer) = (State::default(), Vec::new());
                for samples in audio.samples().chunks(SEGMENT_LEN) {
                    buffer.clear();
                    buffer.extend_from_slice(samples);
                    let segment = Audio::new(buffer, SAMPLE_RATE)?;
                    update(&mut state, &segment)?;
                    buffer = segment.into_samples();
                }
                return Ok(state);
            }
            Self::Samples(audio) => {
                let mut segmenter = Segmenter::new(audio.sample_rate())?;
                let mut seconds = audio.samples().chunks(audio.sample_rate() as usize);
                seconds.try_for_each(|samples| segmenter.push(samples, &update))?;
                segmenter
            }
            Self::Encoded(source) => {
                let decoder = Decoder::new(source)?;
                let sample_rate = decoder.sample_rate();
                decoder.try_fold(
                    || Segmenter::new(sample_rate),
                    |segmenter, samples| segmenter.push(samples, &update),
                )?
            }
        };
        segmenter.finish(&update)
    }
}

/// Whether its measured bandwidth, whatever its sample rate, is more than a telephone's.
pub(crate) fn is_wideband(audio: &Audio) -> bool {
    audio.bandwidth().is_some_and(|band| !band.is_narrowband())
}

/// Resamples blocks, and collects them into segments.
struct Segmenter<State> {
    resampler: Resampler,
    samples: Vec<f32>,
    state: State,
}

impl<State: Default> Segmenter<State> {
    fn new(sample_rate: u32) -> Result<Self, Error> {
        let resampler = Resampler::new(sample_rate, SAMPLE_RATE)?;
        Ok(Self { resampler, samples: Vec::new(), state: State::default() })
    }

    fn push(
        &mut self,
        block: &[f32],
        update: impl Fn(&mut State, &Audio) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.resampler.push(block, &mut self.samples);
        drain_segments(&mut self.samples, |segment| update(&mut self.state, segment))
    }

    fn finish(
        self,
        update: impl Fn(&mut State, &Audio) -> Result<(), Error>,
    ) -> Result<State, Error> {
        let Self { resampler, mut samples, mut state } = self;
        resampler.finish(&mut samples);
        drain_segments(&mut samples, |segment| update(&mut state, segment))?;
        update(&mut state, &Audio::new(samples, SAMPLE_RATE)?)?;
        Ok(state)
    }
}

/// Removes every segment that more samples follow.
fn drain_segments(
    samples: &mut Vec<f32>,
    mut consume: impl FnMut(&Audio) -> Result<(), Error>,
) -> Result<(), Error> {
    while samples.len() > SEGMENT_LEN {
        let remaining_samples = samples.split_off(SEGMENT_LEN);
        consume(&Audio::new(mem::replace(samples, remaining_samples), SAMPLE_RATE)?)?;
    }
    Ok(())
}
