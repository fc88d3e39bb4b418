//! Measuring any system's score files.

pub(crate) mod cohort;
pub(crate) mod files;
mod fusion;
mod measurement;
pub(crate) mod options;
mod runner;
pub(crate) mod speakers;
pub(crate) mod summary;
pub(crate) mod threshold;
