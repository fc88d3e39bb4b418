//! From audio to one embedding.

use std::fmt;
use std::sync::Arc;

use ndarray::Array1;

use super::frames::{BIN_COUNT, FRAME_STEP_SECONDS, compute_frames};
use super::settings::Settings;
use super::signature::Signature;
use crate::audio_input::AudioInput;
use crate::embedding::Network;
use crate::error::Error;
use crate::systems::model_file::{self, Reader};

/// A network with its front end and VAD. Threads can share it.
///
/// ```no_run
/// use voxver::neural::{Embedder, Settings};
///
/// let embedder = Embedder::new(&Settings::default())?;
/// let embedding = embedder.embed(&voxver::audio::read("call.wav")?)?;
/// assert!(embedding.is_none_or(|embedding| embedding.len() == embedder.dimension()));
/// # Ok::<(), voxver::Error>(())
/// ```
#[derive(Clone)]
pub struct Embedder {
    network: Arc<Network>,
    /// The ONNX file, for a store's copy.
    pub(super) network_bytes: Arc<Vec<u8>>,
    pub(super) uses_vad: bool,
}

/// The embedding of at most one segment of a recording.
pub(super) struct SegmentEmbedding {
    pub(super) values: Array1<f32>,
    /// The duration of the frames that went into it.
    pub(super) seconds: f64,
    pub(super) speech_seconds: f64,
}

impl Embedder {
    /// Loads the network of `settings`. It never downloads.
    ///
    /// # Errors
    ///
    /// [`Error::MissingWeights`], or [`Error::Model`] if the file is no network from 3D-Speaker, or
    /// has the name of the weights of `campplus` and computes something else.
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        Ok(Self::load(settings)?.0)
    }

    pub(super) fn load(settings: &Settings) -> Result<(Self, Signature), Error> {
        let load_network = |bytes| {
            let embedder = Self::from_bytes(bytes, settings.extraction.vad)?;
            let signature =
                Signature::compute(&embedder.network).map_err(|error| error.to_string())?;
            if settings.model_file.is_none() && !signature.matches(Signature::CAMPPLUS) {
                return Err(
                    "the network does not give the known embedding of `campplus`".to_owned()
                );
            }
            Ok((embedder, signature))
        };
        let advice = if settings.model_file.is_none() {
            "; delete the file and run `voxver model download`"
        } else {
            ""
        };
        model_file::read_file(&settings.find_network()?, |bytes| {
            load_network(bytes).map_err(|problem| problem + advice)
        })
    }

    pub(super) fn from_bytes(bytes: Vec<u8>, uses_vad: bool) -> Result<Self, String> {
        if let Ok(kind) = Reader::new(&bytes).and_then(|reader| reader.read_kind()) {
            return Err(kind.describe_usage().to_owned());
        }
        let network = Network::from_bytes(&bytes).map_err(|error| error.to_string())?;
        check_front_end(&network)?;
        Ok(Self { network: network.into(), network_bytes: bytes.into(), uses_vad })
    }

    /// The length of an embedding.
    pub fn dimension(&self) -> usize {
        self.network.embedding_dimension()
    }

    /// The network's output, without length normalisation. It is `None` if there is less than 0.1 s
    /// of sound. Memory stops growing at ten minutes of audio. It is embedded in windows of a minute,
    /// and those are averaged.
    ///
    /// # Errors
    ///
    /// [`Error::Audio`], or [`Error::Embedding`] if the network fails.
    pub fn embed<'a>(
        &self,
        audio: impl Into<AudioInput<'a>>,
    ) -> Result<Option<Array1<f32>>, Error> {
        let segments = audio.into().fold_segments(|segments: &mut Vec<_>, audio| {
            segments.extend(self.embed_segment(audio.samples())?);
            Ok(())
        })?;
        let seconds: f64 = segments.iter().map(|segment| segment.seconds).sum();
        let parts =
            segments.into_iter().map(|segment| segment.values * (segment.seconds / seconds) as f32);
        Ok(parts.reduce(|sum, part| sum + part))
    }

    /// `samples` are at 16 kHz.
    pub(super) fn embed_segment(&self, samples: &[f32]) -> Result<Option<SegmentEmbedding>, Error> {
        let speech = compute_frames(samples, self.uses_vad)?;
        if speech.frames.nrows() < Network::MIN_FRAME_COUNT {
            return Ok(None);
        }
        Ok(Some(SegmentEmbedding {
            values: self.network.embed(speech.frames.view())?,
            seconds: speech.frames.nrows() as f64 * FRAME_STEP_SECONDS,
            speech_seconds: speech.speech_seconds,
        }))
    }
}

impl fmt::Debug for Embedder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Embedder");
        fields
            .field("network", &self.network)
            .field("uses_vad", &self.uses_vad)
            .finish_non_exhaustive()
    }
}

/// Rejects a network that was trained on another front end. It would run, and be wrong.
fn check_front_end(network: &Network) -> Result<(), String> {
    // WeSpeaker's own exports have no metadata.
    let inferred_framework = (network.input_name() == "feats").then_some("wespeaker");
    let get_metadata = |key| network.metadata().get(key).map(String::as_str);
    let input_dimension = network.input_dimension().to_string();
    for (name, actual, expected) in [
        ("framework", get_metadata("framework").or(inferred_framework), "3d-speaker"),
        ("sample rate", get_metadata("sample_rate"), "16000"),
        ("input dimension", Some(&input_dimension), &BIN_COUNT.to_string()),
    ] {
        if let Some(actual) = actual.filter(|&actual| actual != expected) {
            return Err(format!(
                "the network's {name} is `{actual}`, and only `{expected}` is supported"
            ));
        }
    }
    Ok(())
}
