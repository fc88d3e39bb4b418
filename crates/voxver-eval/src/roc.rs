//! The geometry of the ROC: its corners, its convex hull and its equal-error point.
//!
//! A point is the number of trials rejected in each class, so that the hull is exact.

use crate::Counts;

/// The two error rates at one threshold, as fractions.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ErrorRates {
    /// The fraction of target trials that are rejected.
    pub miss: f64,
    /// The fraction of non-target trials that are accepted.
    pub false_alarm: f64,
}

impl ErrorRates {
    /// The half total error rate.
    pub fn mean(self) -> f64 {
        self.miss.midpoint(self.false_alarm)
    }
}

/// The number of scores below each corner of the ROC, from none to all. Both lists are ascending.
///
/// A run of one class is a single step, and so is a score that both classes share.
pub(crate) fn find_corners(targets: &[f64], non_targets: &[f64]) -> impl Iterator<Item = Counts> {
    let count_run = |scores: &[f64], compare_scores: fn(&f64, &f64) -> bool, bound: &f64| {
        scores.iter().take_while(|score| compare_scores(score, bound)).count()
    };
    std::iter::successors(Some(Counts::default()), move |&(mut rejected_trials)| {
        let (targets, non_targets) =
            (&targets[rejected_trials.targets..], &non_targets[rejected_trials.non_targets..]);
        match (targets.first(), non_targets.first()) {
            (None, None) => return None,
            (Some(_), None) => rejected_trials.targets += targets.len(),
            (None, Some(_)) => rejected_trials.non_targets += non_targets.len(),
            (Some(target), Some(non_target)) if target < non_target => {
                rejected_trials.targets += count_run(targets, f64::lt, non_target);
            }
            (Some(target), Some(non_target)) if non_target < target => {
                rejected_trials.non_targets += count_run(non_targets, f64::lt, target);
            }
            (Some(tied), Some(_)) => {
                rejected_trials.targets += count_run(targets, f64::eq, tied);
                rejected_trials.non_targets += count_run(non_targets, f64::eq, tied);
            }
        }
        Some(rejected_trials)
    })
}

/// The vertices of the curve's convex hull.
///
/// This is also pool-adjacent-violators: each edge is a pool of trials, and the fraction of targets
/// rises from one pool to the next.
pub(crate) fn compute_convex_hull(curve: impl Iterator<Item = Counts>) -> Vec<Counts> {
    let mut hull: Vec<Counts> = Vec::new();
    for point in curve {
        while let [.., previous_point, last] = hull[..]
            && !has_higher_target_ratio(point.subtract(last), last.subtract(previous_point))
        {
            hull.pop();
        }
        hull.push(point);
    }
    hull
}

fn has_higher_target_ratio(pool: Counts, other: Counts) -> bool {
    pool.targets as u128 * other.non_targets as u128
        > other.targets as u128 * pool.non_targets as u128
}

/// Keeps the first and last of the curve's points in each of `segment_count` equal segments.
///
/// Length is measured in log odds, which stretch the tails as a DET plot's probit axes do.
pub(crate) fn decimate_curve(
    curve: impl Iterator<Item = Counts>,
    trials: Counts,
    segment_count: usize,
) -> Vec<Counts> {
    // Half a trial on each side keeps the ends finite.
    let compute_odds = |rejected_trials: usize, total: usize| {
        (rejected_trials as f64 + 0.5) / ((total - rejected_trials) as f64 + 0.5)
    };
    let compute_position = |rejected_trials: Counts| {
        (compute_odds(rejected_trials.targets, trials.targets)
            * compute_odds(rejected_trials.non_targets, trials.non_targets))
        .ln()
    };
    let find_segment = |rejected_trials: Counts| {
        let fraction = 0.5 + 0.5 * compute_position(rejected_trials) / compute_position(trials);
        ((fraction * segment_count as f64) as usize).min(segment_count - 1)
    };
    let mut retained_corners: Vec<(Counts, usize)> = Vec::new();
    for point in curve {
        let segment = find_segment(point);
        if matches!(retained_corners[..], [.., (_, last_segment), _] if last_segment == segment) {
            retained_corners.pop();
        }
        retained_corners.push((point, segment));
    }
    retained_corners.into_iter().map(|(point, _)| point).collect()
}

/// Where the straight lines through the curve's points reach miss = false alarm.
///
/// A curve that starts with more misses than false alarms gives its lowest miss rate.
pub(crate) fn interpolate_eer(curve: impl Iterator<Item = ErrorRates>) -> f64 {
    let mut previous_rates: Option<ErrorRates> = None;
    for current_rates in curve {
        let overshoot = current_rates.miss - current_rates.false_alarm;
        if overshoot >= 0.0 {
            return previous_rates.map_or(current_rates.miss, |previous_rates| {
                let undershoot = previous_rates.false_alarm - previous_rates.miss;
                previous_rates.miss
                    + (current_rates.miss - previous_rates.miss)
                        * (undershoot / (undershoot + overshoot))
            });
        }
        previous_rates = Some(current_rates);
    }
    unreachable!("a curve ends by rejecting every trial, where the miss rate is 1")
}
