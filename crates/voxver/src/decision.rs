//! Scores and decisions, as results.

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::quality::Quality;
use crate::reason::{RejectionReason, UndecidedReason};

/// A score, and the conditions that a [`DecisionPolicy`](crate::DecisionPolicy) depends on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// Higher means the same speaker. It is a log-likelihood ratio if the system is calibrated.
    pub score: f64,
    /// The speech in the probe; 0 if the back end does not know it.
    pub speech_seconds: f64,
    /// How many other enrolled speakers the score was normalised by.
    pub competitor_count: usize,
    /// Whether it was made in the telephone band, or the probe lacks the top of wideband.
    pub narrowband: bool,
}

impl Comparison {
    /// A wideband comparison.
    pub fn new(score: f64, speech_seconds: f64, competitor_count: usize) -> Self {
        Self { score, speech_seconds, competitor_count, narrowband: false }
    }
}

/// The answer to a claim. It serialises as `accept`, `reject` or `undecided`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decision {
    /// The score is above the threshold.
    Accept,
    /// It is not, or the audio is not new.
    Reject,
    /// The probe does not support a decision. Ask for another recording.
    Undecided(UndecidedReason),
}

impl Decision {
    /// `accept`, `reject` or `undecided`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Accept => "accept",
            Self::Reject => "reject",
            Self::Undecided(_) => "undecided",
        }
    }

    /// Why it is undecided, if it is.
    pub fn reason(self) -> Option<UndecidedReason> {
        if let Self::Undecided(reason) = self { Some(reason) } else { None }
    }
}

impl Serialize for Decision {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// A decision, and the figures behind it. It serialises with a `reason`, a `reason_code` and an
/// `advice` too.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct VerificationResult {
    /// The answer.
    pub decision: Decision,
    /// `None` if the probe could not be scored.
    pub score: Option<f64>,
    /// The score above which the claim would be accepted, in its conditions.
    pub threshold: f64,
    /// The speech in the probe.
    pub speech_seconds: f64,
    /// The score, calibrated for its conditions. `None` if the system or the claim has no such
    /// calibration.
    pub log_likelihood_ratio: Option<f64>,
    /// Of the probe, if it has speech.
    pub quality: Option<Quality>,
    /// Of the template's recordings, if it is known.
    pub enrollment_quality: Option<Quality>,
    /// Why the claim is rejected, if it is.
    pub rejection: Option<RejectionReason>,
}

impl VerificationResult {
    /// How far the score is above the threshold, unless the claim is undecided.
    pub fn margin(&self) -> Option<f64> {
        self.score.filter(|_| self.decision.reason().is_none()).map(|score| score - self.threshold)
    }

    /// Why the claim is not accepted, unless that is only its score.
    pub fn reason(&self) -> Option<String> {
        let rejection = self.rejection.filter(|&reason| reason != RejectionReason::LowScore);
        self.decision
            .reason()
            .map(|reason| reason.to_string())
            .or(rejection.map(|reason| reason.to_string()))
    }

    /// A stable identifier of why the claim is not accepted.
    pub fn reason_code(&self) -> Option<&'static str> {
        self.decision
            .reason()
            .map(UndecidedReason::code)
            .or(self.rejection.map(RejectionReason::code))
    }

    /// What the speaker can do, if the claim is not accepted.
    pub fn advice(&self) -> Option<&'static str> {
        self.decision
            .reason()
            .map(UndecidedReason::advice)
            .or(self.rejection.map(RejectionReason::advice))
    }
}

impl Serialize for VerificationResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("VerificationResult", 10)?;
        fields.serialize_field("decision", &self.decision)?;
        fields.serialize_field("score", &self.score)?;
        fields.serialize_field("threshold", &self.threshold)?;
        fields.serialize_field("speech_seconds", &self.speech_seconds)?;
        fields.serialize_field("reason", &self.reason())?;
        fields.serialize_field("reason_code", &self.reason_code())?;
        fields.serialize_field("advice", &self.advice())?;
        fields.serialize_field("log_likelihood_ratio", &self.log_likelihood_ratio)?;
        fields.serialize_field("quality", &self.quality)?;
        fields.serialize_field("enrollment_quality", &self.enrollment_quality)?;
        fields.end()
    }
}

/// The result of open-set identification. A `Speaker` is a name in a [`Store`](crate::Store), and a
/// [`SpeakerId`](crate::SpeakerId) in a [`Verifier`](crate::Verifier).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Identification<Speaker = String> {
    /// For the first candidate.
    pub result: VerificationResult,
    /// The best five speakers and their scores, from the best down. Empty if it is undecided.
    pub candidates: Vec<(Speaker, f64)>,
}

impl<Speaker> Identification<Speaker> {
    /// The first candidate, if it is accepted.
    pub fn speaker(&self) -> Option<&Speaker> {
        let (speaker, _) = self.candidates.first()?;
        (self.result.decision == Decision::Accept).then_some(speaker)
    }
}

impl Identification {
    /// The name of the first candidate, if it is accepted.
    pub fn name(&self) -> Option<&str> {
        self.speaker().map(String::as_str)
    }
}

impl<Speaker: Serialize> Serialize for Identification<Speaker> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields<'a, Speaker> {
            #[serde(flatten)]
            result: VerificationResult,
            name: Option<&'a Speaker>,
            candidates: Vec<Candidate<'a, Speaker>>,
        }
        #[derive(Serialize)]
        struct Candidate<'a, Speaker> {
            name: &'a Speaker,
            score: f64,
        }
        let candidates =
            self.candidates.iter().map(|(name, score)| Candidate { name, score: *score }).collect();
        Fields { result: self.result, name: self.speaker(), candidates }.serialize(serializer)
    }
}
