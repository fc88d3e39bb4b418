//! An axis: its title, its extent and its ticks.

use std::ops::Range;

use itertools::Itertools;
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use textwrap::core::display_width;

use crate::measure::metric::{Measure, Metric, Subset};
use crate::report::sanitise::to_single_line;

/// About how many characters of tick labels fit along an axis.
const TICK_CHARACTER_COUNT: f64 = 50.0;

/// Positions on it are linear. On a probit or logarithmic axis they are the transformed values.
#[derive(Clone)]
pub(super) struct Axis {
    pub(super) title: String,
    pub(super) range: Range<f64>,
    /// Each tick's position and label.
    pub(super) ticks: Vec<(f64, String)>,
}

/// Whether a value can be positioned on an axis, whose span must not overflow either.
pub(super) fn is_drawable(value: f64) -> bool {
    value.abs() < 1e300
}

impl Axis {
    /// An axis with round ticks that holds all the drawable `values`.
    pub(super) fn linear(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let values = values.into_iter().filter(|&value| is_drawable(value));
        let (low, high) = values.minmax().into_option().unwrap_or_default();
        let size = low.abs().max(high.abs());
        // Values that differ only by rounding have no span to show.
        let high = if high - low > 1e-9 * size.max(1e-9) { high } else { low + size.max(1.0) };
        let margin = 0.04 * (high - low);
        let range = if low == 0.0 { 0.0 } else { low - margin }..high + margin;

        let positions = RangedCoordf64::from(range.clone()).key_points(8);
        let step = positions.windows(2).next().map_or(high - low, |pair| pair[1] - pair[0]);
        let count_decimals = |unit: f64| (-(1.001 * step / unit).log10().floor()).max(0.0) as usize;
        let label = |position: f64| match position {
            _ if position.abs() < step / 2.0 => "0".to_owned(),
            _ if size < 1e7 && step > 1e-6 => format!("{position:.*}", count_decimals(1.0)),
            _ => format!("{position:.*e}", count_decimals(10f64.powf(size.log10().floor()))),
        };
        let ticks = positions
            .iter()
            .map(|&position| (position, label(position).replace('-', "−")))
            .collect();
        Self { title: title.to_owned(), range, ticks }
    }

    /// An axis with those of `ticks` whose labels do not overlap. Earlier ones take precedence.
    pub(super) fn with_ticks(
        title: &str,
        range: Range<f64>,
        ticks: impl IntoIterator<Item = (f64, String)>,
    ) -> Self {
        let character = (range.end - range.start) / TICK_CHARACTER_COUNT;
        let measure_half_width =
            |label: &str| character * (display_width(label) as f64 + 0.7) / 2.0;
        let mut retained_ticks: Vec<(f64, String)> = Vec::new();
        for (position, label) in ticks {
            let is_clear = |(other, text): &(f64, String)| {
                (position - other).abs() > measure_half_width(&label) + measure_half_width(text)
            };
            if (range.start..=range.end).contains(&position) && retained_ticks.iter().all(is_clear)
            {
                retained_ticks.push((position, label));
            }
        }
        Self { title: title.to_owned(), range, ticks: retained_ticks }
    }

    pub(super) fn span(&self) -> f64 {
        self.range.end - self.range.start
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, position: &f64, pixels: (i32, i32)) -> i32 {
        RangedCoordf64::from(self.range()).map(position, pixels)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let is_minor_grid = hint.weight().allow_light_points();
        self.ticks.iter().filter(|_| !is_minor_grid).map(|&(position, _)| position).collect()
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, position: &f64) -> String {
        let tick = self.ticks.iter().find(|(tick_position, _)| tick_position == position);
        tick.map(|(_, label)| to_single_line(label)).unwrap_or_default()
    }
}

/// A metric's name and unit, as an axis gives them.
pub(super) fn format_axis_title(metric: Metric) -> String {
    let (name, unit) = match metric.measure {
        Measure::Eer => ("EER", " (%)"),
        Measure::RocchEer => ("ROCCH EER", " (%)"),
        Measure::MinDcf => ("minDCF", ""),
        Measure::ActualDcf => ("Actual DCF", ""),
        Measure::Cllr => ("Cllr", " (bits)"),
        Measure::MinCllr => ("minCllr", " (bits)"),
        Measure::Miss => ("Miss rate", " (%)"),
        Measure::Fa => ("False acceptances", " (%)"),
        Measure::Fr => ("False rejections", " (%)"),
        Measure::Hter => ("HTER", " (%)"),
        Measure::EnrollFrames => ("Work to enroll", " (frames)"),
        Measure::VerifyMs => ("Time to verify", " (ms)"),
        Measure::EnrollMs => ("Time to enroll", " (ms)"),
        _ => return metric.to_string(),
    };
    match metric.subset {
        Subset::All => format!("{name}{unit}"),
        subset => format!("{name}, {}{unit}", <&str>::from(subset)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn linear_axis_has_distinct_ticks_for_any_values() {
        let extreme_values = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX];
        let nearly_equal = [0.3, 0.1 + 0.2];
        for values in [
            &[][..],
            &[0.0],
            &[-7.0; 2],
            &extreme_values,
            &nearly_equal,
            &[0.0, 1e-12],
            &[1e20, 1.001e20],
        ] {
            let axis = Axis::linear("", values.iter().copied());
            assert!(axis.span().is_finite() && axis.ticks.len() >= 2, "{values:?}");
            assert!(axis.ticks.iter().map(|(_, label)| label).all_unique(), "{:?}", axis.ticks);
        }
    }
}
