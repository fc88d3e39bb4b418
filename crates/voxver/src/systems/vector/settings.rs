//! The system's settings.

use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::{dsp, formant};

/// A system of `kind = "vector"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "VectorSystem"))]
pub struct Settings {
    /// Which formants of a recorded phrase make its vector. Precomputed vectors do not use it.
    pub vowels: dsp::Vowels,
    /// The fraction of the best competitor's score, if that is above 0, that is subtracted from a
    /// recording's: 0 to 1. Precomputed vectors do not use it.
    pub rival_weight: f64,
    /// How references are built, scored against and updated.
    pub reference: formant::Settings,
}

impl Settings {
    pub(crate) fn check(&self) -> Result<(), Error> {
        self.vowels.check().map_err(|error| Error::from_section("vowels", error))?;
        if !(0.0..=1.0).contains(&self.rival_weight) {
            return Err(Error::setting("rival_weight", "must be from 0 to 1"));
        }
        self.reference.check().map_err(|error| Error::from_section("reference", error))
    }
}
