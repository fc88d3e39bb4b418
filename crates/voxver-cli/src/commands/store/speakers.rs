//! `voxver list`, `voxver forget` and `voxver undo`.

use std::process::ExitCode;

use serde_json::json;
use voxver::Store;
use voxver::store::{Error, Speaker};

use super::options::StoreOptions;
use crate::commands::output::CommandOutput;
use crate::terminal::escape_line;

/// List the enrolled speakers: each one's name, seconds of speech and last change
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  voxver list --store team.db")]
pub(crate) struct List {
    #[command(flatten)]
    pub(super) options: StoreOptions,
}

/// Permanently erase a speaker and their history from the store's file
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  voxver forget me")]
pub(crate) struct Forget {
    /// The speaker to erase
    name: String,
    #[command(flatten)]
    pub(super) options: StoreOptions,
}

/// Revert the last update, --add or --replace of a speaker's template
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  voxver undo me")]
pub(crate) struct Undo {
    /// The speaker
    name: String,
    #[command(flatten)]
    pub(super) options: StoreOptions,
}

impl List {
    pub(super) fn run(&self) -> anyhow::Result<CommandOutput> {
        let speakers = match Store::open(self.options.resolve_path()?) {
            Err(error @ Error::NotFound(_)) => {
                tracing::warn!("{error}");
                Vec::new()
            }
            store => store?.list()?,
        };
        let format_line = |Speaker { name, speech_seconds, change, changed_at, .. }: &Speaker| {
            format!("{}\t{speech_seconds:.1} s\t{} {changed_at}", escape_line(name), change.name())
        };
        Ok(CommandOutput {
            lines: speakers.iter().map(format_line).collect(),
            json: json!(speakers),
            status: ExitCode::SUCCESS,
        })
    }
}

impl Forget {
    pub(super) fn run(&self) -> anyhow::Result<CommandOutput> {
        self.options.open()?.forget(&self.name)?;
        let line = format!("forgot {}", escape_line(&self.name));
        Ok(CommandOutput::success(line, json!({ "name": self.name, "forgotten": true })))
    }
}

impl Undo {
    pub(super) fn run(&self) -> anyhow::Result<CommandOutput> {
        let change = self.options.open()?.undo(&self.name)?.name();
        let line = format!("undid the last {change} of {}", escape_line(&self.name));
        Ok(CommandOutput::success(line, json!({ "name": self.name, "undone": change })))
    }
}
