//! Compares a container's timestamps with the amount of audio that was decoded.

use crate::format::{Timestamp, Timing};

/// Timestamps may run ahead of the audio by a packet and this many seconds without a pause being
/// inserted. Recorders stamp packets with their arrival time, which jitters.
const MAX_JITTER_SECONDS: f64 = 0.05;

/// Timestamps that fall this many seconds behind the audio have been restarted, or run at the
/// wrong rate. Later ones are measured from there.
const MAX_LAG_SECONDS: f64 = 1.0;

/// Where decoded audio lies on the timeline.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Placement {
    /// Frames of silence that precede it.
    pub(super) gap: u64,
    /// Frames at its end that are the encoder's padding.
    pub(super) padding: u64,
}

/// The timeline of one part. Audio is never dropped to follow a timestamp, except as padding.
#[derive(Default)]
pub(super) struct Clock {
    /// The frames that have been placed, gaps included.
    position: u64,
    /// The timestamp of position 0, in frames. `None` before the first timestamp.
    origin: Option<f64>,
}

impl Clock {
    /// Places `frame_count` decoded frames. The longest packet so far had `packet_frames`.
    pub(super) fn compute_placement(
        &mut self,
        timing: &Timing,
        frame_count: u64,
        packet_frames: u64,
        rate: u32,
    ) -> Placement {
        let rate = f64::from(rate);
        let position = self.position as f64;
        let lead = timing.timestamp.map_or(0.0, |timestamp| {
            let start = match timestamp {
                Timestamp::Start(seconds) => (seconds * rate).round(),
                Timestamp::End(seconds) => (seconds * rate).round() - frame_count as f64,
            };
            // A capture of a live Ogg stream starts at any time (RFC 7845, section 4.5).
            let sets_origin = matches!(timestamp, Timestamp::End(_)) && !timing.follows_loss;
            let first_origin = if sets_origin { (start - position).max(0.0) } else { 0.0 };
            let origin = self.origin.get_or_insert(first_origin);
            let lead = start - *origin - position;
            if lead < -MAX_LAG_SECONDS * rate {
                *origin += lead;
            }
            lead
        });

        let tolerance = MAX_JITTER_SECONDS * rate + packet_frames as f64;
        let gap = if timing.follows_loss || lead > tolerance { lead as u64 } else { 0 };
        // Padding fills up the last packet. A timestamp that would trim more is wrong.
        let trims_end = timing.is_last && -lead <= tolerance;
        let padding = if trims_end { -lead } else { (timing.padding * rate).round() };
        let padding = (padding as u64).min(frame_count);
        self.position = self.position.saturating_add(gap).saturating_add(frame_count - padding);
        Placement { gap, padding }
    }
}
