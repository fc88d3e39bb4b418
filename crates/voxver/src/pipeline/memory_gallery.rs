//! A gallery in memory.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::backend::KeyUpdate;
use super::gallery::{Gallery, IndexId, sort_candidates};
use crate::error::Error;
use crate::speaker_id::SpeakerId;

pub(super) struct MemoryGallery<Template> {
    /// Each speaker's person and template.
    entries: BTreeMap<SpeakerId, (usize, Arc<Template>)>,
    speakers_by_person: HashMap<usize, BTreeSet<SpeakerId>>,
    indexes: BTreeMap<IndexId, BTreeMap<SpeakerId, Vec<u8>>>,
}

impl<Template> MemoryGallery<Template> {
    pub(super) fn new() -> Self {
        Self {
            entries: BTreeMap::new(),
            speakers_by_person: HashMap::new(),
            indexes: BTreeMap::new(),
        }
    }

    /// Sets or removes a speaker's template, and leaves their keys.
    pub(super) fn set_template(
        &mut self,
        speaker: SpeakerId,
        person: usize,
        template: Option<Arc<Template>>,
    ) {
        match template {
            Some(template) => {
                if self.entries.insert(speaker, (person, template)).is_none() {
                    self.speakers_by_person.entry(person).or_default().insert(speaker);
                }
            }
            None => {
                self.entries.remove(&speaker);
                self.speakers_by_person.entry(person).or_default().remove(&speaker);
            }
        }
    }

    pub(super) fn set_key(&mut self, KeyUpdate { speaker, index, key }: KeyUpdate) {
        let keys = self.indexes.entry(index).or_default();
        match key {
            Some(key) => keys.insert(speaker, key),
            None => keys.remove(&speaker),
        };
    }

    pub(super) fn remove_keys(&mut self, speaker: SpeakerId) {
        self.indexes.values_mut().for_each(|keys| _ = keys.remove(&speaker));
    }
}

impl<Template> Clone for MemoryGallery<Template> {
    fn clone(&self) -> Self {
        Self {
            entries: self.entries.clone(),
            speakers_by_person: self.speakers_by_person.clone(),
            indexes: self.indexes.clone(),
        }
    }
}

impl<Template> Gallery<Template> for MemoryGallery<Template> {
    fn list_speakers(&self) -> Result<Vec<SpeakerId>, Error> {
        Ok(self.entries.keys().copied().collect())
    }

    fn count_speakers(&self) -> Result<usize, Error> {
        Ok(self.entries.len())
    }

    fn get_template(&self, speaker: SpeakerId) -> Result<Arc<Template>, Error> {
        let (_, template) = self.entries.get(&speaker).ok_or(Error::UnknownSpeaker(speaker))?;
        Ok(Arc::clone(template))
    }

    fn get_key(&self, speaker: SpeakerId, index: IndexId) -> Result<Option<Vec<u8>>, Error> {
        Ok(self.indexes.get(&index).and_then(|keys| keys.get(&speaker)).cloned())
    }

    fn find_candidates(
        &self,
        index: IndexId,
        compute_distance: &dyn Fn(&[u8]) -> f64,
    ) -> Result<Vec<SpeakerId>, Error> {
        let keys = self.indexes.get(&index).into_iter().flatten();
        Ok(sort_candidates(keys.map(|(&speaker, key)| (compute_distance(key), speaker)).collect()))
    }

    fn get_person(&self, speaker: SpeakerId) -> usize {
        self.entries.get(&speaker).map_or(usize::MAX, |&(person, _)| person)
    }

    fn list_same_person(&self, speaker: SpeakerId) -> Vec<SpeakerId> {
        let speakers = self.speakers_by_person.get(&self.get_person(speaker));
        speakers.into_iter().flatten().copied().collect()
    }
}
