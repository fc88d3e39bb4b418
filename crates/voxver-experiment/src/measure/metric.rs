//! What can be measured, and its name in configs and tables.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use itertools::iproduct;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};
use voxver::settings::describe_unknown_name;

/// A quantity. The manual's page on configs defines each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Measure {
    Eer,
    RocchEer,
    MinDcf,
    ActualDcf,
    Cllr,
    MinCllr,
    Miss,
    Fa,
    Fr,
    Hter,
    TargetMean,
    TargetSd,
    ImpostorMean,
    ImpostorSd,
    Difference,
    ModelsTrained,
    Likelihoods,
    EnrollFrames,
    VerifyMs,
    EnrollMs,
}

impl Measure {
    /// Whether it is a fraction of trials, which tables give in percent.
    pub(crate) fn is_rate(self) -> bool {
        matches!(self, Self::Eer | Self::RocchEer | Self::Miss | Self::Fa | Self::Fr | Self::Hter)
    }

    pub(crate) fn is_detection_cost(self) -> bool {
        matches!(self, Self::MinDcf | Self::ActualDcf)
    }

    /// Whether it says how well a system discriminates speakers, and so is given with an interval.
    pub(crate) fn is_error(self) -> bool {
        self.is_rate() || self.is_detection_cost() || matches!(self, Self::Cllr | Self::MinCllr)
    }

    /// Whether it differs from run to run.
    pub(crate) fn is_time(self) -> bool {
        matches!(self, Self::VerifyMs | Self::EnrollMs)
    }

    /// Whether it measures computational cost, and not the scores.
    pub(crate) fn is_computational_cost(self) -> bool {
        self.is_time()
            || matches!(self, Self::ModelsTrained | Self::Likelihoods | Self::EnrollFrames)
    }
}

/// The trials that a measure is taken over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Subset {
    All,
    /// The targets, and the impostors who are enrolled themselves.
    Closed,
    /// The targets, and the impostors who are not enrolled.
    Open,
    /// Those between two female speakers.
    Female,
    Male,
    /// Those of each speaker's first hundred tests.
    First100,
    Last100,
}

/// A measure over a subset, written as `eer` or `eer_open`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Metric {
    pub(crate) measure: Measure,
    pub(crate) subset: Subset,
}

impl Metric {
    fn list_all() -> impl Iterator<Item = Self> {
        iproduct!(Subset::iter(), Measure::iter())
            .filter(|&(subset, measure)| subset == Subset::All || !measure.is_computational_cost())
            .map(|(subset, measure)| Self { measure, subset })
    }

    /// What a value is multiplied by in a table.
    pub(crate) fn scale(self) -> f64 {
        if self.measure.is_rate() { 100.0 } else { 1.0 }
    }
}

impl From<Measure> for Metric {
    fn from(measure: Measure) -> Self {
        Self { measure, subset: Subset::All }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.measure.into())?;
        match self.subset {
            Subset::All => Ok(()),
            subset => write!(formatter, "_{}", <&str>::from(subset)),
        }
    }
}

impl FromStr for Metric {
    type Err = String;

    /// Papers write `minDCF` and `EER`, so case and underscores do not matter.
    fn from_str(name: &str) -> Result<Self, String> {
        let normalise_name = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
        Self::list_all()
            .find(|metric| normalise_name(&metric.to_string()) == normalise_name(name))
            .ok_or_else(|| {
                let subsets: Vec<&str> = Subset::iter().skip(1).map(<&str>::from).collect();
                let measures =
                    describe_unknown_name("metric", name, Measure::iter().map(<&str>::from));
                format!("{measures}, optionally followed by _{}", subsets.join(", _"))
            })
    }
}

impl TryFrom<String> for Metric {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl From<Metric> for String {
    fn from(metric: Metric) -> Self {
        metric.to_string()
    }
}

impl JsonSchema for Metric {
    fn schema_name() -> Cow<'static, str> {
        "Metric".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "enum": Self::list_all().collect::<Vec<_>>() })
    }
}
