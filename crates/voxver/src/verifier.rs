//! A system on a gallery in memory.

use std::fmt;

use crate::decision::{Identification, VerificationResult};
use crate::error::Error;
use crate::failure::{EnrollmentFailure, ScoringError};
use crate::features::{Enrollment, Features};
use crate::front_end::FrontEnd;
use crate::pipeline::in_memory::MemoryPipeline;
use crate::pipeline::{ClaimResults, Pipeline, TrainingCounters};
use crate::policy::{DecisionRule, OperatingPoint, ScoredClaim};
use crate::probe::Probe;
use crate::speaker_id::SpeakerId;
use crate::systems::System;

/// The speakers enrolled under one [`System`], in memory.
///
/// The [crate's front page](crate) has an example.
pub struct Verifier(Box<dyn MemoryPipeline>);

impl Verifier {
    /// A verifier with nobody enrolled.
    ///
    /// # Errors
    ///
    /// Those of [`System::check`], or [`Error::NoBackground`] if the system
    /// [needs background speakers](System::needs_background).
    pub fn new(system: &System) -> Result<Self, Error> {
        Self::with_background(system, &[])
    }

    /// A verifier with nobody enrolled, which is trained on background speakers.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new) and [`enroll`](Self::enroll).
    pub fn with_background(system: &System, background: &[Enrollment]) -> Result<Self, Error> {
        system.create_memory_pipeline(background).map(Self)
    }

    /// A verifier with nobody enrolled, which scores and decides as a [`Store`](crate::Store) of
    /// the same pipeline does. Unlike a store, it does not screen enrollments.
    pub fn from_pipeline(pipeline: &Pipeline) -> Self {
        Self(pipeline.in_memory.clone_box())
    }

    /// Enrolls speakers together, and returns the result for each, in order.
    ///
    /// # Errors
    ///
    /// If a sample is of the wrong kind or dimension, or is not finite. Then nobody is enrolled.
    pub fn enroll(
        &mut self,
        enrollments: &[Enrollment],
    ) -> Result<Vec<Result<SpeakerId, EnrollmentFailure>>, Error> {
        self.0.enroll(enrollments)
    }

    /// A finite score for the claim that `probe` is `speaker`. Higher means the same speaker.
    ///
    /// # Errors
    ///
    /// Why the claim has no score.
    pub fn score(&self, speaker: SpeakerId, probe: &mut Probe) -> Result<f64, ScoringError> {
        Ok(self.score_claims(&[speaker], probe)?.remove(0)?.score)
    }

    /// The comparison of `probe` with each of `speakers`, which is faster than one at a time.
    ///
    /// # Errors
    ///
    /// Why the probe has no score at all.
    pub fn score_claims(&self, speakers: &[SpeakerId], probe: &mut Probe) -> ClaimResults {
        self.0.score_claims(probe, speakers)
    }

    /// Decides the claim that `probe` is `speaker`, at 1% of false accepts unless `rule` differs.
    /// Unlike a store, it does not check for known audio or a second voice.
    ///
    /// # Errors
    ///
    /// [`Error::CannotDecide`] if the verifier has no decision policy, which only `campplus`, `gmm-ubm` and a
    /// [pipeline](Self::from_pipeline) have. Otherwise, those of [`ScoringError::Invalid`].
    pub fn verify(
        &self,
        speaker: SpeakerId,
        probe: &mut Probe,
        rule: impl Into<DecisionRule>,
    ) -> Result<VerificationResult, Error> {
        let point = self.select_operating_point(rule.into())?;
        Ok(self.0.score_claim(probe, speaker)?.decide(point))
    }

    /// The claim's score with the conditions that its threshold depends on, or `None` if it has no
    /// score. A [`ThresholdModel`](crate::policy::ThresholdModel) is fitted on these.
    ///
    /// # Errors
    ///
    /// As [`verify`](Self::verify).
    pub fn measure_claim(
        &self,
        speaker: SpeakerId,
        probe: &mut Probe,
    ) -> Result<Option<ScoredClaim>, Error> {
        Ok(self.0.score_claim(probe, speaker)?.into_scored())
    }

    /// Finds which enrolled speaker `probe` is, if any.
    ///
    /// # Errors
    ///
    /// As [`verify`](Self::verify).
    pub fn identify(
        &self,
        probe: &mut Probe,
        rule: impl Into<DecisionRule>,
    ) -> Result<Identification<SpeakerId>, Error> {
        let point = self.select_operating_point(rule.into())?;
        Ok(self.0.rank_candidates(probe)?.decide(point))
    }

    /// Prepares several probes, each to be scored against its speakers. No score depends on this,
    /// but a dozen short recordings are analysed faster together than one at a time.
    ///
    /// # Errors
    ///
    /// Those that [`score`](Self::score) would give as [`ScoringError::Invalid`], if it meets one.
    pub fn prepare(&self, claims: &mut [(&mut Probe, &[SpeakerId])]) -> Result<(), Error> {
        self.0.prepare(claims)
    }

    /// Adapts a speaker's template to an utterance that the caller has accepted as theirs.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownSpeaker`], or as [`enroll`](Self::enroll).
    pub fn update(&mut self, speaker: SpeakerId, utterance: &Features) -> Result<(), Error> {
        self.0.update(speaker, utterance)
    }

    /// Removes a speaker from the gallery and from the state. The others' scores become, to
    /// rounding, what they would have been without them.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownSpeaker`] or [`Error::CannotRemove`].
    pub fn remove(&mut self, speaker: SpeakerId) -> Result<(), Error> {
        self.0.remove(speaker)
    }

    /// A verifier in which only `speakers` are enrolled, under the same ids. It shares their
    /// templates, and probes keep their caches between the two.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownSpeaker`], or [`Error::CannotDecide`] as for [`verify`](Self::verify).
    pub fn select_speakers(&self, speakers: &[SpeakerId]) -> Result<Self, Error> {
        self.0.select_speakers(speakers).map(Self)
    }

    /// The front end whose features it takes.
    pub fn front_end(&self) -> FrontEnd {
        self.0.front_end()
    }

    /// Runs the extractor ahead of time. Any verifier with the same
    /// [`extractor_hash`](Self::extractor_hash) takes the result in place of `features`.
    ///
    /// # Errors
    ///
    /// As [`enroll`](Self::enroll).
    pub fn extract(&self, features: &Features) -> Result<Features, Error> {
        self.0.extract(features)
    }

    /// A BLAKE3 hash of the extractor's settings and weights, to key a cache of extractions.
    pub fn extractor_hash(&self) -> [u8; 32] {
        self.0.extractor_hash()
    }

    /// The training done so far.
    pub fn training_counters(&self) -> TrainingCounters {
        self.0.training_counters()
    }

    fn select_operating_point(&self, rule: DecisionRule) -> Result<OperatingPoint, Error> {
        let policy = self.0.policy().ok_or(Error::CannotDecide)?;
        OperatingPoint::from(policy).with_rule(rule)
    }
}

impl Clone for Verifier {
    fn clone(&self) -> Self {
        Self(self.0.clone_box())
    }
}

impl fmt::Debug for Verifier {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Verifier");
        fields.field("training_counters", &self.training_counters()).finish_non_exhaustive()
    }
}
