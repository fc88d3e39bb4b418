//! The errors of an experiment.

use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

use crate::escape::escape_controls;

/// Why an experiment could not start or finish.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or directory could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file or directory.
        path: PathBuf,
        /// The operating system's error.
        cause: io::Error,
    },
    /// An output file could not be written. A regular file is as it was.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The output file.
        path: PathBuf,
        /// The operating system's error.
        cause: io::Error,
    },
    /// An output path is a store, another SQLite database, or the journal of one.
    #[error(
        "{} belongs to a voxver store or another SQLite database; choose another output file",
        .0.display()
    )]
    OutputIsStore(PathBuf),
    /// An output path is one of the inputs, perhaps under another name.
    #[error(
        "{} is also an input ({}), and writing would replace it; choose another output",
        output.display(),
        input.display()
    )]
    OutputIsInput {
        /// The output file.
        output: PathBuf,
        /// The name under which it is read.
        input: PathBuf,
    },
    /// An experiment's output directory has this file or subdirectory, and no run has written
    /// there.
    #[error(
        "{}: the file is not the output of an earlier run and would be replaced; choose another output directory",
        .0.display()
    )]
    NotARunDirectory(PathBuf),
    /// A file's contents, or a directory's, cannot be used.
    #[error("{}{}: {problem}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
    File {
        /// The file or directory.
        path: PathBuf,
        /// The line, from 1, if the error is on one.
        line: Option<usize>,
        /// What is wrong.
        problem: String,
    },
    /// Recordings that the data lists do not exist.
    #[error("{} of the listed recordings cannot be found; relative paths start at the `root` setting:{}", .0.len(), ItemList(.0))]
    MissingAudio(Vec<String>),
    /// The vectors have different dimensions.
    #[error(
        "the vectors must all have one dimension; {} has {expected}, but:{}",
        escape_controls(example),
        ItemList(mismatches)
    )]
    Dimensions {
        /// The most frequent dimension.
        expected: usize,
        /// The location of a vector that has it.
        example: String,
        /// The location and dimension of each other vector.
        mismatches: Vec<String>,
    },
    /// A trial list names speakers or utterances that the data does not have.
    #[error(
        "{}: {} ids are not in the data:{}",
        escape_controls(&list.to_string_lossy()),
        ids.len(),
        ItemList(ids)
    )]
    UnknownIds {
        /// The trial list.
        list: PathBuf,
        /// Each id, with its side and first line.
        ids: Vec<String>,
    },
    /// Test data overlaps training data, so the results would be optimistic.
    #[error("the evaluation data is not held out:{}", ItemList(.0))]
    Leak(Vec<String>),
    /// Every enrollment failed, for these reasons.
    #[error("no speaker could be enrolled:{}", ItemList(.0))]
    NoSpeakerEnrolled(Vec<String>),
    /// The utterance with this id is too short or too silent to embed.
    #[error("`{0}` has less than 0.1 s of sound")]
    NoSound(String),
    /// The config's protocol cannot be generated from the data.
    #[error("{0}")]
    Protocol(String),
    /// The options of an evaluation conflict with each other or with its files.
    #[error("{0}")]
    Options(String),
    /// A corpus could not be read.
    #[error(transparent)]
    Corpus(voxver_corpus::Error),
    /// A setting is invalid, or a system failed on its input.
    #[error(transparent)]
    System(#[from] voxver::Error),
    /// Scores could not be evaluated.
    #[error(transparent)]
    Evaluation(#[from] voxver::eval::Error),
}

impl From<voxver_corpus::Error> for Error {
    fn from(error: voxver_corpus::Error) -> Self {
        match error {
            voxver_corpus::Error::MissingFiles(paths) => {
                Self::MissingAudio(paths.iter().map(|path| path.display().to_string()).collect())
            }
            voxver_corpus::Error::DimensionMismatch { expected, example, mismatches } => {
                let describe_dimension =
                    |(location, dimension)| format!("{location} has {dimension}");
                let mismatches = mismatches.into_iter().map(describe_dimension).collect();
                Self::Dimensions { expected, example, mismatches }
            }
            other => Self::Corpus(other),
        }
    }
}

impl Error {
    /// A stable identifier of the kind of error, for programs. See [`voxver::Error::code`].
    pub fn code(&self) -> &'static str {
        match self {
            Self::Io { .. } | Self::Write { .. } => "io_error",
            Self::OutputIsStore(_) => "output_is_store",
            Self::OutputIsInput { .. } => "output_is_input",
            Self::NotARunDirectory(_) => "output_exists",
            Self::File { .. } => "invalid_file",
            Self::Corpus(error) => error.code(),
            Self::MissingAudio(_) => "missing_audio",
            Self::Dimensions { .. } => "invalid_features",
            Self::UnknownIds { .. } => "unknown_ids",
            Self::Leak(_) => "data_leak",
            Self::NoSpeakerEnrolled(_) => "no_speaker_enrolled",
            Self::NoSound(_) => "insufficient_speech",
            Self::Protocol(_) => "invalid_protocol",
            Self::Options(_) => "invalid_arguments",
            Self::System(error) => error.code(),
            Self::Evaluation(_) => "invalid_scores",
        }
    }

    /// Whether the message has several lines, one for each item of a list. If so, the control
    /// characters within each line are already escaped.
    pub fn is_list(&self) -> bool {
        matches!(
            self,
            Self::MissingAudio(_)
                | Self::Dimensions { .. }
                | Self::UnknownIds { .. }
                | Self::Leak(_)
                | Self::NoSpeakerEnrolled(_)
        )
    }

    /// For `map_err`: names the path that an I/O error is about.
    pub(crate) fn from_io<E: Into<io::Error>>(path: &Path) -> impl FnOnce(E) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause: cause.into() }
    }

    /// For `map_err`: names the output file that an I/O error is about.
    pub(crate) fn from_write(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Write { path: path.to_owned(), cause }
    }

    pub(crate) fn in_file(path: &Path, problem: impl Display) -> Self {
        Self::File { path: path.to_owned(), line: None, problem: problem.to_string() }
    }

    pub(crate) fn at_line(path: &Path, line: usize, problem: impl Display) -> Self {
        Self::File { path: path.to_owned(), line: Some(line), problem: problem.to_string() }
    }
}

/// Items on indented lines of their own. With a wrong root every file is missing, so there is a
/// limit.
struct ItemList<'a>(&'a [String]);

impl Display for ItemList<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_ITEM_COUNT: usize = 100;
        for item in self.0.iter().take(MAX_ITEM_COUNT) {
            write!(formatter, "\n  {}", escape_controls(item))?;
        }
        match self.0.len().saturating_sub(MAX_ITEM_COUNT) {
            0 => Ok(()),
            omitted_count => write!(formatter, "\n  and {omitted_count} more"),
        }
    }
}
