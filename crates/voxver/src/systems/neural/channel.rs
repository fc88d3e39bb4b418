//! Simulated telephone channels.

use crate::audio::Audio;
use crate::audio_input::SAMPLE_RATE;
use crate::dsp::augment;
use crate::error::Error;

const TELEPHONE_RATE: u32 = 8000;

#[derive(Clone, Copy)]
pub(super) enum Channel {
    /// Sampling at 8 kHz, and nothing else.
    Plain,
    /// GSM 06.10, from 0 to 4 kHz.
    Mobile,
    /// G.711, from 300 to 3,400 Hz. Losing the fundamental moves an embedding as much as a codec.
    Landline,
}

impl Channel {
    /// The channels whose mean embedding stands for a wideband recording on the telephone.
    pub(super) const SIMULATED: [Self; 2] = [Self::Mobile, Self::Landline];

    /// What arrives of `audio`, at 16 kHz.
    pub(super) fn transmit(self, audio: &Audio) -> Result<Audio, Error> {
        let mut samples = audio.clone().resampled(TELEPHONE_RATE)?.into_samples();
        match self {
            Self::Plain => {}
            Self::Mobile => augment::transcode_gsm(&mut samples)?,
            Self::Landline => augment::telephone(&mut samples, TELEPHONE_RATE)?,
        }
        Ok(Audio::new(samples, TELEPHONE_RATE)?.resampled(SAMPLE_RATE)?)
    }
}
