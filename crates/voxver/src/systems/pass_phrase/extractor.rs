//! From audio to a take.

use serde::{Deserialize, Serialize};

use super::fingerprint::compute_fingerprint;
use super::template::SerialisableTake;
use crate::audio::Audio;
use crate::audio_input::{AudioInput, SEGMENT_SECONDS};
use crate::dsp::{self, SpeechDetector, Take};
use crate::error::Error;
use crate::pipeline::{ExtractionMode, Extractor, MIN_SAMPLE_SECONDS};
use crate::quality::Quality;

/// A take with less speech than this is neither enrolled nor scored.
pub(super) const MIN_TAKE_SECONDS: f64 = 1.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TakeExtraction {
    pub(super) take: SerialisableTake,
    /// Empty with [`ExtractionMode::Probe`].
    pub(super) fingerprint: Vec<u8>,
    quality: Option<Quality>,
}

pub(crate) struct TakeExtractor;

impl Extractor for TakeExtractor {
    type Extraction = TakeExtraction;

    fn extract(
        &self,
        audio: AudioInput<'_>,
        mode: ExtractionMode,
    ) -> Result<TakeExtraction, Error> {
        let audio = audio.fold_segments(|first: &mut Option<Audio>, segment| {
            match first.replace(segment.clone()) {
                None => Ok(()),
                Some(_) => Err(Error::TakeTooLong { max_seconds: SEGMENT_SECONDS }),
            }
        })?;
        let segment = audio.expect("there is at least one segment");
        let audio = segment.clone().resampled(Take::SAMPLE_RATE)?;
        let samples = if contains_speech(audio.samples())? { audio.samples() } else { &[] };
        let fingerprint = match mode {
            ExtractionMode::Complete => compute_fingerprint(samples)?,
            ExtractionMode::Probe => Vec::new(),
        };
        let take = Take::new(samples)?;
        let quality = Quality::measure(&segment, segment.bandwidth(), take.seconds())?;
        Ok(TakeExtraction { take: SerialisableTake(take.into()), fingerprint, quality })
    }

    fn measure_speech(&self, extraction: &TakeExtraction) -> f64 {
        extraction.take.0.seconds()
    }

    fn measure_quality(&self, extraction: &TakeExtraction) -> Option<Quality> {
        extraction.quality
    }

    /// It has no settings.
    fn to_bytes(&self) -> Vec<u8> {
        Vec::new()
    }
}

/// The voicing gate. A take has formants for any pitched sound, and a guitar can align to a phrase.
fn contains_speech(samples: &[f32]) -> Result<bool, dsp::Error> {
    let vad = dsp::FrontEnd {
        sample_rate: Take::SAMPLE_RATE,
        speech_detector: SpeechDetector::Voicing,
        ..dsp::FrontEnd::plain(dsp::Kind::Fbank)
    };
    Ok(vad.features(samples)?.nrows() as f64 * vad.step_ms / 1000.0 >= MIN_SAMPLE_SECONDS)
}
