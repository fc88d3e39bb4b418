//! Choosing a threshold, to be measured with [`Scores::rates_at`] on these scores or on others.

use crate::{Costs, Counts, Error, Scores};

/// Each threshold lies halfway between the highest score that it rejects and the lowest that it
/// accepts. It is −∞ if the best choice is to reject nothing, which still rejects a score of −∞.
impl Scores {
    /// The threshold at which the two error rates are closest.
    pub fn eer_threshold(&self) -> f64 {
        let compute_rate_difference = |threshold: f64| {
            let rates = self.rates_at(threshold);
            rates.miss - rates.false_alarm
        };
        // The difference increases with the threshold, so the best is next to its zero crossing in
        // one of the lists.
        let near_crossing = [&self.targets, &self.non_targets].into_iter().flat_map(|scores| {
            let crossing_index =
                scores.partition_point(|&score| compute_rate_difference(score) < 0.0);
            &scores[crossing_index.saturating_sub(1)..scores.len().min(crossing_index + 1)]
        });
        let candidates =
            near_crossing.map(|&score| self.find_threshold(self.count_at_or_below(score)));
        let compute_sort_key = |&threshold: &f64| {
            (compute_rate_difference(threshold).abs(), self.rates_at(threshold).mean())
        };
        candidates.fold(f64::NEG_INFINITY, |best, next| {
            if compute_sort_key(&next) < compute_sort_key(&best) { next } else { best }
        })
    }

    /// The lowest threshold that gives [`min_dcf`](Self::min_dcf).
    ///
    /// # Errors
    ///
    /// Same as [`Costs::check`].
    pub fn min_dcf_threshold(&self, costs: Costs) -> Result<f64, Error> {
        Ok(self.find_threshold(self.find_min_cost(costs)?.0.subtract(self.unscored())))
    }

    /// The lowest threshold whose false-alarm rate is at most `false_alarm`.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`] unless `false_alarm` is from 0 to 1.
    pub fn threshold_at(&self, false_alarm: f64) -> Result<f64, Error> {
        Ok(self.find_threshold(self.count_min_rejections(false_alarm)?))
    }

    /// A threshold that rejects the lowest `rejected_counts` scores of each class.
    fn find_threshold(&self, rejected_counts: Counts) -> f64 {
        let targets = self.targets.split_at(rejected_counts.targets);
        let non_targets = self.non_targets.split_at(rejected_counts.non_targets);
        let score_below = [targets.0.last(), non_targets.0.last()].into_iter().flatten();
        let score_above = [targets.1.first(), non_targets.1.first()].into_iter().flatten();
        let score_below = score_below.copied().fold(f64::NEG_INFINITY, f64::max);
        let score_above = score_above.copied().fold(f64::INFINITY, f64::min);
        // No number lies halfway to infinity, or between two neighbouring floats.
        let midpoint = score_below.midpoint(score_above);
        if midpoint < score_above { midpoint } else { score_below }
    }
}
