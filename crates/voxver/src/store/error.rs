//! The error of a call to a store.

use std::path::PathBuf;

use serde::{Serialize, Serializer};

use crate::error::serialize_error;
use crate::failure::{EnrollmentFailure, SampleRejection};

/// Why a call failed. Unless a variant says otherwise, the store is unchanged.
///
/// It serialises as its [`code`](Self::code) and `message`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no store at this path.
    #[error("there is no store at {}; enroll a speaker first", .0.display())]
    NotFound(PathBuf),
    /// The file is not a store.
    #[error("{} is not a voxver store", .0.display())]
    NotAStore(PathBuf),
    /// A later release wrote the store.
    #[error(
        "the store's format is version {version}, and this release reads up to {max_version}; use a newer voxver"
    )]
    NewerFormat {
        /// The store's.
        version: i32,
        /// The latest that this release reads.
        max_version: i32,
    },
    /// Part of the store is inconsistent, or cannot be decoded.
    #[error("the store is damaged: {0}")]
    Corrupt(String),
    /// The store was created with a system other than the requested one.
    #[error(
        "the requested system's settings or model differ from those that the store was created with; omit the system, or use another store"
    )]
    SystemMismatch,
    /// The store was created with a [`Pipeline`](crate::Pipeline) of this name from another crate.
    #[error("the store's system `{}` is not built in; open it with the program that created it", .0.escape_debug())]
    ExternalSystem(String),
    /// The name is empty or too long.
    #[error("a name must have from 1 to {max_len} bytes, but has {len}")]
    InvalidName {
        /// Its length in bytes.
        len: usize,
        /// The limit.
        max_len: usize,
    },
    /// No speaker has this name.
    #[error("`{}` is not enrolled", .0.escape_debug())]
    UnknownName(String),
    /// A speaker already has this name.
    #[error("`{}` is already enrolled", .0.escape_debug())]
    NameExists(String),
    /// The voice is that of the speaker who is enrolled under this name.
    #[error("this voice is already enrolled as `{}`", .0.escape_debug())]
    VoiceExists(String),
    /// The samples gave no template.
    #[error("{failure}")]
    Enrollment {
        /// Why.
        failure: EnrollmentFailure,
        /// The samples that were not used, each with its index among those given.
        rejections: Vec<(usize, SampleRejection)>,
    },
    /// The speaker's template is still that of their first enrollment.
    #[error("the template of `{}` is its first enrollment, so there is nothing to undo", .0.escape_debug())]
    NothingToUndo(String),
    /// The recordings give too few trials to set a threshold for the requested rate.
    #[error(
        "a false-accept rate of {false_accept} needs {min_nontarget_count} impostor trials and a \
         target trial, and these recordings give {nontarget_count} and {target_count}; add speakers \
         or recordings, or ask for a higher rate"
    )]
    InsufficientTrials {
        /// The requested rate.
        false_accept: f64,
        /// The fewest non-target trials that support it.
        min_nontarget_count: usize,
        /// How many there are.
        nontarget_count: usize,
        /// How many target trials there are.
        target_count: usize,
    },
    /// The speaker is no longer enrolled, but another connection's transaction keeps the pages that
    /// held their data in the database file or its write-ahead log.
    #[error(
        "the name is no longer enrolled, but its data may still be in the store's files: another \
         program has a transaction open on the store in WAL mode; close that program and run \
         `forget` again"
    )]
    ErasureIncomplete,
    /// The file could not be read or written.
    #[error("the store cannot be read or written")]
    Storage(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// The system, the audio or a rate is invalid.
    #[error(transparent)]
    Input(crate::error::Error),
}

impl Error {
    /// A stable identifier of the kind of error, for programs. See [`crate::Error::code`].
    pub fn code(&self) -> &'static str {
        match self {
            Self::NotFound(_) => "store_not_found",
            Self::NotAStore(_) => "not_a_store",
            Self::NewerFormat { .. } => "unsupported_store_version",
            Self::Corrupt(_) => "corrupt_store",
            Self::SystemMismatch | Self::ExternalSystem(_) => "system_mismatch",
            Self::InvalidName { .. } => "invalid_name",
            Self::UnknownName(_) => "unknown_speaker",
            Self::NameExists(_) => "speaker_exists",
            Self::VoiceExists(_) => "voice_exists",
            Self::Enrollment { failure, .. } => failure.code(),
            Self::NothingToUndo(_) => "nothing_to_undo",
            Self::InsufficientTrials { .. } => "insufficient_trials",
            Self::ErasureIncomplete => "erasure_incomplete",
            Self::Storage(_) => "storage_error",
            Self::Input(error) => error.code(),
        }
    }
}

impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Storage(cause) => {
                serialize_error(self.code(), &format_args!("{self}: {cause}"), serializer)
            }
            _ => serialize_error(self.code(), self, serializer),
        }
    }
}

impl From<crate::error::Error> for Error {
    fn from(error: crate::error::Error) -> Self {
        match error {
            crate::error::Error::CorruptGallery(message) => Self::Corrupt(message),
            crate::error::Error::Storage(message) => Self::Storage(message.into()),
            error => Self::Input(error),
        }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        // As text, since its source only repeats it.
        Self::Storage(error.to_string().into())
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Storage(error.into())
    }
}
