//! Comparing recordings with one another, with nobody enrolled.

use std::iter::once;
use std::sync::Arc;

use super::backend::{Backend, ProbeState, ScoringContext, TemplateChange};
use super::claims::ClaimOutcome;
use super::extractor::{ExtractionMode, Extractor};
use super::memory_gallery::MemoryGallery;
use super::stages::Stages;
use crate::audio_input::AudioInput;
use crate::decision::{Decision, VerificationResult};
use crate::error::Error;
use crate::policy::{OperatingPoint, ScoredClaim};
use crate::reason::UndecidedReason;
use crate::speaker_id::SpeakerId;

impl<E: Extractor, B: Backend<Extraction = E::Extraction>> Stages<E, B> {
    /// Enrolls the first recording alone, and verifies the second.
    pub(super) fn compare_pair(
        &self,
        pair: [AudioInput<'_>; 2],
        point: OperatingPoint,
    ) -> Result<VerificationResult, Error> {
        let policy = self.policy.as_ref().filter(|policy| policy.min_speaker_count <= 1);
        let min_seconds = policy.ok_or(Error::CannotCompare)?.min_speech_seconds;
        let mut extractions = self.extractor.extract_batch(&pair, ExtractionMode::Probe)?;
        if !self.backend.can_compare_probes([&extractions[0], &extractions[1]]) {
            extractions = self.extractor.extract_batch(&pair, ExtractionMode::Complete)?;
        }
        let durations =
            extractions.iter().map(|extraction| self.extractor.measure_speech(extraction));
        let speech_seconds = durations.fold(f64::INFINITY, f64::min);
        let reason = UndecidedReason::InsufficientSpeech { seconds: speech_seconds, min_seconds };

        let probes = &mut [ProbeState::new(extractions.remove(1))];
        let mut result = match self.score_against(extractions.remove(0), probes)? {
            Some(outcomes) => outcomes[0].decide(point),
            None => point.decide_partial(&ScoredClaim::default(), Some(reason)),
        };
        if speech_seconds < min_seconds {
            (result.decision, result.rejection, result.log_likelihood_ratio) =
                (Decision::Undecided(reason), None, None);
        }
        Ok(VerificationResult { speech_seconds, ..result })
    }

    /// For each extraction as an enrollment, the claim of each one as a probe, if it has a score.
    pub(super) fn score_pairs(
        &self,
        extractions: &[&E::Extraction],
    ) -> Result<Vec<Vec<Option<ScoredClaim>>>, Error> {
        let mut probes = Vec::from_iter(
            extractions.iter().map(|&extraction| ProbeState::new(extraction.clone())),
        );
        let score_row = |&enrollment: &&E::Extraction| {
            Ok(match self.score_against(enrollment.clone(), &mut probes)? {
                Some(outcomes) => outcomes.into_iter().map(ClaimOutcome::into_scored).collect(),
                None => vec![None; extractions.len()],
            })
        };
        extractions.iter().map(score_row).collect()
    }

    /// Each probe's claim to be the only enrolled speaker. `None` if they cannot be enrolled.
    fn score_against(
        &self,
        enrollment: E::Extraction,
        probes: &mut [ProbeState<B>],
    ) -> Result<Option<Vec<ClaimOutcome>>, Error> {
        let Ok(template) = self.backend.create_template(None, &mut once(Ok(enrollment)))? else {
            return Ok(None);
        };
        let (speaker, current) = (SpeakerId(0), Some(Arc::new(template)));
        let (mut gallery, mut state) = (MemoryGallery::new(), B::State::default());
        gallery.set_template(speaker, 0, current.clone());
        let change = TemplateChange { speaker, previous: None, current };
        let update = self.backend.update_state(&mut state, &gallery, &[change])?;
        update.keys.into_iter().for_each(|key| gallery.set_key(key));
        let context = ScoringContext { state: &state, gallery: &gallery, excluded: &[] };
        probes
            .iter_mut()
            .map(|probe| self.score_claim(context, probe, speaker))
            .collect::<Result<_, _>>()
            .map(Some)
    }
}
