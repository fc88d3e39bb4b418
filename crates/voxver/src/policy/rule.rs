//! What a caller asks of a decision.

use serde::{Deserialize, Serialize};

/// How a claim's threshold is chosen. An `Option<f64>` converts to one, as its false-accept rate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DecisionRule {
    /// For 1% of false accepts, or for the rate that a store was calibrated to.
    #[default]
    Default,
    /// For this fraction of false accepts, from 0.000001 to 0.2.
    FalseAccept(f64),
    /// This threshold, whatever the conditions and the number of speakers.
    Threshold(f64),
    /// No threshold: identification names the best speaker, and verification accepts any score.
    ClosedSet,
}

impl From<Option<f64>> for DecisionRule {
    fn from(false_accept: Option<f64>) -> Self {
        false_accept.map_or(Self::Default, Self::FalseAccept)
    }
}
