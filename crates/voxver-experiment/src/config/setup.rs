//! Everything in a config except its systems.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use voxver::eval::Bootstrap;
use voxver::settings::{InvalidSetting, deserialise_table};

use super::conditions::Conditions;
use super::data::Data;
use super::modes::{Attempts, Growth, Stores};
use super::protocol::ProtocolConfig;
use crate::measure::report_config::ReportConfig;

const MAX_REPEAT_COUNT: usize = 1000;

/// An experiment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Setup {
    /// The heading of the report. Unset, the config's file name.
    pub(crate) title: Option<String>,
    /// Seeds the split, the synthetic voices, the simulation and the intervals.
    pub(crate) seed: u32,
    /// How many times to run, with the seeds incremented each time. Above 1, each metric is a
    /// mean, with its standard deviation beside it.
    pub(crate) repeats: usize,
    /// Where the speech comes from.
    pub(crate) data: Data,
    /// The enrollments and trials.
    pub(crate) protocol: ProtocolConfig,
    /// How the audio is degraded before feature extraction.
    pub(crate) conditions: Conditions,
    /// Enroll one speaker at a time, and measure at intervals.
    pub(crate) growth: Option<Growth>,
    /// Take the tests in time order, and update speakers between them.
    pub(crate) attempts: Option<Attempts>,
    /// Decide each trial as `verify` and `identify` would, in stores of given sizes.
    pub(crate) stores: Option<Stores>,
    /// What is measured.
    pub(crate) report: ReportConfig,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            title: None,
            seed: 0,
            repeats: 1,
            data: Data::default(),
            protocol: ProtocolConfig::default(),
            conditions: Conditions::default(),
            growth: None,
            attempts: None,
            stores: None,
            report: ReportConfig::default(),
        }
    }
}

impl Setup {
    /// The top-level keys that belong to a setup and not to a system.
    pub(super) const KEYS: [&str; 10] = [
        "title",
        "seed",
        "repeats",
        "data",
        "protocol",
        "conditions",
        "growth",
        "attempts",
        "stores",
        "report",
    ];

    pub(super) fn from_table(table: toml::Table) -> Result<Self, InvalidSetting> {
        deserialise_table(table).map_err(|InvalidSetting { key, problem }| {
            // An item of a list has no line of its own.
            InvalidSetting::new(key.split('[').next().unwrap_or_default(), problem)
        })
    }

    pub(super) fn check(&self) -> Result<(), InvalidSetting> {
        let repeats = format!("must be from 1 to {MAX_REPEAT_COUNT}");
        InvalidSetting::ensure((1..=MAX_REPEAT_COUNT).contains(&self.repeats), "repeats", repeats)?;
        let has_one_mode = self.growth.is_none() || self.attempts.is_none();
        InvalidSetting::ensure(
            has_one_mode,
            "attempts",
            "`growth` and `attempts` are mutually exclusive",
        )?;
        let is_exclusive =
            self.stores.is_none() || (self.growth.is_none() && self.attempts.is_none());
        InvalidSetting::ensure(
            is_exclusive,
            "stores",
            "cannot be combined with `growth` or `attempts`",
        )?;
        self.attempts.as_ref().map_or(Ok(()), Attempts::check)?;
        self.conditions.check()?;
        self.data.check()?;
        self.protocol.check(&self.data)?;
        self.report.check()
    }

    /// The bootstrap for intervals, unless the standard deviation over repeats replaces them.
    pub(crate) fn create_bootstrap(&self) -> Option<Bootstrap> {
        self.report.create_bootstrap(self.seed.into()).filter(|_| self.repeats == 1)
    }

    /// The seed of a repeat, counted from 0.
    pub(crate) fn get_repeat_seed(&self, repeat: usize) -> u64 {
        u64::from(self.seed) + repeat as u64
    }
}
