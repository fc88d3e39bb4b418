//! The error of a call.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::speaker_id::SpeakerId;
use crate::weights::Weights;
use crate::{audio, backend, dsp, embedding, formant, gmm};

/// Invalid input, or a failure of storage. The call that returns it has changed nothing.
///
/// It serialises as its [`code`](Self::code) and `message`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A system's setting is unknown, of the wrong type or out of range.
    #[error("{key}: {problem}")]
    Setting {
        /// The dotted key, such as `model.components`.
        key: String,
        /// What is wrong with it.
        problem: String,
    },
    /// A setting in a file or on the command line is unknown, of the wrong type or out of range.
    #[error("{origin}: {key}: {problem}")]
    LocatedSetting {
        /// Where it was given: a file and line, or the command line.
        origin: String,
        /// The dotted key.
        key: String,
        /// What is wrong with it, and the nearest valid name.
        problem: String,
    },
    /// A settings file could not be read, or a path in it could not be resolved.
    #[error("{}: {cause}", path.display())]
    SettingsIo {
        /// The file.
        path: PathBuf,
        /// The operating system's error.
        cause: std::io::Error,
    },
    /// A settings file is not valid TOML.
    #[error("{origin}: {problem}")]
    SettingsSyntax {
        /// The file and line.
        origin: String,
        /// What is wrong.
        problem: String,
    },
    /// No built-in system has this name.
    #[error("unknown system `{name}`, expected one of `{}`", available.join("`, `"))]
    UnknownSystem {
        /// The requested name.
        name: String,
        /// The names of the built-in systems.
        available: Vec<&'static str>,
    },
    /// The system is trained on background speakers, and was given none.
    #[error("this system needs background speakers with speech, and has none")]
    NoBackground,
    /// A model could not be trained, or its file could not be used.
    #[error("{0}")]
    Model(String),
    /// A pretrained system's weights are neither in `$VOXVER_MODELS` nor in the hub's cache.
    #[error(
        "the weights of `{}` are not installed; run `voxver model download`, or put {} in the directory $VOXVER_MODELS",
        .0.name,
        .0.file_name
    )]
    MissingWeights(Weights),
    /// Weights could not be downloaded.
    #[error("cannot download the weights of `{name}`: {problem}")]
    Download {
        /// The system that runs them.
        name: &'static str,
        /// The cause.
        problem: String,
    },
    /// The system decides only among several enrolled speakers.
    #[error(
        "this system scores against the enrolled speakers, and cannot compare two recordings alone"
    )]
    CannotCompare,
    /// The papers' systems cannot remove a speaker.
    #[error(
        "this system does not support removal; enroll the remaining speakers in a new verifier"
    )]
    CannotRemove,
    /// The system has no decision policy.
    #[error(
        "this system makes no decisions; those that do are `default`, `campplus`, `gmm-ubm`, \
         `pass-phrase`, a calibrated system of kind `neural` with VAD or of kind `adapted`, and one of kind `vector` with `reference.updating = \"6\"`"
    )]
    CannotDecide,
    /// The gallery has no speaker with this id.
    #[error("{0} is not enrolled")]
    UnknownSpeaker(SpeakerId),
    /// The system was given features of a kind that it does not take.
    #[error("this system takes {expected}, not {actual}")]
    InputKindMismatch {
        /// What the system takes.
        expected: &'static str,
        /// What it was given.
        actual: &'static str,
    },
    /// The temporary file of a [`Spool`](crate::Spool) could not be written or read.
    #[error("cannot spool features to {} (set by TMPDIR): {}", std::env::temp_dir().display(), .0)]
    Spool(std::io::Error),
    /// A pass-phrase store was given a longer recording than it analyses.
    #[error("a recording of a pass-phrase may last at most {max_seconds} s; trim it to the phrase")]
    TakeTooLong {
        /// The limit.
        max_seconds: usize,
    },
    /// A gallery's templates, index keys and state are inconsistent, or cannot be decoded.
    #[error("{0}")]
    CorruptGallery(String),
    /// A gallery's storage could not be read.
    #[error("{0}")]
    Storage(String),
    /// Audio could not be read or resampled.
    #[error(transparent)]
    Audio(#[from] audio::Error),
    /// Features could not be computed.
    #[error(transparent)]
    Dsp(#[from] dsp::Error),
    /// A take that was given for updating cannot be aligned to the enrolled phrase.
    #[error("the take cannot be aligned: {0}")]
    Alignment(dsp::AlignmentError),
    /// A mixture could not be trained or evaluated.
    #[error(transparent)]
    Gmm(#[from] gmm::Error),
    /// A network failed on its input.
    #[error(transparent)]
    Embedding(#[from] embedding::Error),
    /// A back end could not be fitted, or rejected an embedding.
    #[error(transparent)]
    Backend(#[from] backend::Error),
    /// The vector verifier rejected its input.
    #[error(transparent)]
    Formant(#[from] formant::Error),
    /// The error of an extractor or a back end from another crate.
    #[error(transparent)]
    External(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// A stable identifier of the kind of error, for programs, such as `unsupported_audio`. Later
    /// releases may add codes, and do not rename any.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Setting { .. }
            | Self::LocatedSetting { .. }
            | Self::UnknownSystem { .. }
            | Self::Dsp(dsp::Error::Setting { .. })
            | Self::Gmm(gmm::Error::Setting { .. })
            | Self::Formant(formant::Error::Setting { .. } | formant::Error::Method6WithDistance) => {
                "invalid_setting"
            }
            Self::NoBackground => "background_required",
            Self::Model(_) | Self::Gmm(_) | Self::Embedding(_) | Self::Backend(_) => "model_error",
            Self::MissingWeights(_) => "weights_not_found",
            Self::Download { .. } => "download_failed",
            Self::CannotRemove | Self::CannotDecide | Self::CannotCompare => "unsupported_system",
            Self::UnknownSpeaker(_) => "unknown_speaker",
            Self::InputKindMismatch { .. } | Self::Formant(_) => "invalid_features",
            Self::Spool(_) | Self::SettingsIo { .. } => "io_error",
            Self::SettingsSyntax { .. } => "invalid_file",
            Self::Audio(error) => error.kind().code(),
            Self::TakeTooLong { .. } | Self::Dsp(dsp::Error::OutOfMemory { .. }) => {
                "limit_exceeded"
            }
            Self::CorruptGallery(_) => "corrupt_store",
            Self::Storage(_) => "storage_error",
            Self::Dsp(_) => "invalid_audio",
            Self::Alignment(_) => "phrase_mismatch",
            Self::External(_) => "other",
        }
    }

    pub(crate) fn setting(key: impl Into<String>, problem: impl Display) -> Self {
        Self::Setting { key: key.into(), problem: problem.to_string() }
    }

    pub(crate) fn check_range<T: PartialOrd + Display>(
        key: &str,
        value: T,
        range: RangeInclusive<T>,
    ) -> Result<(), Self> {
        if range.contains(&value) {
            return Ok(());
        }
        Err(Self::setting(
            key,
            format!("is {value}, but must be from {} to {}", range.start(), range.end()),
        ))
    }

    /// A leaf crate's error about a field, under the key that the field has in a system.
    pub(crate) fn from_section(section: &str, error: impl Into<Self>) -> Self {
        let error = error.into();
        match &error {
            Self::Dsp(dsp::Error::Setting { name, .. })
            | Self::Gmm(gmm::Error::Setting { name, .. })
            | Self::Formant(formant::Error::Setting { name, .. }) => {
                Self::setting(format!("{section}.{name}"), &error)
            }
            Self::Formant(formant::Error::Method6WithDistance) => {
                Self::setting(format!("{section}.scoring"), &error)
            }
            _ => Self::setting(section, error),
        }
    }
}

impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_error(self.code(), self, serializer)
    }
}

/// The one form in which every error is serialised.
pub(crate) fn serialize_error<S: Serializer>(
    code: &str,
    message: &dyn Display,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut fields = serializer.serialize_struct("Error", 2)?;
    fields.serialize_field("code", code)?;
    fields.serialize_field("message", &message.to_string())?;
    fields.end()
}
