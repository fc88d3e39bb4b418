//! The crate's error types.

use std::io;
use std::path::{Path, PathBuf};

use symphonia::core::errors::Error as SymphoniaError;

use crate::limits::Limit;

/// A recording that could not be read: the cause, and the file if there is one.
#[derive(Debug, thiserror::Error)]
#[error("{}{kind}", path.as_ref().map_or(String::new(), |path| format!("{}: ", path.display())))]
pub struct Error {
    path: Option<PathBuf>,
    kind: ErrorKind,
}

impl Error {
    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// The file, unless the audio came from a stream or from memory.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self { path: None, kind }
    }
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system could not deliver the bytes.
    #[error("{0}")]
    Io(io::Error),

    /// The bytes are not audio, or are damaged.
    #[error("{0}")]
    Malformed(String),

    /// The recording may be valid, but its format has no decoder.
    #[error("{format} is not supported; convert it with `{converter}`")]
    Unsupported {
        /// The container or codec.
        format: String,
        /// A command that turns the recording into one that can be read.
        converter: &'static str,
    },

    /// The recording is past one of the [`limits`](crate::limits).
    #[error("{0}")]
    OverLimit(Limit),

    /// The channels have different sources, such as the two sides of a call.
    #[error(
        "the recording's {channels} channels contain different signals, perhaps different speakers; \
         choose one channel"
    )]
    ChannelNeeded {
        /// The recording's channel count.
        channels: usize,
    },

    /// [`Reader::channel`](crate::Reader::channel) is past the last channel.
    #[error("the selected channel does not exist: the recording's channel count is {channels}")]
    NoSuchChannel {
        /// The recording's channel count.
        channels: usize,
    },

    /// [`Reader::track`](crate::Reader::track) is past the last audio track.
    #[error("track {track} does not exist: the file has {track_count}, counted from 0")]
    NoSuchTrack {
        /// The requested index.
        track: usize,
        /// The file's audio track count.
        track_count: usize,
    },
}

impl ErrorKind {
    /// A stable identifier for programs, such as `unsupported_audio`.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Io(_) => "io_error",
            Self::Malformed(_) => "invalid_audio",
            Self::Unsupported { .. } => "unsupported_audio",
            Self::OverLimit(_) => "limit_exceeded",
            Self::ChannelNeeded { .. } => "channel_required",
            Self::NoSuchChannel { .. } => "unknown_channel",
            Self::NoSuchTrack { .. } => "unknown_track",
        }
    }

    pub(crate) fn malformed(cause: impl Into<String>) -> Self {
        Self::Malformed(cause.into())
    }

    pub(crate) fn unsupported(format: impl Into<String>) -> Self {
        Self::Unsupported { format: format.into(), converter: "ffmpeg -i INPUT OUTPUT.flac" }
    }

    /// Not a `From`, which would put symphonia in the public API.
    pub(crate) fn from_symphonia(error: SymphoniaError) -> Self {
        match error {
            SymphoniaError::IoError(error) => error.into(),
            SymphoniaError::Unsupported(feature) => {
                Self::unsupported(format!("the file's format ({feature})"))
            }
            other => Self::malformed(other.to_string()),
        }
    }

    pub(crate) fn with_path(self, path: Option<&Path>) -> Error {
        Error { path: path.map(Path::to_owned), kind: self }
    }
}

impl From<io::Error> for ErrorKind {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::malformed("the file ends inside its header"),
            // How symphonia reports a read past the end of a header's field.
            io::ErrorKind::Other => Self::malformed(format!("malformed stream: {error}")),
            _ => Self::Io(error),
        }
    }
}
