//! `cargo xtask policy`: fitting a system's decision policy on degraded speech.

pub(crate) mod command;
mod trials;
