//! Verification, update and identification.

use super::error::Error;
use super::handle::Store;
use super::recording::{Recording, RecordingChecks};
use super::results::{Change, Update};
use super::tables::{FingerprintScope, Tables};
use super::voices::Purpose;
use crate::audio_input::AudioInput;
use crate::decision::{Decision, Identification, VerificationResult};
use crate::pipeline::stored::{GallerySession, Sample};
use crate::pipeline::{DuplicateTolerance, ExtractionMode};
use crate::policy::DecisionRule;
use crate::reason::{RejectionReason, UndecidedReason};
use crate::speaker_id::SpeakerId;

/// An update's false-accept rate is a verification's divided by this.
const UPDATE_RATE_DIVISOR: f64 = 10.0;

/// `audio` is an `&Audio` or an `&audio::Source`: see [`AudioInput`].
///
/// `rule` is a [`DecisionRule`], or an `Option` of the false-accept rate as a fraction. With `None`
/// the store's own rate is used.
impl Store {
    /// Decides whether the recording is of the speaker enrolled as `name`. Audio that went into
    /// their template is rejected, and a recording with a second voice is undecided.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownName`], or [`Error::Input`] for a rate that is out of range.
    pub fn verify<'a>(
        &self,
        name: &str,
        audio: impl Into<AudioInput<'a>>,
        rule: impl Into<DecisionRule>,
    ) -> Result<VerificationResult, Error> {
        let rule = rule.into();
        let decide = |tables: &Tables<'_>, session: &dyn GallerySession, sample: &Sample| {
            let speaker = tables.get_id(name)?;
            let result =
                session.score_claim(sample, speaker)?.decide(tables.select_operating_point(rule)?);
            Ok((result, Some(speaker), ()))
        };
        Ok(self.decide_probe(audio.into(), true, decide)?.0)
    }

    /// Verifies, and adapts the speaker's template to the recording if its score is well above the
    /// threshold and all of it is their voice. The updates never outweigh the enrollment.
    ///
    /// # Errors
    ///
    /// As [`verify`](Self::verify).
    pub fn verify_and_update<'a>(
        &self,
        name: &str,
        audio: impl Into<AudioInput<'a>>,
        rule: impl Into<DecisionRule>,
    ) -> Result<(VerificationResult, Update), Error> {
        let rule = rule.into();
        let recording =
            self.extract_recordings(&[audio.into()], ExtractionMode::Complete)?.remove(0);
        let Recording { sample, checks } = &recording;
        self.write(|tables| {
            let speaker = tables.get_id(name)?;
            let (result, template) = tables.with_session(|session| {
                let claim = session.score_claim(sample, speaker)?;
                let result = claim.decide(tables.select_operating_point(rule)?);
                let result = tables.apply_checks(session, speaker, checks, result)?;
                // From the store's own point, so that a high rate for one claim cannot corrupt a template.
                let point = tables.select_operating_point(DecisionRule::Default)?;
                let strict = claim.decide(point.move_to(point.false_accept / UPDATE_RATE_DIVISOR));
                let template = if result.rejection == Some(RejectionReason::KnownAudio) {
                    Err(Update::Duplicate)
                } else if result.decision != Decision::Accept {
                    Err(Update::NotAccepted)
                } else if strict.decision != Decision::Accept {
                    Err(Update::BelowThreshold(strict.threshold))
                } else if tables.contains_duplicate(speaker, sample, DuplicateTolerance::Lossy)?
                    || tables.has_known_audio(
                        speaker,
                        &checks.fingerprint,
                        FingerprintScope::All,
                    )?
                {
                    Err(Update::Duplicate)
                } else if tables.has_other_voice(
                    session,
                    speaker,
                    &checks.windows,
                    Purpose::Update,
                )? {
                    Err(Update::SecondVoice)
                } else {
                    Ok(session.update_template(speaker, sample)?)
                };
                Ok((result, template))
            })?;
            if let Ok(template) = &template {
                tables.push_template(speaker, Change::Update, template, [&recording])?;
            }
            Ok((result, template.err().unwrap_or(Update::Applied)))
        })
    }

    /// Finds which enrolled speaker the recording is of, if any. The best one is checked as by
    /// [`verify`](Self::verify), unless the rule is [`DecisionRule::ClosedSet`].
    ///
    /// # Errors
    ///
    /// [`Error::Input`] for a rate that is out of range.
    pub fn identify<'a>(
        &self,
        audio: impl Into<AudioInput<'a>>,
        rule: impl Into<DecisionRule>,
    ) -> Result<Identification, Error> {
        let rule = rule.into();
        let decide = |tables: &Tables<'_>, session: &dyn GallerySession, sample: &Sample| {
            let Identification { result, candidates } =
                session.rank_candidates(sample)?.decide(tables.select_operating_point(rule)?);
            let names = candidates
                .iter()
                .map(|&(speaker, score)| Ok((tables.get_speaker(speaker)?.name, score)));
            Ok((
                result,
                candidates.first().map(|&(speaker, _)| speaker),
                names.collect::<Result<_, Error>>()?,
            ))
        };
        let (result, candidates) =
            self.decide_probe(audio.into(), rule != DecisionRule::ClosedSet, decide)?;
        Ok(Identification { result, candidates })
    }

    pub(super) fn extract_sample(
        &self,
        audio: AudioInput<'_>,
        mode: ExtractionMode,
    ) -> Result<Sample, Error> {
        Ok(self.pipeline.stored.extract(&[audio], mode)?.remove(0))
    }

    /// Extracts as much of `audio` as the gallery needs, outside any transaction, and lets `decide`
    /// give a result and its speaker. If `is_checked`, a recording that would be accepted is then
    /// analysed, and decided again with its checks.
    fn decide_probe<T>(
        &self,
        audio: AudioInput<'_>,
        is_checked: bool,
        decide: impl Fn(
            &Tables<'_>,
            &dyn GallerySession,
            &Sample,
        ) -> Result<(VerificationResult, Option<SpeakerId>, T), Error>,
    ) -> Result<(VerificationResult, T), Error> {
        let mut mode =
            self.read(|tables| tables.with_session(|session| Ok(session.select_probe_mode()?)))?;
        let (mut sample, mut checks) = (self.extract_sample(audio, mode)?, None);
        loop {
            let outcome = self.read(|tables| {
                tables.with_session(|session| {
                    // An enrollment during the extraction may have changed it.
                    mode = session.select_probe_mode()?;
                    if sample.mode < mode {
                        return Ok(None);
                    }
                    let (result, speaker, details) = decide(tables, session, &sample)?;
                    let speaker = speaker.filter(|_| {
                        is_checked && result.decision == Decision::Accept && tables.has_checks()
                    });
                    match (speaker, &checks) {
                        (None, _) => Ok(Some((result, details))),
                        (Some(_), None) => Ok(None),
                        (Some(speaker), Some(checks)) => Ok(Some((
                            tables.apply_checks(session, speaker, checks, result)?,
                            details,
                        ))),
                    }
                })
            })?;
            match outcome {
                Some(outcome) => return Ok(outcome),
                None if sample.mode < mode => {
                    (sample, checks) = (self.extract_sample(audio, mode)?, None);
                }
                None => {
                    checks = Some(self.analyse_recording(audio, sample.quality, sample.mode)?);
                }
            }
        }
    }
}

impl Tables<'_> {
    fn has_checks(&self) -> bool {
        let policy = &self.pipeline.policy;
        policy.max_fingerprint_distance.is_some() || policy.second_voice.is_some()
    }

    /// The result, unless it accepts known audio or a second voice.
    fn apply_checks(
        &self,
        session: &dyn GallerySession,
        speaker: SpeakerId,
        checks: &RecordingChecks,
        mut result: VerificationResult,
    ) -> Result<VerificationResult, Error> {
        if result.decision != Decision::Accept {
            return Ok(result);
        } else if self.has_known_audio(speaker, &checks.fingerprint, FingerprintScope::Current)? {
            (result.decision, result.rejection) =
                (Decision::Reject, Some(RejectionReason::KnownAudio));
        } else if self.has_other_voice(session, speaker, &checks.windows, Purpose::Claim)? {
            result.decision = Decision::Undecided(UndecidedReason::SecondVoice);
        }
        Ok(result)
    }
}
