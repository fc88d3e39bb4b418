//! Score normalisation by the non-target scores of one condition.

use crate::error::Error;

/// Where the non-target scores of a condition lie. Conditions that differ in bandwidth or channel
/// shift and stretch the cosines, and their [normalised](Self::normalise) scores share a threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct NontargetDistribution {
    /// Their mean.
    pub mean: f64,
    /// The score that 1% of them exceed. The upper tail is heavier than a Gaussian's, so a standard
    /// deviation would put it too low.
    pub percentile_99: f64,
}

impl NontargetDistribution {
    /// The fewest scores that are fitted. Ten of them lie above the percentile.
    pub const MIN_SCORE_COUNT: usize = 1000;

    /// The distribution of `scores`. The percentile is of the nearest rank.
    ///
    /// # Errors
    ///
    /// [`Error::InsufficientData`], [`Error::NonFiniteValue`], or those of [`check`](Self::check).
    pub fn fit(mut scores: Vec<f64>) -> Result<Self, Error> {
        Error::check_count("non-target scores", scores.len(), Self::MIN_SCORE_COUNT)?;
        Error::check_finite(&scores)?;
        let mean = scores.iter().sum::<f64>() / scores.len() as f64;
        let rank = (scores.len() * 99).div_ceil(100) - 1;
        let percentile_99 = *scores.select_nth_unstable_by(rank, f64::total_cmp).1;
        let distribution = Self { mean, percentile_99 };
        distribution.check().map(|()| distribution)
    }

    /// Checks that the percentile is above the mean, by more than rounding.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidParameter`].
    pub fn check(self) -> Result<(), Error> {
        const MIN_DISTANCE: f64 = 1e-9;
        let name = "the distance from the non-target mean to the 99th percentile";
        Error::check_positive(name, self.percentile_99 - self.mean - MIN_DISTANCE)
    }

    /// The score on a scale where the mean is −1, and 1% of non-targets are above 0.
    pub fn normalise(self, score: f64) -> f64 {
        (score - self.percentile_99) / (self.percentile_99 - self.mean)
    }
}
