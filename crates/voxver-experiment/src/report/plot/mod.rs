//! Plots of the results, as SVG.

mod axis;
pub(crate) mod collection;
mod det;
mod draw;
pub(crate) mod model;
pub(crate) mod panels;
mod scores;
mod sweeps;
