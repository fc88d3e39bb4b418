//! The crate's error type.

use crate::limits::{BLOCK_BYTES, MAX_LINE_COUNT, MIN_SPEAKER_COUNT};
use crate::{Pair, ScoreLayout, TrialLayout};

/// Input that cannot be evaluated. Lines count from 1, blank ones included.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no target trial to measure misses on.
    #[error("there are no target trials, so the miss rate cannot be measured")]
    NoTargets,
    /// There is no non-target trial to measure false alarms on.
    #[error("there are no non-target trials, so the false-alarm rate cannot be measured")]
    NoNonTargets,
    /// A cost, prior or rate is out of range.
    #[error("`{name}` is {value}, but must be {requirement}")]
    Setting {
        /// The field or argument.
        name: &'static str,
        /// Its value.
        value: f64,
        /// The values it may take.
        requirement: &'static str,
    },
    /// Two lists or matrices have inconsistent sizes.
    #[error("expected {expected} {items}, but got {actual}")]
    Length {
        /// The name of the items counted.
        items: &'static str,
        /// The count that the other argument implies.
        expected: usize,
        /// The actual count.
        actual: usize,
    },
    /// There are too few speakers to resample.
    #[error("an interval needs {MIN_SPEAKER_COUNT} speakers with target trials, not {speakers}")]
    TooFewSpeakers {
        /// The number of speakers with target trials.
        speakers: usize,
    },
    /// A metric gave NaN.
    #[error("metric {index} is NaN on the trials or on a bootstrap resample")]
    UndefinedMetric {
        /// Its zero-based index in the list of metrics.
        index: usize,
    },
    /// A normalisation lacks the cohort that it needs.
    #[error("the `{matrix}` scores need a cohort of at least 2, but have {members}")]
    Cohort {
        /// The field of [`CohortScores`](crate::CohortScores).
        matrix: &'static str,
        /// The cohort size of that matrix.
        members: usize,
    },
    /// One side of a trial was not scored against the cohort.
    #[error("{side} {index} has no scores against the cohort")]
    NoCohortScores {
        /// Which side.
        side: &'static str,
        /// Its row or column, from 0.
        index: usize,
    },
    /// The reader failed.
    #[error("{message}")]
    Read {
        /// The I/O error's message.
        message: String,
    },
    /// The bytes are neither UTF-8 nor UTF-16 with a byte-order mark.
    #[error("line {line} is not UTF-8 text; save the file as UTF-8, uncompressed")]
    Encoding {
        /// The first line that is not.
        line: usize,
    },
    /// A line is far too long to be a trial.
    #[error("line {line} is over {} KiB long; write one trial a line", BLOCK_BYTES / 1024)]
    LongLine {
        /// The line.
        line: usize,
    },
    /// A file is past the limit on lines.
    #[error("there are more than {MAX_LINE_COUNT} lines")]
    TooManyLines,
    /// No layout has this name.
    #[error("unknown layout {name:?}; the layouts are {}", known.join(", "))]
    LayoutName {
        /// The name given.
        name: String,
        /// The valid names.
        known: Vec<&'static str>,
    },
    /// A trial list has nothing but blank lines.
    #[error("the list has no trials")]
    NoTrials,
    /// A trial has two ids and no label.
    #[error(
        "line {line} has two fields, so the trial is unlabelled or lacks an id; \
         write {} or {}", TrialLayout::Kaldi.pattern(), TrialLayout::VoxCeleb.pattern()
    )]
    Unlabelled {
        /// The line.
        line: usize,
    },
    /// A line has too few or too many fields.
    #[error("line {line} should have {expected} fields, but has {actual}")]
    FieldCount {
        /// The line.
        line: usize,
        /// The layout's field count.
        expected: usize,
        /// The line's field count.
        actual: usize,
    },
    /// A trial's label is not one of its layout's.
    #[error("line {line} has the invalid label {label:?}; a {layout} trial is {}", layout.pattern())]
    Label {
        /// The line.
        line: usize,
        /// The field where the label should be.
        label: String,
        /// The layout of the list.
        layout: TrialLayout,
    },
    /// A trial fits no layout.
    #[error(
        "line {line} has no label; a trial is {}, {} or {}, and the only header is NIST's",
        TrialLayout::Kaldi.pattern(), TrialLayout::VoxCeleb.pattern(), TrialLayout::CnCeleb.pattern()
    )]
    UnknownLayout {
        /// The line.
        line: usize,
    },
    /// Every trial fits two layouts. [`TrialList::parse_as`](crate::TrialList::parse_as) selects
    /// one.
    #[error(
        "ambiguous layout: every line matches both {}'s {} and {}'s {}; name the layout, `{}` or `{}`",
        layouts[0], layouts[0].pattern(), layouts[1], layouts[1].pattern(),
        layouts[0].name(), layouts[1].name()
    )]
    AmbiguousLayout {
        /// The layouts that fit.
        layouts: [TrialLayout; 2],
    },
    /// NIST's header lacks a required column, or there is no header.
    #[error("line {line} must be a header with the column `{column}`")]
    MissingColumn {
        /// The first line that is not blank.
        line: usize,
        /// The column's name.
        column: &'static str,
    },
    /// NIST's header has two columns of one meaning.
    #[error("the header on line {line} has two columns that mean `{column}`; rename one")]
    RepeatedColumn {
        /// The header's line.
        line: usize,
        /// The column's name.
        column: &'static str,
    },
    /// A line under NIST's header lacks a value.
    #[error("line {line} has no value in the column {column:?}")]
    EmptyField {
        /// The line.
        line: usize,
        /// The column's name, as the header spells it.
        column: String,
    },
    /// A value of NIST's `side` column is not a side of a call.
    #[error("line {line} has the invalid side {side:?}, expected `a` or `b`")]
    Side {
        /// The line.
        line: usize,
        /// The value.
        side: String,
    },
    /// Some pairs are listed more than once.
    #[error(
        "line {line} repeats the trial `{enrolled} {test}` of line {original} \
         (repeated lines in all: {count})"
    )]
    Duplicates {
        /// The number of lines that repeat an earlier pair.
        count: usize,
        /// The first such line.
        line: usize,
        /// The line that it repeats.
        original: usize,
        /// Its enrolled id.
        enrolled: String,
        /// Its test id.
        test: String,
    },
    /// A score file has nothing but blank lines.
    #[error("the file has no scores")]
    NoScores,
    /// A line of a score file fits no layout.
    #[error(
        "line {line} is not a score; a score is a number such as -1.5, and a line is one of {}",
        ScoreLayout::NAMES.map(|(_, layout)| layout.pattern()).join(", ")
    )]
    UnknownScoreLayout {
        /// The line.
        line: usize,
    },
    /// A score file's ids are numbers, so that it fits two layouts.
    #[error(
        "ambiguous layout: the lines match both {} and {}; name the layout, `{}` or `{}`",
        layouts[0].pattern(), layouts[1].pattern(), layouts[0].name(), layouts[1].name()
    )]
    AmbiguousScoreLayout {
        /// The layouts that fit.
        layouts: [ScoreLayout; 2],
    },
    /// Some scores have a comma and others a point, so either may group thousands.
    #[error(
        "line {comma_line} has {comma_score:?} for a score, and line {point_line} has \
         {point_score:?}; use one decimal separator, and no thousands separator"
    )]
    MixedDecimals {
        /// The first line with a comma in its score.
        comma_line: usize,
        /// That score.
        comma_score: String,
        /// The first line with a point in its score.
        point_line: usize,
        /// That score.
        point_score: String,
    },
    /// Every comma in the scores may be a decimal separator or a thousands separator.
    #[error(
        "line {line} has {score:?} for a score, and no line shows whether the comma is a decimal \
         or a thousands separator; use a decimal point, and no thousands separator"
    )]
    AmbiguousComma {
        /// The first line with a comma in its score.
        line: usize,
        /// That score.
        score: String,
    },
    /// A score file's field is not the score or label that its layout has there.
    #[error("line {line} has the invalid {kind} {field:?}; the layout is {}", layout.pattern())]
    Field {
        /// The line.
        line: usize,
        /// `score` or `label`.
        kind: &'static str,
        /// The field's text.
        field: String,
        /// The layout of the file.
        layout: ScoreLayout,
    },
    /// A score file needs a trial list.
    #[error("the score file has no target or non-target labels; give the trial list too")]
    NoLabels,
    /// A score file cannot use the trial list that was given.
    #[error("lines of {} have no ids to join a trial list by; omit the trial list", layout.pattern())]
    NoIds {
        /// The layout of the file.
        layout: ScoreLayout,
    },
    /// A cohort score file has no ids.
    #[error("lines of {} have no ids, but a cohort score matrix requires model and recording ids", layout.pattern())]
    NoMatrixIds {
        /// The layout of the file.
        layout: ScoreLayout,
    },
    /// A file of scores against a cohort lacks most of its pairs.
    #[error(
        "{models} models and {recordings} recordings have only {scores} scores, \
         but a cohort needs at least half of the pairs"
    )]
    SparseMatrix {
        /// The number of models.
        models: usize,
        /// The number of recordings.
        recordings: usize,
        /// The number of scores.
        scores: usize,
    },
    /// A score file and its trial list disagree, in at least one of three ways.
    #[error("{}", [
        Mismatch::describe(unscored, "trials without a score", "trial list"),
        Mismatch::describe(unlisted, "scores without a trial", "score file"),
        Mismatch::describe(relabelled, "labels that contradict the trial list", "score file"),
    ].into_iter().flatten().collect::<Vec<_>>().join("; "))]
    Join {
        /// Trials without a score, by their line in the trial list.
        unscored: Option<Box<Mismatch>>,
        /// Scores without a trial, by their line in the score file.
        unlisted: Option<Box<Mismatch>>,
        /// Scores whose own label is not the list's, by their line in the score file.
        relabelled: Option<Box<Mismatch>>,
    },
}

impl Error {
    pub(crate) fn check_length(
        items: &'static str,
        expected: usize,
        actual: usize,
    ) -> Result<(), Self> {
        if actual == expected { Ok(()) } else { Err(Self::Length { items, expected, actual }) }
    }

    pub(crate) fn duplicates(duplicates: Mismatch, original: usize) -> Self {
        let Mismatch { count, line, enrolled, test } = duplicates;
        Self::Duplicates { count, line, original, enrolled, test }
    }
}

/// The number of lines with one kind of mismatch, and the first of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The number of lines.
    pub count: usize,
    /// The first one's line.
    pub line: usize,
    /// Its enrolled id.
    pub enrolled: String,
    /// Its test id.
    pub test: String,
}

impl Mismatch {
    pub(crate) fn new(count: usize, Pair { enrolled, test, line }: Pair<'_>) -> Self {
        Self { count, line, enrolled: enrolled.to_owned(), test: test.to_owned() }
    }

    fn describe(mismatch: &Option<Box<Self>>, kind: &str, file: &str) -> Option<String> {
        let Self { count, line, enrolled, test } = mismatch.as_deref()?;
        Some(format!("{kind}: {count}, first `{enrolled} {test}` on line {line} of the {file}"))
    }
}
