//! What a store's methods return. Each serialises to the JSON that the command prints.

use std::fmt;

use serde::ser::{SerializeMap, SerializeStruct};
use serde::{Serialize, Serializer};

use crate::failure::SampleRejection;
use crate::policy::OperatingPoint;

/// An enrolled speaker.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Speaker {
    /// As it was given.
    pub name: String,
    /// How much speech their template is made of.
    pub speech_seconds: f64,
    /// The latest change to the template.
    pub change: Change,
    /// Its time, in UTC, such as `2026-03-01T09:30:00Z`.
    pub changed_at: String,
}

/// A change to a speaker's template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    /// The first enrollment.
    Enroll,
    /// Samples were added.
    Add,
    /// A new enrollment replaced it.
    Replace,
    /// It was adapted to a verified recording.
    Update,
}

impl Change {
    pub(super) const ALL: [Self; 4] = [Self::Enroll, Self::Add, Self::Replace, Self::Update];

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Enroll => "enroll",
            Self::Add => "add",
            Self::Replace => "replace",
            Self::Update => "update",
        }
    }
}

/// An enrollment that has been committed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Enrolled {
    /// The speaker after it.
    #[serde(flatten)]
    pub speaker: Speaker,
    /// The samples that were not used, each with its index among those given.
    #[serde(rename = "left_out", serialize_with = "serialize_rejections")]
    pub rejections: Vec<(usize, SampleRejection)>,
}

fn serialize_rejections<S: Serializer>(
    rejections: &[(usize, SampleRejection)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Fields {
        index: usize,
        reason: SampleRejection,
    }
    serializer.collect_seq(rejections.iter().map(|&(index, reason)| Fields { index, reason }))
}

/// The result of an update. It serialises as `updated` and, if that is false, `not_updated_because`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Update {
    /// The template was adapted to the recording.
    Applied,
    /// The claim was rejected or undecided.
    NotAccepted,
    /// The claim was accepted, but an update needs a score above this threshold.
    BelowThreshold(f64),
    /// The recording has gone into the template before.
    Duplicate,
    /// The claim was accepted, but a part of the recording may be another voice.
    SecondVoice,
}

impl fmt::Display for Update {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Applied => write!(formatter, "updated"),
            Self::NotAccepted => write!(formatter, "the claim was not accepted"),
            Self::BelowThreshold(threshold) => {
                write!(formatter, "an update needs a score above {threshold:.2}")
            }
            Self::SecondVoice => write!(formatter, "a part of the recording may be another voice"),
            Self::Duplicate => {
                write!(formatter, "the recording duplicates one of the speaker's samples")
            }
        }
    }
}

impl Serialize for Update {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("updated", &(*self == Self::Applied))?;
        if *self != Self::Applied {
            fields.serialize_entry("not_updated_because", &self.to_string())?;
        }
        fields.end()
    }
}

/// A threshold that was set from labelled recordings, and its error rates on them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Calibration {
    /// The base threshold, and the requested rate.
    pub point: OperatingPoint,
    /// The non-target trials that were accepted.
    pub false_accepts: ErrorCount,
    /// The target trials that were rejected or undecided.
    pub false_rejects: ErrorCount,
    /// For `identify`: the recordings that got a name with their speaker not enrolled, and those
    /// that did not get their own. Only [`Store::calibrate`](crate::Store::calibrate) gives them.
    pub identification_errors: Option<[ErrorCount; 2]>,
}

impl Calibration {
    /// The base threshold, which each claim's conditions move.
    pub fn threshold(&self) -> f64 {
        self.point.threshold
    }
}

impl Serialize for Calibration {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Calibration", 8)?;
        fields.serialize_field("threshold", &self.threshold())?;
        fields.serialize_field("target_false_accept", &self.point.false_accept)?;
        fields.serialize_field("false_accept", &self.false_accepts.rate())?;
        fields.serialize_field("false_reject", &self.false_rejects.rate())?;
        fields.serialize_field("impostor_trials", &self.false_accepts.trials)?;
        fields.serialize_field("true_trials", &self.false_rejects.trials)?;
        let get_rate = |index: usize| self.identification_errors.map(|counts| counts[index].rate());
        fields.serialize_field("false_positive_identification", &get_rate(0))?;
        fields.serialize_field("false_negative_identification", &get_rate(1))?;
        fields.end()
    }
}

/// The errors in a number of trials.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct ErrorCount {
    /// How many were errors.
    pub errors: u32,
    /// How many there were.
    pub trials: u32,
}

impl ErrorCount {
    /// As a fraction.
    pub fn rate(self) -> f64 {
        f64::from(self.errors) / f64::from(self.trials)
    }
}
