//! The limits on input. Exceeding one gives [`ErrorKind::OverLimit`](crate::ErrorKind::OverLimit).

use std::ops::RangeInclusive;

/// Sample rates, in Hz, of recordings and of resampling.
pub const SAMPLE_RATES: RangeInclusive<u32> = 4_000..=384_000;

/// The maximum number of channels in a recording.
pub const MAX_CHANNELS: usize = 32;

/// The longest recording, in hours.
pub const MAX_HOURS: u32 = 24;

/// The maximum number of samples (8 GiB) in a recording, at the requested rate.
pub const MAX_SAMPLES: u64 = 1 << 31;

/// The maximum number of bytes (8 GiB) taken from a pipe or another stream. Files have no such
/// limit.
pub const MAX_STREAM_BYTES: u64 = 1 << 33;

/// The silence, in seconds, that timestamps and edit lists may insert into any recording.
pub const MAX_GAP_SECONDS: u32 = 600;

/// A larger file may have a second of such silence for every this many bytes. That is 30 s of
/// pause for each second of speech at 24 kb/s.
pub const BYTES_PER_GAP_SECOND: u64 = 100;

/// The limit that a recording exceeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Limit {
    /// This rate, in Hz, is outside [`SAMPLE_RATES`].
    #[error(
        "a sample rate of {0} Hz is outside the limits of {low} to {high} Hz",
        low = SAMPLE_RATES.start(),
        high = SAMPLE_RATES.end()
    )]
    SampleRate(u32),

    /// This number of channels is over [`MAX_CHANNELS`].
    #[error("{0} channels are over the limit of {MAX_CHANNELS}")]
    Channels(usize),

    /// The recording is longer than [`MAX_HOURS`].
    #[error("the recording is longer than the limit of {MAX_HOURS} hours")]
    Duration,

    /// The recording would take more than [`MAX_SAMPLES`].
    #[error("the recording is over the limit of {MAX_SAMPLES} samples in memory; split it")]
    Samples,

    /// The stream has more than [`MAX_STREAM_BYTES`].
    #[error("the stream is over the limit of {MAX_STREAM_BYTES} bytes; save it as a file")]
    StreamBytes,

    /// The gaps in the recording total more than this many seconds, the limit that
    /// [`MAX_GAP_SECONDS`] and [`BYTES_PER_GAP_SECOND`] give its file.
    #[error(
        "the gaps in the timestamps total more than {0} s, the limit for a file of this size; \
         convert it with `ffmpeg -i INPUT -af aresample=async=1 OUTPUT.flac`"
    )]
    Gaps(u64),

    /// Memory for this many samples could not be allocated.
    #[error("out of memory for {0} samples; split the recording")]
    Memory(u64),
}
