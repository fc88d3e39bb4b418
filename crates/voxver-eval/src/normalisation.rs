//! Z-, T-, ZT-, S- and adaptive S-norm.

use std::iter::zip;

use ndarray::{Array2, ArrayView1, ArrayView2};

use crate::Error;
use crate::mean_std::{MeanStd, is_usable};

/// How a score is standardised, as (s − μ) / σ, over scores of a cohort of other speakers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case", deny_unknown_fields)
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum Normalisation {
    /// Scores stay as they are.
    #[default]
    None,
    /// Over the enrolled model's scores for the cohort's recordings.
    Z,
    /// Over the cohort models' scores for the test recording.
    T,
    /// T-norm of Z-normed scores, the cohort models' included.
    Zt,
    /// The mean of Z-norm and T-norm.
    S,
    /// S-norm over each side's highest cohort scores.
    AdaptiveS {
        /// The number of scores kept per side, at least 2. A smaller cohort is used in full.
        top: usize,
    },
}

/// Scores against a cohort, with a row per model and a column per recording.
///
/// Give the matrices that the method needs. NaN and infinite scores are excluded, so NaN also
/// masks a pair in which one speaker is on both sides.
#[derive(Clone, Copy, Debug, Default)]
pub struct CohortScores<'a> {
    /// Enrolled models × cohort recordings, for every method but T-norm.
    pub enrolled: Option<ArrayView2<'a, f64>>,
    /// Cohort models × test recordings, for every method but Z-norm.
    pub tests: Option<ArrayView2<'a, f64>>,
    /// Cohort models × cohort recordings, for ZT-norm.
    pub within: Option<ArrayView2<'a, f64>>,
}

impl Normalisation {
    /// Checks that adaptive S-norm keeps enough scores for a standard deviation.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`] if it does not.
    pub fn check(self) -> Result<(), Error> {
        match self {
            Self::AdaptiveS { top: top @ ..2 } => {
                Err(Error::Setting { name: "top", value: top as f64, requirement: "at least 2" })
            }
            _ => Ok(()),
        }
    }

    /// Computes the cohort statistics of each enrolled model and each test recording.
    ///
    /// ```
    /// use ndarray::aview2;
    /// use voxver_eval::{CohortScores, Normalisation};
    ///
    /// let cohort = CohortScores { enrolled: Some(aview2(&[[1.0, 5.0]])), ..Default::default() };
    /// assert_eq!(Normalisation::Z.fit(cohort)?.score(0, 0, 9.0)?, 3.0);
    /// # Ok::<(), voxver_eval::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Cohort`] if a matrix that the method needs is missing or has fewer than two
    /// cohort members, [`Error::Length`] if two disagree on the cohort's size, and the errors of
    /// [`check`](Self::check).
    pub fn fit(self, cohort: CohortScores<'_>) -> Result<Normaliser, Error> {
        self.check()?;
        let require_enrolled = || require_cohort("enrolled", cohort.enrolled);
        let require_tests = || require_cohort("tests", cohort.tests.map(ArrayView2::reversed_axes));
        let top = if let Self::AdaptiveS { top } = self { top } else { usize::MAX };
        let fit_statistics = |scores: ArrayView2<'_, f64>| CohortStatistics::new(scores, top);
        Ok(Normaliser(match self {
            Self::None => FittedMethod::None,
            Self::Z => FittedMethod::Z(fit_statistics(require_enrolled()?)),
            Self::T => FittedMethod::T(fit_statistics(require_tests()?)),
            Self::S | Self::AdaptiveS { .. } => FittedMethod::Mean(
                fit_statistics(require_enrolled()?),
                fit_statistics(require_tests()?),
            ),
            Self::Zt => {
                let (within, mut tests) =
                    (require_cohort("within", cohort.within)?, require_tests()?.to_owned());
                Error::check_length("cohort models", tests.ncols(), within.nrows())?;
                for (mut scores, mean_std) in zip(tests.columns_mut(), fit_statistics(within).0) {
                    scores.mapv_inplace(|score| standardise(mean_std, score));
                }
                FittedMethod::Chain(
                    fit_statistics(require_enrolled()?),
                    fit_statistics(tests.view()),
                )
            }
        }))
    }
}

/// Returns `scores` if it has at least two columns, one per cohort member.
fn require_cohort<'a>(
    matrix: &'static str,
    scores: Option<ArrayView2<'a, f64>>,
) -> Result<ArrayView2<'a, f64>, Error> {
    let members = scores.map_or(0, |scores| scores.ncols());
    scores.filter(|_| members >= 2).ok_or(Error::Cohort { matrix, members })
}

/// A [`Normalisation`] fitted to a cohort.
///
/// A model or recording whose cohort scores are all missing or all the same has no scale. Its
/// trials become NaN, which the metrics count as unscored.
#[derive(Clone, Debug)]
pub struct Normaliser(FittedMethod);

#[derive(Clone, Debug)]
enum FittedMethod {
    None,
    Z(CohortStatistics),
    T(CohortStatistics),
    Chain(CohortStatistics, CohortStatistics),
    Mean(CohortStatistics, CohortStatistics),
}

impl Normaliser {
    /// Normalises the score of one trial, given by its row of [`CohortScores::enrolled`] and its
    /// column of [`CohortScores::tests`].
    ///
    /// # Errors
    ///
    /// [`Error::NoCohortScores`] if the method needs that row or column and there is none.
    pub fn score(&self, enrolled: usize, test: usize, score: f64) -> Result<f64, Error> {
        let apply_z_norm = |statistics: &CohortStatistics, score| {
            statistics.apply("enrolled model", enrolled, score)
        };
        let apply_t_norm =
            |statistics: &CohortStatistics, score| statistics.apply("test recording", test, score);
        match &self.0 {
            FittedMethod::None => Ok(score),
            FittedMethod::Z(z_statistics) => apply_z_norm(z_statistics, score),
            FittedMethod::T(t_statistics) => apply_t_norm(t_statistics, score),
            FittedMethod::Chain(z_statistics, t_statistics) => {
                apply_t_norm(t_statistics, apply_z_norm(z_statistics, score)?)
            }
            FittedMethod::Mean(z_statistics, t_statistics) => {
                Ok(apply_z_norm(z_statistics, score)?.midpoint(apply_t_norm(t_statistics, score)?))
            }
        }
    }

    /// Normalises a matrix of enrolled models × test recordings.
    ///
    /// # Errors
    ///
    /// Same as [`score`](Self::score).
    pub fn matrix(&self, scores: ArrayView2<'_, f64>) -> Result<Array2<f64>, Error> {
        let mut scores = scores.to_owned();
        for ((enrolled, test), score) in scores.indexed_iter_mut() {
            *score = self.score(enrolled, test, *score)?;
        }
        Ok(scores)
    }
}

/// The mean and standard deviation of the cohort scores of each model, or of each recording.
#[derive(Clone, Debug)]
struct CohortStatistics(Vec<Option<MeanStd>>);

impl CohortStatistics {
    /// From the `top` highest scores of each row.
    fn new(scores: ArrayView2<'_, f64>, top: usize) -> Self {
        let fit_mean_std = |row: ArrayView1<'_, f64>| {
            let mut row: Vec<f64> = row.iter().copied().filter(|&score| is_usable(score)).collect();
            if top < row.len() {
                row.select_nth_unstable_by(top, |a, b| b.total_cmp(a));
            }
            MeanStd::from_scores(row.iter().copied().take(top))
        };
        Self(scores.outer_iter().map(fit_mean_std).collect())
    }

    fn apply(&self, side: &'static str, index: usize, score: f64) -> Result<f64, Error> {
        let mean_std = self.0.get(index).ok_or(Error::NoCohortScores { side, index })?;
        Ok(standardise(*mean_std, score))
    }
}

fn standardise(mean_std: Option<MeanStd>, score: f64) -> f64 {
    mean_std.map_or(f64::NAN, |mean_std| mean_std.standardise(score))
}
