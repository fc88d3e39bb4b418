//! The decision rules: from log-likelihoods to a score.

use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

use crate::error::Error;

/// How likelihoods become a score.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Scoring {
    /// What is subtracted from the claimed speaker's log-likelihood.
    pub against: Against,
    /// Whose speech makes the anti-speakers or the global model.
    pub population: Population,
    /// How many anti-speakers each speaker has, the paper's L: the models that best explain the
    /// speaker's enrollment. Unset, all the others.
    pub anti_speakers: Option<NonZeroUsize>,
    /// How the anti-speakers' log-likelihoods per frame become one.
    pub combine: Combine,
    /// What the difference is divided by.
    pub scale: Scale,
    /// The score above which a claim is accepted.
    pub threshold: f64,
}

/// What is subtracted from the claimed speaker's log-likelihood.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum Against {
    /// The conventional method.
    Nothing,
    /// The log-likelihood of other speakers' models.
    AntiSpeakers,
    /// The log-likelihood of one mixture trained on the whole population (eq. 1).
    #[default]
    GlobalModel,
}

/// Whose speech a claim is compared with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum Population {
    /// The enrolled speakers, as in the paper.
    #[default]
    Enrolled,
    /// Background speakers, so that a score does not depend on who else is enrolled.
    Background,
}

/// How several anti-speakers' log-likelihoods per frame become one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum Combine {
    /// The log of the mean likelihood per frame.
    #[default]
    LogMeanExp,
    /// The largest.
    Max,
    /// Their mean.
    Mean,
}

/// What a difference of log-likelihoods is divided by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum Scale {
    /// Nothing (eq. 1, in logs).
    None,
    /// The magnitude of the claimed speaker's log-likelihood (eq. 2).
    Likelihood,
    /// The number of frames (eq. 3).
    #[default]
    Frames,
}

impl Scoring {
    pub(crate) fn uses_background(&self) -> bool {
        self.population == Population::Background && self.against != Against::Nothing
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        if !self.threshold.is_finite() {
            return Err(Error::setting("scoring.threshold", "must be a finite number"));
        }
        if (self.against, self.scale) == (Against::Nothing, Scale::Likelihood) {
            let problem = "a likelihood divided by itself is always ±1; choose another scale";
            return Err(Error::setting("scoring.scale", problem));
        }
        Ok(())
    }
}

impl Combine {
    /// One total log-likelihood in place of `totals`, which is not empty.
    pub(super) fn apply(self, totals: &[f64], frame_count: f64) -> f64 {
        let max = totals.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let count = totals.len() as f64;
        match self {
            Self::Max => max,
            Self::Mean => totals.iter().sum::<f64>() / count,
            Self::LogMeanExp => {
                let sum: f64 = totals.iter().map(|total| ((total - max) / frame_count).exp()).sum();
                max + frame_count * (sum / count).ln()
            }
        }
    }
}

impl Scale {
    /// The left side of eq. 1, 2 or 3, from two total log-likelihoods.
    pub(super) fn apply(self, claimed: f64, competing: f64, frame_count: f64) -> f64 {
        let divisor = match self {
            Self::None => 1.0,
            // As printed, a negative log-likelihood would invert the decision.
            Self::Likelihood => claimed.abs().max(f64::EPSILON),
            Self::Frames => frame_count,
        };
        (claimed - competing) / divisor
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_ulps_eq;

    use super::*;

    #[test]
    fn scale_matches_equations_1_to_3() {
        assert_eq!(Scale::None.apply(400.0, 300.0, 50.0), 100.0);
        assert_eq!(Scale::Likelihood.apply(400.0, 300.0, 50.0), 0.25);
        assert_eq!(Scale::Frames.apply(400.0, 300.0, 50.0), 2.0);
    }

    #[test]
    fn scale_by_likelihood_keeps_its_sign_and_stays_finite() {
        assert_eq!(Scale::Likelihood.apply(-400.0, -500.0, 50.0), 0.25);
        assert!(Scale::Likelihood.apply(0.0, -500.0, 50.0).is_finite());
    }

    #[test]
    fn combine_works_on_likelihoods_per_frame() {
        // Likelihoods per frame of 1 and 3, whose mean is 2.
        let totals = [0.0, 10.0 * 3f64.ln()];
        assert_ulps_eq!(Combine::LogMeanExp.apply(&totals, 10.0), 10.0 * 2f64.ln());
        assert_ulps_eq!(Combine::Max.apply(&totals, 10.0), 10.0 * 3f64.ln());
        assert_ulps_eq!(Combine::Mean.apply(&totals, 10.0), 5.0 * 3f64.ln());
    }
}
