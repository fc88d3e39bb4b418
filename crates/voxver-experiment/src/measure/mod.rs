//! From scores to metrics.

pub(crate) mod breakdown;
pub(crate) mod metric;
pub(crate) mod report_config;
pub(crate) mod scored_trials;
