//! Score files with a score for every model and recording, such as a cohort's.

use std::io::Read;
use std::iter::zip;

use ndarray::{Array2, ArrayView2};

use crate::detection::detect_score_layout;
use crate::dialect::Content;
use crate::lines::LineReader;
use crate::pairs::{IdInterner, Pairs, unpack_key};
use crate::record::Record;
use crate::{Error, Pair, ScoreLayout};

/// Impostor scores with a row per model and a column per recording, for
/// [`CohortScores`](crate::CohortScores). A pair that is missing, or is labelled a target, is NaN.
///
/// ```
/// use voxver_eval::ScoreMatrix;
///
/// let text = "ann c1 0.5\nann c2 -1\nbob c2 2";
/// let matrix = ScoreMatrix::read(text.as_bytes(), None, |_| true)?;
/// assert_eq!((matrix.row("bob"), matrix.column("c2")), (Some(1), Some(1)));
/// assert_eq!((matrix.view()[[1, 1]], matrix.missing()), (2.0, 1));
/// # Ok::<(), voxver_eval::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ScoreMatrix {
    models: IdInterner,
    recordings: IdInterner,
    scores: Array2<f64>,
    missing: usize,
}

impl ScoreMatrix {
    /// Reads scores in the given layout, or in whichever the lines show. They need no labels.
    ///
    /// If ids are numbers, a line may fit two layouts. The one whose pair `is_expected` is taken.
    ///
    /// # Errors
    ///
    /// [`Error::NoMatrixIds`], [`Error::SparseMatrix`], and the errors of
    /// [`ScoreFile::read`](crate::ScoreFile::read) that are not about a trial list.
    pub fn read(
        reader: impl Read,
        layout: Option<ScoreLayout>,
        is_expected: impl Fn(Pair<'_>) -> bool,
    ) -> Result<Self, Error> {
        let mut text = LineReader::new(reader, Content::Scores);
        let layout = detect_score_layout(&mut text, layout, Some(is_expected))?;
        let (mut pairs, mut values) = (Pairs::default(), Vec::new());
        layout.read_records(text, |Record { pair, target, score, .. }| {
            pairs.push(pair.ok_or(Error::NoMatrixIds { layout })?);
            values.push(if target == Some(true) { f64::NAN } else { score });
            Ok(())
        })?;
        pairs.check_duplicates()?;

        // The limit also keeps memory in proportion to the file.
        let (model_count, recording_count) = (pairs.enrolled.len(), pairs.tests.len());
        if model_count.saturating_mul(recording_count) > 2 * values.len() {
            return Err(Error::SparseMatrix {
                models: model_count,
                recordings: recording_count,
                scores: values.len(),
            });
        }
        let mut scores = Array2::from_elem((model_count, recording_count), f64::NAN);
        for (&key, &score) in zip(pairs.keys(), &values) {
            let (row, column) = unpack_key(key);
            scores[[row as usize, column as usize]] = score;
        }
        let missing_count = scores.len() - values.len();
        Ok(Self { models: pairs.enrolled, recordings: pairs.tests, scores, missing: missing_count })
    }

    /// The scores.
    pub fn view(&self) -> ArrayView2<'_, f64> {
        self.scores.view()
    }

    /// The number of pairs with no line in the file.
    pub fn missing(&self) -> usize {
        self.missing
    }

    /// The id of each row.
    pub fn models(&self) -> impl Iterator<Item = &str> {
        (0..self.models.len() as u32).map(|row| self.models.name(row))
    }

    /// The id of each column.
    pub fn recordings(&self) -> impl Iterator<Item = &str> {
        (0..self.recordings.len() as u32).map(|column| self.recordings.name(column))
    }

    /// The row of the model with this id.
    pub fn row(&self, model: &str) -> Option<usize> {
        self.models.find(model).map(|row| row as usize)
    }

    /// The column of the recording with this id.
    pub fn column(&self, recording: &str) -> Option<usize> {
        self.recordings.find(recording).map(|column| column as usize)
    }
}
