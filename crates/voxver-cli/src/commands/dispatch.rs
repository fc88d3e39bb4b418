//! The top-level arguments, and the dispatch to a subcommand.

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use clap_complete::Shell;
use serde_json::json;

use super::{compare, embed, eval, features, formants, model, run, score, train};
use crate::commands::store::dispatch::StoreCommand;
use crate::terminal::Terminal;

/// Speaker verification, and experiments on it
#[derive(Debug, Parser)]
#[command(name = "voxver", version)]
pub struct Command {
    #[command(subcommand)]
    subcommand: Subcommand,
    /// Print the result, or the error, as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Debug, clap::Subcommand)]
enum Subcommand {
    #[command(flatten)]
    Store(StoreCommand),
    Compare(compare::Compare),
    Embed(embed::Embed),
    #[command(subcommand)]
    Model(model::Model),
    Features(features::Features),
    Formants(formants::Formants),
    Run(run::Run),
    Score(score::Score),
    Train(train::Train),
    Eval(Box<eval::Eval>),
    /// Print the JSON Schema of experiment configs, for editors
    #[command(after_help = "Example:\n  voxver schema > voxver.schema.json")]
    Schema,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(voxver completions bash)")]
    Completions {
        /// The shell
        shell: Shell,
    },
}

impl Command {
    /// Runs the subcommand, and returns the exit status.
    ///
    /// # Errors
    ///
    /// The subcommand's error.
    pub fn run(&self, terminal: &Terminal) -> anyhow::Result<ExitCode> {
        terminal.set_json(self.json);
        match &self.subcommand {
            Subcommand::Store(command) => return command.run(terminal),
            Subcommand::Compare(compare) => return compare.run(terminal),
            Subcommand::Embed(embed) => embed.run(terminal)?,
            Subcommand::Model(model) => model.run(terminal)?,
            Subcommand::Features(features) => features.run(terminal)?,
            Subcommand::Formants(formants) => formants.run(terminal)?,
            Subcommand::Run(run) => run.run(terminal)?,
            Subcommand::Score(score) => score.run(terminal)?,
            Subcommand::Train(train) => train.run(terminal)?,
            Subcommand::Eval(eval) => eval.run(terminal)?,
            Subcommand::Completions { shell } => {
                // The generator panics if a write fails, so it writes to memory.
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut Self::command(), "voxver", &mut script);
                let script = String::from_utf8_lossy(&script);
                match self.json {
                    true => terminal.print_json(&json!({ "script": script }))?,
                    false => terminal.print(|out| out.write_all(script.as_bytes()))?,
                }
            }
            Subcommand::Schema => {
                terminal
                    .print(|out| writeln!(out, "{:#}", voxver_experiment::generate_schema()))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
