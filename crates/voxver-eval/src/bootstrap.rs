//! Confidence intervals by resampling speakers.

use std::collections::BTreeMap;
use std::iter::zip;

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::limits::MIN_SPEAKER_COUNT;
use crate::{Error, Scores};

/// A 95% interval excludes one resample in 40 at each end.
const TAIL_DIVISOR: usize = 40;

/// The speakers of a trial. A speaker has the same identifier on both sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpeakerTrial {
    /// The enrolled speaker.
    pub enrolled: usize,
    /// The speaker of the test recording.
    pub test: usize,
    /// Whether it is a target trial.
    pub target: bool,
}

/// A function of scores, such as `&|scores| Ok(scores.eer())`.
pub type Metric<'a> = &'a (dyn Fn(&Scores) -> Result<f64, Error> + Sync);

/// A measurement and its 95% confidence interval.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Interval {
    /// The point estimate, on the original trials.
    pub estimate: f64,
    /// The 2.5th percentile over the resamples.
    pub low: f64,
    /// The 97.5th percentile.
    pub high: f64,
}

/// How speakers are resampled for confidence intervals.
///
/// Trials that share a speaker are not independent, so speakers are sampled with replacement,
/// together with their trials. A trial counts once for each pairing of its two speakers' copies, or
/// once per copy if the same speaker is on both sides. Enrolled and unenrolled speakers are sampled
/// separately, so that each group keeps its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Bootstrap {
    /// The number of resamples, from 40 to a million.
    pub resamples: usize,
    /// The same seed gives the same intervals at any thread count.
    pub seed: u64,
}

impl Default for Bootstrap {
    fn default() -> Self {
        Self { resamples: 1000, seed: 0 }
    }
}

impl Bootstrap {
    /// Checks that the number of resamples is in range.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`] if it is not.
    pub fn check(&self) -> Result<(), Error> {
        if (TAIL_DIVISOR..=1_000_000).contains(&self.resamples) {
            return Ok(());
        }
        let (value, requirement) = (self.resamples as f64, "from 40 to a million");
        Err(Error::Setting { name: "resamples", value, requirement })
    }

    /// An interval for each metric, all from the same resamples. There is one score per trial.
    ///
    /// ```
    /// use voxver_eval::{Bootstrap, Costs, SpeakerTrial};
    ///
    /// let trials: Vec<_> = (0..9)
    ///     .map(|i| SpeakerTrial { enrolled: i / 3, test: i % 3, target: i / 3 == i % 3 })
    ///     .collect();
    /// let scores = [2.0, -1.0, 0.5, -2.0, 0.2, -0.7, 0.1, -1.5, 1.4];
    /// let intervals = Bootstrap::default().intervals(
    ///     &trials,
    ///     &scores,
    ///     &[&|scores| Ok(scores.eer()), &|scores| scores.min_dcf(Costs::default())],
    /// )?;
    /// assert!(intervals[0].low < intervals[0].estimate);
    /// # Ok::<(), voxver_eval::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Length`], [`Error::TooFewSpeakers`], [`Error::UndefinedMetric`], and the errors of
    /// [`check`](Self::check), [`Scores::new`] and the metrics.
    pub fn intervals(
        &self,
        trials: &[SpeakerTrial],
        scores: &[f64],
        metrics: &[Metric<'_>],
    ) -> Result<Vec<Interval>, Error> {
        self.resample(trials, [scores], metrics, |[value]| value)
    }

    /// An interval for each metric of the `first` system minus that of the `second`, with both
    /// measured on the same resamples. Two infinite costs count as a tie.
    ///
    /// # Errors
    ///
    /// Same as [`intervals`](Self::intervals).
    pub fn differences(
        &self,
        trials: &[SpeakerTrial],
        first: &[f64],
        second: &[f64],
        metrics: &[Metric<'_>],
    ) -> Result<Vec<Interval>, Error> {
        self.resample(trials, [first, second], metrics, |[first_value, second_value]| {
            if first_value == second_value { 0.0 } else { first_value - second_value }
        })
    }

    fn resample<const SYSTEM_COUNT: usize>(
        &self,
        trials: &[SpeakerTrial],
        systems: [&[f64]; SYSTEM_COUNT],
        metrics: &[Metric<'_>],
        combine_metrics: fn([f64; SYSTEM_COUNT]) -> f64,
    ) -> Result<Vec<Interval>, Error> {
        self.check()?;
        for scores in systems {
            Error::check_length("scores", trials.len(), scores.len())?;
        }
        let speakers = SpeakerTable::from_trials(trials)?;
        let systems = systems.map(|scores| SortedTrials::new(&speakers, trials, scores));
        let resample_systems = |copy_counts: &[usize]| -> Result<Vec<Scores>, Error> {
            systems.iter().map(|system| system.repeat_scores(copy_counts)).collect()
        };
        let compute_metrics = |systems: Vec<Scores>| -> Result<Vec<f64>, Error> {
            let compute_metric = |(index, metric): (usize, &Metric<'_>)| {
                let mut values = [0.0; SYSTEM_COUNT];
                for (value, scores) in zip(&mut values, &systems) {
                    *value = metric(scores)?;
                }
                let value = combine_metrics(values);
                if value.is_nan() { Err(Error::UndefinedMetric { index }) } else { Ok(value) }
            };
            metrics.iter().enumerate().map(compute_metric).collect()
        };

        let estimates = compute_metrics(resample_systems(&vec![1; speakers.indices.len()])?)?;
        let run_resample = |resample: usize| {
            let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
            rng.set_stream(resample as u64);
            // A resample may lack a class. Three speakers can supply both, so a few retries
            // suffice.
            loop {
                if let Ok(systems) = resample_systems(&speakers.sample_copy_counts(&mut rng)) {
                    return compute_metrics(systems);
                }
            }
        };
        // The first error is selected afterwards, so that it is independent of the thread count.
        let replicates: Vec<_> = (0..self.resamples).into_par_iter().map(run_resample).collect();
        let replicates = replicates.into_iter().collect::<Result<Vec<_>, _>>()?;

        let compute_interval = |(metric, estimate): (usize, f64)| {
            let mut values: Vec<f64> =
                replicates.iter().map(|replicate| replicate[metric]).collect();
            values.sort_unstable_by(f64::total_cmp);
            let rank = (values.len() + 1) / TAIL_DIVISOR;
            Interval { estimate, low: values[rank - 1], high: values[values.len() - rank] }
        };
        Ok(estimates.into_iter().enumerate().map(compute_interval).collect())
    }
}

/// The speakers of a set of trials, numbered from 0 without gaps.
struct SpeakerTable {
    indices: BTreeMap<usize, u32>,
    /// The speakers with target trials, and the others.
    groups: [Vec<u32>; 2],
}

impl SpeakerTable {
    fn from_trials(trials: &[SpeakerTrial]) -> Result<Self, Error> {
        let mut has_targets = BTreeMap::new();
        for trial in trials {
            *has_targets.entry(trial.enrolled).or_default() |= trial.target;
            has_targets.entry(trial.test).or_insert(false);
        }
        let select_group = |is_enrolled: bool| -> Vec<u32> {
            zip(0.., has_targets.values())
                .filter(|&(_, &has_target)| has_target == is_enrolled)
                .map(|(index, _)| index)
                .collect()
        };
        let groups = [select_group(true), select_group(false)];
        match groups[0].len() {
            0 => Err(Error::NoTargets),
            speakers @ ..MIN_SPEAKER_COUNT => Err(Error::TooFewSpeakers { speakers }),
            _ => Ok(Self { indices: zip(has_targets.into_keys(), 0..).collect(), groups }),
        }
    }

    /// Samples the number of copies of each speaker in one resample.
    fn sample_copy_counts(&self, rng: &mut ChaCha8Rng) -> Vec<usize> {
        let mut copy_counts = vec![0; self.indices.len()];
        for group in &self.groups {
            for &speaker in group.iter().filter_map(|_| group.choose(rng)) {
                copy_counts[speaker as usize] += 1;
            }
        }
        copy_counts
    }
}

/// One system's trials, sorted once so that no resample needs sorting.
struct SortedTrials {
    targets: SortedClass,
    non_targets: SortedClass,
}

struct SortedClass {
    /// By ascending score.
    trials: Vec<(f64, SpeakerPair)>,
}

#[derive(Clone, Copy)]
struct SpeakerPair {
    enrolled: u32,
    test: u32,
}

impl SortedTrials {
    fn new(speakers: &SpeakerTable, trials: &[SpeakerTrial], scores: &[f64]) -> Self {
        let build_class = |target: bool| {
            let get_index = |speaker| speakers.indices[&speaker];
            let class_trials = zip(trials, scores).filter(|(trial, _)| trial.target == target).map(
                |(trial, &score)| {
                    // Positive NaN sorts last.
                    let score = if score.is_nan() { score.abs() } else { score };
                    (
                        score,
                        SpeakerPair {
                            enrolled: get_index(trial.enrolled),
                            test: get_index(trial.test),
                        },
                    )
                },
            );
            SortedClass::new(class_trials.collect())
        };
        Self { targets: build_class(true), non_targets: build_class(false) }
    }

    /// The scores with each speaker repeated `copy_counts` times.
    fn repeat_scores(&self, copy_counts: &[usize]) -> Result<Scores, Error> {
        Scores::from_sorted(
            self.targets.repeat_scores(copy_counts),
            self.non_targets.repeat_scores(copy_counts),
        )
    }
}

impl SortedClass {
    fn new(mut trials: Vec<(f64, SpeakerPair)>) -> Self {
        trials.sort_unstable_by(|left, right| left.0.total_cmp(&right.0));
        Self { trials }
    }

    fn repeat_scores(&self, copy_counts: &[usize]) -> Vec<f64> {
        let count_repeats = |SpeakerPair { enrolled, test }| {
            copy_counts[enrolled as usize]
                * if enrolled == test { 1 } else { copy_counts[test as usize] }
        };
        // Writing a fixed length, which the next trial overwrites, avoids an unpredictable branch on
        // the random count.
        const FIXED_FILL_LENGTH: usize = 8;
        let mut scores = vec![0.0; self.trials.len()];
        let mut length = 0;
        for &(score, pair) in &self.trials {
            let repeat_count = count_repeats(pair);
            let min_length = length + repeat_count + FIXED_FILL_LENGTH;
            if scores.len() < min_length {
                scores.resize(min_length + min_length / 8, 0.0);
            }
            scores[length..][..FIXED_FILL_LENGTH].fill(score);
            if repeat_count > FIXED_FILL_LENGTH {
                scores[length..][..repeat_count].fill(score);
            }
            length += repeat_count;
        }
        scores.truncate(length);
        scores
    }
}
