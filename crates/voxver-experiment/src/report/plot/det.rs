//! Detection error trade-off curves, on which normally distributed scores are straight lines.

use distrs::Normal;
use itertools::Itertools;
use voxver::eval::ErrorRates;

use super::axis::Axis;
use super::model::{Plot, Point, Series, number_plots};
use super::panels::{CurveName, Panel, split_into_panels};
use crate::results::{Distribution, Row};

/// In percent, with those first that matter most where labels are crowded.
const TICKS: [f64; 18] = [
    0.001, 0.01, 0.1, 1.0, 10.0, 40.0, 80.0, 99.0, 5.0, 20.0, 60.0, 95.0, 2.0, 0.5, 0.2, 90.0,
    0.05, 0.02,
];
/// The maximum number of line segments for a run of tied scores, which probit axes bend.
const MAX_SEGMENT_COUNT: usize = 64;

pub(super) fn create_plots(rows: &[&Row]) -> Vec<Plot> {
    let curves =
        rows.iter().filter_map(|row| Some((CurveName::new(row, None), row.distribution.as_ref()?)));
    let curves = curves.collect_vec();
    // All the plots have the same axes, so that they can be compared.
    let axis = create_axis(&curves.iter().map(|&(_, scores)| scores).collect_vec());
    number_plots(split_into_panels(curves).into_iter().map(|panel| create_plot(panel, &axis)))
}

fn create_plot(panel: Panel<&Distribution>, axis: &Axis) -> Plot {
    let series = panel.curves.into_iter().map(|(series, scores)| {
        let (eer, line) = (probit(scores.eer), clip_curve(&scores.det, axis));
        let suffix = if line.is_empty() { ", off the plot" } else { "" };
        Series {
            label: format!("{} (EER {:.2}%{suffix})", series.label, 100.0 * scores.eer),
            line,
            markers: Vec::from_iter(axis.range.contains(&eer).then_some((eer, eer))),
            ..series
        }
    });
    let with_title = |title: &str| Axis { title: title.to_owned(), ..axis.clone() };
    let (x, y) = (with_title("False-alarm rate (%)"), with_title("Miss rate (%)"));
    Plot { square: true, ..Plot::new("det".to_owned(), panel.heading, x, y, series.collect()) }
}

/// From about the lowest rate that the trials resolve to well past the worst EER.
fn create_axis(curves: &[&Distribution]) -> Axis {
    let compute_resolution = |distribution: &&Distribution| {
        100.0 / (distribution.targets as f64 * distribution.non_targets as f64).sqrt()
    };
    let min_rate = curves.iter().map(compute_resolution).fold(100.0, f64::min);
    let max_eer = curves.iter().map(|distribution| 100.0 * distribution.eer).fold(0.0, f64::max);
    let low = [1.0, 0.1, 0.01].into_iter().find(|&low| low < 2.0 * min_rate).unwrap_or(0.001);
    let high = [(20.0, 40.0), (45.0, 80.0)].into_iter().find(|&(eer, _)| max_eer < eer);
    let high = high.map_or(99.0, |(_, high)| high);
    let position = |percent: f64| probit(percent / 100.0);
    let ticks = TICKS.map(|percent| (position(percent), percent.to_string()));
    Axis::with_ticks("", position(low)..position(high), ticks)
}

/// The part of a curve that is within the axes.
fn clip_curve(det: &[ErrorRates], axis: &Axis) -> Vec<Point> {
    let mut rates = det.iter().map(|rates| (rates.false_alarm, rates.miss));
    let interpolated_points =
        rates.clone().tuple_windows().flat_map(|(from, to): (Point, Point)| {
            let segment_count =
                if from.0 == to.0 || from.1 == to.1 { 1 } else { count_segments(from, to) };
            let interpolate_point = move |fraction: f64| {
                (from.0 + fraction * (to.0 - from.0), from.1 + fraction * (to.1 - from.1))
            };
            (0..segment_count)
                .map(move |index| interpolate_point(index as f64 / segment_count as f64))
        });
    let (low, high) = (axis.range.start, axis.range.end);
    let to_position = |rate: f64| probit(rate).clamp(low, high);
    let points =
        interpolated_points.chain(rates.next_back()).map(|(x, y)| (to_position(x), to_position(y)));
    // What lay outside is now on the frame, where it would be mistaken for a measurement.
    let is_on_frame = |a: f64, b: f64| a == b && (a == low || a == high);
    let is_inside = |(a, b): &(Point, Point)| !is_on_frame(a.0, b.0) && !is_on_frame(a.1, b.1);
    points.tuple_windows().filter(is_inside).flat_map(<[Point; 2]>::from).dedup().collect()
}

fn count_segments(from: Point, to: Point) -> usize {
    let length = (probit(to.0) - probit(from.0)).hypot(probit(to.1) - probit(from.1));
    // A twentieth of a standard deviation is a few pixels.
    ((20.0 * length) as usize).clamp(1, MAX_SEGMENT_COUNT)
}

/// The standard normal quantile.
fn probit(rate: f64) -> f64 {
    Normal::ppf(rate, 0.0, 1.0)
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use voxver::eval::Scores;

    use super::*;

    fn compute_line(targets: &[f64], non_targets: &[f64]) -> Vec<Point> {
        let labelled_scores = [(targets, true), (non_targets, false)].into_iter();
        let labelled_scores =
            labelled_scores.flat_map(|(class, target)| class.iter().map(move |&x| (x, target)));
        let scores = Distribution::new(&Scores::from_labelled(labelled_scores).unwrap());
        clip_curve(&scores.det, &create_axis(&[&scores]))
    }

    #[test]
    fn equal_scores_give_chance_line() {
        let line = compute_line(&[3.0; 5], &[3.0; 9]);
        assert!(line.len() > 10);
        // The two sides differ by rounding alone.
        line.iter().for_each(|(x, y)| assert_abs_diff_eq!(*x, -y, epsilon = 1e-9));
    }

    #[test]
    fn separated_scores_give_empty_curve() {
        assert_eq!(compute_line(&[1.0, 2.0], &[-1.0, f64::NAN, f64::NEG_INFINITY]), []);
    }

    #[test]
    fn step_is_drawn_at_its_error_rates() {
        // One target in four is below one impostor in forty: Φ⁻¹(0.025) and Φ⁻¹(0.25).
        let non_targets = [[0.0; 39].as_slice(), &[2.0]].concat();
        let [_, (x, y), _] = compute_line(&[1.0, 3.0, 3.0, 3.0], &non_targets)[..] else {
            panic!()
        };
        // Tables give six decimals.
        assert_abs_diff_eq!(x, -1.959_964, epsilon = 1e-6);
        assert_abs_diff_eq!(y, -0.674_490, epsilon = 1e-6);
    }
}
