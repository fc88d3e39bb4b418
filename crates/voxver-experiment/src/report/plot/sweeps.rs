//! Metrics against a swept setting, the number of speakers enrolled, or time.

use indexmap::IndexMap;
use itertools::Itertools;
use toml::Value;

use super::axis::{Axis, format_axis_title, is_drawable};
use super::model::{Plot, Series, number_plots};
use super::panels::{
    CurveName, ENROLLED_COLUMN, Panel, format_value, list_settings, split_into_panels,
};
use crate::measure::metric::{Measure, Metric};
use crate::measure::scored_trials::Estimate;
use crate::report::sanitise::to_file_name;
use crate::results::Row;

/// How far apart series are set, as a fraction of a numeric axis, so that their bars do not
/// coincide.
const SERIES_OFFSET: f64 = 0.008;

/// The values that one setting takes, along an axis.
struct Sweep<'a> {
    key: &'a str,
    /// By the value's text.
    positions: IndexMap<String, f64>,
    /// Whether there is anything between two values, for a line to pass through.
    numeric: bool,
    axis: Axis,
}

/// Each metric against each setting. `last_stages` are the rows at the last stage of enrollment.
pub(super) fn create_plots(all_stages: &[&Row], last_stages: &[&Row]) -> Vec<Plot> {
    let keys = all_stages.iter().flat_map(|row| list_settings(row)).map(|(key, _)| key).unique();
    let metrics =
        all_stages.iter().flat_map(|row| row.metrics.keys().copied()).unique().collect_vec();
    let mut plots = Vec::new();
    for key in keys.sorted_by_key(|&key| key != ENROLLED_COLUMN) {
        let rows = if key == ENROLLED_COLUMN { all_stages } else { last_stages };
        let Some(sweep) = Sweep::new(key, rows) else { continue };
        for &metric in &metrics {
            let panels = split_into_panels(sweep.group_curves(rows, metric));
            plots.push(number_plots(
                panels.into_iter().map(|panel| sweep.create_plot(metric, panel)),
            ));
        }
    }
    // Every kind's first plot comes before any second one, as the page shows only the first few.
    let ranked_plots = plots.into_iter().flat_map(|kind| kind.into_iter().enumerate());
    ranked_plots.sorted_by_key(|&(rank, _)| rank).map(|(_, plot)| plot).collect()
}

impl<'a> Sweep<'a> {
    /// `None` unless the setting takes several values.
    fn new(key: &'a str, rows: &[&Row]) -> Option<Self> {
        let values = rows
            .iter()
            .filter_map(|row| get_setting_value(row, key))
            .unique_by(format_value)
            .collect_vec();
        let to_number = |value: &Value| value.as_float().or(value.as_integer().map(|n| n as f64));
        let numbers: Option<Vec<f64>> =
            values.iter().map(|value| to_number(value).filter(|&x| is_drawable(x))).collect();
        let numeric = numbers.is_some();
        let mut coordinates =
            numbers.unwrap_or_else(|| (0..values.len()).map(|i| i as f64).collect());
        let mut title = if key == ENROLLED_COLUMN { "Speakers enrolled" } else { key }.to_owned();
        if is_geometric(&coordinates) {
            coordinates.iter_mut().for_each(|coordinate| *coordinate = coordinate.ln());
            title += " (log scale)";
        }

        let (low, high) =
            coordinates.iter().copied().minmax().into_option().filter(|(a, b)| a < b)?;
        let margin = if numeric { 0.06 * (high - low) } else { 0.5 };
        let positions: IndexMap<String, f64> =
            values.iter().map(format_value).zip(coordinates).collect();
        let ticks = positions.iter().map(|(text, &position)| (position, text.clone()));
        let axis = Axis::with_ticks(&title, low - margin..high + margin, ticks);
        Some(Self { key, positions, numeric, axis })
    }

    /// The rows that differ in this setting alone. A system that sweeps nothing is a baseline.
    fn group_curves<'r>(
        &self,
        rows: &[&'r Row],
        metric: Metric,
    ) -> Vec<(CurveName<'r>, Vec<&'r Row>)> {
        let mut curves: IndexMap<CurveName<'_>, Vec<&Row>> = IndexMap::new();
        for &row in rows {
            let is_measured =
                row.metrics.get(&metric).is_some_and(|estimate| is_drawable(estimate.value));
            if is_measured
                && (row.settings.is_empty() || get_setting_value(row, self.key).is_some())
            {
                curves.entry(CurveName::new(row, Some(self.key))).or_default().push(row);
            }
        }
        curves.into_iter().collect()
    }

    fn create_plot(&self, metric: Metric, panel: Panel<Vec<&Row>>) -> Plot {
        let is_swept = |rows: &[&Row]| get_setting_value(rows[0], self.key).is_some();
        let has_bar = |row: &&Row| compute_error_bar(row.metrics[&metric]).is_some();
        let is_staggered =
            |rows: &[&Row]| is_swept(rows) && (!self.numeric || rows.iter().any(has_bar));
        let count = panel.curves.iter().filter(|(_, rows)| is_staggered(rows)).count();
        let step =
            if self.numeric { SERIES_OFFSET * self.axis.span() } else { 0.6 / count.max(4) as f64 };
        let mut shifts = (0..count).map(|index| (index as f64 - (count - 1) as f64 / 2.0) * step);

        let series = panel.curves.into_iter().map(|(series, rows)| {
            let shift = is_staggered(&rows).then(|| shifts.next()).flatten().unwrap_or(0.0);
            self.create_series(series, &rows, metric, shift)
        });
        let series = series.collect_vec();
        let name = format!("{metric}-by-{}", to_file_name(self.key));
        let y = create_metric_axis(metric, &series);
        let plot = Plot::new(name, panel.heading, self.axis.clone(), y, series);
        Plot { timed: metric.measure.is_time(), ..plot }
    }

    fn create_series(
        &self,
        mut series: Series,
        rows: &[&Row],
        metric: Metric,
        shift: f64,
    ) -> Series {
        for row in rows {
            let estimate = row.metrics[&metric];
            let y = estimate.value * metric.scale();
            let Some(value) = get_setting_value(row, self.key) else {
                series.line = vec![(self.axis.range.start, y), (self.axis.range.end, y)];
                return series;
            };
            let x = self.positions[&format_value(&value)] + shift;
            let floor = if is_never_negative(metric) { 0.0 } else { f64::MIN };
            series.markers.push((x, y));
            series.bars.extend(
                compute_error_bar(estimate)
                    .map(|ends| ends.map(|y| (x, y.max(floor) * metric.scale()))),
            );
        }
        if self.numeric {
            series.line = series.markers.clone();
            series.line.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        series
    }
}

/// False acceptances and rejections as attempts go by.
pub(super) fn create_time_plots(rows: &[&Row]) -> Vec<Plot> {
    let rows = rows.iter().filter(|row| !row.over_time.is_empty());
    let curves = rows.map(|&row| (CurveName::new(row, None), row)).collect_vec();
    let create_plot = |measure: Measure, panel: Panel<&Row>| {
        let series = panel.curves.into_iter().map(|(series, row)| {
            let points = row.over_time.iter().map(|(attempt_index, rates)| {
                let rate = if measure == Measure::Fa { rates.false_alarm } else { rates.miss };
                (*attempt_index as f64, 100.0 * rate)
            });
            let line = points.filter(|&(_, rate)| is_drawable(rate)).collect_vec();
            // Curves often coincide, so each marks different points.
            let stride = line.len().div_ceil(4).max(1);
            let markers =
                line.iter().copied().skip(series.style % stride).step_by(stride).collect();
            Series { line, markers, ..series }
        });
        let (metric, series) = (Metric::from(measure), series.collect_vec());
        let attempt_indices =
            series.iter().flat_map(|series| &series.line).map(|&(attempt_index, _)| attempt_index);
        let x = Axis::linear("Attempts by each speaker", attempt_indices.chain([0.0]));
        let y = create_metric_axis(metric, &series);
        Plot::new(format!("{metric}-over-time"), panel.heading, x, y, series)
    };
    let [fa, fr] = [Measure::Fa, Measure::Fr].map(|measure| {
        number_plots(
            split_into_panels(curves.clone()).into_iter().map(|panel| create_plot(measure, panel)),
        )
    });
    itertools::interleave(fa, fr).collect()
}

fn get_setting_value(row: &Row, key: &str) -> Option<Value> {
    list_settings(row).find(|&(other, _)| other == key).map(|(_, value)| value)
}

/// The ends of an estimate's error bar, as in the table.
fn compute_error_bar(estimate: Estimate) -> Option<[f64; 2]> {
    let deviation_range = estimate.sd.map(|sd| [estimate.value - sd, estimate.value + sd]);
    deviation_range.or(estimate.interval).filter(|ends| ends.iter().all(|&end| is_drawable(end)))
}

fn is_never_negative(metric: Metric) -> bool {
    metric.measure.is_error() || metric.measure.is_computational_cost()
}

fn create_metric_axis(metric: Metric, series: &[Series]) -> Axis {
    let points = series
        .iter()
        .flat_map(|series| [&series.line, &series.markers, series.bars.as_flattened()]);
    let heights = points.flatten().map(|&(_, y)| y);
    Axis::linear(
        &format_axis_title(metric),
        heights.chain(is_never_negative(metric).then_some(0.0)),
    )
}

/// Whether the values are more evenly spaced on a logarithmic axis than on a linear one.
fn is_geometric(values: &[f64]) -> bool {
    let compute_spacing_ratio = |scale: fn(f64) -> f64| {
        let sorted_values = values.iter().map(|&value| scale(value)).sorted_by(f64::total_cmp);
        let gaps = sorted_values.tuple_windows().map(|(a, b)| b - a);
        gaps.minmax().into_option().map_or(1.0, |(min_gap, max_gap)| max_gap / min_gap)
    };
    values.iter().all(|&value| value > 0.0)
        && 1.5 * compute_spacing_ratio(f64::ln) < compute_spacing_ratio(|x| x)
}
