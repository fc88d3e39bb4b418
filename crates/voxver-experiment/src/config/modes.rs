//! The `[growth]`, `[attempts]` and `[stores]` sections, which each select a kind of experiment.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use voxver::settings::InvalidSetting;

/// Speakers are enrolled one at a time. Until then, their tests are open-set non-target trials.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Growth {
    /// How many are enrolled together at the start.
    pub(crate) start: NonZeroUsize,
    /// How many are enrolled between measurements. The last is always measured.
    pub(crate) measure_every: NonZeroUsize,
}

impl Default for Growth {
    fn default() -> Self {
        let default_count = NonZeroUsize::MIN.saturating_add(4);
        Self { start: default_count, measure_every: default_count }
    }
}

/// The speakers take turns, each going through their tests in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Attempts {
    /// Which accepted attempts update the speaker that they claim.
    pub(crate) updates: Updates,
    /// Make each test one claim, and this fraction of the claims non-target trials. Unset, each
    /// test makes all its trials.
    pub(crate) impostors: Option<f64>,
    /// How many of those impostors always claim the same speaker. The others pick one at random.
    pub(crate) persistent: usize,
}

impl Default for Attempts {
    fn default() -> Self {
        Self { updates: Updates::default(), impostors: None, persistent: 1 }
    }
}

/// Which accepted attempts update the speaker that they claim.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Updates {
    /// None do.
    None,
    /// Only the true speaker's, as in Fakotakis, Dermatas and Kokkinakis.
    #[default]
    TrueSpeaker,
    /// All, since a deployed system cannot tell.
    Accepted,
}

impl Attempts {
    pub(crate) fn check(&self) -> Result<(), InvalidSetting> {
        let is_fraction = self.impostors.is_none_or(|fraction| 0.0 < fraction && fraction < 1.0);
        InvalidSetting::ensure(is_fraction, "attempts.impostors", "must be above 0 and below 1")
    }
}

impl Updates {
    pub(crate) fn allow(self, target: bool) -> bool {
        self == Self::Accepted || (self == Self::TrueSpeaker && target)
    }
}

/// The enrolled speakers are partitioned into stores, and each trial is decided in the claimed
/// speaker's. An impostor is removed before the partition, so every one is unenrolled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Stores {
    /// How many speakers a store holds. There are rows for each size.
    pub(crate) sizes: Vec<NonZeroUsize>,
    /// As `--false-accept`. If unset, the system's own threshold is used.
    pub(crate) false_accept: Option<f64>,
}
