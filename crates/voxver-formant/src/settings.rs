//! The choices that the paper leaves to the user.

use crate::{Construction, Error, Scoring, Threshold, Updating};

/// Two samples are equidistant from their mean, so the deviation in eq. 2 would be zero. With N =
/// 2, eq. 5 would also give negative variances.
const MIN_SAMPLE_COUNT: usize = 3;

/// The configuration of reference construction, scoring and updating.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Settings {
    /// The number of utterances in a full reference: the paper's N. At least 3.
    #[cfg_attr(feature = "schemars", schemars(range(min = MIN_SAMPLE_COUNT)))]
    pub samples: usize,
    /// The number of utterances that construction starts from, and the minimum in a reference. From
    /// 3 to `samples`.
    #[cfg_attr(feature = "schemars", schemars(range(min = MIN_SAMPLE_COUNT)))]
    pub initial_samples: usize,
    /// How a vector is compared with a reference. Unset, by the likelihood ratio under method 6,
    /// which needs it, and otherwise by the distance.
    pub scoring: Option<Scoring>,
    /// The rule for each speaker's distance threshold. A likelihood ratio needs none.
    pub threshold: Threshold,
    /// Which of a speaker's samples go into the reference.
    pub construction: Construction,
    /// How a reference is updated from its speaker's accepted utterances.
    pub updating: Updating,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            samples: 12,
            initial_samples: 5,
            scoring: None,
            threshold: Threshold::default(),
            construction: Construction::default(),
            updating: Updating::default(),
        }
    }
}

impl Settings {
    /// Checks that every value is in range.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`], naming the first field that is not, or [`Error::Method6WithDistance`].
    pub fn check(&self) -> Result<(), Error> {
        if self.samples < MIN_SAMPLE_COUNT {
            return Err(Error::Setting {
                name: "samples",
                value: self.samples,
                requirement: format!("at least {MIN_SAMPLE_COUNT}"),
            });
        }
        if !(MIN_SAMPLE_COUNT..=self.samples).contains(&self.initial_samples) {
            return Err(Error::Setting {
                name: "initial_samples",
                value: self.initial_samples,
                requirement: format!("from {MIN_SAMPLE_COUNT} to `samples`, {}", self.samples),
            });
        }
        if self.updating == Updating::Guarded && self.scoring() == Scoring::Distance {
            return Err(Error::Method6WithDistance);
        }
        Ok(())
    }

    /// Checks that a verifier with these settings can use the values of `vector`.
    ///
    /// # Errors
    ///
    /// [`Error::Value`], or [`Error::NoCommonParameters`] if every parameter is missing.
    pub fn check_vector(&self, vector: &[f64]) -> Result<(), Error> {
        if vector.iter().all(|value| value.is_nan()) {
            return Err(Error::NoCommonParameters);
        }
        self.scoring().check(vector)
    }

    /// The effective scoring rule.
    pub fn scoring(&self) -> Scoring {
        self.scoring.unwrap_or(match self.updating {
            Updating::Guarded => Scoring::LikelihoodRatio,
            _ => Scoring::Distance,
        })
    }
}
