//! From audio to an embedding in each band.

use std::sync::Arc;

use super::channel::Channel;
use super::embedder::Embedder;
use super::embeddings::BandEmbeddings;
use crate::audio::Audio;
use crate::audio_input::AudioInput;
use crate::error::Error;
use crate::parallel::try_par_map;
use crate::pipeline::{ExtractionMode, Extractor};
use crate::quality::Quality;
use crate::systems::screening::SpeechSum;

pub(crate) struct EmbeddingExtractor {
    pub(super) embedder: Embedder,
    pub(super) simulates_telephone: bool,
}

impl Extractor for EmbeddingExtractor {
    /// With [`ExtractionMode::Probe`], it has no simulated channels.
    type Extraction = Arc<BandEmbeddings>;

    /// Each segment has its own band, level and VAD, as separate files would.
    fn extract(
        &self,
        audio: AudioInput<'_>,
        mode: ExtractionMode,
    ) -> Result<Self::Extraction, Error> {
        let mut recording = audio.fold_segments(|total: &mut BandEmbeddings, segment| {
            let bands = self.embed_bands(segment, mode)?;
            // Noise is embedded only if the whole recording has no speech.
            if total.speech_seconds == 0.0 {
                *total = bands;
            } else if bands.speech_seconds > 0.0 {
                total.add(&bands)?;
            }
            Ok(())
        })?;
        // A recording is in the band of most of its speech, so that its mode does not affect a score.
        match recording.is_mostly_narrowband() {
            true => (recording.wideband, recording.simulated) = (None, None),
            false => recording.narrowband = None,
        }
        Ok(recording.into())
    }

    fn measure_speech(&self, extraction: &Self::Extraction) -> f64 {
        extraction.speech_seconds
    }

    fn measure_quality(&self, extraction: &Self::Extraction) -> Option<Quality> {
        extraction.quality
    }

    /// The length of the network's file as 8 little-endian bytes, the file, and the two settings.
    fn to_bytes(&self) -> Vec<u8> {
        let network = &self.embedder.network_bytes;
        let settings = [self.embedder.uses_vad, self.simulates_telephone].map(u8::from);
        [&(network.len() as u64).to_le_bytes()[..], network, &settings].concat()
    }
}

impl EmbeddingExtractor {
    /// The extractor whose [bytes](Extractor::to_bytes) start `bytes`, and the bytes after those.
    pub(super) fn split_from_bytes(bytes: &[u8]) -> Result<(Self, &[u8]), String> {
        let (network, [vad, simulation], remainder) = split_extractor_bytes(bytes)?;
        let embedder = Embedder::from_bytes(network.to_vec(), vad != 0)?;
        Ok((Self { embedder, simulates_telephone: simulation != 0 }, remainder))
    }

    fn embed_bands(&self, audio: &Audio, mode: ExtractionMode) -> Result<BandEmbeddings, Error> {
        let band = audio.bandwidth();
        let is_wideband = band.is_some_and(|band| !band.is_narrowband());
        let simulates = is_wideband && self.simulates_telephone && mode == ExtractionMode::Complete;
        let channels = Channel::SIMULATED.into_iter().filter(|_| simulates).map(Some);
        let embeddings =
            try_par_map(Vec::from_iter([None].into_iter().chain(channels)), |channel| {
                let transmitted = channel.map(|channel| channel.transmit(audio)).transpose()?;
                self.embedder.embed_segment(transmitted.as_ref().unwrap_or(audio).samples())
            })?;
        let [Some(recorded), simulated @ ..] = &embeddings[..] else {
            return Ok(BandEmbeddings::default());
        };
        let embeddings =
            BandEmbeddings::from_segment(recorded, is_wideband, simulated.iter().flatten())?;
        Ok(BandEmbeddings {
            quality: Quality::measure(audio, band, recorded.speech_seconds)?,
            ..embeddings
        })
    }
}

/// The network's file, the two settings, and what follows them.
type ExtractorParts<'a> = (&'a [u8], [u8; 2], &'a [u8]);

pub(super) fn split_extractor_bytes(bytes: &[u8]) -> Result<ExtractorParts<'_>, String> {
    let parts = bytes.split_first_chunk().and_then(|(&len, bytes)| {
        let (network, bytes) = bytes.split_at_checked(u64::from_le_bytes(len).try_into().ok()?)?;
        let (&settings, remainder) = bytes.split_first_chunk()?;
        Some((network, settings, remainder))
    });
    parts.ok_or_else(|| "the network is truncated".to_owned())
}
