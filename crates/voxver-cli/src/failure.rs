//! Reporting an error: a line on standard error and, with `--json`, an object on standard output.

use std::fmt::{self, Display};
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use serde_json::json;
use voxver::audio;
use voxver_experiment::{escape_controls, escape_json_controls};

/// The exit status of an error.
const FAILURE_STATUS: u8 = 2;
pub(crate) const INVALID_ARGUMENTS: &str = "invalid_arguments";

/// An error in terms of the command's arguments.
#[derive(Debug)]
pub(crate) struct Failure {
    code: &'static str,
    message: String,
}

impl Failure {
    /// `code` is that of the library error which `message` explains.
    pub(crate) fn new(code: &'static str, message: impl Display) -> Self {
        Self { code, message: message.to_string() }
    }

    pub(crate) fn invalid_arguments(message: impl Display) -> Self {
        Self::new(INVALID_ARGUMENTS, message)
    }

    pub(crate) fn repeated_stdin() -> Self {
        Self::invalid_arguments("standard input holds one recording, so give `-` once")
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

/// Prints the error, and returns the exit status.
pub(crate) fn report_error(error: &anyhow::Error, is_json: bool) -> ExitCode {
    // A pipe that a reader such as `head` has closed is not a failure.
    if is_stdout_closed(error) {
        return ExitCode::SUCCESS;
    }
    let message = find_audio_error(error).map_or_else(|| format!("{error:#}"), explain_audio_error);
    // Such an error has a line for each item, and escapes the text within each line itself.
    let is_list = error.downcast_ref().is_some_and(voxver_experiment::Error::is_list);
    let escaped_message = if is_list { message.as_str().into() } else { escape_controls(&message) };
    _ = writeln!(io::stderr(), "error: {escaped_message}");
    if is_json {
        print_json_error(get_code(error), &message);
    }
    ExitCode::from(FAILURE_STATUS)
}

pub(crate) fn print_json_error(code: &str, message: &str) {
    let json = json!({ "error": { "code": code, "message": message } }).to_string();
    _ = writeln!(io::stdout(), "{}", escape_json_controls(&json));
}

fn get_code(error: &anyhow::Error) -> &'static str {
    (error.downcast_ref().map(|failure: &Failure| failure.code))
        .or_else(|| error.downcast_ref().map(voxver_experiment::Error::code))
        .or_else(|| error.downcast_ref().map(voxver::store::Error::code))
        .or_else(|| error.downcast_ref().map(voxver::Error::code))
        .or_else(|| find_audio_error(error).map(|error| error.kind().code()))
        .unwrap_or(if error.is::<io::Error>() { "io_error" } else { "other" })
}

fn find_audio_error(error: &anyhow::Error) -> Option<&audio::Error> {
    match error.downcast_ref() {
        Some(voxver::store::Error::Input(voxver::Error::Audio(error))) => Some(error),
        _ => match error.downcast_ref() {
            Some(voxver::Error::Audio(error)) => Some(error),
            _ => error.downcast_ref(),
        },
    }
}

/// The error, in terms of the arguments.
fn explain_audio_error(error: &audio::Error) -> String {
    let name = if error.path().is_none() { "standard input: " } else { "" };
    match error.kind() {
        audio::ErrorKind::ChannelNeeded { channels }
        | audio::ErrorKind::NoSuchChannel { channels } => {
            format!("{name}{error}; `--channel` takes 0 to {}", channels - 1)
        }
        _ => format!("{name}{error}"),
    }
}

fn is_stdout_closed(error: &anyhow::Error) -> bool {
    let cause = match error.downcast_ref() {
        Some(voxver_experiment::Error::Write { path, cause }) if path == "-" => Some(cause),
        _ => error.downcast_ref::<io::Error>(),
    };
    cause.is_some_and(|cause| cause.kind() == ErrorKind::BrokenPipe)
}
