//! The `voxver` command's arguments and printing. It is a library so that the repository's
//! `cargo xtask` can run experiments in the same way.

mod arguments;
mod commands;
mod entry;
mod failure;
mod npy;
mod panic_hook;
mod terminal;
mod weights;

pub use arguments::parse_arguments;
pub use commands::dispatch::Command;
pub use commands::run::Run;
pub use entry::run_with_terminal;
pub use terminal::Terminal;
