//! The results of an evaluation, as tables and as JSON.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Map, Value, json};
use voxver::eval::{Costs, Fusion, ScoreFile, Scores};

use crate::measure::breakdown::Group;
use crate::measure::metric::Metric;
use crate::measure::scored_trials::Estimate;
use crate::report::table::{Cell, Record, Table};
use crate::report::tables::TableFormat;

/// The results of an [`Evaluation`](crate::Evaluation).
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub(super) estimates: IndexMap<Metric, Estimate>,
    /// This system's metrics minus another's.
    pub(super) differences: IndexMap<Metric, Estimate>,
    pub(super) breakdown: Vec<Group>,
    pub(super) costs: Costs,
    pub(super) false_alarm: f64,
    pub(super) threshold: Option<f64>,
    pub(super) calibration: Option<Fusion>,
    pub(super) counts: Counts,
    pub(super) notes: Vec<String>,
}

impl Summary {
    /// The metrics and, if it was asked for, the breakdown. Rates are in percent.
    pub fn to_tables(&self) -> Vec<Table> {
        let create_row = |(&metric, &estimate): (&Metric, &Estimate)| {
            let format_cell = |estimate| {
                let mut record = Record::new();
                TableFormat::Human.add(&mut record, metric, estimate);
                record.pop()
            };
            let (heading, value) = format_cell(estimate)?;
            let difference = self.differences.get(&metric).copied().and_then(format_cell);
            let mut values = Record::from([("value".to_owned(), value)]);
            values.extend(difference.map(|(_, cell)| ("difference".to_owned(), cell)));
            Some((Record::from([("metric".to_owned(), Cell::Text(heading))]), values))
        };
        let metrics = self.estimates.iter().filter_map(create_row).collect();
        let create_group_row = |group| (Record::new(), TableFormat::Human.format_group(group));
        let groups = self.breakdown.iter().map(create_group_row).collect();
        let tables = [metrics, groups].into_iter().map(Table::from_records);
        tables.filter(|table| !table.rows.is_empty()).map(Table::align_decimals).collect()
    }

    /// What was done to the scores, and whatever else a reader needs to interpret the tables.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// One object, with each metric at its top level. Rates are fractions, and what is infinite or
    /// undefined is null.
    pub fn to_json(&self) -> Value {
        let estimates =
            self.estimates.iter().map(|(metric, estimate)| (metric.to_string(), estimate));
        let mut object: Map<_, _> =
            estimates.clone().map(|(name, estimate)| (name, json!(estimate.value))).collect();
        let intervals: Map<_, _> = estimates
            .filter_map(|(name, estimate)| Some((name, json!(estimate.interval?))))
            .collect();
        let remaining_fields = json!({
            "p_target": self.costs.p_target,
            "c_miss": self.costs.miss,
            "c_fa": self.costs.false_alarm,
            "false_alarm": self.false_alarm,
        });
        for part in [remaining_fields, json!(self.counts)] {
            object.extend(part.as_object().cloned().unwrap_or_default());
        }
        let optional_fields = [
            ("threshold", self.threshold.is_some(), json!(self.threshold)),
            ("calibration", self.calibration.is_some(), json!(self.calibration)),
            ("intervals", !intervals.is_empty(), json!(intervals)),
            ("differences", !self.differences.is_empty(), json!(self.differences)),
            ("breakdown", !self.breakdown.is_empty(), json!(self.breakdown)),
            ("notes", true, json!(self.notes)),
        ];
        let present_fields = optional_fields.into_iter().filter(|&(_, is_present, _)| is_present);
        object.extend(present_fields.map(|(key, _, value)| (key.to_owned(), value)));
        object.into()
    }
}

/// How many trials were measured, and how many of those in the file score NaN.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(super) struct Counts {
    targets: usize,
    non_targets: usize,
    nan_targets: usize,
    nan_non_targets: usize,
}

impl Counts {
    pub(super) fn new(file: &ScoreFile, measured_scores: &Scores) -> Self {
        let in_file = file.trials();
        Self {
            targets: measured_scores.trials().targets,
            non_targets: measured_scores.trials().non_targets,
            nan_targets: in_file.targets - measured_scores.targets().len(),
            nan_non_targets: in_file.non_targets - measured_scores.non_targets().len(),
        }
    }

    pub(super) fn list_notes(self, skip_nan: bool) -> Vec<String> {
        let Self { targets, non_targets, nan_targets, nan_non_targets } = self;
        let mut notes = vec![format!("{targets} target and {non_targets} non-target trials.")];
        let nan = format!("{nan_targets} targets and {nan_non_targets} non-targets");
        match (nan_targets, nan_non_targets) {
            (0, 0) => {}
            _ if skip_nan => notes.push(format!("Another {nan} score NaN, and are left out.")),
            _ => notes.push(format!(
                "Of those, {nan} score NaN and count as rejections{}; --skip-nan leaves them out.",
                if nan_targets > 0 { ", which makes Cllr infinite" } else { "" }
            )),
        }
        notes
    }
}
