//! The settings that turn a comparison into a score.

use serde::{Deserialize, Serialize};

use crate::error::Error;

/// How a comparison becomes a score. A model's calibration holds for the values it was trained with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "Comparison"))]
pub struct Scoring {
    /// What a speaker's offsets are compared with.
    pub similarity: Similarity,
    /// Whether to apply session compensation to each recording's statistics.
    pub session: bool,
    /// The cohort score normalisation.
    pub normalisation: Normalisation,
    /// Whether a score is normalised by the other enrolled speakers too. Otherwise it depends on its
    /// own trial alone. A store always does so.
    pub gallery: bool,
    /// With `gallery`, the weight of the global model, which is what the other enrolled speakers share: 0 to 1.
    pub global_model: f64,
    /// With `gallery`, the weight of the best-scoring competitor among the enrolled speakers: 0 to 1.
    pub rival: f64,
    /// Whether the score is a log-likelihood ratio. Otherwise it is in standard deviations of
    /// non-target scores.
    pub calibrate: bool,
    /// The assumed fraction of target trials that score as non-targets. Its log is a lower bound of
    /// the log-likelihood ratio: 0 to 0.5.
    pub mismatch: f64,
    /// The score above which a claim is accepted. A store with few speakers raises it.
    pub threshold: f64,
}

/// What a speaker's offsets are compared with, by the cosine between them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum Similarity {
    /// The test's own MAP offsets.
    #[default]
    Offsets,
    /// The test's first-order statistics, as in linear scoring.
    Linear,
}

/// Whose standard deviation of scores against the model's cohort a similarity is divided by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(
    feature = "schemars",
    derive(schemars::JsonSchema),
    schemars(rename = "CohortNormalisation")
)]
pub enum Normalisation {
    /// The cohort's own, for every trial.
    None,
    /// The speaker's: Z-norm.
    Z,
    /// The test's: T-norm.
    T,
    /// The mean of both results: S-norm.
    #[default]
    S,
}

impl Default for Scoring {
    fn default() -> Self {
        Self {
            similarity: Similarity::default(),
            session: true,
            normalisation: Normalisation::default(),
            gallery: false,
            global_model: 0.5,
            rival: 0.6,
            calibrate: true,
            mismatch: 0.02,
            threshold: 2.5,
        }
    }
}

impl Scoring {
    pub(super) fn check(&self) -> Result<(), Error> {
        Error::check_range("comparison.global_model", self.global_model, 0.0..=1.0)?;
        Error::check_range("comparison.rival", self.rival, 0.0..=1.0)?;
        Error::check_range("comparison.mismatch", self.mismatch, 0.0..=0.5)?;
        Error::check_range("comparison.threshold", self.threshold, -1e6..=1e6)
    }
}
