//! One row of a table, before it is run.

use toml::Value;
use voxver::System;

use super::setup::Setup;
use crate::measure::metric::Metric;

/// One system at one point of its sweep.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub(crate) name: String,
    /// The swept keys and their values here.
    pub(crate) swept: Vec<(String, Value)>,
    /// Published values to show beside the measured ones, in the table's units.
    pub(crate) published: Vec<(Metric, f64)>,
    pub(crate) system: System,
    pub(crate) setup: Setup,
}
