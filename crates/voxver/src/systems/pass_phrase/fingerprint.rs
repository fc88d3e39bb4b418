//! Recognising a copy of a take by its energy envelope.
//!
//! Every take of a phrase has the same sounds, so only their exact timing distinguishes a copy from a
//! new take.

use std::iter::zip;

use crate::dsp::{self, FrontEnd, Take};

/// Short, so that it matters little where in a step a copy starts.
const STEP_MS: f64 = 2.5;
/// The telephone band.
const BAND_HZ: [f64; 2] = [300.0, 3400.0];
/// A step this many dB under the loudest has the level 0.
const RANGE_DB: f32 = 30.0;
const LEVELS_PER_DB: f32 = 8.0;
/// The most steps between two copies' centroids.
const MAX_OFFSET: usize = 40;

/// The level at each step, from the first above 0 to the last.
pub(super) fn compute_fingerprint(samples: &[f32]) -> Result<Vec<u8>, dsp::Error> {
    let front_end = FrontEnd {
        sample_rate: Take::SAMPLE_RATE,
        step_ms: STEP_MS,
        pre_emphasis: 0.0,
        bands: 1,
        low_hz: BAND_HZ[0],
        high_hz: Some(BAND_HZ[1]),
        ..FrontEnd::plain(dsp::Kind::Fbank)
    };
    let decibels = front_end.features(samples)? * (10.0 / std::f32::consts::LN_10);
    let floor = decibels.iter().copied().fold(f32::MIN, f32::max) - RANGE_DB;
    let levels = decibels.iter().map(|level| ((level - floor) * LEVELS_PER_DB) as u8);
    let mut levels: Vec<u8> = levels.skip_while(|&level| level == 0).collect();
    while levels.pop_if(|level| *level == 0).is_some() {}
    Ok(levels)
}

/// The fraction of two envelopes' area that does not overlap, at the best offset.
pub(super) fn compare_fingerprints([left, right]: [&[u8]; 2]) -> f64 {
    let compute_area = |levels: &[u8]| levels.iter().map(|&level| u64::from(level)).sum::<u64>();
    let compute_centroid = |levels: &[u8]| {
        let first_moment: u64 =
            zip(0.., levels).map(|(step, &level)| step * u64::from(level)).sum();
        (first_moment / compute_area(levels).max(1)) as usize
    };
    let compute_overlap = |left_start: usize, right_start: usize| -> u64 {
        let common_start = left_start.min(right_start);
        let pairs = zip(
            left.iter().skip(left_start - common_start),
            right.iter().skip(right_start - common_start),
        );
        pairs.map(|(&a, &b)| u64::from(a.min(b))).sum()
    };
    let (left_position, right_centroid) =
        (compute_centroid(left) + MAX_OFFSET, compute_centroid(right));
    let max_overlap = (right_centroid..=right_centroid + 2 * MAX_OFFSET)
        .map(|start| compute_overlap(left_position, start))
        .fold(0, u64::max);
    1.0 - 2.0 * max_overlap as f64 / (compute_area(left) + compute_area(right)).max(1) as f64
}
