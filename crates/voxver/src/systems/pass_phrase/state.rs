//! The phrase and the speakers' vectors, which follow from the templates.

use std::sync::{Arc, OnceLock};

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::population::PopulationCache;
use super::template::{SerialisableTake, SpeakerTakes};
use crate::dsp::{Phrase, Vowels};
use crate::error::Error;
use crate::instance_id::InstanceId;
use crate::pipeline::{Gallery, IndexId, KeyUpdate, TemplateChange, decode, encode};
use crate::speaker_id::SpeakerId;

/// The index of each speaker's [`TakeVectors`].
pub(crate) const VECTOR_INDEX: IndexId = 0;
/// How many of the first speakers to enroll are the cohort: they train the phrase, and are the
/// population of every score. The cost of a claim or an enrollment is bounded by this.
pub(super) const COHORT_SIZE: usize = 64;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct State {
    /// `None` while the cohort's takes have no common phrase.
    phrase_values: Option<Vec<f64>>,
    #[serde(skip)]
    phrase: OnceLock<Option<Phrase>>,
    /// Keys the alignments that probes cache.
    #[serde(skip)]
    pub(super) phrase_id: InstanceId,
    #[serde(skip)]
    pub(super) populations: Arc<PopulationCache>,
}

/// The concatenated vectors of those of a speaker's takes that align to the phrase.
#[derive(Serialize, Deserialize)]
pub(crate) struct TakeVectors {
    pub(crate) enrollment: Vec<f64>,
    pub(crate) updates: Vec<f64>,
}

impl State {
    pub(crate) fn new(phrase_values: Option<Vec<f64>>) -> Self {
        Self { phrase_values, ..Self::default() }
    }

    pub(super) fn load_phrase(&self, vowels: &Vowels) -> Result<Option<&Phrase>, Error> {
        let Some(values) = &self.phrase_values else { return Ok(None) };
        let phrase = self.phrase.get_or_init(|| Phrase::from_values(values, vowels)).as_ref();
        let create_error =
            || Error::CorruptGallery(format!("the phrase's {} values are invalid", values.len()));
        phrase.ok_or_else(create_error).map(Some)
    }

    /// The state after `changes`, and the keys that change with it.
    pub(super) fn apply_changes(
        &self,
        gallery: &dyn Gallery<SpeakerTakes>,
        changes: &[TemplateChange<SpeakerTakes>],
        vowels: &Vowels,
    ) -> Result<(Self, Vec<KeyUpdate>), Error> {
        let speakers = gallery.list_speakers()?;
        let changes_phrase =
            |TemplateChange { speaker, previous, current }: &TemplateChange<SpeakerTakes>| {
                // A speaker who has just been removed is no longer listed.
                let is_in_cohort = speakers.get(COHORT_SIZE - 1).is_none_or(|last| speaker <= last);
                let [previous, current] =
                    [previous, current].map(|takes| takes.as_ref().map(|takes| &takes.enrollment));
                is_in_cohort && previous != current
            };
        if changes.iter().any(changes_phrase) {
            return Self::rebuild(gallery, vowels);
        }
        let enrollment_changes = changes.iter().filter(|change| change.current.is_some());
        let state = Self { populations: Arc::default(), ..self.clone() };
        let keys = state.align_speakers(
            gallery,
            enrollment_changes.map(|change| change.speaker),
            vowels,
        )?;
        Ok((state, keys))
    }

    /// The state and the keys of the whole gallery.
    pub(super) fn rebuild(
        gallery: &dyn Gallery<SpeakerTakes>,
        vowels: &Vowels,
    ) -> Result<(Self, Vec<KeyUpdate>), Error> {
        let takes = load_cohort_takes(gallery)?;
        let phrase = Phrase::learn(takes.iter().map(|take| &*take.0), vowels).ok();
        let state = Self::new(phrase.map(|phrase| phrase.to_values()));
        let keys = state.align_speakers(gallery, gallery.list_speakers()?.into_iter(), vowels)?;
        Ok((state, keys))
    }

    fn align_speakers(
        &self,
        gallery: &dyn Gallery<SpeakerTakes>,
        speakers: impl Iterator<Item = SpeakerId>,
        vowels: &Vowels,
    ) -> Result<Vec<KeyUpdate>, Error> {
        let phrase = self.load_phrase(vowels)?;
        let align_speaker = |speaker| {
            let key = phrase
                .map(|phrase| encode(&TakeVectors::new(&*gallery.get_template(speaker)?, phrase)));
            Ok(KeyUpdate { speaker, index: VECTOR_INDEX, key: key.transpose()? })
        };
        speakers.map(align_speaker).collect()
    }
}

impl TakeVectors {
    fn new(template: &SpeakerTakes, phrase: &Phrase) -> Self {
        let align_takes = |takes: &[SerialisableTake]| {
            takes.iter().flat_map(|take| phrase.vector(&take.0)).flatten().collect()
        };
        Self {
            enrollment: align_takes(&template.enrollment),
            updates: align_takes(&template.updates),
        }
    }

    /// A speaker's enrollment and update vectors, one to a row.
    pub(super) fn load_rows(
        gallery: &dyn Gallery<SpeakerTakes>,
        speaker: SpeakerId,
        phrase: &Phrase,
    ) -> Result<[Array2<f64>; 2], Error> {
        let dimension = phrase.dimension();
        let create_error = || {
            Error::CorruptGallery(format!(
                "{speaker} has no vectors of the phrase's {dimension} dimensions"
            ))
        };
        let key = gallery.get_key(speaker, VECTOR_INDEX)?.ok_or_else(create_error)?;
        let Self { enrollment, updates } = decode(&key, "an index key")?;
        let split_rows = |values: Vec<f64>| {
            Array2::from_shape_vec((values.len() / dimension, dimension), values)
                .map_err(|_| create_error())
        };
        Ok([split_rows(enrollment)?, split_rows(updates)?])
    }
}

/// Ascending.
pub(super) fn list_cohort(gallery: &dyn Gallery<SpeakerTakes>) -> Result<Vec<SpeakerId>, Error> {
    Ok(gallery.list_speakers()?.into_iter().take(COHORT_SIZE).collect())
}

/// The takes that the phrase is learnt from.
pub(super) fn load_cohort_takes(
    gallery: &dyn Gallery<SpeakerTakes>,
) -> Result<Vec<SerialisableTake>, Error> {
    let mut takes = Vec::new();
    for speaker in list_cohort(gallery)? {
        takes.extend_from_slice(&gallery.get_template(speaker)?.enrollment);
    }
    Ok(takes)
}
