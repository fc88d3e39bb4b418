//! From the final scores to their metrics, with and without speakers.

use itertools::{Itertools, iproduct, izip};
use rayon::prelude::*;
use voxver::eval::{self, ScoreFile};

use super::files::{SystemScores, get_display_path};
use super::options::Evaluation;
use super::speakers::TrialSpeakers;
use super::summary::{Counts, Summary};
use crate::error::Error;
use crate::measure::metric::{Measure, Metric, Subset};
use crate::measure::report_config::ReportConfig;
use crate::measure::scored_trials::ScoredTrials;

impl Evaluation {
    /// The metrics over all trials.
    pub(super) fn create_report_config(&self, threshold: Option<f64>) -> ReportConfig {
        use Measure::{ActualDcf, Cllr, Eer, Fa, Fr, Hter, MinCllr, MinDcf, Miss, RocchEer};
        let default_metrics = [Eer, RocchEer, MinDcf, ActualDcf, Cllr, MinCllr, Miss];
        let at_threshold = threshold.into_iter().flat_map(|_| [Fa, Fr, Hter]);
        ReportConfig {
            metrics: default_metrics.into_iter().chain(at_threshold).map(Metric::from).collect(),
            costs: self.costs,
            false_alarm: self.false_alarm,
            ..ReportConfig::default()
        }
    }

    /// The metrics that need only scores and labels.
    pub(super) fn measure(
        &self,
        systems: &SystemScores<'_>,
        threshold: Option<f64>,
    ) -> Result<Summary, Error> {
        let scores =
            self.rank_scores(&systems.first).map_err(|error| systems.files.create_error(error))?;
        let report_config = self.create_report_config(threshold);
        let estimate_metric = |&metric: &Metric| {
            let value =
                report_config.measure(metric.measure, &scores, threshold.unwrap_or(f64::NAN));
            Ok((metric, value?.into()))
        };
        let estimates: Result<Vec<_>, Error> =
            report_config.metrics.par_iter().map(estimate_metric).collect();
        Ok(Summary {
            estimates: estimates?.into_iter().collect(),
            costs: self.costs,
            false_alarm: self.false_alarm,
            threshold,
            counts: Counts::new(&systems.first, &scores),
            ..Summary::default()
        })
    }

    /// Adds the breakdown, the intervals and the comparison, whichever are asked for.
    pub(super) fn measure_speakers(
        &self,
        systems: &SystemScores<'_>,
        summary: &mut Summary,
    ) -> Result<(), Error> {
        let against = self.against.as_deref();
        let baseline_scores =
            against.map(|path| systems.read_paired_scores(path, self.layout)).transpose()?;
        let trial_speakers = self.speakers.resolve(systems, &mut summary.notes)?;
        let scores = systems.first.values();
        let threshold = summary.threshold.unwrap_or(f64::NAN);
        let scored_trials = self.select_trials(&trial_speakers, scores, scores, threshold);
        let mut report_config = self.create_report_config(summary.threshold);
        if self.breakdown {
            report_config.metrics.extend(list_subset_metrics(&scored_trials));
            summary.breakdown = summary.threshold.map_or_else(
                || {
                    let note =
                        "The groups' `fa` and `fr` are at the EER's threshold on all trials.";
                    summary.notes.push(note.to_owned());
                    scored_trials.compute_breakdown()
                },
                |threshold| scored_trials.compute_breakdown_at(threshold),
            );
        }

        summary.estimates = scored_trials
            .compute_estimates(&report_config, self.intervals.then_some(self.bootstrap))?;
        let eer = Metric::from(Measure::Eer);
        let mut is_resampled = !self.intervals || summary.estimates[&eer].interval.is_some();
        if let Some((baseline_scores, path)) =
            baseline_scores.as_ref().map(ScoreFile::values).zip(against)
        {
            // The threshold does not apply to the baseline's scale, so rates at it are not
            // compared.
            let baseline = self.select_trials(&trial_speakers, baseline_scores, scores, f64::NAN);
            let baseline_trials =
                self.select_trials(&trial_speakers, scores, baseline_scores, threshold);
            summary.differences =
                baseline_trials.compute_differences(&baseline, &report_config, self.bootstrap)?;
            is_resampled &= summary.differences.contains_key(&eer);
            let other = get_display_path(path).display();
            summary
                .notes
                .push(format!("A difference is this system's value minus that of {other}."));
        }
        if !is_resampled {
            let speakers = scored_trials.count_target_speakers();
            return Err(systems.files.create_error(eval::Error::TooFewSpeakers { speakers }));
        }
        if self.intervals || against.is_some() {
            let resamples = self.bootstrap.resamples;
            summary
                .notes
                .push(format!("95% intervals are from {resamples} resamples of speakers."));
        }
        Ok(())
    }

    /// The `scores` of the trials that count both for them and for the `other` system.
    fn select_trials<'a>(
        &self,
        trial_speakers: &'a TrialSpeakers,
        scores: &'a [f64],
        other: &[f64],
        threshold: f64,
    ) -> ScoredTrials<'a> {
        if !self.skip_nan {
            return ScoredTrials::new(
                &trial_speakers.speakers,
                &trial_speakers.trials,
                scores,
                threshold,
            );
        }
        let (trials, scores): (Vec<_>, Vec<_>) = izip!(&trial_speakers.trials, scores, other)
            .filter(|(_, score, other)| !score.is_nan() && !other.is_nan())
            .map(|(&trial, &score, _)| (trial, score))
            .unzip();
        ScoredTrials::new(&trial_speakers.speakers, trials, scores, threshold)
    }
}

/// The EER and minDCF of each subset that the trials have.
fn list_subset_metrics(scored_trials: &ScoredTrials<'_>) -> Vec<Metric> {
    let has_subset = |subset: &Subset| scored_trials.has_impostors(*subset);
    // With only one kind of impostor, its set is all the trials.
    let sets = Some([Subset::Closed, Subset::Open]).filter(|sets| sets.iter().all(has_subset));
    let subsets =
        sets.into_iter().flatten().chain([Subset::Female, Subset::Male]).filter(has_subset);
    iproduct!(subsets, [Measure::Eer, Measure::MinDcf])
        .map(|(subset, measure)| Metric { measure, subset })
        .collect_vec()
}
