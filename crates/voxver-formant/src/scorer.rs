//! Scoring, with the statistics that are pooled over all references.

use crate::distance::Weighting;
use crate::population::Population;
use crate::reference::Reference;
use crate::{Error, Scoring, Threshold};

/// The pooled statistics of a scoring rule.
#[derive(Clone, Debug)]
pub(crate) enum Scorer {
    Distance(Weighting),
    LikelihoodRatio(Population),
}

impl Scorer {
    pub(crate) fn fit(scoring: Scoring, references: &[Reference]) -> Self {
        let variances = references.iter().map(|reference| &reference.template.variance[..]);
        match scoring {
            Scoring::Distance => Self::Distance(Weighting::from_variances(variances)),
            Scoring::LikelihoodRatio => Self::LikelihoodRatio(Population::fit(references)),
        }
    }

    #[inline]
    pub(crate) fn score(&self, reference: &Reference, vector: &[f64]) -> Result<f64, Error> {
        match self {
            Self::Distance(weighting) => {
                let score = reference.score(vector, weighting);
                // An invalid value always makes the sum non-finite, so valid vectors need no
                // separate check.
                if !score.is_finite() {
                    Scoring::Distance.check(vector)?;
                }
                Ok(score)
            }
            Self::LikelihoodRatio(population) => {
                Scoring::LikelihoodRatio.check(vector)?;
                population
                    .compute_log_ratio(&reference.template, vector)
                    .ok_or(Error::NoCommonParameters)
            }
        }
    }

    /// Whether `vector` would be accepted if `candidate` replaced `provisional` in `references`.
    pub(crate) fn would_accept(
        &self,
        (provisional, mut candidate): (&Reference, Reference),
        references: &[Reference],
        rule: Threshold,
        vector: &[f64],
    ) -> bool {
        let Self::Distance(weighting) = self else {
            return self.score(&candidate, vector).is_ok_and(|score| score > 0.0);
        };
        let mut weighting = weighting.clone();
        weighting.update_variance(&provisional.template.variance, &candidate.template.variance);
        candidate.threshold = candidate.fit_threshold(rule, references, &weighting);
        candidate.score(vector, &weighting) > 0.0
    }
}
