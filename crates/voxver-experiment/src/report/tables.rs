//! The tables of an experiment.

use std::collections::HashSet;

use super::table::{Cell, Record, Table};
use crate::measure::breakdown::Group;
use crate::measure::metric::{Measure, Metric};
use crate::measure::scored_trials::Estimate;
use crate::results::{Results, Row};

/// The name of a row that holds the published values for the row above.
pub(super) const PUBLISHED_SUFFIX: &str = "(published)";

/// How a table is formatted. Rates are in percent in both.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TableFormat {
    /// Rounded values, each with its standard deviation or interval in the same cell.
    Human,
    /// One number to a cell.
    Machine,
}

impl Results {
    /// The main table, human-readable, with its decimal points lined up.
    pub fn table(&self) -> Table {
        self.create_metrics_table(TableFormat::Human, |_| true)
            .transpose_if_narrower()
            .align_decimals()
    }

    /// A row for each case and stage, with the chosen metrics. No rows if there are none of those.
    ///
    /// Published values are in columns of their own in the machine format, and otherwise in a row
    /// beneath.
    pub(super) fn create_metrics_table(
        &self,
        format: TableFormat,
        is_selected: impl Fn(Measure) -> bool,
    ) -> Table {
        let published: HashSet<&Metric> =
            self.rows.iter().flat_map(|row| row.published.keys()).collect();
        let mut records = Vec::new();
        for row in &self.rows {
            let (mut measured_cells, mut published_cells) = (Record::new(), Record::new());
            for (&metric, &estimate) in
                row.metrics.iter().filter(|(metric, _)| is_selected(metric.measure))
            {
                format.add(&mut measured_cells, metric, estimate);
                let digits =
                    row.published.get(&metric).map(|&value| format.format_published(metric, value));
                match format {
                    TableFormat::Human => {
                        published_cells.extend(
                            digits.map(|digits| (format_heading(metric), Cell::Number(digits))),
                        );
                    }
                    TableFormat::Machine => {
                        measured_cells.extend(published.contains(&metric).then(|| {
                            (
                                format!("{metric}_published"),
                                Cell::Number(digits.unwrap_or_default()),
                            )
                        }));
                    }
                }
            }
            let label =
                Record::from([(self.name_column.clone(), Cell::Text(PUBLISHED_SUFFIX.into()))]);
            records
                .extend([(self.create_key_cells(row), measured_cells), (label, published_cells)]);
        }
        records.retain(|(_, estimates)| !estimates.is_empty());
        Table::from_records(records)
    }

    /// Each system's metrics minus the first system's, with paired intervals.
    pub(super) fn create_differences_table(&self, format: TableFormat) -> Table {
        let record = |row: &Row| {
            let comparison = row.comparison.as_ref()?;
            let mut record =
                Record::from([("minus".to_owned(), Cell::Text(comparison.baseline.clone()))]);
            for (&metric, &estimate) in &comparison.differences {
                format.add(&mut record, metric, estimate);
            }
            Some((self.create_key_cells(row), record))
        };
        Table::from_records(self.rows.iter().filter_map(record).collect())
    }

    /// Each row's errors in the chosen sets, sexes and speakers.
    pub(super) fn create_breakdown_table(
        &self,
        format: TableFormat,
        is_selected: impl Fn(&Group) -> bool,
    ) -> Table {
        let records = self.rows.iter().flat_map(|row| {
            let groups = row.breakdown.iter().filter(|group| is_selected(group));
            groups.map(move |group| (self.create_key_cells(row), format.format_group(group)))
        });
        Table::from_records(records.collect())
    }

    /// The cells that say what a row is of.
    fn create_key_cells(&self, row: &Row) -> Record {
        let mut keys = Record::from([(self.name_column.clone(), Cell::Text(row.system.clone()))]);
        for (key, value) in &row.settings {
            let cell = match value {
                toml::Value::String(text) => Cell::Text(text.clone()),
                number if number.is_integer() || number.is_float() => {
                    Cell::Number(number.to_string())
                }
                other => Cell::Text(other.to_string()),
            };
            keys.insert(key.clone(), cell);
        }
        keys.extend(
            row.enrolled.map(|count| ("enrolled".to_owned(), Cell::Number(count.to_string()))),
        );
        keys
    }
}

impl TableFormat {
    pub(crate) fn add(self, record: &mut Record, metric: Metric, estimate: Estimate) {
        let format_value = |value| self.format_number(metric, value);
        let mut set_cell =
            |heading: String, text: String| record.insert(heading, Cell::Number(text));
        let deviation = estimate.sd.filter(|sd| sd.is_finite());
        if self == Self::Human {
            let deviation = deviation.map(|sd| format!(" ± {}", format_value(sd)));
            let interval = estimate
                .interval
                .map(|[low, high]| format!(" [{}, {}]", format_value(low), format_value(high)));
            set_cell(
                format_heading(metric),
                format_value(estimate.value) + &deviation.or(interval).unwrap_or_default(),
            );
            return;
        }
        set_cell(metric.to_string(), format_value(estimate.value));
        let bounds =
            estimate.interval.into_iter().flat_map(|[low, high]| [("low", low), ("high", high)]);
        for (suffix, value) in deviation.map(|sd| ("sd", sd)).into_iter().chain(bounds) {
            set_cell(format!("{metric}_{suffix}"), format_value(value));
        }
    }

    /// A published value with all its digits, and in the human format as many decimals as a
    /// measured one.
    fn format_published(self, metric: Metric, value: f64) -> String {
        let exact_text = trim_zeros(format!("{:.8}", value * metric.scale()));
        let rounded_text = self.format_number(metric, value);
        let is_padded = self == Self::Human && !metric.measure.is_computational_cost();
        if is_padded && rounded_text.starts_with(&exact_text) { rounded_text } else { exact_text }
    }

    pub(crate) fn format_group(self, group: &Group) -> Record {
        let mut record = Record::from([
            ("by".to_owned(), Cell::Text(group.by.to_owned())),
            ("group".to_owned(), Cell::Text(group.name.clone())),
            ("targets".to_owned(), Cell::Number(group.targets.to_string())),
            ("non_targets".to_owned(), Cell::Number(group.non_targets.to_string())),
        ]);
        for (measure, value) in
            [(Measure::Eer, group.eer), (Measure::Fa, group.fa), (Measure::Fr, group.fr)]
        {
            self.add(&mut record, measure.into(), value.into());
        }
        record
    }

    fn format_number(self, metric: Metric, value: f64) -> String {
        let (measure, value) = (metric.measure, value * metric.scale());
        match self {
            _ if value.is_nan() => String::new(),
            Self::Machine => trim_zeros(format!("{value:.6}")),
            Self::Human if measure.is_computational_cost() && !measure.is_time() => {
                trim_zeros(format!("{value:.1}"))
            }
            Self::Human if measure.is_rate() || value.abs() >= 10.0 => format!("{value:.2}"),
            Self::Human => format!("{value:.3}"),
        }
    }
}

/// A metric's name and unit, as a human-readable heading.
pub(super) fn format_heading(metric: Metric) -> String {
    format!("{metric}{}", if metric.measure.is_rate() { " %" } else { "" })
}

/// A decimal number without the zeros at its end.
fn trim_zeros(number: String) -> String {
    number.trim_end_matches('0').trim_end_matches('.').to_owned()
}
