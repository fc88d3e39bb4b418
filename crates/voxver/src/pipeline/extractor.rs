//! The first stage: from audio to what a back end compares.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::audio_input::AudioInput;
use crate::error::Error;
use crate::features::Features;
use crate::front_end::FrontEnd;
use crate::parallel::try_par_map;
use crate::quality::Quality;

/// How much of an extraction is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ExtractionMode {
    /// Only what scores the utterance as a probe. The extractor and the back end agree on what that
    /// is: see [`Backend::select_probe_mode`](super::Backend::select_probe_mode).
    Probe,
    /// Everything, so that it can also be enrolled.
    Complete,
}

/// Turns a recording into an immutable value, such as an embedding or Baum-Welch statistics.
///
/// It runs outside any lock or transaction, and may use rayon.
pub trait Extractor: Send + Sync + 'static {
    /// What it makes of a recording.
    type Extraction: Clone + Serialize + DeserializeOwned + Send + Sync + 'static;

    /// The extraction of one recording.
    ///
    /// # Errors
    ///
    /// If the audio cannot be read or analysed. A recording without speech is no error.
    fn extract(
        &self,
        audio: AudioInput<'_>,
        mode: ExtractionMode,
    ) -> Result<Self::Extraction, Error>;

    /// The seconds of speech in an extraction.
    fn measure_speech(&self, extraction: &Self::Extraction) -> f64;

    /// Its settings and weights. Their hash keys every cache of extractions, and a store keeps them
    /// so that it can reject another extractor.
    fn to_bytes(&self) -> Vec<u8>;

    /// The extraction of each recording, in order. By default they are extracted in parallel.
    ///
    /// # Errors
    ///
    /// The first recording's error.
    fn extract_batch(
        &self,
        batch: &[AudioInput<'_>],
        mode: ExtractionMode,
    ) -> Result<Vec<Self::Extraction>, Error> {
        try_par_map(batch, |&audio| self.extract(audio, mode))
    }

    /// The quality of the recording, if it was measured. By default it is not.
    fn measure_quality(&self, _extraction: &Self::Extraction) -> Option<Quality> {
        None
    }

    /// The front end whose features [`import_features`](Self::import_features) takes.
    fn front_end(&self) -> FrontEnd {
        FrontEnd::Audio
    }

    /// The extraction of features that were given to a [`Verifier`](crate::Verifier).
    ///
    /// # Errors
    ///
    /// By default, [`Error::InputKindMismatch`] for anything but audio.
    fn import_features(
        &self,
        features: &Features,
        mode: ExtractionMode,
    ) -> Result<Self::Extraction, Error> {
        match features.load()? {
            Features::Audio(audio) => self.extract((&*audio).into(), mode),
            other => Err(other.create_input_error("audio")),
        }
    }
}
