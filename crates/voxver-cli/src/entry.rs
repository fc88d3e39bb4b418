//! What surrounds every command: the panic hook, the terminal and the error report.

use std::process::ExitCode;

use crate::terminal::Terminal;
use crate::{failure, panic_hook};

/// Runs a command with a terminal, and turns its error into a message and an exit status.
pub fn run_with_terminal(command: impl FnOnce(&Terminal) -> anyhow::Result<ExitCode>) -> ExitCode {
    panic_hook::install_panic_hook();
    let terminal = Terminal::open();
    let result = command(&terminal);
    let is_json = terminal.is_json();
    drop(terminal);
    result.unwrap_or_else(|error| failure::report_error(&error, is_json))
}
