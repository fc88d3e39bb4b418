//! The options of an evaluation of score files, and their checks.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use itertools::chain;
use voxver::eval::{self, Bootstrap, Costs, ScoreFile, ScoreLayout, Scores, TrialLayout};

use super::cohort::Cohort;
use super::files::ScoreFiles;
use super::speakers::Speakers;
use super::threshold::Threshold;
use crate::error::Error;
use crate::measure::report_config::ReportConfig;
use crate::output_file::OutputFile;

/// The files that are read from a Kaldi data directory that gives the speakers.
const KALDI_SPEAKER_LISTS: [&str; 3] = ["utt2spk", "spk2utt", "spk2gender"];

/// Score files, and what to measure on them. Messages call each field by its option in
/// `voxver eval`.
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// The scores to measure. Those of several systems are fused.
    pub scores: ScoreFiles,
    /// The same systems' scores on other trials, for calibration and for choosing a threshold.
    pub development: Option<ScoreFiles>,
    /// The layout of the score files, if their lines do not show it.
    pub layout: Option<ScoreLayout>,
    /// The layout of the trial lists, if their lines do not show it.
    pub trials_layout: Option<TrialLayout>,
    /// How scores are normalised, development scores included.
    pub cohort: Cohort,
    /// Whether scores are turned into log-likelihood ratios. Fused scores always are.
    pub calibrate: bool,
    /// The prior and costs of the detection costs. Calibration is trained at this prior.
    pub costs: Costs,
    /// The false-alarm rate at which the miss rate is read.
    pub false_alarm: f64,
    /// Whether trials that score NaN are excluded, instead of being rejected.
    pub skip_nan: bool,
    /// Where error rates are measured. With development scores, the default is their EER's.
    pub threshold: Option<Threshold>,
    /// The trials' speakers, which the breakdown and the intervals need.
    pub speakers: Speakers,
    /// Whether errors are given by set, sex and speaker too.
    pub breakdown: bool,
    /// Whether metrics get 95% intervals.
    pub intervals: bool,
    /// Another system's scores for the same trials, to be compared as they are.
    pub against: Option<PathBuf>,
    /// How speakers are resampled, for intervals and for the comparison.
    pub bootstrap: Bootstrap,
    /// Where the scores are written as they were measured, with their labels.
    pub out: Option<PathBuf>,
}

impl Default for Evaluation {
    /// Every metric, and nothing that needs another file.
    fn default() -> Self {
        let report_config = ReportConfig::default();
        Self {
            scores: ScoreFiles::default(),
            development: None,
            layout: None,
            trials_layout: None,
            cohort: Cohort::default(),
            calibrate: false,
            costs: report_config.costs,
            false_alarm: report_config.false_alarm,
            skip_nan: false,
            threshold: None,
            speakers: Speakers::default(),
            breakdown: false,
            intervals: false,
            against: None,
            bootstrap: Bootstrap::default(),
            out: None,
        }
    }
}

impl Evaluation {
    pub(super) fn calibrates(&self) -> bool {
        self.calibrate || !self.scores.fused.is_empty()
    }

    pub(super) fn needs_speakers(&self) -> bool {
        self.breakdown || self.intervals || self.against.is_some()
    }

    /// The file's scores, ready for measuring.
    pub(super) fn rank_scores(&self, file: &ScoreFile) -> Result<Scores, eval::Error> {
        let scores = file.scores()?;
        if self.skip_nan { scores.without_unscored() } else { Ok(scores) }
    }

    /// Everything that can be checked before a file is read.
    pub(super) fn check(&self) -> Result<(), Error> {
        let checks = [self.costs.check(), self.bootstrap.check(), self.cohort.method.check()];
        checks.into_iter().collect::<Result<(), _>>().map_err(convert_to_option_error)?;
        ensure(
            (0.0..=1.0).contains(&self.false_alarm),
            "--false-alarm must be a fraction from 0 to 1",
        )?;

        if self.development.as_ref().is_some_and(|files| files.scores == self.scores.scores) {
            tracing::warn!("--dev is the file that is measured, so the metrics will be optimistic");
        }
        let is_fixed = matches!(self.threshold, Some(Threshold::Given(_)));
        match &self.development {
            Some(development) => {
                ensure(
                    development.fused.len() == self.scores.fused.len(),
                    "give one --dev for the scores and one for each --fuse, in the same order",
                )?;
                ensure(
                    self.calibrates() || !is_fixed,
                    "--dev is unused when --threshold is a number and nothing is calibrated",
                )?;
            }
            None => {
                ensure(
                    !self.calibrates(),
                    "calibration and fusion require development scores; give them with --dev",
                )?;
                ensure(
                    self.threshold.is_none() || is_fixed,
                    "threshold selection requires development scores; give them with --dev",
                )?;
            }
        }
        ensure(
            self.scores.fused.is_empty() || self.cohort.list_paths().next().is_none(),
            "cohort scores apply to a single system; normalise each system with --out, then fuse those files",
        )?;
        ensure(
            self.needs_speakers() || self.speakers == Speakers::default(),
            "speaker labels require --breakdown, --intervals or --against",
        )?;
        self.cohort.check()?;

        let sets = chain([&self.scores], &self.development).flat_map(ScoreFiles::list_paths);
        let inputs =
            chain!(sets, self.cohort.list_paths(), &self.against, self.speakers.list_paths());
        self.check_paths(inputs.map(PathBuf::as_path).collect())
    }

    /// Rejects reading standard input twice, and writing over an input or a store.
    fn check_paths(&self, inputs: Vec<&Path>) -> Result<(), Error> {
        let stdin_count = inputs.iter().filter(|&&path| path == "-").count();
        ensure(stdin_count <= 1, "only one file can be `-`, standard input")?;
        let Some(out) = &self.out else { return Ok(()) };
        ensure(out != "-", "--out needs a file, because the metrics go to standard output")?;
        let speaker_lists: Vec<PathBuf> = (self.speakers.list_paths())
            .flat_map(|directory| KALDI_SPEAKER_LISTS.map(|name| directory.join(name)))
            .collect();
        let inputs: Vec<&Path> = chain(inputs, speaker_lists.iter().map(Deref::deref)).collect();
        OutputFile::check_target(out, &inputs)
    }
}

fn ensure(is_valid: bool, problem: &str) -> Result<(), Error> {
    if is_valid { Ok(()) } else { Err(Error::Options(problem.to_owned())) }
}

fn convert_to_option_error(error: eval::Error) -> Error {
    let eval::Error::Setting { name, value, requirement } = error else { return error.into() };
    let option = match name {
        "p_target" => "p-target",
        "miss" => "c-miss",
        "false_alarm" => "c-fa",
        other => other,
    };
    Error::Options(format!("--{option} is {value}, but must be {requirement}"))
}
