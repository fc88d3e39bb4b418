//! The dispatch to a command that works on a store.

use std::process::ExitCode;

use super::{calibrate, claims, enroll, speakers};
use crate::terminal::Terminal;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum StoreCommand {
    Enroll(enroll::Enroll),
    Verify(claims::Verify),
    Identify(claims::Identify),
    List(speakers::List),
    Forget(speakers::Forget),
    Undo(speakers::Undo),
    Calibrate(calibrate::Calibrate),
}

impl StoreCommand {
    pub(crate) fn run(&self, terminal: &Terminal) -> anyhow::Result<ExitCode> {
        let output = match self {
            Self::Enroll(command) => command.run(terminal)?,
            Self::Verify(command) => command.run()?,
            Self::Identify(command) => command.run()?,
            Self::List(command) => command.run()?,
            Self::Forget(command) => command.run()?,
            Self::Undo(command) => command.run()?,
            Self::Calibrate(command) => command.run(terminal)?,
        };
        output.print(terminal)
    }
}
