//! Through the real binary: no command loses data, misreads audio, lets users' text control its
//! output, or reports an error in a form that a program cannot read.
#![cfg(unix)]

mod audio;
mod codec_panic;
mod control_characters;
mod json;
#[path = "../support/offline.rs"]
mod offline;
mod output_api;
mod output_files;
mod run_directory;
mod store_files;
mod workspace;
