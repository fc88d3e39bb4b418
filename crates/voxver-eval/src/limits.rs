//! Limits on the input, shared by the checks and their error messages.

/// The minimum number of speakers with target trials in a bootstrap. With two, every resample that
/// has a non-target trial is the original.
pub(crate) const MIN_SPEAKER_COUNT: usize = 3;

/// The number of bytes read at a time. A longer line may be rejected.
pub(crate) const BLOCK_BYTES: usize = 1 << 18;

/// With two ids per line, this lets 32 bits index both lines and ids.
pub(crate) const MAX_LINE_COUNT: usize = 2_000_000_000;
