//! An experiment's output directory.

pub(crate) mod directory;
pub(crate) mod manifest;
mod replacement;
