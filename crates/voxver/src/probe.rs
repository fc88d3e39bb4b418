//! A test utterance, and what scoring has computed of it.

use std::any::Any;
use std::fmt;

use crate::features::Features;
use crate::speaker_id::SpeakerId;

/// A test utterance.
///
/// It caches its extraction and its intermediate results, so scoring it against many speakers
/// evaluates each model once. A model that has changed since is evaluated again.
#[derive(Clone)]
pub struct Probe {
    pub(crate) features: Features,
    pub(crate) excluded: Vec<SpeakerId>,
    /// Of the pipeline that scored it last.
    pub(crate) cache: Option<Box<dyn ProbeCacheEntry>>,
}

/// One pipeline's cache, with its types erased.
pub(crate) trait ProbeCacheEntry: Any + Send + Sync {
    fn clone_box(&self) -> Box<dyn ProbeCacheEntry>;

    fn count_evaluations(&self) -> usize;
}

impl Clone for Box<dyn ProbeCacheEntry> {
    fn clone(&self) -> Self {
        self.clone_box()
    }
}

impl Probe {
    /// An utterance that has not been scored yet.
    pub fn new(features: Features) -> Self {
        Self { features, excluded: Vec::new(), cache: None }
    }

    /// The utterance's features.
    pub fn features(&self) -> &Features {
        &self.features
    }

    /// Excludes a speaker from the competitors that normalise this probe's scores.
    ///
    /// A list of file pairs enrolls in one trial what it tests in another, and a template made from
    /// the probe itself would outscore any other.
    pub fn exclude(&mut self, speaker: SpeakerId) {
        self.excluded.push(speaker);
    }

    /// Undoes every [`exclude`](Self::exclude).
    pub fn clear_exclusions(&mut self) {
        self.excluded.clear();
    }

    /// How many mixtures have been evaluated on it: Zhang and Zhu's "score calculations".
    pub fn evaluation_count(&self) -> usize {
        self.cache.as_ref().map_or(0, |cache| cache.count_evaluations())
    }
}

impl fmt::Debug for Probe {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Probe");
        fields.field("features", &self.features).field("excluded", &self.excluded);
        fields.finish_non_exhaustive()
    }
}
