//! Verification and identification, on any gallery.

use std::iter::zip;

use super::backend::{Backend, ProbeState, ScoringContext};
use super::extractor::Extractor;
use super::stages::Stages;
use crate::decision::{Comparison, Decision, Identification, VerificationResult};
use crate::error::Error;
use crate::failure::ScoringError;
use crate::policy::{OperatingPoint, ScoredClaim};
use crate::reason::{RejectionReason, UndecidedReason};
use crate::speaker_id::SpeakerId;

/// The fewest speakers that identification scores in full.
pub(super) const SCORED_CANDIDATES: usize = 16;
const LISTED_CANDIDATES: usize = 5;

/// A claim that can be decided at any operating point.
#[derive(Clone, Copy)]
pub(crate) struct ClaimOutcome {
    claim: ScoredClaim,
    /// Why it has no score, if it has none.
    failure: Option<UndecidedReason>,
}

impl ClaimOutcome {
    pub(crate) fn decide(self, point: OperatingPoint) -> VerificationResult {
        point.decide_partial(&self.claim, self.failure)
    }

    pub(crate) fn into_scored(self) -> Option<ScoredClaim> {
        self.failure.is_none().then_some(self.claim)
    }
}

/// The candidates for a probe that could be scored, from the best down.
pub(crate) struct Ranking {
    pub(crate) candidates: Vec<(SpeakerId, ScoredClaim)>,
    best: ClaimOutcome,
    speaker_count: usize,
}

impl Ranking {
    pub(crate) fn decide(&self, point: OperatingPoint) -> Identification<SpeakerId> {
        let mut result = self.best.decide(point.for_identification(self.speaker_count));
        if self.speaker_count == 0 {
            (result.decision, result.rejection) =
                (Decision::Reject, Some(RejectionReason::LowScore));
        }
        let listed_count = if result.margin().is_some() { LISTED_CANDIDATES } else { 0 };
        let listed_candidates = self.candidates.iter().take(listed_count);
        Identification {
            result,
            candidates: listed_candidates.map(|&(speaker, claim)| (speaker, claim.score)).collect(),
        }
    }
}

impl<E: Extractor, B: Backend<Extraction = E::Extraction>> Stages<E, B> {
    pub(super) fn score_claim(
        &self,
        context: ScoringContext<'_, B>,
        probe: &mut ProbeState<B>,
        speaker: SpeakerId,
    ) -> Result<ClaimOutcome, Error> {
        let results = self.backend.score_claims(context, probe, &[speaker]);
        match results.and_then(|mut results| results.remove(0)) {
            Ok(comparison) => Ok(ClaimOutcome {
                claim: self.describe_claim(context, probe, speaker, comparison)?,
                failure: None,
            }),
            Err(error) => self.describe_failure(context, probe, error),
        }
    }

    /// Scores at least the `min_count` likeliest speakers.
    pub(super) fn rank_candidates(
        &self,
        context: ScoringContext<'_, B>,
        probe: &mut ProbeState<B>,
        min_count: usize,
    ) -> Result<Ranking, Error> {
        let scoring_result =
            self.backend.select_candidates(context, probe, min_count).and_then(|speakers| {
                Ok(zip(self.backend.score_claims(context, probe, &speakers)?, speakers))
            });
        let (mut candidates, mut first_error) = (Vec::new(), None);
        match scoring_result {
            Ok(results) => {
                for (result, speaker) in results {
                    match result {
                        Ok(comparison) => candidates.push((
                            speaker,
                            self.describe_claim(context, probe, speaker, comparison)?,
                        )),
                        Err(ScoringError::Invalid(error)) => return Err(error),
                        Err(error) => _ = first_error.get_or_insert(error),
                    }
                }
            }
            Err(error) => first_error = Some(error),
        }
        candidates.sort_by(|(_, left), (_, right)| right.score.total_cmp(&left.score));
        let best = match candidates.first() {
            Some(&(_, claim)) => ClaimOutcome { claim, failure: None },
            None => self.describe_failure(
                context,
                probe,
                first_error.unwrap_or(ScoringError::NoSpeech),
            )?,
        };
        Ok(Ranking { best, candidates, speaker_count: context.gallery.count_speakers()? })
    }

    fn describe_claim(
        &self,
        context: ScoringContext<'_, B>,
        probe: &ProbeState<B>,
        speaker: SpeakerId,
        Comparison { score, speech_seconds, competitor_count, narrowband }: Comparison,
    ) -> Result<ScoredClaim, Error> {
        let quality = self.extractor.measure_quality(&probe.extraction);
        let conditions = self.backend.describe_conditions(context, probe, speaker)?;
        Ok(ScoredClaim { score, speech_seconds, quality, competitor_count, narrowband, conditions })
    }

    fn describe_failure(
        &self,
        context: ScoringContext<'_, B>,
        probe: &ProbeState<B>,
        error: ScoringError,
    ) -> Result<ClaimOutcome, Error> {
        let speaker_count = context.gallery.count_speakers()?;
        let min_seconds = self.policy.as_ref().ok_or(Error::CannotDecide)?.min_speech_seconds;
        let reason = match error {
            ScoringError::Invalid(error) => return Err(error),
            ScoringError::Undecided(reason) => reason,
            ScoringError::NoSpeech => {
                UndecidedReason::InsufficientSpeech { seconds: 0.0, min_seconds }
            }
            ScoringError::NoCompetitors => {
                UndecidedReason::InsufficientSpeakers { speaker_count, min_speaker_count: 2 }
            }
            ScoringError::NoCommonParameters => UndecidedReason::NoReference,
        };
        let claim = ScoredClaim {
            speech_seconds: self.extractor.measure_speech(&probe.extraction),
            quality: self.extractor.measure_quality(&probe.extraction),
            competitor_count: speaker_count.saturating_sub(1),
            ..ScoredClaim::default()
        };
        Ok(ClaimOutcome { claim, failure: Some(reason) })
    }
}
