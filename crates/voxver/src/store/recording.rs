//! What a store checks of a recording, beyond its extraction.

use super::fingerprint::Fingerprint;
use crate::pipeline::stored::Sample;

pub(super) struct Recording {
    pub(super) sample: Sample,
    pub(super) checks: RecordingChecks,
}

/// Each is empty unless the store's policy has its check.
#[derive(Default)]
pub(super) struct RecordingChecks {
    pub(super) fingerprint: Fingerprint,
    /// Those that have enough speech to be scored.
    pub(super) windows: Vec<Sample>,
}
