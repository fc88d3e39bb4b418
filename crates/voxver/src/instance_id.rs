//! Cache keys for values that are expensive to hash.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

/// Distinguishes a value from every other in the process. A value takes a new id when it changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct InstanceId(u64);

impl InstanceId {
    pub(crate) fn new() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self(NEXT_ID.fetch_add(1, Ordering::Relaxed))
    }
}

impl fmt::Display for InstanceId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Default for InstanceId {
    fn default() -> Self {
        Self::new()
    }
}
