//! Histograms of target and impostor scores.

use super::axis::{Axis, is_drawable};
use super::model::{Plot, Series, number_plots};
use super::panels::format_row_label;
use crate::results::Row;

pub(super) fn create_plots(rows: &[&Row]) -> Vec<Plot> {
    number_plots(rows.iter().filter_map(|row| create_plot(row)))
}

/// Nothing if no score is finite.
fn create_plot(row: &Row) -> Option<Plot> {
    let histogram = &row.distribution.as_ref()?.histogram;
    let get_bin_edge = |bin: usize| histogram.start + bin as f64 * histogram.width;
    let ends = [get_bin_edge(0), get_bin_edge(histogram.targets.len())];
    if histogram.targets.is_empty() || !ends.into_iter().all(is_drawable) {
        return None;
    }
    let create_outline = |style: usize, label: &str, fractions: &[f64]| {
        let bar_corners = fractions.iter().enumerate();
        let bar_corners = bar_corners.flat_map(|(bin, fraction)| {
            [bin, bin + 1].map(|index| (get_bin_edge(index), 100.0 * fraction))
        });
        let line =
            [(ends[0], 0.0)].into_iter().chain(bar_corners).chain([(ends[1], 0.0)]).collect();
        Series { label: label.to_owned(), style, line, filled: true, ..Series::default() }
    };
    let series = vec![
        create_outline(0, "Targets", &histogram.targets),
        create_outline(1, "Impostors", &histogram.non_targets),
    ];
    let heights = series.iter().flat_map(|series| &series.line).map(|&(_, height)| height);
    let y = Axis::linear("Share of the class (%)", heights);
    Some(Plot::new(
        "scores".to_owned(),
        format_row_label(row),
        Axis::linear("Score", ends),
        y,
        series,
    ))
}
