//! Errors in reading a corpus.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// Why a corpus, or one of its recordings, cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or directory could not be read.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file or directory.
        path: PathBuf,
        /// The operating system's error.
        cause: io::Error,
    },
    /// A list is malformed, or a directory's layout is ambiguous.
    #[error("{}{}: {problem}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
    Malformed {
        /// The file or directory.
        path: PathBuf,
        /// The line, from 1, if the error is on one.
        line: Option<usize>,
        /// What is wrong.
        problem: String,
    },
    /// These listed files do not exist.
    #[error("{} listed files do not exist, such as {:?}", .0.len(), .0.first().map_or(Path::new(""), |path| path))]
    MissingFiles(Vec<PathBuf>),
    /// The vectors have different dimensions.
    #[error("{} vectors do not have the dimension of {example}, {expected}", mismatches.len())]
    DimensionMismatch {
        /// The most frequent dimension.
        expected: usize,
        /// The location of a vector that has it.
        example: String,
        /// The location and dimension of each vector that does not.
        mismatches: Vec<(String, usize)>,
    },
    /// A setting of a generated corpus is out of range.
    #[error("{}: {problem}", key.unwrap_or("the corpus size"))]
    Setting {
        /// The field, or `None` for the number of speakers and utterances together.
        key: Option<&'static str>,
        /// The valid range.
        problem: String,
    },
    /// A recording could not be decoded.
    #[error(transparent)]
    Audio(#[from] voxver_audio::Error),
    /// A recording's channels differ, and none is selected.
    #[error("{0} (in the list, with `data.channel` in a config, or with `--channel`)")]
    ChannelRequired(voxver_audio::Error),
    /// A recording does not have the selected channel.
    #[error("{cause} (channel {index} is required, counted from 0)")]
    MissingChannel {
        /// The reader's error.
        cause: voxver_audio::Error,
        /// The selected channel.
        index: usize,
    },
    /// Audio was requested of a vector.
    #[error("the recording is a vector, not audio")]
    NotAudio,
    /// A segment extends past the end of its recording.
    #[error("the segment extends past the end of its recording, which lasts {seconds:.2} s")]
    SegmentOutOfRange {
        /// The recording's duration.
        seconds: f64,
    },
}

impl Error {
    /// A stable identifier of the kind of error, for programs, such as `missing_audio`.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Io { .. } => "io_error",
            Self::Malformed { .. } | Self::SegmentOutOfRange { .. } => "invalid_file",
            Self::MissingFiles(_) => "missing_audio",
            Self::DimensionMismatch { .. } | Self::NotAudio => "invalid_features",
            Self::Setting { .. } => "invalid_setting",
            Self::Audio(cause)
            | Self::ChannelRequired(cause)
            | Self::MissingChannel { cause, .. } => cause.kind().code(),
        }
    }

    /// For `map_err`: adds the path to an I/O error.
    pub(crate) fn from_io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }

    pub(crate) fn in_file(path: &Path, problem: impl Display) -> Self {
        Self::Malformed { path: path.to_owned(), line: None, problem: problem.to_string() }
    }

    pub(crate) fn at_line(path: &Path, line: usize, problem: impl Display) -> Self {
        Self::Malformed { path: path.to_owned(), line: Some(line), problem: problem.to_string() }
    }

    pub(crate) fn check_setting(
        is_valid: bool,
        key: &'static str,
        range: &str,
    ) -> Result<(), Self> {
        let create_error = || Self::Setting { key: Some(key), problem: range.to_owned() };
        is_valid.then_some(()).ok_or_else(create_error)
    }
}
