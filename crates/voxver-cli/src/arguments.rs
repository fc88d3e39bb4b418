//! Parsing the process's arguments.

use std::borrow::Cow;
use std::ffi::OsString;

use clap::Parser;
use voxver_experiment::escape_controls;

use crate::failure::{INVALID_ARGUMENTS, print_json_error};

/// As [`Parser::parse`], except that an error has no control characters from the arguments, and is
/// JSON too if `--json` is among them.
pub fn parse_arguments<T: Parser>() -> T {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    T::try_parse_from(&arguments).unwrap_or_else(|error| {
        // A message quotes the arguments amid its own line feeds and colours, so it comes from
        // parsing them again, escaped.
        let error = T::try_parse_from(arguments.iter().map(escape_argument)).err().unwrap_or(error);
        let mut options = arguments.iter().take_while(|&argument| argument != "--");
        if error.use_stderr() && options.any(|argument| argument == "--json") {
            // Tips and the usage follow the first paragraph.
            let text = error.to_string();
            let message = text.split("\n\n").next().unwrap_or_default();
            print_json_error(INVALID_ARGUMENTS, message.trim_start_matches("error: ").trim_end());
        }
        error.exit()
    })
}

fn escape_argument(argument: &OsString) -> OsString {
    match escape_controls(&argument.to_string_lossy()) {
        Cow::Owned(escaped) => escaped.into(),
        Cow::Borrowed(_) => argument.clone(),
    }
}
