//! Progress reports to the caller.

use std::sync::atomic::{AtomicUsize, Ordering};

/// The progress of one task.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// What is being done, such as "gsm: scoring".
    pub task: &'a str,
    /// How many of its steps are done.
    pub done: usize,
    /// How many steps it has.
    pub total: usize,
}

/// Called from any thread, after each step.
pub type Observer<'a> = &'a (dyn Fn(Progress<'_>) + Sync);

/// Counts one task's steps.
pub(crate) struct ProgressCounter<'a> {
    observer: Observer<'a>,
    task: String,
    done: AtomicUsize,
    total: usize,
}

impl<'a> ProgressCounter<'a> {
    pub(crate) fn start(observer: Observer<'a>, task: String, total: usize) -> Self {
        observer(Progress { task: &task, done: 0, total });
        Self { observer, task, done: AtomicUsize::new(0), total }
    }

    pub(crate) fn advance(&self) {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        (self.observer)(Progress { task: &self.task, done, total: self.total });
    }
}
