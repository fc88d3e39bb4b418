//! The global models and the index keys, which follow from the speakers' templates.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::band::Band;
use super::global_model::GlobalModel;
use super::model::Model;
use super::scoring::Scoring;
use super::template::SpeakerTemplate;
use crate::error::Error;
use crate::instance_id::InstanceId;
use crate::pipeline::{Gallery, IndexId, KeyUpdate, TemplateChange};
use crate::speaker_id::SpeakerId;

/// The index of a hash of the embeddings that each speaker added to the global models. The lower
/// ids are the [bands'](Band::index_id).
pub(crate) const DIGEST_INDEX: IndexId = 2;
/// How many templates are embedded together.
const EMBEDDING_BATCH: usize = 16;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct State {
    /// By band.
    global_models: [GlobalModel; 2],
    /// Keys the rankings that probes cache.
    #[serde(skip)]
    pub(super) id: InstanceId,
}

impl State {
    pub(crate) fn new(global_models: [GlobalModel; 2]) -> Self {
        Self { global_models, id: InstanceId::new() }
    }

    pub(super) fn global_model(&self, band: Band) -> &GlobalModel {
        &self.global_models[band as usize]
    }

    /// The state after `changes`, and the keys that change with it.
    pub(super) fn apply_changes(
        &self,
        gallery: &dyn Gallery<SpeakerTemplate>,
        changes: &[TemplateChange<SpeakerTemplate>],
        model: &Model,
        scoring: &Scoring,
    ) -> Result<(Self, Vec<KeyUpdate>), Error> {
        let templates = changes.iter().flat_map(|change| [&change.previous, &change.current]);
        let templates = Vec::from_iter(templates.filter_map(Option::as_deref));
        // A store makes one change at a time, and one chunk is run on the calling thread.
        templates
            .par_chunks(EMBEDDING_BATCH)
            .try_for_each(|batch| embed_every_band(batch, model, scoring))?;

        let (mut state, mut keys) = (Self::new(self.global_models.clone()), Vec::new());
        for TemplateChange { speaker, previous, current } in changes {
            if gallery.get_key(*speaker, DIGEST_INDEX)?
                != previous.as_deref().and_then(compute_digest)
            {
                // Another release or processor rounded the embeddings that were added. Subtracting
                // these would leave the difference, which is enough to identify the speaker.
                return Self::rebuild(gallery, model, scoring);
            }
            previous.iter().try_for_each(|template| state.remove_speaker(template))?;
            current.iter().for_each(|template| state.add_speaker(*speaker, template, &mut keys));
        }
        Ok((state, keys))
    }

    /// The state and the keys of the whole gallery. A corrupt template is in no index, so that it
    /// affects only claims to be its speaker.
    pub(super) fn rebuild(
        gallery: &dyn Gallery<SpeakerTemplate>,
        model: &Model,
        scoring: &Scoring,
    ) -> Result<(Self, Vec<KeyUpdate>), Error> {
        let (mut state, mut keys) = (Self::default(), Vec::new());
        for speaker in gallery.list_speakers()? {
            let template = gallery.get_template(speaker);
            let template = match template.and_then(|template| {
                embed_every_band(&[&template], model, scoring).map(|()| template)
            }) {
                Err(Error::CorruptGallery(problem)) => {
                    tracing::warn!("the store is damaged: {problem}");
                    Default::default()
                }
                result => result?,
            };
            state.add_speaker(speaker, &template, &mut keys);
        }
        Ok((state, keys))
    }

    fn add_speaker(
        &mut self,
        speaker: SpeakerId,
        template: &SpeakerTemplate,
        keys: &mut Vec<KeyUpdate>,
    ) {
        for band in Band::ALL {
            let embedding = template.embedding(band);
            embedding.inspect(|embedding| self.global_models[band as usize].add(embedding));
            let key = embedding.map(|embedding| embedding.signs.clone());
            keys.push(KeyUpdate { speaker, index: band.index_id(), key });
        }
        keys.push(KeyUpdate { speaker, index: DIGEST_INDEX, key: compute_digest(template) });
    }

    fn remove_speaker(&mut self, template: &SpeakerTemplate) -> Result<(), Error> {
        for band in Band::ALL {
            let Some(embedding) = template.embedding(band) else { continue };
            self.check_global_model(band, embedding.vector.len())?;
            self.global_models[band as usize].remove(embedding);
        }
        Ok(())
    }

    /// Checks the global model of a band in which someone is enrolled.
    pub(super) fn check_global_model(&self, band: Band, dimension: usize) -> Result<(), Error> {
        let GlobalModel { sum, speaker_count } = self.global_model(band);
        if *speaker_count > 0 && sum.len() == dimension {
            return Ok(());
        }
        Err(Error::CorruptGallery(format!(
            "the {band} global model has {speaker_count} speakers and {} dimensions, expected at \
             least 1 and {dimension}",
            sum.len()
        )))
    }
}

fn embed_every_band(
    templates: &[&SpeakerTemplate],
    model: &Model,
    scoring: &Scoring,
) -> Result<(), Error> {
    let embed_band =
        |band| SpeakerTemplate::embed_all(templates.iter().copied(), band, model, scoring);
    Band::ALL.into_iter().try_for_each(embed_band)
}

fn compute_digest(template: &SpeakerTemplate) -> Option<Vec<u8>> {
    let embeddings = Band::ALL.into_iter().filter_map(|band| template.embedding(band));
    let values = embeddings.flat_map(|embedding| embedding.vector.as_slice().unwrap_or_default());
    let bytes = Vec::from_iter(values.map(|value| value.to_le_bytes())).into_flattened();
    (!bytes.is_empty()).then(|| blake3::hash(&bytes).as_bytes().to_vec())
}
