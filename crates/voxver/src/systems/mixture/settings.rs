//! The system's settings.

use serde::{Deserialize, Serialize};

use super::global::GlobalModel;
use super::scoring::Scoring;
use crate::error::Error;
use crate::{dsp, gmm};

/// A system of `kind = "mixture"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "MixtureSystem"))]
pub struct Settings {
    /// How audio becomes frames.
    pub front_end: dsp::FrontEnd,
    /// How each speaker's mixture, and the global one, is trained.
    pub model: gmm::Training,
    /// How likelihoods become a score.
    pub scoring: Scoring,
    /// How the global model is updated after new enrollments.
    pub global_model: GlobalModel,
}

impl Settings {
    pub(crate) fn check(&self) -> Result<(), Error> {
        self.front_end.check().map_err(|error| Error::from_section("front_end", error))?;
        self.model.check().map_err(|error| Error::from_section("model", error))?;
        self.scoring.check()?;
        self.global_model.check()
    }
}
