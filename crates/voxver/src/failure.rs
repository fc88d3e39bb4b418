//! Why valid input gave no template or no score.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Serialize, Serializer};

use crate::dsp::AlignmentError;
use crate::error::{Error, serialize_error};
use crate::formant;
use crate::reason::{QualityProblem, UndecidedReason};

/// A failure to enroll: why a speaker's samples, though well formed, gave no template.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum EnrollmentFailure {
    /// None of the samples has speech.
    #[error("the enrollment samples have no speech")]
    NoSpeech,
    /// The samples have too little speech in total.
    #[error(
        "the samples have {:.1} s of speech, and {min_seconds:.1} s is needed: record {:.1} s more",
        (seconds * 10.0).floor() / 10.0,
        min_seconds - (seconds * 10.0).floor() / 10.0
    )]
    InsufficientSpeech {
        /// The speech in the usable samples.
        seconds: f64,
        /// The minimum.
        min_seconds: f64,
    },
    /// There are too few speech frames to train a mixture.
    #[error("insufficient speech: {frame_count} frames, minimum {min_frame_count}")]
    InsufficientFrames {
        /// How many there are.
        frame_count: usize,
        /// The minimum.
        min_frame_count: usize,
    },
    /// Too few of the samples are takes of the pass-phrase.
    #[error(
        "{take_count} of the recordings are usable takes of the phrase, and {min_take_count} are \
         needed: record {} more, each in a file of its own",
        min_take_count - take_count
    )]
    InsufficientTakes {
        /// How many are.
        take_count: usize,
        /// The minimum.
        min_take_count: usize,
    },
    /// Too few of the takes can be aligned to the phrase.
    #[error(
        "{aligned_count} takes can be aligned, and {min_take_count} are needed; the first error is: \
         {first_error}"
    )]
    UnalignedTakes {
        /// How many can.
        aligned_count: usize,
        /// The fewest that make a reference.
        min_take_count: usize,
        /// Of the first that cannot.
        first_error: AlignmentError,
    },
    /// The samples at these indices do not match the speaker's other samples.
    #[error("enrollment samples {0:?}, counted from 0, do not match the speaker's other samples")]
    SpeakerMismatch(Vec<usize>),
    /// The sample at this index has two voices.
    #[error("enrollment sample {0}, counted from 0, has more than one voice")]
    SecondVoice(usize),
    /// Too few of the samples are within the range that the system was validated in.
    #[error("{0}: {advice}", advice = .0.advice())]
    Quality(QualityProblem),
    /// No phrase can be learnt from the takes of the first speakers.
    #[error("the phrase model cannot be trained on the enrollment takes: {0}")]
    NoPhrase(AlignmentError),
    /// The construction procedure made no reference of the samples.
    #[error(transparent)]
    Reference(#[from] formant::EnrollmentFailure),
}

impl EnrollmentFailure {
    /// A [`SpeakerMismatch`](Self::SpeakerMismatch) of `indices`, unless there are none.
    pub(crate) fn check_mismatches(indices: impl IntoIterator<Item = usize>) -> Result<(), Self> {
        let indices = BTreeSet::from_iter(indices);
        if indices.is_empty() {
            Ok(())
        } else {
            Err(Self::SpeakerMismatch(Vec::from_iter(indices)))
        }
    }

    /// A stable identifier for programs. See [`Error::code`].
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoSpeech | Self::InsufficientSpeech { .. } | Self::InsufficientFrames { .. } => {
                "insufficient_speech"
            }
            Self::InsufficientTakes { .. } | Self::UnalignedTakes { .. } | Self::Reference(_) => {
                "insufficient_takes"
            }
            Self::SpeakerMismatch(_) => "speaker_mismatch",
            Self::SecondVoice(_) => "second_voice",
            Self::Quality(problem) => problem.code(),
            Self::NoPhrase(_) => "phrase_mismatch",
        }
    }
}

impl Serialize for EnrollmentFailure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_error(self.code(), self, serializer)
    }
}

/// Why one sample of an enrollment was not used. It serialises as its message.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum SampleRejection {
    /// It has less speech than a word.
    NoSpeech,
    /// It is a copy or an excerpt of another of the speaker's samples.
    Duplicate,
    /// It is outside the range that the system was validated in.
    Quality(QualityProblem),
    /// It is not a take of the pass-phrase that could be verified. One that only fails to align
    /// stays in the template, and is used if it aligns once more speakers have trained the phrase.
    InvalidTake(UndecidedReason),
}

impl fmt::Display for SampleRejection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSpeech => formatter.write_str("it has no speech, or less than a word"),
            Self::Duplicate => {
                formatter.write_str("it duplicates another of the speaker's samples")
            }
            Self::Quality(problem) => problem.fmt(formatter),
            Self::InvalidTake(reason) => reason.fmt(formatter),
        }
    }
}

impl Serialize for SampleRejection {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Why a claim has no score.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ScoringError {
    /// The probe has no speech.
    #[error("the probe has no speech")]
    NoSpeech,
    /// The scoring rule needs competing speakers, and there are none.
    #[error("this system needs at least two speakers enrolled")]
    NoCompetitors,
    /// The vector has no parameter that the speaker's reference has too.
    #[error("{}", formant::Error::NoCommonParameters)]
    NoCommonParameters,
    /// The probe cannot be scored, for a reason that a decision passes on.
    #[error("{0}")]
    Undecided(UndecidedReason),
    /// The call itself was invalid.
    #[error(transparent)]
    Invalid(#[from] Error),
}

impl ScoringError {
    /// A stable identifier for programs. See [`Error::code`].
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoSpeech | Self::Undecided(UndecidedReason::InsufficientSpeech { .. }) => {
                "insufficient_speech"
            }
            Self::Undecided(UndecidedReason::Alignment(_)) => "phrase_mismatch",
            Self::NoCompetitors | Self::Undecided(_) => "invalid_protocol",
            Self::NoCommonParameters => "invalid_features",
            Self::Invalid(error) => error.code(),
        }
    }
}

impl Serialize for ScoringError {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_error(self.code(), self, serializer)
    }
}
