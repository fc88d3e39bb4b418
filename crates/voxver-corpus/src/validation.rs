//! Checks on a list of utterances.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::error::Error;
use crate::recording::Source;
use crate::utterance::Utterance;

/// The maximum number of utterances that may be synthesised or simulated.
const MAX_GENERATED_COUNT: usize = 1_000_000;

/// The files that these utterances need and that do not exist, each once.
pub fn find_missing_files<'a>(utterances: impl IntoIterator<Item = &'a Utterance>) -> Vec<PathBuf> {
    let paths = utterances.into_iter().filter_map(|utterance| utterance.recording.path());
    paths.unique().filter(|path| !path.is_file()).map(Path::to_owned).collect()
}

/// Checks that the files of these utterances exist.
///
/// # Errors
///
/// [`Error::MissingFiles`].
pub fn require_files<'a>(utterances: impl IntoIterator<Item = &'a Utterance>) -> Result<(), Error> {
    let missing_files = find_missing_files(utterances);
    if missing_files.is_empty() { Ok(()) } else { Err(Error::MissingFiles(missing_files)) }
}

/// Checks that the vectors among these utterances all have the same dimension.
///
/// # Errors
///
/// [`Error::DimensionMismatch`].
pub fn check_dimensions<'a>(
    utterances: impl IntoIterator<Item = &'a Utterance>,
) -> Result<(), Error> {
    let vectors =
        utterances.into_iter().filter_map(|utterance| match &utterance.recording.source {
            Source::Vector { values, location } => Some((values.len(), location)),
            _ => None,
        });
    let vectors: Vec<(usize, &String)> = vectors.collect();
    let counts = vectors.iter().counts_by(|&(dimension, _)| dimension);
    let mode = vectors.iter().min_by_key(|(dimension, _)| Reverse(counts[dimension]));
    let Some(&(expected, example)) = mode.filter(|_| counts.len() > 1) else { return Ok(()) };
    let mismatches = vectors.iter().filter(|&&(dimension, _)| dimension != expected).unique();
    let mismatches =
        mismatches.map(|&(dimension, location)| (location.clone(), dimension)).collect();
    Err(Error::DimensionMismatch { expected, example: example.clone(), mismatches })
}

/// `utterance_count` is per speaker.
pub(crate) fn check_generated_size(
    speaker_count: usize,
    utterance_count: usize,
) -> Result<(), Error> {
    let total_count = speaker_count.saturating_mul(utterance_count);
    if speaker_count >= 2 && utterance_count >= 2 && total_count <= MAX_GENERATED_COUNT {
        return Ok(());
    }
    let problem = format!(
        "needs at least 2 speakers with 2 utterances each, and at most {MAX_GENERATED_COUNT} in all"
    );
    Err(Error::Setting { key: None, problem })
}
