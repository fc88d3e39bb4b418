//! From a case's results to its rows of the table.

use indexmap::IndexMap;
use itertools::Itertools;
use voxver::eval::{ErrorRates, SpeakerTrial};

use crate::config::case::Case;
use crate::error::Error;
use crate::measure::metric::{Metric, Subset};
use crate::measure::scored_trials::{Estimate, ScoredTrials};
use crate::protocol::definition::Protocol;
use crate::results::{Comparison, Distribution, Row};
use crate::run::attempts::sort_tests_by_time;
use crate::run::result::{JobResult, Stage};

/// How many periods attempts are divided into, to show error over time.
const PERIOD_COUNT: usize = 20;

/// What is kept of one repeat.
pub(crate) struct RepeatMetrics {
    /// For each stage.
    estimates: Vec<IndexMap<Metric, Estimate>>,
    over_time: Vec<(usize, ErrorRates)>,
    pub(crate) problems: Vec<String>,
}

impl RepeatMetrics {
    pub(crate) fn measure(
        case: &Case,
        protocol: &Protocol,
        result: &JobResult,
    ) -> Result<Self, Error> {
        let Case { setup, system, .. } = case;
        let mut repeat =
            Self { estimates: vec![], over_time: vec![], problems: result.problems.clone() };
        for stage in &result.stages {
            let scored_trials = select_trials(protocol, stage, system.threshold());
            let mut estimates =
                scored_trials.compute_estimates(&setup.report, setup.create_bootstrap())?;
            for (metric, estimate) in &mut estimates {
                estimate.value =
                    stage.cost.and_then(|cost| cost.get(metric.measure)).unwrap_or(estimate.value);
            }
            repeat.estimates.push(estimates);
            if setup.attempts.is_some() {
                repeat.over_time = scored_trials.compute_rates_over_time(PERIOD_COUNT);
            }
        }
        Ok(repeat)
    }
}

/// A row for each stage. `first` is the first repeat's result, on `protocol`.
pub(crate) fn build_rows(
    case: &Case,
    protocol: &Protocol,
    first: &JobResult,
    repeats: &[RepeatMetrics],
    baseline: Option<(&Case, &JobResult)>,
) -> Result<Vec<Row>, Error> {
    let build_row = |(index, stage): (usize, &Stage)| {
        let scored_trials = select_trials(protocol, stage, case.system.threshold());
        let average_repeats = |metric: &Metric| {
            let estimates =
                repeats.iter().filter_map(|repeat| Some(repeat.estimates.get(index)?[metric]));
            (*metric, Estimate::from_repeats(&estimates.collect::<Vec<_>>()))
        };
        let to_fraction = |&(metric, estimate): &(Metric, f64)| (metric, estimate / metric.scale());
        let compare_stage =
            |baseline| compare_with_baseline(case, protocol, stage, baseline).transpose();
        let (size, command) = stage.store.unzip();
        let command = command.map(|command| ("command".to_owned(), <&str>::from(command).into()));
        Ok(Row {
            system: case.name.clone(),
            settings: case.swept.iter().cloned().chain(command).collect(),
            enrolled: case.setup.growth.as_ref().map(|_| stage.enrolled).or(size),
            metrics: case.setup.report.metrics.iter().map(average_repeats).collect(),
            published: case.published.iter().map(to_fraction).collect(),
            over_time: average_over_time(repeats),
            comparison: baseline.and_then(compare_stage).transpose()?,
            scores_file: String::new(),
            breakdown: scored_trials.compute_breakdown(),
            distribution: scored_trials.scores(Subset::All).as_ref().map(Distribution::new),
        })
    };
    first.stages.iter().enumerate().map(build_row).collect()
}

/// The case's name and swept values.
pub(crate) fn format_case_label(case: &Case) -> String {
    let settings = case.swept.iter().map(|(key, value)| format!("{key} = {value}"));
    std::iter::once(case.name.clone()).chain(settings).join(", ")
}

fn compare_with_baseline(
    case: &Case,
    protocol: &Protocol,
    stage: &Stage,
    (baseline, result): (&Case, &JobResult),
) -> Result<Option<Comparison>, Error> {
    let setup = &case.setup;
    let baseline_stage = result
        .stages
        .iter()
        .find(|other| (other.enrolled, other.store) == (stage.enrolled, stage.store));
    let (Some(bootstrap), Some(baseline_stage)) = (setup.create_bootstrap(), baseline_stage) else {
        return Ok(None);
    };
    let trials = select_trials(protocol, stage, case.system.threshold());
    let baseline_trials = select_trials(protocol, baseline_stage, baseline.system.threshold());
    let differences = trials.compute_differences(&baseline_trials, &setup.report, bootstrap)?;
    Ok((!differences.is_empty())
        .then(|| Comparison { baseline: baseline.name.clone(), differences }))
}

fn average_over_time(repeats: &[RepeatMetrics]) -> Vec<(usize, ErrorRates)> {
    let average_period = |(index, &(attempt_index, _)): (usize, &(usize, ErrorRates))| {
        let rates: Vec<ErrorRates> =
            repeats.iter().filter_map(|repeat| Some(repeat.over_time.get(index)?.1)).collect();
        let mean =
            |rate: fn(&ErrorRates) -> f64| rates.iter().map(rate).sum::<f64>() / rates.len() as f64;
        (
            attempt_index,
            ErrorRates {
                miss: mean(|rates| rates.miss),
                false_alarm: mean(|rates| rates.false_alarm),
            },
        )
    };
    repeats[0].over_time.iter().enumerate().map(average_period).collect()
}

/// The trials of the speakers who are enrolled at this stage.
fn select_trials<'a>(protocol: &'a Protocol, stage: &Stage, threshold: f64) -> ScoredTrials<'a> {
    let mut attempt_indices = vec![0; protocol.tests.len()];
    sort_tests_by_time(protocol)
        .into_iter()
        .for_each(|(test, attempt_index)| attempt_indices[test] = attempt_index as u32);
    let (trials, scores, attempt_indices): (Vec<_>, Vec<_>, _) = (stage
        .list_scored_trials(protocol))
    .map(|(index, score)| {
        let trial = protocol.trials[index];
        let (enrolled, test) = protocol.get_speaker_indices(trial);
        (
            SpeakerTrial { enrolled, test, target: trial.target },
            score,
            attempt_indices[trial.test as usize],
        )
    })
    .multiunzip();
    ScoredTrials::new(&protocol.speakers, trials, scores, threshold)
        .with_attempt_indices(attempt_indices)
}
