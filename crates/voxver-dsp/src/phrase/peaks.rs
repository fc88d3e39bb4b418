//! Locates the vowels of a template as the peaks of its voiced loudness contour.

use std::ops::Range;

/// The minimum topographic prominence of a syllable peak.
const PROMINENCE_DB: f32 = 2.0;

/// A vowel extends while it is within this many dB of its peak (half the perceived loudness). Next
/// to a voiced consonant it ends earlier, halfway down to the valley.
const NUCLEUS_DB: f32 = 10.0;

/// Returns the state range of each vowel, in order. `levels` is each state's dB above a pause.
///
/// With a `count`, returns at most that many peaks, the most prominent.
pub(super) fn find_vowels(levels: &[f32], count: Option<usize>) -> Vec<Range<usize>> {
    // Pads each end with a pause. The smoothing is light, since a voiced consonant may be one
    // state.
    let padded_levels = [&[0.0; 2], levels, &[0.0; 2]].concat();
    let contour: Vec<f32> = padded_levels
        .windows(3)
        .map(|window| (window[0] + 3.0 * window[1] + window[2]) / 5.0)
        .collect();
    let contour = &contour[1..contour.len() - 1];

    let max_level = contour.iter().copied().fold(0.0, f32::max);
    let mut peaks: Vec<(usize, f32)> =
        (0..contour.len()).map(|state| (state, compute_prominence(contour, state))).collect();
    peaks.retain(|&(state, prominence)| match count {
        Some(_) => prominence > 0.0,
        // A peak far under the loudest vowel is breath or background.
        None => prominence >= PROMINENCE_DB && contour[state] > max_level / 3.0,
    });
    peaks.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut peaks: Vec<usize> = peaks.into_iter().map(|(state, _)| state).collect();
    peaks.truncate(count.unwrap_or(usize::MAX));
    peaks.sort_unstable();

    let valleys = peaks.windows(2).filter_map(|pair| {
        (pair[0] + 1..pair[1]).min_by(|&a, &b| contour[a].total_cmp(&contour[b]))
    });
    let boundaries: Vec<usize> = [0].into_iter().chain(valleys).chain([contour.len()]).collect();
    let find_nucleus = |(&peak, boundaries): (&usize, &[usize])| {
        let (before, after) = (&contour[boundaries[0]..peak], &contour[peak + 1..boundaries[1]]);
        let is_in_nucleus = |side: &[f32]| {
            let valley = side.iter().copied().fold(contour[peak], f32::min);
            let threshold = f32::max(contour[peak] - NUCLEUS_DB, valley.midpoint(contour[peak]));
            move |&&level: &&f32| level >= threshold
        };
        let start = peak - before.iter().rev().take_while(is_in_nucleus(before)).count();
        start..peak + 1 + after.iter().take_while(is_in_nucleus(after)).count()
    };
    peaks.iter().zip(boundaries.windows(2)).map(find_nucleus).collect()
}

/// The topographic prominence of `state`, where both ends are at level 0. Of equal levels, the
/// first counts as the higher.
fn compute_prominence(contour: &[f32], state: usize) -> f32 {
    let level = contour[state];
    let find_minimum = |span: &[f32]| span.iter().copied().fold(level, f32::min);
    let (before, after) = (&contour[..state], &contour[state + 1..]);
    let left = before
        .iter()
        .rposition(|&other_level| other_level >= level)
        .map_or(0.0, |index| find_minimum(&before[index..]));
    let right = after
        .iter()
        .position(|&other_level| other_level > level)
        .map_or(0.0, |index| find_minimum(&after[..index]));
    level - left.max(right)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Repeats each level for three states, so that it survives the smoothing.
    fn repeat_levels(levels: &[f32]) -> Vec<f32> {
        levels.iter().flat_map(|&level| [level; 3]).collect()
    }

    /// The index into `levels` of each vowel's midpoint.
    fn find_vowel_indices(levels: &[f32], count: Option<usize>) -> Vec<usize> {
        let compute_midpoint = |states: Range<usize>| states.start.midpoint(states.end - 1) / 3;
        find_vowels(&repeat_levels(levels), count).into_iter().map(compute_midpoint).collect()
    }

    #[test]
    fn find_vowels_skips_minor_peaks_unless_count_requires_them() {
        let levels = [30.0, 27.0, 28.0, 0.0, 24.0, 0.0, 6.0];
        assert_eq!(find_vowel_indices(&levels, None), [1, 4]);
        assert_eq!(find_vowel_indices(&levels, Some(3)), [1, 4, 6]);
        assert_eq!(find_vowel_indices(&levels, Some(9)), [0, 2, 4, 6]);
    }

    #[test]
    fn find_vowels_counts_plateaus_once_and_silence_never() {
        assert_eq!(find_vowel_indices(&[30.0, 30.0, 30.0, 0.0, 30.0], None), [1, 4]);
        assert_eq!(find_vowel_indices(&[0.0; 2], Some(1)), [0; 0]);
    }
}
