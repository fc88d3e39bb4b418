//! `voxver compare`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use serde_json::json;
use voxver::Pipeline;

use super::output::CommandOutput;
use super::recording::AudioOptions;
use super::rule::RuleOptions;
use crate::failure::Failure;
use crate::terminal::Terminal;
use crate::weights::load_system;

/// Decide whether two recordings are of the same speaker
///
/// The exit status is 0 for accept, 1 for reject, 3 for undecided and 2 for an error. Nothing is
/// stored. A replayed or cloned voice is not detected.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  voxver compare monday.wav friday.m4a")]
pub(super) struct Compare {
    /// A recording, or `-` for standard input
    #[arg(value_name = "A")]
    first: PathBuf,
    /// The other recording
    #[arg(value_name = "B")]
    second: PathBuf,
    #[command(flatten)]
    rule: RuleOptions,
    /// A built-in system, or a TOML file that describes one
    #[arg(long, value_name = "S", default_value = "default")]
    system: String,
    #[command(flatten)]
    audio: AudioOptions,
}

impl Compare {
    pub(super) fn run(&self, terminal: &Terminal) -> anyhow::Result<ExitCode> {
        ensure!(self.first != *"-" || self.second != *"-", Failure::repeated_stdin());
        let first = self.audio.create_store_source(&self.first)?;
        let second = self.audio.create_store_source(&self.second)?;
        let pipeline = Pipeline::from_system(&load_system(&self.system, terminal)?, &[])?;
        let result = pipeline.compare(&first, &second, self.rule.to_rule())?;
        CommandOutput::from_result(&result, result.decision.as_str(), json!(result)).print(terminal)
    }
}
