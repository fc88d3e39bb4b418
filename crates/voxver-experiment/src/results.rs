//! The results of an experiment.

use indexmap::IndexMap;
use serde::{Serialize, Serializer};
use voxver::eval::{Costs, ErrorRates, Scores};

use crate::measure::breakdown::Group;
use crate::measure::metric::Metric;
use crate::measure::scored_trials::Estimate;

/// How many points of a DET curve are kept.
const DET_POINT_COUNT: usize = 300;
/// How many bins a histogram of scores has.
const BIN_COUNT: usize = 60;

/// The results of an experiment. It serialises as `results.json`, which holds no timings.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    pub(crate) title: String,
    pub(crate) version: &'static str,
    pub(crate) seed: u32,
    /// A hash of all the audio and trials.
    pub(crate) inputs: String,
    pub(crate) costs: Costs,
    pub(crate) notes: Vec<String>,
    /// The recordings and speakers that could not be used, with the reasons.
    pub(crate) problems: Vec<String>,
    #[serde(skip)]
    pub(crate) name_column: String,
    pub(crate) rows: Vec<Row>,
}

impl Results {
    /// The experiment's title.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// What the data is, and whatever else a reader needs to interpret the table.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// One system at one point of its sweep, and at one stage of a growing enrollment.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Row {
    pub(crate) system: String,
    /// The swept keys and their values here.
    pub(crate) settings: IndexMap<String, toml::Value>,
    /// How many speakers are enrolled, where that grows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) enrolled: Option<usize>,
    #[serde(serialize_with = "serialise_without_times")]
    pub(crate) metrics: IndexMap<Metric, Estimate>,
    /// In the units of `metrics`.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) published: IndexMap<Metric, f64>,
    /// For attempts: the last attempt number of each period, and its error rates averaged over the
    /// repeats.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) over_time: Vec<(usize, ErrorRates)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) comparison: Option<Comparison>,
    /// The rest is of the first repeat only.
    pub(crate) scores_file: String,
    pub(crate) breakdown: Vec<Group>,
    #[serde(flatten)]
    pub(crate) distribution: Option<Distribution>,
}

/// A row's metrics minus those of the first system, on the same trials.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Comparison {
    pub(crate) baseline: String,
    pub(crate) differences: IndexMap<Metric, Estimate>,
}

/// The shape of one set of scores.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Distribution {
    pub(crate) targets: usize,
    pub(crate) non_targets: usize,
    /// The trials without a score, which count as rejections.
    pub(crate) unscored: usize,
    #[serde(skip)]
    pub(crate) eer: f64,
    #[serde(skip)]
    pub(crate) det: Vec<ErrorRates>,
    #[serde(skip)]
    pub(crate) histogram: Histogram,
}

/// The fraction of each class's scores in equal bins.
#[derive(Clone, Debug, Default)]
pub(crate) struct Histogram {
    /// The lower edge of the first bin.
    pub(crate) start: f64,
    pub(crate) width: f64,
    pub(crate) targets: Vec<f64>,
    pub(crate) non_targets: Vec<f64>,
}

impl Distribution {
    pub(crate) fn new(scores: &Scores) -> Self {
        let (trials, unscored) = (scores.trials(), scores.unscored());
        Self {
            targets: trials.targets,
            non_targets: trials.non_targets,
            unscored: unscored.targets + unscored.non_targets,
            eer: scores.eer(),
            det: scores.det_thinned(DET_POINT_COUNT),
            histogram: Histogram::new(scores.targets(), scores.non_targets()),
        }
    }
}

impl Histogram {
    /// Both lists ascend. The outermost thousandths may fall outside, so that an outlier does not
    /// compress the rest.
    fn new(targets: &[f64], non_targets: &[f64]) -> Self {
        let classes = [targets, non_targets]
            .map(trim_infinities)
            .into_iter()
            .filter(|class| !class.is_empty());
        let low = classes.clone().map(|class| class[class.len() / 1000]).reduce(f64::min);
        let high =
            classes.map(|class| class[class.len() - 1 - class.len() / 1000]).reduce(f64::max);
        let (Some(start), Some(end)) = (low, high) else { return Self::default() };
        let margin = if end > start { 0.0 } else { start.abs().max(1.0) };
        let (start, end) = (start - margin, end + margin);
        let width = (end - start) / (BIN_COUNT - 1) as f64;
        let start = start - width / 2.0;
        let compute_fractions = |class: &[f64]| {
            let count_below =
                |bin: usize| class.partition_point(|&x| x < start + bin as f64 * width);
            (0..BIN_COUNT)
                .map(|bin| {
                    (count_below(bin + 1) - count_below(bin)) as f64 / class.len().max(1) as f64
                })
                .collect()
        };
        Self {
            start,
            width,
            targets: compute_fractions(targets),
            non_targets: compute_fractions(non_targets),
        }
    }
}

/// An ascending list without the infinities at its ends.
fn trim_infinities(scores: &[f64]) -> &[f64] {
    let count_below = |limit: f64| scores.partition_point(|&score| score < limit);
    &scores[count_below(f64::MIN)..count_below(f64::INFINITY)]
}

fn serialise_without_times<S: Serializer>(
    metrics: &IndexMap<Metric, Estimate>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(metrics.iter().filter(|(metric, _)| !metric.measure.is_time()))
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    #[test]
    fn histogram_counts_finite_scores_even_if_equal() {
        for score in [0.0, -3.5, 1e20] {
            let bins = Histogram::new(&[score, f64::INFINITY], &[f64::NEG_INFINITY, score, score]);
            assert_abs_diff_eq!(bins.targets.iter().sum::<f64>(), 1.0 / 2.0);
            assert_abs_diff_eq!(bins.non_targets.iter().sum::<f64>(), 2.0 / 3.0);
        }
        assert!(Histogram::new(&[f64::INFINITY], &[]).targets.is_empty());
    }
}
