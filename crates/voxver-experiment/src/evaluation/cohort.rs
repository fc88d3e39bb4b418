//! Score normalisation from files of scores against a cohort.

use std::collections::HashSet;
use std::iter::zip;
use std::path::{Path, PathBuf};

use itertools::chain;
use ndarray::{Array2, Axis};
use voxver::eval::{CohortScores, Normalisation, Pair, ScoreLayout, ScoreMatrix};

use super::files::{SystemScores, get_display_path, locate_error, open};
use crate::error::Error;

const ID_PURPOSE: &str = "normalise them";

/// A normalisation, and the scores against a cohort of other speakers that it needs.
#[derive(Clone, Debug, Default)]
pub struct Cohort {
    /// The method.
    pub method: Normalisation,
    /// The enrolled models' scores for the cohort's recordings, for every method but T-norm.
    pub z: Option<PathBuf>,
    /// The cohort models' scores for the test recordings, for every method but Z-norm.
    pub t: Option<PathBuf>,
    /// The cohort models' scores for the cohort's recordings, for ZT-norm.
    pub zt: Option<PathBuf>,
    /// The layout of these files, if their lines do not show it.
    pub layout: Option<ScoreLayout>,
}

/// One of a [`Cohort`]'s files.
struct CohortMatrix<'a> {
    path: &'a Path,
    scores: ScoreMatrix,
}

impl Cohort {
    pub(super) fn list_paths(&self) -> impl Iterator<Item = &PathBuf> {
        chain!(&self.z, &self.t, &self.zt)
    }

    /// Checks that the files are those that the method uses, and no others.
    pub(super) fn check(&self) -> Result<(), Error> {
        use Normalisation::{None, T, Z, Zt};
        let method = self.method;
        for (file, is_needed, option, contents) in [
            (
                &self.z,
                !matches!(method, None | T),
                "z",
                "enrolled models against cohort recordings",
            ),
            (&self.t, !matches!(method, None | Z), "t", "cohort models against test recordings"),
            (&self.zt, method == Zt, "zt", "cohort models against cohort recordings"),
        ] {
            let problem = match (file.is_some(), is_needed) {
                (false, true) => format!("needs --{option}-cohort, the scores of {contents}"),
                (true, false) => format!("does not use --{option}-cohort"),
                _ => continue,
            };
            return Err(Error::Options(format!("{} {problem}", self.describe_method())));
        }
        Ok(())
    }

    /// Normalises each set's scores in place, and returns notes on what was done.
    pub(super) fn normalise<'s, 'f: 's>(
        &self,
        sets: impl Iterator<Item = &'s mut SystemScores<'f>>,
    ) -> Result<Vec<String>, Error> {
        if self.method == Normalisation::None {
            return Ok(Vec::new());
        }
        let sets: Vec<_> = sets.collect();
        let (mut enrolled, mut tests) = (HashSet::new(), HashSet::new());
        for set in &sets {
            for (pair, _) in set.list_pairs(ID_PURPOSE)? {
                enrolled.insert(pair.enrolled);
                tests.insert(pair.test);
            }
        }
        // Where ids are numbers, a file's layout is the one that has the trials' ids in the
        // expected columns.
        let read = |path, is_expected: &dyn Fn(Pair<'_>) -> bool| {
            Option::map(path, |path| CohortMatrix::read(path, self.layout, is_expected)).transpose()
        };
        let z = read(self.z.as_deref(), &|pair| enrolled.contains(pair.enrolled))?;
        let t = read(self.t.as_deref(), &|pair| tests.contains(pair.test))?;
        let is_model = |id: &str| t.as_ref().is_some_and(|t| t.scores.row(id).is_some());
        let zt = read(self.zt.as_deref(), &|pair| is_model(pair.enrolled))?;
        z.iter().try_for_each(|z| z.check_size(z.scores.view().ncols(), "recording"))?;
        t.iter().try_for_each(|t| t.check_size(t.scores.view().nrows(), "model"))?;

        let mut notes = vec![format!("The scores are normalised by {}.", self.describe_method())];
        let within_cohort_scores =
            zip(&zt, &t).next().map(|(zt, t)| zt.select_nontargets(t, &mut notes)).transpose()?;
        let normaliser = self.method.fit(CohortScores {
            enrolled: z.as_ref().map(|z| z.scores.view()),
            tests: t.as_ref().map(|t| t.scores.view()),
            within: within_cohort_scores.as_ref().map(|scores| scores.view()),
        })?;

        for set in sets {
            let mut overlap_count = 0;
            let normalise_score = |(pair, score): (Pair<'_>, f64)| {
                let row = z.as_ref().map_or(Ok(0), |z| z.find_row(pair.enrolled))?;
                let column = t.as_ref().map_or(Ok(0), |t| t.find_column(pair.test))?;
                overlap_count += usize::from(
                    z.as_ref().is_some_and(|z| z.scores.column(pair.test).is_some())
                        || t.as_ref().is_some_and(|t| t.scores.row(pair.enrolled).is_some()),
                );
                Ok(normaliser.score(row, column, score)?)
            };
            let trials = set.list_pairs(ID_PURPOSE)?.map(|(pair, trial)| (pair, trial.score));
            let normalised_scores =
                trials.map(normalise_score).collect::<Result<Vec<_>, Error>>()?;
            set.first.values_mut().copy_from_slice(&normalised_scores);
            if overlap_count > 0 {
                tracing::warn!(
                    "{overlap_count} trials of {} have an id of the cohort, which should be other speakers",
                    get_display_path(&set.files.scores).display()
                );
            }
        }
        Ok(notes)
    }

    fn describe_method(&self) -> String {
        match self.method {
            Normalisation::None => "an evaluation without --norm",
            Normalisation::Z => "Z-norm",
            Normalisation::T => "T-norm",
            Normalisation::Zt => "ZT-norm",
            Normalisation::S => "S-norm",
            Normalisation::AdaptiveS { top } => return format!("adaptive S-norm (top {top})"),
        }
        .to_owned()
    }
}

impl<'a> CohortMatrix<'a> {
    fn read(
        path: &'a Path,
        layout: Option<ScoreLayout>,
        is_expected: &dyn Fn(Pair<'_>) -> bool,
    ) -> Result<Self, Error> {
        let scores = ScoreMatrix::read(open(path)?, layout, is_expected)
            .map_err(locate_error(path, "--cohort-layout"))?;
        let path = get_display_path(path);
        if let missing @ 1.. = scores.missing() {
            let pairs = scores.view().len();
            tracing::warn!("{}: {missing} of the {pairs} pairs have no score", path.display());
        }
        Ok(Self { path, scores })
    }

    fn check_size(&self, member_count: usize, kind: &str) -> Result<(), Error> {
        if member_count >= 2 {
            return Ok(());
        }
        Err(Error::in_file(
            self.path,
            format!("the cohort has 1 {kind}, but a standard deviation requires at least 2"),
        ))
    }

    fn find_row(&self, model: &str) -> Result<usize, Error> {
        let create_error =
            || Error::in_file(self.path, format!("the model `{model}` has no scores in this file"));
        self.scores.row(model).ok_or_else(create_error)
    }

    fn find_column(&self, id: &str) -> Result<usize, Error> {
        let create_error = || {
            Error::in_file(self.path, format!("the recording `{id}` has no scores in this file"))
        };
        self.scores.column(id).ok_or_else(create_error)
    }

    /// The rows of `t`'s models, in its order and without each model's own recordings. A cohort
    /// that is scored against itself has those, and they would be taken for very high non-target
    /// scores.
    fn select_nontargets(&self, t: &Self, notes: &mut Vec<String>) -> Result<Array2<f64>, Error> {
        self.check_size(self.scores.view().ncols(), "recording")?;
        let rows =
            t.scores.models().map(|model| self.find_row(model)).collect::<Result<Vec<_>, _>>()?;
        let mut scores = self.scores.view().select(Axis(0), &rows);
        let mut excluded_count = 0;
        for (model, row) in zip(t.scores.models(), scores.rows_mut()) {
            for (_, score) in
                zip(self.scores.recordings(), row).filter(|(id, _)| is_recording_of(model, id))
            {
                *score = f64::NAN;
                excluded_count += 1;
            }
        }
        notes.push(format!(
            "{excluded_count} scores within the cohort are left out, as the recording is named after the model."
        ));
        Ok(scores)
    }
}

/// Whether the recording is named after the speaker, as in speakers' directories and Kaldi's ids.
fn is_recording_of(speaker: &str, recording: &str) -> bool {
    let id_suffix = recording.strip_prefix(speaker);
    id_suffix
        .is_some_and(|id_suffix| id_suffix.is_empty() || id_suffix.starts_with(['/', '-', '_']))
}
