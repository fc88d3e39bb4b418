//! The result of a command that works on a store or decides.

use std::io::ErrorKind;
use std::process::ExitCode;

use serde_json::Value;
use voxver::{Decision, VerificationResult};

use crate::terminal::Terminal;

/// A command's result, as text and as JSON.
pub(super) struct CommandOutput {
    pub(super) lines: Vec<String>,
    pub(super) json: Value,
    pub(super) status: ExitCode,
}

impl CommandOutput {
    pub(super) fn success(line: String, json: Value) -> Self {
        Self { lines: vec![line], json, status: ExitCode::SUCCESS }
    }

    /// The line starts with `heading`, unless the claim is undecided.
    pub(super) fn from_result(result: &VerificationResult, heading: &str, json: Value) -> Self {
        let VerificationResult { decision, score, threshold, speech_seconds, .. } = *result;
        let score = score.map_or("no score".to_owned(), |score| format!("score {score:.2}"));
        let details = format!("{score}, threshold {threshold:.2}");
        let line = match (decision, result.reason()) {
            (Decision::Undecided(_), Some(reason)) => format!("undecided: {reason} ({details})"),
            (_, Some(reason)) => format!("{heading}: {reason} ({details})"),
            (_, None) => format!("{heading}: {details}, {speech_seconds:.1} s of speech"),
        };
        // A score that is merely low is the usual answer to an impostor, and needs no advice.
        let line = line
            + &result
                .reason()
                .and(result.advice())
                .map_or(String::new(), |advice| format!("; {advice}"));
        let status = match decision {
            Decision::Accept => 0,
            Decision::Reject => 1,
            Decision::Undecided(_) => 3,
        };
        Self { lines: vec![line], json, status: ExitCode::from(status) }
    }

    /// Prints it, and returns its exit status.
    pub(super) fn print(self, terminal: &Terminal) -> anyhow::Result<ExitCode> {
        let print_result = terminal.print(|out| match terminal.is_json() {
            true => writeln!(out, "{}", self.json),
            false => self.lines.iter().try_for_each(|line| writeln!(out, "{line}")),
        });
        match print_result {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
            // A closed pipe must not turn a rejection into a success.
            _ => Ok(self.status),
        }
    }
}
