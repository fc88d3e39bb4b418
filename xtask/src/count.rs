//! A rate, as its two counts.

use std::fmt;

/// How many of some attempts had an outcome.
#[derive(Clone, Copy, Default)]
pub(crate) struct Count {
    pub(crate) event_count: usize,
    pub(crate) attempt_count: usize,
}

impl Count {
    pub(crate) fn record(&mut self, is_event: bool) {
        self.add(Self { event_count: is_event.into(), attempt_count: 1 });
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.event_count += other.event_count;
        self.attempt_count += other.attempt_count;
    }
}

/// In percent.
impl fmt::Display for Count {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.attempt_count {
            0 => formatter.write_str("–"),
            count => (100.0 * self.event_count as f64 / count as f64).fmt(formatter),
        }
    }
}
