//! Metrics of two lists of scores.

use std::f64::consts::LN_2;

use rdst::RadixSort;

use crate::logistic::softplus;
use crate::{Costs, Counts, Error, ErrorRates, roc};

/// The scores of target and non-target trials, sorted once for every metric.
///
/// A trial is accepted when its score is above the threshold. NaN stands for a trial that could
/// not be scored, and is rejected at every threshold. Rates are fractions.
#[derive(Clone, Debug)]
pub struct Scores {
    /// Ascending, without NaN, as is `non_targets`.
    pub(crate) targets: Vec<f64>,
    pub(crate) non_targets: Vec<f64>,
    trials: Counts,
}

impl Scores {
    /// Accepts the scores in any order, and sorts them.
    ///
    /// # Errors
    ///
    /// [`Error::NoTargets`] or [`Error::NoNonTargets`] if a list is empty.
    pub fn new(targets: Vec<f64>, non_targets: Vec<f64>) -> Result<Self, Error> {
        let trials = Counts::from_lists(&targets, &non_targets).require_both_classes()?;
        Ok(Self { targets: sort_scores(targets), non_targets: sort_scores(non_targets), trials })
    }

    /// Accepts each trial's score, and whether it is a target.
    ///
    /// # Errors
    ///
    /// Same as [`new`](Self::new).
    pub fn from_labelled(trials: impl IntoIterator<Item = (f64, bool)>) -> Result<Self, Error> {
        let mut classes = [Vec::new(), Vec::new()];
        for (score, target) in trials {
            classes[usize::from(target)].push(score);
        }
        let [non_targets, targets] = classes;
        Self::new(targets, non_targets)
    }

    /// Accepts lists that are ascending, with any NaN at the end.
    pub(crate) fn from_sorted(
        mut targets: Vec<f64>,
        mut non_targets: Vec<f64>,
    ) -> Result<Self, Error> {
        let trials = Counts::from_lists(&targets, &non_targets).require_both_classes()?;
        for scores in [&mut targets, &mut non_targets] {
            scores.truncate(scores.partition_point(|score| !score.is_nan()));
        }
        Ok(Self { targets, non_targets, trials })
    }

    /// Excludes the unscored trials, as bob.measure does, instead of rejecting them.
    ///
    /// # Errors
    ///
    /// [`Error::NoTargets`] or [`Error::NoNonTargets`] if a class has no trial left.
    pub fn without_unscored(self) -> Result<Self, Error> {
        Self::from_sorted(self.targets, self.non_targets)
    }

    /// The target trials' scores in ascending order, without NaN.
    pub fn targets(&self) -> &[f64] {
        &self.targets
    }

    /// The non-target trials' scores in ascending order, without NaN.
    pub fn non_targets(&self) -> &[f64] {
        &self.non_targets
    }

    /// The number of trials in each class, including unscored ones.
    pub fn trials(&self) -> Counts {
        self.trials
    }

    /// The number of trials in each class whose score is NaN.
    pub fn unscored(&self) -> Counts {
        self.trials.subtract(Counts::from_lists(&self.targets, &self.non_targets))
    }

    /// The error rates when scores above `threshold` are accepted.
    pub fn rates_at(&self, threshold: f64) -> ErrorRates {
        self.compute_rates(self.unscored().add(self.count_at_or_below(threshold)))
    }

    /// The equal error rate, with tied scores grouped and the ROC's points joined by straight
    /// lines. This is the VoxSRC scorer's definition.
    ///
    /// It is never below the fraction of unscored targets, which no threshold accepts.
    pub fn eer(&self) -> f64 {
        roc::interpolate_eer(self.iter_curve())
    }

    /// The equal error rate on the ROC's convex hull, as in BOSARIS. At most [`eer`](Self::eer).
    pub fn rocch_eer(&self) -> f64 {
        roc::interpolate_eer(
            roc::compute_convex_hull(self.find_corners())
                .into_iter()
                .map(|rejected| self.compute_rates(rejected)),
        )
    }

    /// The lowest miss rate of any threshold whose false-alarm rate is at most `false_alarm`.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`] unless `false_alarm` is from 0 to 1.
    pub fn compute_miss_rate(&self, false_alarm: f64) -> Result<f64, Error> {
        Ok(self.compute_rates(self.unscored().add(self.count_min_rejections(false_alarm)?)).miss)
    }

    /// The corners of the DET curve, from the lowest threshold to the highest.
    pub fn det(&self) -> Vec<ErrorRates> {
        self.iter_curve().collect()
    }

    /// At most `points` of the [`det`](Self::det) curve, for plotting. They lie evenly along it
    /// as it is drawn, and both ends are always among them.
    pub fn det_thinned(&self, points: usize) -> Vec<ErrorRates> {
        if self.find_corners().nth(points).is_none() {
            return self.det();
        }
        let retained_corners =
            roc::decimate_curve(self.find_corners(), self.trials, (points / 2).max(1));
        retained_corners.into_iter().map(|rejected| self.compute_rates(rejected)).collect()
    }

    /// The lowest normalised detection cost of any threshold, both ends included.
    ///
    /// # Errors
    ///
    /// Same as [`Costs::check`].
    pub fn min_dcf(&self, costs: Costs) -> Result<f64, Error> {
        Ok(self.find_min_cost(costs)?.1)
    }

    /// The normalised detection cost at the Bayes threshold, for scores that are natural
    /// log-likelihood ratios.
    ///
    /// # Errors
    ///
    /// Same as [`Costs::check`].
    pub fn actual_dcf(&self, costs: Costs) -> Result<f64, Error> {
        costs.check()?;
        Ok(costs.compute_normalised_cost(self.rates_at(costs.bayes_threshold())))
    }

    /// The log-likelihood-ratio cost in bits, for scores that are natural log-likelihood ratios.
    ///
    /// A rejection at every threshold is a ratio of −∞, so an unscored non-target costs nothing
    /// and an unscored target makes the cost infinite.
    pub fn cllr(&self) -> f64 {
        if self.unscored().targets > 0 {
            return f64::INFINITY;
        }
        let targets: f64 = self.targets.iter().map(|&score| softplus(-score)).sum();
        let non_targets: f64 = self.non_targets.iter().map(|&score| softplus(score)).sum();
        (targets / self.trials.targets as f64 + non_targets / self.trials.non_targets as f64)
            / (2.0 * LN_2)
    }

    /// [`cllr`](Self::cllr) after the best calibration that keeps the scores' order. Unscored
    /// trials are calibrated as the lowest score of all.
    pub fn min_cllr(&self) -> f64 {
        let hull =
            roc::compute_convex_hull(std::iter::once(Counts::default()).chain(self.find_corners()));
        let compute_pool_cost = |edge: &[Counts]| {
            let pool = edge[1].subtract(edge[0]);
            let targets = pool.targets as f64 / self.trials.targets as f64;
            let non_targets = pool.non_targets as f64 / self.trials.non_targets as f64;
            // The pool's likelihood ratio is the ratio of the two class fractions.
            let compute_class_cost = |class_fraction: f64, other_fraction: f64| match class_fraction
            {
                0.0 => 0.0,
                _ => class_fraction * (other_fraction / class_fraction).ln_1p(),
            };
            compute_class_cost(targets, non_targets) + compute_class_cost(non_targets, targets)
        };
        hull.windows(2).map(compute_pool_cost).sum::<f64>() / (2.0 * LN_2)
    }

    /// The trials rejected at the first corner with the minimum cost, and that cost.
    pub(crate) fn find_min_cost(&self, costs: Costs) -> Result<(Counts, f64), Error> {
        costs.check()?;
        let costs_by_corner = self.find_corners().map(|rejected| {
            (rejected, costs.compute_normalised_cost(self.compute_rates(rejected)))
        });
        let initial_minimum = (self.trials, f64::INFINITY);
        Ok(costs_by_corner
            .fold(initial_minimum, |best, next| if next.1 < best.1 { next } else { best }))
    }

    /// The scores that must be rejected to bring the false-alarm rate down to `false_alarm`.
    pub(crate) fn count_min_rejections(&self, false_alarm: f64) -> Result<Counts, Error> {
        if !(0.0..=1.0).contains(&false_alarm) {
            let requirement = "a fraction from 0 to 1";
            return Err(Error::Setting { name: "false_alarm", value: false_alarm, requirement });
        }
        if self.compute_rates(self.unscored()).false_alarm <= false_alarm {
            return Ok(Counts::default());
        }
        // Rejecting the highest non-target leaves no false alarms, so the search ends in the list.
        let is_too_low = |&score: &f64| self.rates_at(score).false_alarm > false_alarm;
        Ok(self.count_at_or_below(self.non_targets[self.non_targets.partition_point(is_too_low)]))
    }

    /// Counts the scores that `threshold` rejects.
    pub(crate) fn count_at_or_below(&self, threshold: f64) -> Counts {
        // No score is above NaN.
        let is_rejected = |score: &f64| *score <= threshold || threshold.is_nan();
        Counts {
            targets: self.targets.partition_point(is_rejected),
            non_targets: self.non_targets.partition_point(is_rejected),
        }
    }

    /// The trials rejected at each corner of the ROC.
    fn find_corners(&self) -> impl Iterator<Item = Counts> {
        let unscored_counts = self.unscored();
        roc::find_corners(&self.targets, &self.non_targets)
            .map(move |scored_rejections| scored_rejections.add(unscored_counts))
    }

    fn iter_curve(&self) -> impl Iterator<Item = ErrorRates> {
        self.find_corners().map(|rejected| self.compute_rates(rejected))
    }

    pub(crate) fn compute_rates(&self, rejected: Counts) -> ErrorRates {
        let accepted_counts = self.trials.subtract(rejected);
        ErrorRates {
            miss: rejected.targets as f64 / self.trials.targets as f64,
            false_alarm: accepted_counts.non_targets as f64 / self.trials.non_targets as f64,
        }
    }
}

/// Sorts ascending and drops NaN. A radix sort is faster than the standard library's, which would
/// dominate the evaluation time.
fn sort_scores(mut scores: Vec<f64>) -> Vec<f64> {
    scores.retain(|score| !score.is_nan());
    scores.radix_sort_unstable();
    scores
}
