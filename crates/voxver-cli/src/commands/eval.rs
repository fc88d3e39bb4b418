//! `voxver eval`.

use std::path::PathBuf;

use clap::ValueEnum;
use voxver::eval::{Bootstrap, Costs, Normalisation, ScoreLayout, TrialLayout};
use voxver_experiment::{Cohort, Evaluation, ScoreFiles, SpeakerSource, Speakers, Threshold};

use super::rate::parse_rate;
use crate::failure::Failure;
use crate::terminal::{Terminal, escape_line, format_table};

const EXAMPLES: &str = "\
Examples:
  voxver eval scores --trials trials --p-target 0.05
  voxver eval scores --trials trials --dev dev.scores --dev-trials dev.trials --threshold min-dcf
  voxver eval scores --trials trials --utt2spk data/enroll --utt2spk data/test --breakdown
  voxver eval new.scores --trials vox1-o.txt --speakers paths --intervals --against old.scores
  voxver eval scores --trials trials --norm s --z-cohort z.scores --t-cohort t.scores --out normed
  voxver eval a.scores --fuse b.scores --dev a.dev --dev b.dev --out fused";

/// How many cohort scores adaptive S-norm keeps, unless told otherwise.
const DEFAULT_TOP_COUNT: usize = 300;

/// Measure any system's scores: error rates, detection costs and confidence intervals
///
/// Reads the score files of Kaldi, VoxSRC, WeSpeaker, SpeechBrain, NIST and bob. Scores are
/// normalised, then calibrated or fused, then measured. A trial is accepted if its score is above
/// the threshold.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Eval {
    /// The score file, or `-` for standard input
    scores: PathBuf,
    /// A Kaldi, VoxCeleb, CN-Celeb or NIST trial list, for scores without labels
    #[arg(long, value_name = "FILE")]
    trials: Option<PathBuf>,
    /// `kaldi`, `voxsrc`, `bob-four` or `speechbrain`, if the scores' lines do not show which
    #[arg(long, value_name = "LAYOUT")]
    layout: Option<ScoreLayout>,
    /// `kaldi`, `voxceleb` or `cnceleb`, if the list's lines do not show which
    #[arg(long, value_name = "LAYOUT")]
    trials_layout: Option<TrialLayout>,
    /// Print JSON, with rates as fractions
    #[arg(long)]
    json: bool,
    /// Write the scores as they were measured, with their labels
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    metrics: MetricOptions,
    #[command(flatten)]
    development: DevelopmentOptions,
    #[command(flatten)]
    speakers: SpeakerOptions,
    #[command(flatten)]
    cohort: CohortOptions,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Metrics")]
struct MetricOptions {
    /// The prior probability of a target, such as 0.05 or 5%
    #[arg(long, value_name = "P", default_value_t = Costs::default().p_target)]
    #[arg(value_parser = parse_rate)]
    p_target: f64,
    /// The cost of a miss
    #[arg(long, value_name = "COST", default_value_t = Costs::default().miss)]
    c_miss: f64,
    /// The cost of a false alarm
    #[arg(long, value_name = "COST", default_value_t = Costs::default().false_alarm)]
    c_fa: f64,
    /// The false-alarm rate at which the miss rate is read, such as 0.001 or 0.1%
    #[arg(long, value_name = "RATE", default_value_t = Evaluation::default().false_alarm)]
    #[arg(value_parser = parse_rate)]
    false_alarm: f64,
    /// Exclude trials that score NaN, instead of rejecting them
    #[arg(long)]
    skip_nan: bool,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Threshold, calibration and fusion")]
struct DevelopmentOptions {
    /// A number, or what to choose it for on --dev: `eer` (the default), `min-dcf` or `false-alarm`
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    threshold: Option<Threshold>,
    /// The system's scores on development trials; repeat it for each --fuse
    #[arg(long, value_name = "FILE")]
    dev: Vec<PathBuf>,
    /// The trial list of --dev
    #[arg(long, value_name = "FILE", requires = "dev")]
    dev_trials: Option<PathBuf>,
    /// Turn scores into log-likelihood ratios, by logistic regression on --dev
    #[arg(long)]
    calibrate: bool,
    /// Another system's scores, to fuse with these by the same regression; may be repeated
    #[arg(long, value_name = "FILE")]
    fuse: Vec<PathBuf>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "By speaker")]
struct SpeakerOptions {
    /// Give errors for the closed and the open set, each sex and each speaker
    #[arg(long)]
    breakdown: bool,
    /// Give 95% intervals, by resampling speakers
    #[arg(long)]
    intervals: bool,
    /// Give the difference from another system's scores, with a paired interval
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// Take speakers from this list or Kaldi data directory; may be repeated
    #[arg(long, value_name = "PATH")]
    utt2spk: Vec<PathBuf>,
    /// Take speakers from the trials themselves
    #[arg(long, value_name = "FROM", conflicts_with = "utt2spk")]
    speakers: Option<SpeakerInference>,
    /// Take sexes from this list; may be repeated
    #[arg(long, value_name = "FILE")]
    spk2gender: Vec<PathBuf>,
    /// How many times speakers are resampled
    #[arg(long, value_name = "N", default_value_t = Bootstrap::default().resamples)]
    resamples: usize,
    /// The seed of the resampling
    #[arg(long, value_name = "N", default_value_t = Bootstrap::default().seed)]
    seed: u64,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum SpeakerInference {
    /// The first directory in which the ids differ, as in VoxCeleb
    Paths,
    /// Ids that target trials link are one speaker
    Targets,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Normalisation")]
struct CohortOptions {
    /// Normalise the scores, those of --dev too, over a cohort of other speakers
    #[arg(long, value_name = "METHOD", ignore_case = true)]
    norm: Option<Method>,
    /// Scores of the enrolled models against cohort recordings
    #[arg(long, value_name = "FILE", requires = "norm")]
    z_cohort: Option<PathBuf>,
    /// Scores of cohort models against the test recordings
    #[arg(long, value_name = "FILE", requires = "norm")]
    t_cohort: Option<PathBuf>,
    /// Scores of cohort models against cohort recordings
    #[arg(long, value_name = "FILE", requires = "norm")]
    zt_cohort: Option<PathBuf>,
    /// How many of each side's highest cohort scores `--norm as` keeps [default: 300]
    #[arg(long, value_name = "K", requires = "norm")]
    top: Option<usize>,
    /// `kaldi`, `voxsrc`, `bob-four` or `speechbrain`, if the cohort scores' lines do not show
    /// which
    #[arg(long, value_name = "LAYOUT", requires = "norm")]
    cohort_layout: Option<ScoreLayout>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Method {
    /// Z-norm, with --z-cohort
    Z,
    /// T-norm, with --t-cohort
    T,
    /// ZT-norm, with those two and --zt-cohort
    Zt,
    /// S-norm, with --z-cohort and --t-cohort
    S,
    /// Adaptive S-norm, with the same
    #[value(alias = "adaptive-s")]
    As,
}

impl Eval {
    pub(super) fn run(&self, terminal: &Terminal) -> anyhow::Result<()> {
        let summary = self.to_evaluation()?.run()?;
        Ok(terminal.print(|out| {
            if self.json {
                return writeln!(out, "{:#}", summary.to_json());
            }
            summary
                .to_tables()
                .iter()
                .try_for_each(|table| writeln!(out, "{}", format_table(table)))?;
            summary.notes().iter().try_for_each(|note| writeln!(out, "{}", escape_line(note)))
        })?)
    }

    fn to_evaluation(&self) -> anyhow::Result<Evaluation> {
        let Self { metrics, development, speakers, .. } = self;
        let dev = development.dev.split_first().map(|(scores, fused)| ScoreFiles {
            scores: scores.clone(),
            fused: fused.to_vec(),
            trials: development.dev_trials.clone(),
        });
        Ok(Evaluation {
            scores: ScoreFiles {
                scores: self.scores.clone(),
                fused: development.fuse.clone(),
                trials: self.trials.clone(),
            },
            development: dev,
            layout: self.layout,
            trials_layout: self.trials_layout,
            cohort: self.cohort.resolve()?,
            calibrate: development.calibrate,
            costs: Costs {
                p_target: metrics.p_target,
                miss: metrics.c_miss,
                false_alarm: metrics.c_fa,
            },
            false_alarm: metrics.false_alarm,
            skip_nan: metrics.skip_nan,
            threshold: development.threshold,
            speakers: speakers.resolve(),
            breakdown: speakers.breakdown,
            intervals: speakers.intervals,
            against: speakers.against.clone(),
            bootstrap: Bootstrap { resamples: speakers.resamples, seed: speakers.seed },
            out: self.out.clone(),
        })
    }
}

impl SpeakerOptions {
    fn resolve(&self) -> Speakers {
        let source = match self.speakers {
            Some(SpeakerInference::Paths) => SpeakerSource::Paths,
            Some(SpeakerInference::Targets) => SpeakerSource::Targets,
            None if self.utt2spk.is_empty() => SpeakerSource::Columns,
            None => SpeakerSource::Lists(self.utt2spk.clone()),
        };
        Speakers { source, spk2gender: self.spk2gender.clone() }
    }
}

impl CohortOptions {
    fn resolve(&self) -> anyhow::Result<Cohort> {
        let method = match (self.norm, self.top) {
            (Some(Method::As), top) => {
                Normalisation::AdaptiveS { top: top.unwrap_or(DEFAULT_TOP_COUNT) }
            }
            (_, Some(_)) => anyhow::bail!(Failure::invalid_arguments(
                "--top is for adaptive S-norm, `--norm as`"
            )),
            (Some(Method::Z), _) => Normalisation::Z,
            (Some(Method::T), _) => Normalisation::T,
            (Some(Method::Zt), _) => Normalisation::Zt,
            (Some(Method::S), _) => Normalisation::S,
            (None, _) => Normalisation::None,
        };
        Ok(Cohort {
            method,
            z: self.z_cohort.clone(),
            t: self.t_cohort.clone(),
            zt: self.zt_cohort.clone(),
            layout: self.cohort_layout,
        })
    }
}
