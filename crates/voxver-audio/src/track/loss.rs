//! Counts what a recording has lost, and decides whether the rest can be trusted.

use std::fmt;

use crate::ErrorKind;

/// A recording is rejected if more than this percentage of its duration, or of its packets, is
/// damaged. One damaged packet is always tolerated.
const MAX_DAMAGED_PERCENT: u64 = 10;

/// What an accepted recording has lost.
pub(crate) struct Loss {
    /// `None` if nothing is damaged.
    damaged_seconds: Option<f64>,
    is_truncated: bool,
    total_seconds: f64,
}

impl fmt::Display for Loss {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = self.total_seconds;
        if self.is_truncated {
            write!(formatter, "the recording is cut off; using the {total:.2} s that remain")?;
        }
        if let Some(damaged) = self.damaged_seconds {
            let separator = if self.is_truncated { "; " } else { "" };
            write!(
                formatter,
                "{separator}the recording is damaged: {damaged:.2} s of {total:.2} s are replaced \
                 by silence"
            )?;
        }
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct LossCounter {
    packet_count: u64,
    max_packet_frames: u64,
    failed_packet_count: u64,
    first_failure: Option<String>,
    damaged_frame_count: u64,
    is_damaged: bool,
    is_truncated: bool,
}

impl LossCounter {
    pub(super) fn add_packet(&mut self, frame_count: usize) {
        self.packet_count += 1;
        self.max_packet_frames = self.max_packet_frames.max(frame_count as u64);
    }

    pub(super) fn add_failed_packet(&mut self, cause: String) {
        self.packet_count += 1;
        self.failed_packet_count += 1;
        self.first_failure.get_or_insert(cause);
        self.is_damaged = true;
    }

    pub(super) fn add_damaged_frames(&mut self, frame_count: u64) {
        self.damaged_frame_count += frame_count;
    }

    /// Notes that the demuxer skipped packets.
    pub(super) fn mark_damaged(&mut self) {
        self.is_damaged = true;
    }

    pub(super) fn mark_truncated(&mut self) {
        self.is_truncated = true;
    }

    pub(super) fn max_packet_frames(&self) -> u64 {
        self.max_packet_frames
    }

    /// The loss of a recording that has ended after `frame_count` frames at `rate` Hz.
    pub(super) fn check(&self, frame_count: u64, rate: u32) -> Result<Option<Loss>, ErrorKind> {
        let to_seconds = |frames: u64| frames as f64 / f64::from(rate);
        let (damaged, total) = (to_seconds(self.damaged_frame_count), to_seconds(frame_count));
        let max_frames = (frame_count * MAX_DAMAGED_PERCENT / 100).max(self.max_packet_frames);
        let max_packets = (self.packet_count * MAX_DAMAGED_PERCENT / 100).max(frame_count.min(1));
        if self.damaged_frame_count > max_frames {
            return Err(ErrorKind::malformed(format!(
                "the recording is damaged: {damaged:.2} s of {total:.2} s are lost, and the limit \
                 is {MAX_DAMAGED_PERCENT}%"
            )));
        } else if self.failed_packet_count > max_packets {
            return Err(ErrorKind::malformed(format!(
                "the recording is damaged: {} of its {} packets could not be decoded ({})",
                self.failed_packet_count,
                self.packet_count,
                self.first_failure.as_deref().unwrap_or_default(),
            )));
        } else if self.is_truncated && frame_count == 0 {
            return Err(ErrorKind::malformed("the file is truncated before any audio"));
        }
        let is_damaged = self.is_damaged && !(self.is_truncated && self.damaged_frame_count == 0);
        Ok((is_damaged || self.is_truncated).then_some(Loss {
            damaged_seconds: is_damaged.then_some(damaged),
            is_truncated: self.is_truncated,
            total_seconds: total,
        }))
    }
}
