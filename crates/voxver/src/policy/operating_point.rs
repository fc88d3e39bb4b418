//! A policy at one false-accept rate, and its decisions.

use serde::Serialize;

use super::conditions::ScoredClaim;
use super::decision_policy::DecisionPolicy;
use super::rule::DecisionRule;
use crate::decision::{Decision, VerificationResult};
use crate::error::Error;
use crate::reason::{RejectionReason, UndecidedReason};

/// A threshold of a [`DecisionPolicy`], and the false-accept rate that it is meant to give.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct OperatingPoint {
    /// The base, which each claim's conditions move.
    pub threshold: f64,
    /// A fraction.
    pub false_accept: f64,
    /// It replaces every claim's threshold.
    #[serde(skip)]
    fixed_threshold: Option<f64>,
    #[serde(skip)]
    policy: DecisionPolicy,
}

/// The policy's own threshold, at [`OperatingPoint::DEFAULT_RATE`].
impl From<DecisionPolicy> for OperatingPoint {
    fn from(policy: DecisionPolicy) -> Self {
        Self {
            threshold: policy.threshold,
            false_accept: Self::DEFAULT_RATE,
            fixed_threshold: None,
            policy,
        }
    }
}

impl OperatingPoint {
    /// The false-accept rate that a policy's own threshold is set for.
    pub const DEFAULT_RATE: f64 = 0.01;

    /// A point of the same policy, where `threshold` was measured to give `false_accept`.
    pub(crate) fn with_threshold(self, threshold: f64, false_accept: f64) -> Self {
        Self { threshold, false_accept, ..self }
    }

    /// The point that `rule` asks for, on the same curve.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`] if the rate or the threshold is out of range.
    pub fn with_rule(self, rule: impl Into<DecisionRule>) -> Result<Self, Error> {
        match rule.into() {
            DecisionRule::Default => Ok(self),
            DecisionRule::FalseAccept(rate) => {
                Error::check_range("the false-accept rate", rate, 1e-6..=0.2)
                    .map(|()| self.move_to(rate))
            }
            DecisionRule::Threshold(threshold) => {
                Error::check_range("the threshold", threshold, -1e6..=1e6)?;
                Ok(Self { fixed_threshold: Some(threshold), ..self })
            }
            DecisionRule::ClosedSet => {
                Ok(Self { fixed_threshold: Some(f64::NEG_INFINITY), ..self })
            }
        }
    }

    pub(crate) fn move_to(self, false_accept: f64) -> Self {
        let [old, new] =
            [self.false_accept, false_accept].map(|rate| self.policy.model.evaluate_curve(rate));
        self.with_threshold(self.threshold + new - old, false_accept)
    }

    /// The point for open-set identification among `speaker_count` speakers. An impostor has one
    /// trial against each, and every other speaker counts twice, since similar voices pass
    /// repeatedly.
    pub fn for_identification(self, speaker_count: usize) -> Self {
        self.move_to(self.false_accept / (2 * speaker_count.max(1) - 1) as f64)
    }

    /// The score above which `claim` is accepted.
    pub fn compute_threshold(self, claim: &ScoredClaim) -> f64 {
        let (shift, scale) = self.policy.model.locate_tail(claim);
        let rate_term = (scale - 1.0) * self.policy.model.evaluate_curve(self.false_accept);
        self.fixed_threshold.unwrap_or(self.threshold + shift + rate_term)
    }

    /// How far the score is above its threshold, on a scale that all conditions share.
    pub(crate) fn compute_scaled_margin(self, claim: &ScoredClaim) -> f64 {
        (claim.score - self.compute_threshold(claim)) / self.policy.model.locate_tail(claim).1
    }

    /// Decides a claim that has a score.
    pub fn decide(self, claim: &ScoredClaim) -> VerificationResult {
        self.decide_partial(claim, None)
    }

    /// With a `failure`, the claim's score means nothing.
    pub(crate) fn decide_partial(
        self,
        claim: &ScoredClaim,
        failure: Option<UndecidedReason>,
    ) -> VerificationResult {
        let DecisionPolicy { min_speaker_count, min_speech_seconds, .. } = self.policy;
        let (speaker_count, threshold) =
            (claim.competitor_count + 1, self.compute_threshold(claim));
        let enrollment_quality = claim.conditions.enrollment_quality;
        let reason = (speaker_count < min_speaker_count)
            .then_some(UndecidedReason::InsufficientSpeakers { speaker_count, min_speaker_count })
            .or(failure)
            .or(claim.conditions.has_wrong_text.then_some(UndecidedReason::IncompletePhrase))
            .or(UndecidedReason::check_speech(claim.speech_seconds, min_speech_seconds).err())
            .or(self.policy.find_problem(claim.quality).map(UndecidedReason::Quality))
            .or(self
                .policy
                .find_problem(enrollment_quality)
                .map(UndecidedReason::EnrollmentQuality));
        let decision = match reason {
            Some(reason) => Decision::Undecided(reason),
            None if claim.score > threshold => Decision::Accept,
            None => Decision::Reject,
        };
        let calibrate = |[slope, offset]: [f64; 2]| {
            slope * Self::from(self.policy).compute_scaled_margin(claim) + offset
        };
        VerificationResult {
            decision,
            score: failure.is_none().then_some(claim.score),
            threshold,
            speech_seconds: claim.speech_seconds,
            log_likelihood_ratio: self
                .policy
                .model
                .likelihood_ratio
                .filter(|_| reason.is_none())
                .map(calibrate),
            quality: claim.quality,
            enrollment_quality,
            rejection: (decision == Decision::Reject).then_some(RejectionReason::LowScore),
        }
    }
}
