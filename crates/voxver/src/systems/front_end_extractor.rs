//! The extractor of the papers' systems, which is only a front end.

use crate::audio_input::AudioInput;
use crate::error::Error;
use crate::features::Features;
use crate::front_end::FrontEnd;
use crate::pipeline::{ExtractionMode, Extractor};

/// Its extractions are features, so a caller can supply their own, in memory or spooled.
pub(super) struct FrontEndExtractor(pub(super) FrontEnd);

impl Extractor for FrontEndExtractor {
    type Extraction = Features;

    fn extract(&self, audio: AudioInput<'_>, _: ExtractionMode) -> Result<Features, Error> {
        self.0.features(audio.read(self.0.sample_rate())?)
    }

    fn measure_speech(&self, features: &Features) -> f64 {
        match (&self.0, features.frame_shape()) {
            (FrontEnd::Frames(front_end), Ok((frame_count, _))) => {
                front_end.step_ms * frame_count as f64 / 1000.0
            }
            _ => 0.0,
        }
    }

    fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(&self.0).expect("settings have a JSON form")
    }

    fn front_end(&self) -> FrontEnd {
        self.0.clone()
    }

    fn import_features(&self, features: &Features, _: ExtractionMode) -> Result<Features, Error> {
        Ok(features.clone())
    }
}
