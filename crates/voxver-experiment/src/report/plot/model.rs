//! The contents of a plot, before it is drawn.

use itertools::Itertools;

use super::axis::Axis;

/// A point on a plot, in the positions of its [`Axis`].
pub(super) type Point = (f64, f64);

pub(crate) struct Plot {
    /// The file's stem.
    pub(super) name: String,
    /// Whether it shows timings, which differ from run to run and so get no file.
    pub(crate) timed: bool,
    /// What all the series have in common, if anything.
    pub(super) heading: String,
    pub(super) x: Axis,
    pub(super) y: Axis,
    /// Whether both axes must be equally long.
    pub(super) square: bool,
    pub(super) series: Vec<Series>,
}

/// One entry of a legend, and what is drawn for it. All points are finite.
#[derive(Default)]
pub(super) struct Series {
    pub(super) label: String,
    /// Which colour, dashes and marker it has.
    pub(super) style: usize,
    pub(super) line: Vec<Point>,
    /// Whether the area under the line is tinted.
    pub(super) filled: bool,
    pub(super) markers: Vec<Point>,
    /// The ends of error bars.
    pub(super) bars: Vec<[Point; 2]>,
}

impl Plot {
    pub(super) fn new(
        name: String,
        heading: String,
        x: Axis,
        y: Axis,
        series: Vec<Series>,
    ) -> Self {
        Self { name, timed: false, heading, x, y, square: false, series }
    }

    /// Its file, from the experiment's directory.
    pub(crate) fn path(&self) -> String {
        format!("plots/{}.svg", self.name)
    }
}

/// Gives the plots of one kind names that differ.
pub(super) fn number_plots(plots: impl Iterator<Item = Plot>) -> Vec<Plot> {
    let mut plots = plots.collect_vec();
    if plots.len() > 1 {
        (1..).zip(&mut plots).for_each(|(number, plot)| plot.name += &format!("-{number:02}"));
    }
    plots
}
