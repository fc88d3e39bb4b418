//! Applies a track's edits to its frames, in one pass.

use std::collections::VecDeque;

use crate::format::Edit;

/// What to do with the next frames. No count is 0.
pub(super) enum Step {
    Skip(u64),
    Keep(u64),
    /// Insert silence, and leave the frames for the next step.
    InsertSilence(u64),
}

pub(super) struct Editor {
    edits: VecDeque<Edit>,
    /// The frames that have been skipped or kept.
    position: u64,
    /// The frames of the first edit's pause that have been inserted.
    inserted_frames: u64,
}

impl Editor {
    pub(super) fn new(edits: &[Edit]) -> Self {
        Self { edits: edits.iter().copied().collect(), position: 0, inserted_frames: 0 }
    }

    /// The step for the next `available_frames` frames at `rate` Hz. No count is over `available_frames`.
    pub(super) fn step(&mut self, available_frames: u64, rate: u32) -> Step {
        let to_frames = |seconds: f64| (seconds * f64::from(rate)).round() as u64;
        while let Some(edit) = self.edits.front() {
            let (start, end) = (to_frames(edit.start), to_frames(edit.start + edit.duration));
            if let remaining_frames @ 1.. = to_frames(edit.pause) - self.inserted_frames {
                self.inserted_frames += remaining_frames.min(available_frames);
                return Step::InsertSilence(remaining_frames.min(available_frames));
            } else if self.position < start {
                return Step::Skip(self.advance(available_frames.min(start - self.position)));
            } else if self.position < end {
                return Step::Keep(self.advance(available_frames.min(end - self.position)));
            }
            self.edits.pop_front();
            self.inserted_frames = 0;
        }
        Step::Skip(available_frames)
    }

    fn advance(&mut self, frame_count: u64) -> u64 {
        self.position += frame_count;
        frame_count
    }
}
