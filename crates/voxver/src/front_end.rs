//! The part of a system that turns audio into features without a model.

use serde::Serialize;

use crate::audio::Audio;
use crate::audio_input::SAMPLE_RATE;
use crate::dsp;
use crate::error::Error;
use crate::features::Features;

/// The part of a system that reads audio. Systems with equal front ends can share features.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub enum FrontEnd {
    /// The audio is only resampled.
    Audio,
    /// Short-time features of the speech frames.
    Frames(dsp::FrontEnd),
    /// The formant tracks of a [`dsp::Take`], and the features that align them to a phrase.
    Take,
}

impl FrontEnd {
    /// The rate in Hz that audio is resampled to first.
    pub fn sample_rate(&self) -> u32 {
        match self {
            Self::Audio => SAMPLE_RATE,
            Self::Frames(front_end) => front_end.sample_rate,
            Self::Take => dsp::Take::SAMPLE_RATE,
        }
    }

    /// The features of one utterance.
    ///
    /// # Errors
    ///
    /// [`Error::Audio`] or [`Error::Dsp`].
    pub fn features(&self, audio: Audio) -> Result<Features, Error> {
        let audio = audio.resampled(self.sample_rate())?;
        match self {
            Self::Audio => Ok(Features::Audio(audio.into())),
            Self::Frames(front_end) => Ok(front_end.features(audio.samples())?.into()),
            Self::Take => Ok(dsp::Take::new(audio.samples())?.to_array().into()),
        }
    }
}
