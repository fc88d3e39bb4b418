//! The paper's verifier as a back end.
//!
//! Its references depend on one another and on the order of all enrollments and updates, so they are
//! the shared state, and a template only carries samples to it.

use std::iter::zip;

use super::references::{CompetitorScores, References};
use super::settings::Settings;
use super::vector_source::{AlignedTake, VectorSource, get_precomputed};
use crate::dsp::AlignmentError;
use crate::error::Error;
use crate::failure::{EnrollmentFailure, ScoringError};
use crate::features::Features;
use crate::formant;
use crate::pipeline::{
    Backend, ClaimResults, Gallery, ProbeState, Samples, ScoringContext, StateUpdate,
    TemplateChange,
};
use crate::reason::UndecidedReason;
use crate::speaker_id::SpeakerId;

pub(crate) struct ReferenceBackend {
    pub(crate) settings: Settings,
}

/// The samples of a speaker's enrollment, or of their latest update.
pub(crate) struct LatestSamples(Vec<Features>);

#[derive(Clone, Default)]
pub(crate) struct State {
    source: VectorSource,
    /// `None` until the first enrollment.
    references: Option<References>,
}

#[derive(Clone, Default)]
pub(crate) struct ProbeCache {
    take: Option<AlignedTake>,
    competitor_scores: Option<CompetitorScores>,
}

impl Backend for ReferenceBackend {
    type Extraction = Features;
    type Template = LatestSamples;
    type State = State;
    type ProbeCache = ProbeCache;

    fn create_template(
        &self,
        _: Option<&LatestSamples>,
        samples: Samples<'_, Features>,
    ) -> Result<Result<LatestSamples, EnrollmentFailure>, Error> {
        Ok(Ok(LatestSamples(samples.map(|sample| sample?.load()).collect::<Result<_, _>>()?)))
    }

    fn update_template(&self, _: &LatestSamples, sample: Features) -> Result<LatestSamples, Error> {
        Ok(LatestSamples(vec![sample]))
    }

    /// The changes are one update, or any number of enrollments.
    fn update_state(
        &self,
        state: &mut State,
        gallery: &dyn Gallery<LatestSamples>,
        changes: &[TemplateChange<LatestSamples>],
    ) -> Result<StateUpdate, Error> {
        if let [TemplateChange { speaker, previous: Some(_), current }] = changes {
            let LatestSamples(samples) = current.as_deref().ok_or(Error::CannotRemove)?;
            let vector = state.source.extract_vector(&samples[0])?.map_err(Error::Alignment)?;
            let references = state.references.as_mut().ok_or(Error::UnknownSpeaker(*speaker))?;
            return references.update(*speaker, &vector).map(|()| StateUpdate::default());
        }
        let speakers = changes
            .iter()
            .filter_map(|change| Some((change.speaker, &change.current.as_ref()?.0[..])));
        let failures = self.enroll_speakers(state, gallery, &Vec::from_iter(speakers))?;
        Ok(StateUpdate { failures, ..StateUpdate::default() })
    }

    fn score_claims(
        &self,
        context: ScoringContext<'_, Self>,
        ProbeState { extraction, cache }: &mut ProbeState<Self>,
        claims: &[SpeakerId],
    ) -> ClaimResults {
        let Some(references) = &context.state.references else {
            return Ok(claims
                .iter()
                .map(|&speaker| Err(Error::UnknownSpeaker(speaker).into()))
                .collect());
        };
        let VectorSource::Phrase(aligner) = &context.state.source else {
            let vector = get_precomputed(extraction)?;
            return Ok(claims
                .iter()
                .map(|&speaker| references.score_vector(speaker, vector))
                .collect());
        };
        let AlignedTake { vector, speech_seconds, .. } =
            aligner.align_probe(extraction, &mut cache.take)?;
        let vector = vector.as_deref().map_err(|&error| match error {
            AlignmentError::NoSpeech => ScoringError::NoSpeech,
            error => ScoringError::Undecided(UndecidedReason::Alignment(error)),
        })?;
        let score_claim = |&speaker: &SpeakerId| {
            references.score_take(
                speaker,
                (vector, *speech_seconds),
                &mut cache.competitor_scores,
                context.excluded,
            )
        };
        Ok(claims.iter().map(score_claim).collect())
    }
}

impl ReferenceBackend {
    fn enroll_speakers(
        &self,
        state: &mut State,
        gallery: &dyn Gallery<LatestSamples>,
        speakers: &[(SpeakerId, &[Features])],
    ) -> Result<Vec<(SpeakerId, EnrollmentFailure)>, Error> {
        let source = match state.references.as_ref().is_none_or(References::is_empty) {
            true => VectorSource::train(
                speakers.iter().flat_map(|&(_, samples)| samples),
                &self.settings,
            )?,
            false => Ok(state.source.clone()),
        };
        let source = match source {
            Ok(source) => source,
            Err(error) => {
                return Ok(speakers
                    .iter()
                    .map(|&(speaker, _)| (speaker, EnrollmentFailure::NoPhrase(error)))
                    .collect());
            }
        };
        let vectors = speakers.iter().map(|(_, samples)| source.extract_vectors(samples));
        let vectors = vectors.collect::<Result<Vec<_>, _>>()?;
        let enrollments = zip(speakers, &vectors).map(|(&(speaker, _), vectors)| {
            (speaker, gallery.get_person(speaker), vectors.rows.view())
        });
        let references = match &mut state.references {
            Some(references) => references,
            empty => empty.insert(References::new(&self.settings)?),
        };
        let failures = references.enroll(&Vec::from_iter(enrollments))?;
        state.source = source;

        let failures = zip(speakers, vectors).zip(failures).filter_map(
            |((&(speaker, _), vectors), failure)| {
                let failure = match (failure?, vectors.first_error) {
                    (
                        formant::EnrollmentFailure::TooFewSamples {
                            sample_count,
                            min_sample_count,
                        },
                        Some(first_error),
                    ) => EnrollmentFailure::UnalignedTakes {
                        aligned_count: sample_count,
                        min_take_count: min_sample_count,
                        first_error,
                    },
                    (failure, _) => failure.into(),
                };
                Some((speaker, failure))
            },
        );
        Ok(failures.collect())
    }
}
