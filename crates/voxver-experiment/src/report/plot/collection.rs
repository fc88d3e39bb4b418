//! Every plot of an experiment.

use itertools::Itertools;

use super::model::Plot;
use super::{det, scores, sweeps};
use crate::results::Results;

/// Every plot of an experiment.
pub(crate) struct Plots {
    pub(crate) sweeps: Vec<Plot>,
    pub(crate) over_time: Vec<Plot>,
    pub(crate) det: Vec<Plot>,
    pub(crate) scores: Vec<Plot>,
}

impl Plots {
    pub(crate) fn from_results(results: &Results) -> Self {
        let mut rows = results.rows.clone();
        // Away from its column's heading, a system named `2` needs to be `method 2`.
        for row in rows.iter_mut().filter(|row| row.system.parse::<u32>().is_ok()) {
            row.system = format!("{} {}", results.name_column, row.system);
        }
        let all_stages = rows.iter().collect_vec();
        // A growing enrollment has a row for each stage, and only its own curve needs them all.
        let stages = all_stages.chunk_by(|a, b| {
            a.enrolled < b.enrolled && (&a.system, &a.settings) == (&b.system, &b.settings)
        });
        let last_stages = stages.filter_map(|stages| stages.last().copied()).collect_vec();
        Self {
            sweeps: sweeps::create_plots(&all_stages, &last_stages),
            over_time: sweeps::create_time_plots(&last_stages),
            det: det::create_plots(&last_stages),
            scores: scores::create_plots(&last_stages),
        }
    }

    /// Those that are the same on every run.
    pub(crate) fn list_repeatable(&self) -> impl Iterator<Item = &Plot> {
        let kinds = [&self.sweeps, &self.over_time, &self.det, &self.scores];
        kinds.into_iter().flatten().filter(|plot| !plot.timed)
    }
}
