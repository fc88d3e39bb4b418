//! What a probe caches in each band.

use std::collections::BTreeMap;

use super::band::Band;
use super::embedding::compute_hamming_distance;
use super::score::ProbeEmbedding;
use super::state::State;
use super::template::SpeakerTemplate;
use crate::error::Error;
use crate::instance_id::InstanceId;
use crate::pipeline::Gallery;
use crate::speaker_id::SpeakerId;

/// A band is embedded when a claim first needs it.
#[derive(Clone, Debug, Default)]
pub(crate) struct ProbeCache {
    /// `None` where the recording has no speech.
    pub(super) bands: BTreeMap<Band, Option<BandCache>>,
    /// How many UBMs those bands have.
    pub(super) evaluation_count: usize,
}

#[derive(Clone, Debug)]
pub(super) struct BandCache {
    pub(super) probe: ProbeEmbedding,
    ranking: Option<GalleryRanking>,
}

/// A probe's comparison with a whole gallery.
#[derive(Clone, Debug)]
pub(super) struct GalleryRanking {
    state_id: InstanceId,
    /// The band's speakers, by ascending Hamming distance.
    pub(super) speakers: Vec<SpeakerId>,
    /// The sum of the probe's cosines with them.
    pub(super) cosine_sum: f64,
}

impl BandCache {
    pub(super) fn new(probe: ProbeEmbedding) -> Self {
        Self { probe, ranking: None }
    }

    pub(super) fn rank_gallery(
        &mut self,
        band: Band,
        state: &State,
        gallery: &dyn Gallery<SpeakerTemplate>,
    ) -> Result<(&mut ProbeEmbedding, &GalleryRanking), Error> {
        if let Some(ranking) = self.ranking.take().filter(|ranking| ranking.state_id == state.id) {
            return Ok((&mut self.probe, self.ranking.insert(ranking)));
        }
        let (embedding, global_model) = (&self.probe.embedding, state.global_model(band));
        let compute_distance =
            |signs: &[u8]| compute_hamming_distance(signs, &embedding.signs).into();
        let speakers = gallery.find_candidates(band.index_id(), &compute_distance)?;
        if speakers.len() != global_model.speaker_count {
            return Err(Error::CorruptGallery(format!(
                "the {band} global model has {} speakers, and its index has {}",
                global_model.speaker_count,
                speakers.len()
            )));
        }
        if !speakers.is_empty() {
            state.check_global_model(band, embedding.vector.len())?;
        }
        let ranking = GalleryRanking {
            state_id: state.id,
            speakers,
            cosine_sum: global_model.sum_cosines(embedding),
        };
        Ok((&mut self.probe, self.ranking.insert(ranking)))
    }
}
