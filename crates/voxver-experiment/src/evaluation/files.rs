//! Reading and writing score files.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use itertools::chain;
use voxver::eval::{self, Pair, ScoreFile, ScoreLayout, ScoredTrial, TrialLayout, TrialList};

use crate::error::Error;
use crate::text;

/// The path that stands for standard input.
const STDIN_PATH: &str = "-";

/// One or more systems' scores for one set of trials. The path `-` is standard input.
#[derive(Clone, Debug, Default)]
pub struct ScoreFiles {
    /// The first system's scores.
    pub scores: PathBuf,
    /// Those of the systems that are fused with it.
    pub fused: Vec<PathBuf>,
    /// The trial list, if `scores` has no labels.
    pub trials: Option<PathBuf>,
}

/// The contents of [`ScoreFiles`], with every system's trials in one order.
pub(super) struct SystemScores<'a> {
    pub(super) files: &'a ScoreFiles,
    pub(super) first: ScoreFile,
    pub(super) fused: Vec<ScoreFile>,
}

impl ScoreFiles {
    pub(super) fn list_paths(&self) -> impl Iterator<Item = &PathBuf> {
        chain!([&self.scores], &self.fused, &self.trials)
    }

    /// `option` is the one that gives the trial list.
    pub(super) fn read(
        &self,
        layout: Option<ScoreLayout>,
        trials_layout: Option<TrialLayout>,
        option: &str,
    ) -> Result<SystemScores<'_>, Error> {
        let read_list = |path| {
            TrialList::read(open(path)?, trials_layout)
                .map_err(locate_error(path, "--trials-layout"))
        };
        let list = self.trials.as_deref().map(read_list).transpose()?;
        let first = ScoreFile::read(open(&self.scores)?, list.as_ref(), layout);
        let first = first.map_err(|error| match error {
            eval::Error::NoLabels => self.create_error(format!("{error}, with {option}")),
            error => self.create_join_error(&self.scores, error),
        })?;
        let mut systems = SystemScores { files: self, first, fused: Vec::new() };
        let fused_systems = self.fused.iter().map(|path| systems.read_paired_scores(path, layout));
        systems.fused = fused_systems.collect::<Result<_, _>>()?;
        Ok(systems)
    }

    /// An error about the first system's scores as a whole.
    pub(super) fn create_error(&self, problem: impl std::fmt::Display) -> Error {
        Error::in_file(get_display_path(&self.scores), problem)
    }

    /// An error about one trial, at its line.
    pub(super) fn create_trial_error(&self, pair: Pair<'_>, problem: String) -> Error {
        Error::at_line(self.get_list_path(), pair.line, problem)
    }

    /// The file that lists the trials.
    fn get_list_path(&self) -> &Path {
        get_display_path(self.trials.as_ref().unwrap_or(&self.scores))
    }

    fn create_join_error(&self, path: &Path, error: eval::Error) -> Error {
        if matches!(error, eval::Error::Join { .. }) {
            let list = self.get_list_path().display();
            return Error::in_file(
                get_display_path(path),
                format!("{error} (the trial list is {list})"),
            );
        }
        locate_error(path, "--layout")(error)
    }
}

impl SystemScores<'_> {
    /// Another system's scores for these trials, in their order.
    pub(super) fn read_paired_scores(
        &self,
        path: &Path,
        layout: Option<ScoreLayout>,
    ) -> Result<ScoreFile, Error> {
        let list = self
            .first
            .trial_list()
            .ok_or_else(|| self.create_missing_ids_error("match another system's"))?;
        ScoreFile::read(open(path)?, Some(&list), layout)
            .map_err(|error| self.files.create_join_error(path, error))
    }

    /// The first system's trials with their ids, which are needed in order to do `purpose`.
    pub(super) fn list_pairs(
        &self,
        purpose: &str,
    ) -> Result<impl Iterator<Item = (Pair<'_>, ScoredTrial<'_>)> + Clone, Error> {
        if self.first.iter().next().is_some_and(|trial| trial.pair.is_none()) {
            return Err(self.create_missing_ids_error(purpose));
        }
        Ok(self.first.iter().filter_map(|trial| Some((trial.pair?, trial))))
    }

    fn create_missing_ids_error(&self, purpose: &str) -> Error {
        self.files.create_error(format!("these scores have no ids, which are needed to {purpose}"))
    }
}

pub(super) fn open(path: &Path) -> Result<Box<dyn Read>, Error> {
    if path == STDIN_PATH {
        return Ok(Box::new(io::stdin().lock()));
    }
    Ok(Box::new(File::open(path).map_err(Error::from_io(path))?))
}

/// The path as messages give it.
pub(super) fn get_display_path(path: &Path) -> &Path {
    if path == STDIN_PATH { Path::new("standard input") } else { path }
}

/// For `map_err`: names the file and, if its layout is ambiguous, the `option` that selects it.
pub(super) fn locate_error(path: &Path, option: &str) -> impl FnOnce(eval::Error) -> Error {
    move |error| match error {
        eval::Error::AmbiguousLayout { .. } | eval::Error::AmbiguousScoreLayout { .. } => {
            Error::in_file(get_display_path(path), format!("{error}, with {option}"))
        }
        error => Error::in_file(get_display_path(path), error),
    }
}

/// Writes the scores with their labels, in the layout that keeps all that is known of them.
pub(super) fn write_scores(path: &Path, scores: &ScoreFile) -> Result<(), Error> {
    let mut digits = zmij::Buffer::new();
    text::write(path, |out| {
        scores.iter().try_for_each(|ScoredTrial { pair, speaker, target, score }| {
            let (score, label) =
                (text::format_score(&mut digits, score), text::format_label(target));
            match (pair, speaker) {
                (Some(Pair { enrolled, test, .. }), Some(speaker)) => {
                    writeln!(out, "{enrolled} {speaker} {test} {score}")
                }
                (Some(Pair { enrolled, test, .. }), None) => {
                    writeln!(out, "{enrolled} {test} {score} {label}")
                }
                (None, _) => writeln!(out, "{score} {label}"),
            }
        })
    })
}
