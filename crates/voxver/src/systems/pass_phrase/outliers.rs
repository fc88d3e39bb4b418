//! Comparing takes without a population.
//!
//! The first speakers enroll before there is one, so a take is measured against the variation of
//! the speaker's other takes.

use std::iter::zip;

use crate::formant::median;

/// A take whose deviation is this many times the median deviation is another speaker's.
const OUTLIER_RATIO: f64 = 1.7;
/// One parameter's deviation is clipped to this many of its scales, since any can be mistracked.
const MAX_DEVIATION: f64 = 3.0;
/// Added to each scale, in log Hz, which a few takes can make too small by chance.
const SCALE_FLOOR: f64 = 0.01;

/// The indices of the outliers among the `new` vectors: against the `previous` ones if there are at
/// least three, and otherwise against one another.
pub(super) fn find_outliers(previous: &[Vec<f64>], new: &[Vec<f64>]) -> Vec<usize> {
    let basis = if previous.len() > 2 { previous } else { new };
    let compute_scale = |parameter: usize| {
        let pairs = (0..basis.len()).flat_map(|left| (0..left).map(move |right| (left, right)));
        compute_median(
            pairs.map(|(left, right)| (basis[left][parameter] - basis[right][parameter]).abs()),
        )
    };
    let scales: Vec<f64> = (0..basis.first().map_or(0, Vec::len)).map(compute_scale).collect();
    let compute_deviation = |take: &Vec<f64>| {
        let iter_other_takes = || basis.iter().filter(|&other| !std::ptr::eq(other, take));
        compute_mean(scales.iter().enumerate().map(|(parameter, scale)| {
            let error =
                take[parameter] - compute_median(iter_other_takes().map(|other| other[parameter]));
            (error.abs() / (scale + SCALE_FLOOR)).clamp(0.0, MAX_DEVIATION)
        }))
    };
    let max_deviation = OUTLIER_RATIO * compute_median(basis.iter().map(compute_deviation));
    (0..new.len()).filter(|&take| compute_deviation(&new[take]) > max_deviation).collect()
}

/// A rough distance. The square root keeps one mistracked parameter from dominating it.
pub(super) fn compute_distance(left: &[f64], right: &[f64]) -> f64 {
    compute_mean(zip(left, right).map(|(left, right)| (left - right).abs().sqrt()))
}

/// It skips NaN values, and is NaN without any other.
pub(super) fn compute_mean(values: impl Iterator<Item = f64>) -> f64 {
    let defined_values = values.filter(|value| !value.is_nan());
    let (count, sum) =
        defined_values.fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    sum / count
}

/// It treats NaN as [`compute_mean`] does.
fn compute_median(values: impl Iterator<Item = f64>) -> f64 {
    median(&mut values.filter(|value| !value.is_nan()).collect::<Vec<_>>()).unwrap_or(f64::NAN)
}
