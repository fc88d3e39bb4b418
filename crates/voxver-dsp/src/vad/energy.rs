//! Frame energy relative to the speech level and to the noise floor.
//!
//! Energies are mean squares, and exactly 0 for digital silence.

/// The percentile of frame energy that represents the speech level. The maximum would be set by a
/// single click.
const LEVEL_PERCENTILE: usize = 95;

/// Energy is smoothed over this half-width, so that random minima in noise do not set the floor.
const SMOOTHING_RADIUS_SECONDS: f64 = 0.02;

/// After smoothing, the mean of low-frequency noise is at most this many times its minimum.
const MAX_MEAN_TO_MIN_RATIO: f64 = 1.5;

/// The noise floor is the minimum over [`FLOOR_RADIUS_SEGMENTS`] segments of this length on each
/// side. Speech has a pause or a stop closure far more often than every three seconds.
const SEGMENT_SECONDS: f64 = 0.25;
const FLOOR_RADIUS_SEGMENTS: usize = 6;

/// Whether each frame is at most `range_db` below the level of the speech.
pub(crate) fn mask_within_range(energies: &[f64], range_db: f64) -> Vec<bool> {
    let threshold = estimate_speech_level(energies)
        .map_or(f64::INFINITY, |level| level * 10f64.powf(-range_db / 10.0));
    energies.iter().map(|&energy| energy >= threshold).collect()
}

/// Each frame's energy divided by the local noise floor. Frames are `step` seconds apart.
pub(super) fn estimate_frame_snr(energies: &[f64], step: f64) -> Vec<f64> {
    let radius = (SMOOTHING_RADIUS_SECONDS / step).round() as usize;
    let smooth_energy = |frame| {
        let window = get_window(energies, frame, radius);
        // Digital silence is no evidence of the noise in the rest of the recording.
        if window.contains(&0.0) { f64::INFINITY } else { compute_mean(window) }
    };
    let find_minimum = |values: &[f64]| values.iter().copied().fold(f64::INFINITY, f64::min);
    let segment_length = (SEGMENT_SECONDS / step).ceil() as usize;
    let smoothed_energies: Vec<f64> = (0..energies.len()).map(smooth_energy).collect();
    // In a noise-only segment the mean is the noise level. In speech, only the minimum bounds it.
    let estimate_noise =
        |values: &[f64]| compute_mean(values).min(MAX_MEAN_TO_MIN_RATIO * find_minimum(values));
    let noise_levels: Vec<f64> =
        smoothed_energies.chunks(segment_length).map(estimate_noise).collect();
    let snrs = energies.chunks(segment_length).enumerate().flat_map(|(index, energies)| {
        let floor = find_minimum(get_window(&noise_levels, index, FLOOR_RADIUS_SEGMENTS));
        energies.iter().map(move |energy| energy / floor)
    });
    snrs.collect()
}

fn compute_mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn get_window(values: &[f64], index: usize, radius: usize) -> &[f64] {
    &values[index.saturating_sub(radius)..values.len().min(index + radius + 1)]
}

/// The nearest-rank percentile of the frames that are not digital silence, if there are any.
fn estimate_speech_level(energies: &[f64]) -> Option<f64> {
    let mut nonzero_energies: Vec<f64> =
        energies.iter().copied().filter(|&energy| energy > 0.0).collect();
    let rank = (nonzero_energies.len() * LEVEL_PERCENTILE).div_ceil(100).checked_sub(1)?;
    Some(*nonzero_energies.select_nth_unstable_by(rank, f64::total_cmp).1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mask_keeps_frames_within_range() {
        let mask = mask_within_range(&[1.0, 0.0011, 0.0009, 0.0], 30.0);
        assert_eq!(mask, [true, true, false, false]);
    }

    #[test]
    fn noise_floor_tracks_noise_and_ignores_digital_silence() {
        let mut energies = [[1.0; 500], [0.0; 500], [100.0; 500]].concat();
        (energies[480], energies[1300]) = (8.0, 800.0);
        let snrs = estimate_frame_snr(&energies, 0.01);
        assert_eq!([100, 480, 750, 1300, 1400].map(|frame| snrs[frame]), [1.0, 8.0, 0.0, 8.0, 1.0]);
    }

    #[test]
    fn speech_level_is_95th_percentile() {
        let energies: Vec<f64> = (1..=200).rev().map(f64::from).collect();
        assert_eq!(estimate_speech_level(&energies), Some(190.0));
    }

    #[test]
    fn speech_level_ignores_digital_silence() {
        let mut energies = vec![0.0; 1000];
        energies.extend((1..=20).map(f64::from));
        assert_eq!(estimate_speech_level(&energies), Some(19.0));
    }
}
