//! Checks of samples, and of headers against the [limits](crate::limits).

use crate::ErrorKind;
use crate::limits::{
    BYTES_PER_GAP_SECOND, Limit, MAX_CHANNELS, MAX_GAP_SECONDS, MAX_HOURS, MAX_SAMPLES,
    MAX_STREAM_BYTES, SAMPLE_RATES,
};

/// `start` is the index of the first sample in its recording.
pub(crate) fn check_finite(samples: &[f32], start: u64, rate: u32) -> Result<(), ErrorKind> {
    // A fold has no early exit, so it vectorises.
    if samples.iter().fold(true, |is_all_finite, sample| is_all_finite & sample.is_finite()) {
        return Ok(());
    }
    let index = samples.iter().take_while(|sample| sample.is_finite()).count();
    let seconds = (start + index as u64) as f64 / f64::from(rate);
    Err(ErrorKind::malformed(format!("a sample near {seconds:.2} s is NaN or infinite")))
}

fn require_limit(is_within_limit: bool, limit: Limit) -> Result<(), ErrorKind> {
    is_within_limit.then_some(()).ok_or(ErrorKind::OverLimit(limit))
}

pub(crate) fn check_sample_rate(rate: u32) -> Result<(), ErrorKind> {
    require_limit(SAMPLE_RATES.contains(&rate), Limit::SampleRate(rate))
}

/// Checks a header's rate and channel count. Zero means a malformed header, not an exceeded limit.
pub(crate) fn check_header(rate: u32, channels: usize) -> Result<(), ErrorKind> {
    match rate {
        0 => Err(ErrorKind::malformed("the header gives a sample rate of 0")),
        _ => check_channels(channels).and(check_sample_rate(rate)),
    }
}

pub(crate) fn check_channels(channels: usize) -> Result<(), ErrorKind> {
    match channels {
        0 => Err(ErrorKind::malformed("the header gives 0 channels")),
        _ => require_limit(channels <= MAX_CHANNELS, Limit::Channels(channels)),
    }
}

pub(crate) fn check_duration(frames: u64, rate: u32) -> Result<(), ErrorKind> {
    let max_frames = u64::from(MAX_HOURS) * 3600 * u64::from(rate);
    require_limit(frames <= max_frames, Limit::Duration)
}

pub(crate) fn check_samples(samples: u64) -> Result<(), ErrorKind> {
    require_limit(samples <= MAX_SAMPLES, Limit::Samples)
}

pub(crate) fn check_stream_bytes(bytes: u64) -> Result<(), ErrorKind> {
    require_limit(bytes <= MAX_STREAM_BYTES, Limit::StreamBytes)
}

pub(crate) fn check_gaps(gap_seconds: f64, file_bytes: u64) -> Result<(), ErrorKind> {
    let max_seconds = (file_bytes / BYTES_PER_GAP_SECOND)
        .clamp(MAX_GAP_SECONDS.into(), u64::from(MAX_HOURS) * 3600);
    require_limit(gap_seconds <= max_seconds as f64, Limit::Gaps(max_seconds))
}

/// Reserves space for `additional_count` more samples. A plain `reserve` would abort the process.
pub(crate) fn try_reserve(
    samples: &mut Vec<f32>,
    additional_count: usize,
) -> Result<(), ErrorKind> {
    let sample_count = samples.len() as u64 + additional_count as u64;
    check_samples(sample_count)?;
    require_limit(samples.try_reserve(additional_count).is_ok(), Limit::Memory(sample_count))
}
