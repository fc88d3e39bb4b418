//! Why a claim was not accepted: a message, a stable code, and advice for the speaker.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::dsp::AlignmentError;

/// Why a claim is rejected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RejectionReason {
    /// The score is not above the threshold.
    LowScore,
    /// The recording holds audio that has gone into the speaker's template.
    KnownAudio,
}

/// Why a claim is undecided. It serialises as its message.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum UndecidedReason {
    /// The probe has too little speech, or none.
    InsufficientSpeech {
        /// How much it has.
        seconds: f64,
        /// The minimum.
        min_seconds: f64,
    },
    /// The system scores against the enrolled speakers, and they are too few.
    InsufficientSpeakers {
        /// How many there are.
        speaker_count: usize,
        /// The minimum.
        min_speaker_count: usize,
    },
    /// The probe cannot be aligned to the pass-phrase.
    Alignment(AlignmentError),
    /// A word of the pass-phrase is dropped or replaced.
    IncompletePhrase,
    /// The claimed speaker has no reference: too few of their takes fit the pass-phrase and one
    /// another.
    NoReference,
    /// The probe is outside the range that the threshold was validated in.
    Quality(QualityProblem),
    /// The template's recordings are.
    EnrollmentQuality(QualityProblem),
    /// A third of the probe's speech or more is another voice.
    SecondVoice,
}

/// A [quality measure](crate::Quality) that is outside its [limit](crate::policy::QualityLimits).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant has a measure and its limit")]
pub enum QualityProblem {
    /// The spectrum ends too low.
    Bandwidth { bandwidth_hz: f64, min_bandwidth_hz: f64 },
    /// The spectrum starts too high.
    LowCutoff { low_cutoff_hz: f64, max_low_cutoff_hz: f64 },
    /// The background is too loud.
    Noise { snr_db: f64, min_snr_db: f64 },
    /// The room is too reverberant.
    Reverberation { seconds: f64, max_seconds: f64 },
}

impl RejectionReason {
    /// A stable identifier for programs. Later releases may add codes, and do not rename any.
    pub fn code(self) -> &'static str {
        match self {
            Self::LowScore => "low_score",
            Self::KnownAudio => "known_audio",
        }
    }

    /// What the speaker can do about it.
    pub fn advice(self) -> &'static str {
        match self {
            Self::LowScore => {
                "speak for longer, close to the microphone; if this place or device is new, add a \
                 recording from it to the enrollment"
            }
            Self::KnownAudio => "make a new recording",
        }
    }
}

impl UndecidedReason {
    /// A stable identifier for programs. Later releases may add codes, and do not rename any.
    pub fn code(self) -> &'static str {
        match self {
            Self::InsufficientSpeech { .. } => "insufficient_speech",
            Self::InsufficientSpeakers { .. } => "insufficient_speakers",
            Self::Alignment(_) | Self::IncompletePhrase => "phrase_mismatch",
            Self::NoReference => "no_reference",
            Self::Quality(problem) => problem.code(),
            Self::EnrollmentQuality(_) => "enrollment_quality",
            Self::SecondVoice => "second_voice",
        }
    }

    /// What the speaker can do about it.
    pub fn advice(self) -> &'static str {
        match self {
            Self::InsufficientSpeech { .. } => "speak for longer",
            Self::InsufficientSpeakers { .. } => "enroll more speakers",
            Self::Alignment(_) | Self::IncompletePhrase => {
                "say the whole pass-phrase once, and nothing else"
            }
            Self::NoReference => "add takes, or enroll again",
            Self::Quality(problem) | Self::EnrollmentQuality(problem) => problem.advice(),
            Self::SecondVoice => "record again, with nobody else speaking",
        }
    }

    pub(crate) fn check_speech(seconds: f64, min_seconds: f64) -> Result<(), Self> {
        if seconds < min_seconds {
            return Err(Self::InsufficientSpeech { seconds, min_seconds });
        }
        Ok(())
    }
}

impl QualityProblem {
    /// A stable identifier for programs.
    pub fn code(self) -> &'static str {
        match self {
            Self::Bandwidth { .. } | Self::LowCutoff { .. } => "insufficient_bandwidth",
            Self::Noise { .. } => "excessive_noise",
            Self::Reverberation { .. } => "excessive_reverberation",
        }
    }

    /// What the speaker can do about it.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Bandwidth { .. } | Self::LowCutoff { .. } => {
                "record at 8 kHz or more, without a filter or a very low bit rate"
            }
            Self::Noise { .. } => "record in a quieter place, or closer to the microphone",
            Self::Reverberation { .. } => "record in a smaller room, or closer to the microphone",
        }
    }
}

impl fmt::Display for RejectionReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::LowScore => "the score is not above the threshold",
            Self::KnownAudio => {
                "the recording holds audio that the speaker's template was made from"
            }
        })
    }
}

impl fmt::Display for UndecidedReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InsufficientSpeech { seconds, min_seconds } => {
                write!(
                    formatter,
                    "{:.1} s of speech, {min_seconds:.1} s needed",
                    round_down(*seconds)
                )
            }
            Self::InsufficientSpeakers { speaker_count, min_speaker_count } => write!(
                formatter,
                "this system needs {min_speaker_count} speakers enrolled, and has {speaker_count}"
            ),
            Self::Alignment(error) => error.fmt(formatter),
            Self::IncompletePhrase => {
                formatter.write_str("a word of the pass-phrase is missing or replaced")
            }
            Self::NoReference => formatter.write_str(
                "the speaker has no reference, since too few of the enrolled takes are consistent",
            ),
            Self::Quality(problem) => problem.fmt(formatter),
            Self::EnrollmentQuality(problem) => write!(formatter, "the enrollment's {problem}"),
            Self::SecondVoice => {
                formatter.write_str("another voice holds a third of the speech or more")
            }
        }
    }
}

impl fmt::Display for QualityProblem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bandwidth { bandwidth_hz, min_bandwidth_hz } => {
                let (khz, min_khz) = (round_down(bandwidth_hz / 1000.0), min_bandwidth_hz / 1000.0);
                write!(formatter, "bandwidth is {khz:.1} kHz, minimum {min_khz:.1}")
            }
            Self::LowCutoff { low_cutoff_hz, max_low_cutoff_hz } => {
                write!(
                    formatter,
                    "low cutoff is {:.0} Hz, maximum {max_low_cutoff_hz:.0}",
                    low_cutoff_hz.ceil()
                )
            }
            Self::Noise { snr_db, min_snr_db } => {
                write!(formatter, "SNR is {:.1} dB, minimum {min_snr_db:.1}", round_down(snr_db))
            }
            Self::Reverberation { seconds, max_seconds } => {
                write!(
                    formatter,
                    "reverberation time is {:.1} s, maximum {max_seconds:.1}",
                    -round_down(-seconds)
                )
            }
        }
    }
}

impl Serialize for UndecidedReason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// To a tenth. Otherwise a value just outside its limit would print as the limit.
fn round_down(value: f64) -> f64 {
    (value * 10.0).floor() / 10.0
}
