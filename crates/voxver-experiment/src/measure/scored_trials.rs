//! Scored trials whose speakers are known, which allows subsets and intervals.

use std::borrow::Cow;
use std::iter::zip;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;
use voxver::eval::{self, Bootstrap, ErrorRates, Interval, Scores, SpeakerTrial};
use voxver_corpus::Sex;

use super::metric::{Measure, Metric, Subset};
use super::report_config::{ReportConfig, compute_mean, compute_std};
use crate::error::Error;
use crate::speaker::Speaker;

/// One metric's value. Rates are fractions.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Estimate {
    /// NaN, which JSON writes as null, if the subset lacks targets or impostors.
    pub(crate) value: f64,
    /// The standard deviation over repeats.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) sd: Option<f64>,
    /// The 95% interval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) interval: Option<[f64; 2]>,
}

impl Estimate {
    /// The mean and standard deviation over repeats.
    pub(crate) fn from_repeats(repeats: &[Self]) -> Self {
        let values: Vec<f64> = repeats.iter().map(|estimate| estimate.value).collect();
        match *repeats {
            [only] => only,
            _ => Self {
                value: compute_mean(&values),
                sd: Some(compute_std(&values)),
                interval: None,
            },
        }
    }
}

impl From<f64> for Estimate {
    fn from(value: f64) -> Self {
        Self { value, sd: None, interval: None }
    }
}

impl From<Interval> for Estimate {
    fn from(interval: Interval) -> Self {
        Self { interval: Some([interval.low, interval.high]), ..interval.estimate.into() }
    }
}

pub(crate) struct ScoredTrials<'a> {
    pub(super) speakers: &'a [Speaker],
    /// For each speaker, whether they are enrolled.
    enrolled: Vec<bool>,
    pub(super) trials: Cow<'a, [SpeakerTrial]>,
    pub(super) scores: Cow<'a, [f64]>,
    /// For each trial, how many of its speaker's tests come earlier.
    attempt_indices: Vec<u32>,
    /// The score above which a claim is accepted.
    threshold: f64,
}

impl<'a> ScoredTrials<'a> {
    /// Trials in no particular order, with one score each.
    pub(crate) fn new(
        speakers: &'a [Speaker],
        trials: impl Into<Cow<'a, [SpeakerTrial]>>,
        scores: impl Into<Cow<'a, [f64]>>,
        threshold: f64,
    ) -> Self {
        let (trials, scores) = (trials.into(), scores.into());
        let mut enrolled = vec![false; speakers.len()];
        trials.iter().for_each(|trial| enrolled[trial.enrolled] = true);
        Self { speakers, enrolled, trials, scores, attempt_indices: Vec::new(), threshold }
    }

    /// `attempt_indices` has, for each trial, how many of its speaker's tests come earlier.
    pub(crate) fn with_attempt_indices(self, attempt_indices: Vec<u32>) -> Self {
        Self { attempt_indices, ..self }
    }

    /// The subset's scores, if it has both targets and impostors.
    pub(crate) fn scores(&self, subset: Subset) -> Option<Scores> {
        self.collect_scores(self.list_members(subset))
    }

    pub(super) fn collect_scores(&self, members: impl Iterator<Item = usize>) -> Option<Scores> {
        Scores::from_labelled(members.map(|index| (self.scores[index], self.trials[index].target)))
            .ok()
    }

    pub(crate) fn count_target_speakers(&self) -> usize {
        self.trials.iter().filter(|trial| trial.target).map(|trial| trial.enrolled).unique().count()
    }

    pub(crate) fn has_impostors(&self, subset: Subset) -> bool {
        self.list_members(subset).any(|index| !self.trials[index].target)
    }

    /// The indices of the subset's trials.
    pub(super) fn list_members(&self, subset: Subset) -> impl Iterator<Item = usize> {
        let last_attempt = self.attempt_indices.iter().copied().max().unwrap_or(0);
        (0..self.trials.len()).filter(move |&index| {
            let SpeakerTrial { enrolled, test, target } = self.trials[index];
            let is_same_sex_pair = |sex| {
                [enrolled, test].iter().all(|&speaker| self.speakers[speaker].sex == Some(sex))
            };
            match subset {
                Subset::All => true,
                Subset::Closed => target || self.enrolled[test],
                Subset::Open => target || !self.enrolled[test],
                Subset::Female => is_same_sex_pair(Sex::Female),
                Subset::Male => is_same_sex_pair(Sex::Male),
                Subset::First100 => self
                    .attempt_indices
                    .get(index)
                    .is_some_and(|&attempt_index| attempt_index < 100),
                Subset::Last100 => self
                    .attempt_indices
                    .get(index)
                    .is_some_and(|&attempt_index| last_attempt - attempt_index < 100),
            }
        })
    }

    /// The subset's part of a list that has an item for each trial.
    fn select<'s, T: Copy>(&self, subset: Subset, items: &'s [T]) -> Cow<'s, [T]> {
        match subset {
            Subset::All => items.into(),
            _ => self.list_members(subset).map(|index| items[index]).collect(),
        }
    }

    /// The metrics that `report_config` asks for, with intervals where there are enough speakers.
    pub(crate) fn compute_estimates(
        &self,
        report_config: &ReportConfig,
        bootstrap: Option<Bootstrap>,
    ) -> Result<IndexMap<Metric, Estimate>, Error> {
        let mut estimates: IndexMap<Metric, Estimate> =
            report_config.metrics.iter().map(|&metric| (metric, f64::NAN.into())).collect();
        for subset in report_config.metrics.iter().map(|metric| metric.subset).unique() {
            let Some(scores) = self.scores(subset) else { continue };
            for (metric, estimate) in
                estimates.iter_mut().filter(|(metric, _)| metric.subset == subset)
            {
                estimate.value = report_config.measure(metric.measure, &scores, self.threshold)?;
            }
        }
        if let Some(bootstrap) = bootstrap {
            estimates.extend(self.resample(report_config, bootstrap, None)?);
        }
        Ok(estimates)
    }

    /// Each error metric minus the same for `baseline`, which has the same trials.
    pub(crate) fn compute_differences(
        &self,
        baseline: &Self,
        report_config: &ReportConfig,
        bootstrap: Bootstrap,
    ) -> Result<IndexMap<Metric, Estimate>, Error> {
        self.resample(report_config, bootstrap, Some(baseline))
    }

    fn resample(
        &self,
        report_config: &ReportConfig,
        bootstrap: Bootstrap,
        baseline: Option<&Self>,
    ) -> Result<IndexMap<Metric, Estimate>, Error> {
        let errors = report_config.metrics.iter().filter(|metric| metric.measure.is_error());
        // One function measures both systems, so it can hold only one threshold.
        let is_comparable = |metric: &&Metric| {
            !matches!(metric.measure, Measure::Fa | Measure::Fr | Measure::Hter)
                || baseline.is_none_or(|baseline| baseline.threshold == self.threshold)
        };
        let errors: Vec<Metric> = errors.filter(is_comparable).copied().collect();

        let mut estimates = IndexMap::new();
        for subset in errors.iter().map(|metric| metric.subset).unique() {
            let metrics: Vec<Metric> =
                errors.iter().copied().filter(|metric| metric.subset == subset).collect();
            let create_metric_function = |&Metric { measure, .. }: &Metric| {
                move |scores: &Scores| report_config.measure(measure, scores, self.threshold)
            };
            let functions: Vec<_> = metrics.iter().map(create_metric_function).collect();
            let functions: Vec<eval::Metric<'_>> = functions.iter().map(|f| f as _).collect();

            let trials = self.select(subset, &self.trials);
            let scores = self.select(subset, &self.scores);
            let intervals = match baseline {
                None => bootstrap.intervals(&trials, &scores, &functions),
                Some(other) => {
                    let baseline_scores = self.select(subset, &other.scores);
                    bootstrap.differences(&trials, &scores, &baseline_scores, &functions)
                }
            };
            match intervals {
                Ok(intervals) => {
                    estimates.extend(zip(metrics, intervals.into_iter().map(Estimate::from)));
                }
                Err(
                    eval::Error::TooFewSpeakers { .. }
                    | eval::Error::NoTargets
                    | eval::Error::NoNonTargets,
                ) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(estimates)
    }

    /// The error rates in up to `period_count` equal ranges of attempts, each with its last attempt
    /// number, from 1.
    pub(crate) fn compute_rates_over_time(&self, period_count: usize) -> Vec<(usize, ErrorRates)> {
        let attempt_count =
            self.attempt_indices.iter().max().map_or(0, |&last_attempt| last_attempt as usize + 1);
        let length = attempt_count.div_ceil(period_count).max(1);
        // For impostors and for targets: the errors, and the trials.
        let mut counts = vec![[[0.0; 2]; 2]; attempt_count.div_ceil(length)];
        for ((trial, &score), &attempt_index) in
            zip(zip(&*self.trials, &*self.scores), &self.attempt_indices)
        {
            let [errors, trials] =
                &mut counts[attempt_index as usize / length][usize::from(trial.target)];
            *errors += f64::from((score > self.threshold) != trial.target);
            *trials += 1.0;
        }
        let rates = |(period, [impostors, targets]): (usize, [[f64; 2]; 2])| {
            let compute_rate = |[errors, trials]: [f64; 2]| errors / trials;
            let rates =
                ErrorRates { miss: compute_rate(targets), false_alarm: compute_rate(impostors) };
            (attempt_count.min(period * length), rates)
        };
        (1..).zip(counts).map(rates).collect()
    }
}
