//! The detection cost function.

use crate::{Error, ErrorRates};

/// An application's prior and the costs of its two errors.
///
/// The default is a prior of 0.01 and equal costs, as in Kaldi's and WeSpeaker's recipes. VoxSRC
/// uses a prior of 0.05.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Costs {
    /// The probability that a trial is a target, strictly between 0 and 1.
    pub p_target: f64,
    /// The cost of rejecting a target, above 0.
    pub miss: f64,
    /// The cost of accepting a non-target, above 0.
    pub false_alarm: f64,
}

impl Default for Costs {
    fn default() -> Self {
        Self { p_target: 0.01, miss: 1.0, false_alarm: 1.0 }
    }
}

impl Costs {
    /// Checks that every value is in range.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`], naming the first field that is not.
    pub fn check(&self) -> Result<(), Error> {
        // Far wider than any application, and narrow enough that no ratio of costs overflows.
        let cost = (1e-50..=1e50, "a positive number, from 1e-50 to 1e50");
        let prior = (1e-50..=1.0_f64.next_down(), "above 0 (at least 1e-50) and below 1");
        for (name, value, (range, requirement)) in [
            ("p_target", self.p_target, &prior),
            ("miss", self.miss, &cost),
            ("false_alarm", self.false_alarm, &cost),
        ] {
            if !range.contains(&value) {
                return Err(Error::Setting { name, value, requirement });
            }
        }
        Ok(())
    }

    /// The expected cost, divided by that of the better of always accepting and always rejecting.
    pub(crate) fn compute_normalised_cost(&self, rates: ErrorRates) -> f64 {
        let (miss, false_alarm) = self.compute_weights();
        (miss * rates.miss + false_alarm * rates.false_alarm) / miss.min(false_alarm)
    }

    /// The log-likelihood ratio above which accepting costs less than rejecting.
    pub fn bayes_threshold(&self) -> f64 {
        let (miss, false_alarm) = self.compute_weights();
        (false_alarm / miss).ln()
    }

    fn compute_weights(&self) -> (f64, f64) {
        (self.miss * self.p_target, self.false_alarm * (1.0 - self.p_target))
    }
}
