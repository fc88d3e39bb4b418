//! The second stage: from extractions to templates and scores.

use std::sync::Arc;

use serde::Serialize;

use super::extractor::ExtractionMode;
use super::gallery::{Gallery, IndexId};
use crate::decision::Comparison;
use crate::error::Error;
use crate::failure::{EnrollmentFailure, ScoringError};
use crate::policy::ClaimConditions;
use crate::speaker_id::SpeakerId;

/// A speaker's samples, in time order. They are extracted as they are taken, so that a back end
/// need not hold them all.
pub type Samples<'a, Extraction> = &'a mut dyn Iterator<Item = Result<Extraction, Error>>;

/// A comparison for each claim, in order, or why the probe can be compared with nobody.
pub type ClaimResults = Result<Vec<Result<Comparison, ScoringError>>, ScoringError>;

/// Makes templates, and scores probes against them.
///
/// In a [`Store`](crate::Store) its methods run inside a transaction, and must not wait for rayon:
/// the waiting thread could be given another call that waits for the same transaction.
pub trait Backend: Sized + Send + Sync + 'static {
    /// What the extractor makes of a recording.
    type Extraction: Clone + Send + Sync + 'static;
    /// What is kept of one speaker.
    type Template: Send + Sync + 'static;
    /// What the enrolled speakers share, such as a global speaker model. The default is the state
    /// of an empty gallery.
    type State: Clone + Default + Send + Sync + 'static;
    /// Intermediate results for one probe, which are kept between its claims. The gallery may change
    /// meanwhile.
    type ProbeCache: Clone + Default + Send + Sync + 'static;

    /// The template of `samples`, together with those of a `previous` template if there is one.
    ///
    /// # Errors
    ///
    /// A sample's own error, or invalid features.
    fn create_template(
        &self,
        previous: Option<&Self::Template>,
        samples: Samples<'_, Self::Extraction>,
    ) -> Result<Result<Self::Template, EnrollmentFailure>, Error>;

    /// The template, adapted to a sample that was accepted as its speaker's.
    ///
    /// # Errors
    ///
    /// Invalid features.
    fn update_template(
        &self,
        template: &Self::Template,
        sample: Self::Extraction,
    ) -> Result<Self::Template, Error>;

    /// Scores a probe against each claimed speaker. A score is finite.
    ///
    /// # Errors
    ///
    /// Why the probe has no score at all.
    fn score_claims(
        &self,
        context: ScoringContext<'_, Self>,
        probe: &mut ProbeState<Self>,
        claims: &[SpeakerId],
    ) -> ClaimResults;

    /// What else the threshold of a claim depends on, once it has been scored. By default, nothing.
    ///
    /// # Errors
    ///
    /// The gallery's.
    fn describe_conditions(
        &self,
        _context: ScoringContext<'_, Self>,
        _probe: &ProbeState<Self>,
        _speaker: SpeakerId,
    ) -> Result<ClaimConditions, Error> {
        Ok(ClaimConditions::default())
    }

    /// Brings the state up to date with `changes`, which `gallery` already has.
    ///
    /// # Errors
    ///
    /// Any error undoes the changes, and must leave `state` as it was.
    fn update_state(
        &self,
        _state: &mut Self::State,
        _gallery: &dyn Gallery<Self::Template>,
        _changes: &[TemplateChange<Self::Template>],
    ) -> Result<StateUpdate, Error> {
        Ok(StateUpdate::default())
    }

    /// The speakers to score when a probe is identified: at least the `min_count` likeliest. By
    /// default it is everyone.
    ///
    /// # Errors
    ///
    /// As [`score_claims`](Self::score_claims).
    fn select_candidates(
        &self,
        context: ScoringContext<'_, Self>,
        _probe: &mut ProbeState<Self>,
        _min_count: usize,
    ) -> Result<Vec<SpeakerId>, ScoringError> {
        Ok(context.gallery.list_speakers()?)
    }

    /// How much of a probe must be extracted to score it against this gallery.
    ///
    /// # Errors
    ///
    /// The gallery's.
    fn select_probe_mode(
        &self,
        _context: ScoringContext<'_, Self>,
    ) -> Result<ExtractionMode, Error> {
        Ok(ExtractionMode::Probe)
    }

    /// Whether two extractions of [`ExtractionMode::Probe`] give the score that complete ones would,
    /// with the first enrolled. If not, [`Pipeline::compare`](crate::Pipeline::compare) extracts
    /// them again.
    fn can_compare_probes(&self, _pair: [&Self::Extraction; 2]) -> bool {
        false
    }

    /// Fills the caches of several probes at once, each for its claims, where that is faster than
    /// one at a time. No score may depend on it.
    ///
    /// # Errors
    ///
    /// Invalid features, or the gallery's.
    fn prepare_probes(
        &self,
        _context: ScoringContext<'_, Self>,
        _probes: &mut [(&mut ProbeState<Self>, &[SpeakerId])],
    ) -> Result<(), Error> {
        Ok(())
    }

    /// How many mixtures have been evaluated on a probe, for experiments that report cost.
    fn count_evaluations(_probe: &ProbeState<Self>) -> usize {
        0
    }

    /// The training done so far, apart from one model for each template.
    fn count_training(&self, _state: &Self::State) -> TrainingCounters {
        TrainingCounters::default()
    }
}

/// What a probe is scored against.
pub struct ScoringContext<'a, B: Backend> {
    /// The back end's state.
    pub state: &'a B::State,
    /// The enrolled speakers.
    pub gallery: &'a dyn Gallery<B::Template>,
    /// Speakers who must not affect the scores of claims to be anyone else.
    pub excluded: &'a [SpeakerId],
}

impl<B: Backend> Clone for ScoringContext<'_, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B: Backend> Copy for ScoringContext<'_, B> {}

/// A probe, as a back end sees it.
pub struct ProbeState<B: Backend> {
    /// The extractor's output.
    pub extraction: B::Extraction,
    /// The back end's intermediate results.
    pub cache: B::ProbeCache,
}

impl<B: Backend> ProbeState<B> {
    /// A probe with an empty cache.
    pub fn new(extraction: B::Extraction) -> Self {
        Self { extraction, cache: B::ProbeCache::default() }
    }
}

/// The enrollment, replacement or removal of one template.
pub struct TemplateChange<Template> {
    /// Whose it is.
    pub speaker: SpeakerId,
    /// `None` for a new speaker.
    pub previous: Option<Arc<Template>>,
    /// `None` for a speaker who was removed. Their keys remain until the state is updated.
    pub current: Option<Arc<Template>>,
}

/// What a change of templates entails in the gallery.
#[derive(Debug, Default)]
pub struct StateUpdate {
    /// The index keys to set or delete.
    pub keys: Vec<KeyUpdate>,
    /// New speakers to remove again, for a back end that can tell only from all of them together
    /// that one cannot be enrolled.
    pub failures: Vec<(SpeakerId, EnrollmentFailure)>,
}

/// A speaker's new key in one index.
#[derive(Debug)]
pub struct KeyUpdate {
    /// Whose it is.
    pub speaker: SpeakerId,
    /// The index.
    pub index: IndexId,
    /// `None` deletes it.
    pub key: Option<Vec<u8>>,
}

/// The training that a verifier has done so far, counted as it ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TrainingCounters {
    /// Models trained from scratch.
    pub models_trained: usize,
    /// Frames read to train and update the global model, once for each EM iteration.
    pub global_model_frames: usize,
}
