//! Scoring a take among the cohort and the claimed speakers.

use std::collections::BTreeSet;
use std::f64::consts::LN_2;

use super::extractor::{MIN_TAKE_SECONDS, TakeExtraction};
use super::outliers::compute_distance;
use super::state::{COHORT_SIZE, State, TakeVectors, VECTOR_INDEX, list_cohort};
use super::template::SpeakerTakes;
use crate::dsp::{AlignmentError, Phrase};
use crate::error::Error;
use crate::failure::{EnrollmentFailure, ScoringError};
use crate::instance_id::InstanceId;
use crate::pipeline::{
    Backend, ClaimResults, Gallery, ProbeState, Samples, ScoringContext, StateUpdate,
    TemplateChange, decode,
};
use crate::policy::ClaimConditions;
use crate::reason::UndecidedReason;
use crate::speaker_id::SpeakerId;
use crate::systems::vector::Settings;

pub(crate) struct PassPhraseBackend {
    pub(super) settings: Settings,
}

#[derive(Clone, Default)]
pub(crate) struct ProbeCache(Option<Alignment>);

#[derive(Clone)]
struct Alignment {
    phrase_id: InstanceId,
    vector: Result<Vec<f64>, AlignmentError>,
    is_complete: bool,
}

impl Backend for PassPhraseBackend {
    type Extraction = TakeExtraction;
    type Template = SpeakerTakes;
    type State = State;
    type ProbeCache = ProbeCache;

    fn create_template(
        &self,
        previous: Option<&SpeakerTakes>,
        samples: Samples<'_, TakeExtraction>,
    ) -> Result<Result<SpeakerTakes, EnrollmentFailure>, Error> {
        let mut enrollment =
            samples.map(|sample| Ok(sample?.take)).collect::<Result<Vec<_>, Error>>()?;
        enrollment.retain(|take| take.0.seconds() >= MIN_TAKE_SECONDS);
        if let Err(failure) = self.check_take_count(enrollment.len(), previous) {
            return Ok(Err(failure));
        }
        // A reference is made of the first takes that pass, so added ones go first. As many again
        // are kept to replace those that do not pass.
        let SpeakerTakes { enrollment: previous_takes, updates } =
            previous.cloned().unwrap_or_default();
        enrollment.extend(previous_takes);
        enrollment.truncate(2 * self.settings.reference.samples);
        Ok(Ok(SpeakerTakes { enrollment, updates }))
    }

    fn update_template(
        &self,
        template: &SpeakerTakes,
        sample: TakeExtraction,
    ) -> Result<SpeakerTakes, Error> {
        let mut template = template.clone();
        template.updates.push(sample.take);
        // Each has a weight of 1/N, so N ln 2 of them together have half.
        let max_count = (self.settings.reference.samples as f64 * LN_2) as usize;
        template.updates.drain(..template.updates.len().saturating_sub(max_count));
        Ok(template)
    }

    fn update_state(
        &self,
        state: &mut State,
        gallery: &dyn Gallery<SpeakerTakes>,
        changes: &[TemplateChange<SpeakerTakes>],
    ) -> Result<StateUpdate, Error> {
        let keys;
        (*state, keys) = state.apply_changes(gallery, changes, &self.settings.vowels)?;
        Ok(StateUpdate { keys, ..StateUpdate::default() })
    }

    fn score_claims(
        &self,
        context: ScoringContext<'_, Self>,
        probe: &mut ProbeState<Self>,
        claims: &[SpeakerId],
    ) -> ClaimResults {
        let ScoringContext { state, gallery, excluded } = context;
        let speech_seconds = probe.extraction.take.0.seconds();
        let (phrase, vector) = self.align_probe(state, probe)?;
        let (speakers, cohort) = (gallery.list_speakers()?, list_cohort(gallery)?);
        if let Some(&unknown) =
            claims.iter().find(|speaker| speakers.binary_search(speaker).is_err())
        {
            return Err(Error::UnknownSpeaker(unknown).into());
        }
        let load_speaker = |speaker| {
            Ok((gallery.get_person(speaker), TakeVectors::load_rows(gallery, speaker, phrase)?))
        };
        let create_error = || Err(ScoringError::Undecided(UndecidedReason::NoReference));
        let mut results = Vec::from_iter(claims.iter().map(|_| create_error()));
        // An excluded speaker is in the population only for a claim to be them.
        for are_excluded in [false, true] {
            let indices = Vec::from_iter(
                (0..claims.len())
                    .filter(|&index| excluded.contains(&claims[index]) == are_excluded),
            );
            if indices.is_empty() {
                continue;
            }
            let cohort = cohort.iter().copied().filter(|speaker| !excluded.contains(speaker));
            let members =
                BTreeSet::from_iter(cohort.chain(indices.iter().map(|&index| claims[index])));
            let population =
                state.populations.get_or_create(members, &self.settings, load_speaker)?;
            let mut competitor_scores = None;
            for index in
                indices.into_iter().filter(|&index| population.references.contains(claims[index]))
            {
                results[index] = population.references.score_take(
                    claims[index],
                    (vector, speech_seconds),
                    &mut competitor_scores,
                    &[],
                );
            }
        }
        Ok(results)
    }

    fn describe_conditions(
        &self,
        _: ScoringContext<'_, Self>,
        probe: &ProbeState<Self>,
        _: SpeakerId,
    ) -> Result<ClaimConditions, Error> {
        let has_wrong_text = probe.cache.0.as_ref().is_some_and(|alignment| !alignment.is_complete);
        Ok(ClaimConditions { has_wrong_text, ..ClaimConditions::default() })
    }

    /// The cohort, and the other speakers who have the nearest takes.
    fn select_candidates(
        &self,
        context: ScoringContext<'_, Self>,
        probe: &mut ProbeState<Self>,
        min_count: usize,
    ) -> Result<Vec<SpeakerId>, ScoringError> {
        let (phrase, vector) = self.align_probe(context.state, probe)?;
        let cohort = list_cohort(context.gallery)?;
        if cohort.len() < COHORT_SIZE {
            return Ok(cohort);
        }
        // A key that cannot be decoded ranks first, so that scoring reports it.
        let find_nearest_take = |key: &[u8]| {
            decode(key, "an index key").map_or(0.0, |TakeVectors { enrollment, .. }| {
                let distances = enrollment
                    .chunks(phrase.dimension())
                    .map(|take| compute_distance(take, vector));
                distances.fold(f64::INFINITY, f64::min)
            })
        };
        let ranking = context.gallery.find_candidates(VECTOR_INDEX, &find_nearest_take)?;
        let non_cohort_speakers =
            ranking.into_iter().filter(|speaker| cohort.binary_search(speaker).is_err());
        Ok(cohort.iter().copied().chain(non_cohort_speakers.take(min_count)).collect())
    }
}

impl PassPhraseBackend {
    pub(super) fn check_take_count(
        &self,
        take_count: usize,
        previous: Option<&SpeakerTakes>,
    ) -> Result<(), EnrollmentFailure> {
        let min_take_count = previous.map_or(self.settings.reference.initial_samples, |_| 1);
        if take_count < min_take_count {
            return Err(EnrollmentFailure::InsufficientTakes { take_count, min_take_count });
        }
        Ok(())
    }

    fn align_probe<'a>(
        &self,
        state: &'a State,
        ProbeState { extraction, cache }: &'a mut ProbeState<Self>,
    ) -> Result<(&'a Phrase, &'a [f64]), ScoringError> {
        let take = &extraction.take.0;
        UndecidedReason::check_speech(take.seconds(), MIN_TAKE_SECONDS)
            .map_err(ScoringError::Undecided)?;
        let phrase = state.load_phrase(&self.settings.vowels)?;
        let phrase = phrase.ok_or(ScoringError::Undecided(UndecidedReason::NoReference))?;
        cache.0.take_if(|alignment| alignment.phrase_id != state.phrase_id);
        let Alignment { vector, .. } = cache.0.get_or_insert_with(|| {
            let vector = phrase.vector(take);
            Alignment {
                phrase_id: state.phrase_id,
                is_complete: vector.is_ok() && phrase.is_complete(take),
                vector,
            }
        });
        let vector = vector
            .as_deref()
            .map_err(|&error| ScoringError::Undecided(UndecidedReason::Alignment(error)))?;
        Ok((phrase, vector))
    }
}
