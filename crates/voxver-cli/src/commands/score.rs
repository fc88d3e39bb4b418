//! `voxver score`.

use std::path::PathBuf;

use serde_json::json;
use voxver::eval::TrialLayout;
use voxver_experiment::Batch;

use super::corpus::CorpusOptions;
use crate::terminal::Terminal;
use crate::weights::load_system;

/// Enroll speakers, score test speech, and print lines of `speaker utterance score`
///
/// Each PATH is a Kaldi data directory, a directory with a directory per speaker, a CSV manifest or
/// one audio file. A recording that cannot be scored is named on standard error, and scores `nan`.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  voxver score --enroll data/enroll --test data/test --trials data/trials"
)]
pub(super) struct Score {
    /// The speech to enroll
    #[arg(long, value_name = "PATH")]
    enroll: PathBuf,
    /// The speech to test
    #[arg(long, value_name = "PATH")]
    test: PathBuf,
    /// The pairs to score, with or without labels [default: every pair]
    #[arg(long, value_name = "FILE")]
    trials: Option<PathBuf>,
    /// `kaldi`, `voxceleb` or `cnceleb`, if the list's lines do not show which
    #[arg(long, value_name = "LAYOUT", requires = "trials")]
    trials_layout: Option<TrialLayout>,
    #[command(flatten)]
    corpus_options: CorpusOptions,
    /// A built-in system, or a TOML file that describes one
    #[arg(long, value_name = "S", default_value = "default")]
    system: String,
    /// Background speakers, for a system that trains on them
    #[arg(long, value_name = "PATH")]
    background: Option<PathBuf>,
}

impl Score {
    pub(super) fn run(&self, terminal: &Terminal) -> anyhow::Result<()> {
        let batch = Batch {
            enroll: self.enroll.clone(),
            test: self.test.clone(),
            trials: self.trials.clone(),
            layout: self.trials_layout,
            read_options: self.corpus_options.to_read_options(),
            background: self.background.clone(),
        };
        let scores = batch.score(&load_system(&self.system, terminal)?, &|progress| {
            terminal.show_progress(progress);
        })?;
        if terminal.is_json() {
            let trials = scores.iter().map(|(speaker, utterance, score)| {
                json!({ "speaker": speaker, "utterance": utterance, "score": score })
            });
            return Ok(terminal.print_json_array(trials)?);
        }
        Ok(terminal.print(|out| scores.write(out))?)
    }
}
