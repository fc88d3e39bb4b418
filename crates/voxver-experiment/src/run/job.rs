//! The inputs of one run.

use voxver::System;

use crate::cache::Cache;
use crate::degrader::Degraders;
use crate::progress::{Observer, ProgressCounter};
use crate::protocol::definition::Protocol;

/// One system on one protocol.
pub(crate) struct Job<'a> {
    pub(crate) name: &'a str,
    pub(crate) system: &'a System,
    pub(crate) protocol: &'a Protocol,
    pub(crate) degraders: &'a Degraders,
    pub(crate) cache: Option<&'a Cache>,
    /// Whether another job will use this one's extractions of the enrollments, and of the tests.
    /// They may be larger than the audio.
    pub(crate) shares_extractions: [bool; 2],
    pub(crate) observer: Observer<'a>,
}

impl Job<'_> {
    pub(super) fn start_progress(&self, task: &str, total: usize) -> ProgressCounter<'_> {
        ProgressCounter::start(self.observer, format!("{}: {task}", self.name), total)
    }
}
