//! Decides which frames are voiced speech, and so have formants.

use super::frame::FormantFrame;
use super::settings::FormantTracker;
use crate::vad::mask_within_range;

/// The minimum duration of voicing, which rejects chance periodicity in noise.
const MIN_VOICED_SECONDS: f64 = 0.03;

/// The fraction of the threshold at which a run continues once it has started.
const HYSTERESIS_RATIO: f64 = 0.75;

/// Within this distance of a vowel's boundary, the periodicity window extends outside the vowel.
const EDGE_SECONDS: f64 = 0.02;

/// An edge frame with less than this fraction (-10 dB) of the boundary frame's energy is excluded.
const MIN_EDGE_ENERGY_RATIO: f64 = 0.1;

impl FormantTracker {
    /// The indices of the voiced `frames`, in order.
    pub(super) fn find_voiced_frames(&self, frames: &[FormantFrame]) -> Vec<usize> {
        let energies: Vec<f64> = frames.iter().map(|frame| frame.energy).collect();
        let in_range = mask_within_range(&energies, self.speech_range_db);
        let exceeds_threshold = |frame: usize, fraction: f64| {
            in_range[frame] && f64::from(frames[frame].voicing) >= fraction * self.voicing_threshold
        };
        let is_strongly_voiced =
            |frames: &[usize]| frames.iter().all(|&frame| exceeds_threshold(frame, 1.0));
        let (min_length, edge_length) =
            (self.seconds_to_frames(MIN_VOICED_SECONDS), self.seconds_to_frames(EDGE_SECONDS));

        let periodic_indices: Vec<usize> =
            (0..frames.len()).filter(|&n| exceeds_threshold(n, HYSTERESIS_RATIO)).collect();
        let mut is_voiced = vec![false; frames.len()];
        for run in split_runs(&periodic_indices)
            .filter(|run| run.windows(min_length).any(is_strongly_voiced))
        {
            let (first, last) = (run[0], run[run.len() - 1]);
            let has_edge_energy = |n: usize, inner_index: usize| {
                in_range[n] && energies[n] >= MIN_EDGE_ENERGY_RATIO * energies[inner_index]
            };
            let before =
                (0..first).rev().take(edge_length).take_while(|&n| has_edge_energy(n, first));
            let after = (last + 1..frames.len())
                .take(edge_length)
                .take_while(|&n| has_edge_energy(n, last));
            is_voiced[first - before.count()..=last + after.count()].fill(true);
        }
        (0..frames.len()).filter(|&frame| is_voiced[frame]).collect()
    }
}

/// Splits ascending `indices` into runs of consecutive ones.
pub(super) fn split_runs(indices: &[usize]) -> impl Iterator<Item = &[usize]> {
    indices.chunk_by(|&a, &b| a + 1 == b)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn voiced_run_needs_minimum_length_and_extends_over_loud_edges() {
        let voicing = [0.9, 0.9, 0.5, 0.2, 0.2, 0.2, 0.2, 0.5, 0.7, 0.7, 0.7, 0.2, 0.2];
        let frame = |voicing| FormantFrame { time: 0.0, formants: [None; _], energy: 1.0, voicing };
        let mut frames = voicing.map(frame);
        frames[12].energy = 0.05;
        assert_eq!(FormantTracker::default().find_voiced_frames(&frames), [5, 6, 7, 8, 9, 10, 11]);
    }
}
