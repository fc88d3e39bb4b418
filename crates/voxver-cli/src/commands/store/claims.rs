//! `voxver verify` and `voxver identify`.

use serde::Serialize;
use serde_json::json;
use voxver::store::Update;
use voxver::{DecisionRule, VerificationResult};

use super::options::StoreOptions;
use crate::commands::output::CommandOutput;
use crate::commands::recording::Recording;
use crate::commands::rule::RuleOptions;
use crate::terminal::escape_line;

/// Decide whether a recording is of an enrolled speaker
///
/// The exit status is 0 for accept, 1 for reject, 3 for undecided and 2 for an error. A replayed or
/// cloned voice is not detected.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  voxver verify me call.wav
  voxver verify me - --false-accept 0.001 --json < call.wav")]
pub(crate) struct Verify {
    /// The claimed speaker
    name: String,
    #[command(flatten)]
    claim: Claim,
    /// Update the speaker's template with the recording, if it is accepted by a wide margin
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    pub(super) options: StoreOptions,
}

/// Find which enrolled speaker is in a recording, if any
///
/// The exit status is 0 for a name, 1 for unknown, 3 for undecided and 2 for an error.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  voxver identify clip.flac")]
pub(crate) struct Identify {
    #[command(flatten)]
    claim: Claim,
    /// Name the best speaker, however low their score
    #[arg(long, conflicts_with_all = ["false_accept", "threshold"])]
    closed_set: bool,
    #[command(flatten)]
    pub(super) options: StoreOptions,
}

#[derive(Debug, clap::Args)]
struct Claim {
    #[command(flatten)]
    recording: Recording,
    #[command(flatten)]
    rule: RuleOptions,
}

impl Verify {
    pub(super) fn run(&self) -> anyhow::Result<CommandOutput> {
        let (store, audio) = (self.options.open()?, self.claim.recording.create_store_source()?);
        let (name, rule) = (&self.name, self.claim.rule.to_rule());
        let (result, update) = match self.update {
            true => store
                .verify_and_update(name, &audio, rule)
                .map(|(result, update)| (result, Some(update)))?,
            false => (store.verify(name, &audio, rule)?, None),
        };
        let json = json!(VerifyOutput { name, result, update });
        let mut output = CommandOutput::from_result(&result, result.decision.as_str(), json);
        output.lines.extend(update.map(|update| match update {
            Update::Applied => update.to_string(),
            _ => format!("not updated: {update}"),
        }));
        Ok(output)
    }
}

#[derive(Serialize)]
struct VerifyOutput<'a> {
    name: &'a str,
    #[serde(flatten)]
    result: VerificationResult,
    #[serde(flatten)]
    update: Option<Update>,
}

impl Identify {
    pub(super) fn run(&self) -> anyhow::Result<CommandOutput> {
        let (store, audio) = (self.options.open()?, self.claim.recording.create_store_source()?);
        let rule =
            if self.closed_set { DecisionRule::ClosedSet } else { self.claim.rule.to_rule() };
        let identification = store.identify(&audio, rule)?;
        let heading = escape_line(identification.name().unwrap_or("unknown"));
        let mut output =
            CommandOutput::from_result(&identification.result, &heading, json!(identification));
        let format_candidate =
            |(name, score): &(String, f64)| format!("{score:8.2}  {}", escape_line(name));
        output.lines.extend(identification.candidates.iter().map(format_candidate));
        Ok(output)
    }
}
