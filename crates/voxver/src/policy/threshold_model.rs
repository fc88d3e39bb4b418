//! How a threshold depends on the conditions and on the false-accept rate.

use std::collections::BTreeMap;
use std::iter::zip;

use serde::{Deserialize, Serialize};

use super::conditions::{ScoredClaim, TERMS, Terms};

/// The false-accept rates at which the curve is fitted. It is linear in their logs between them, and
/// goes on straight beyond them.
pub(super) const CURVE_RATES: [f64; 5] = [0.2, 0.05, 0.01, 0.001, 0.0001];

/// Where the upper tail of the non-target scores lies, as a function of a claim's conditions.
///
/// The threshold for the rate r is `base + shift + scale × curve(r) − curve(1%)`. The
/// shift and the log of the scale are linear in terms of the conditions. It is made by
/// [`fit`](crate::DecisionPolicy::fit), and the default depends on nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Description", into = "Description")]
pub struct ThresholdModel {
    pub(super) shift_weights: Terms,
    pub(super) scale_weights: Terms,
    /// At each of [`CURVE_RATES`].
    pub(super) curve: [f64; CURVE_RATES.len()],
    /// The slope and the offset from `(score − threshold at 1%) / scale` to a log-likelihood ratio.
    pub(super) likelihood_ratio: Option<[f64; 2]>,
}

impl ThresholdModel {
    /// The claim's shift and scale.
    pub(super) fn locate_tail(&self, claim: &ScoredClaim) -> (f64, f64) {
        let terms = claim.compute_terms();
        (sum_products(&self.shift_weights, &terms), sum_products(&self.scale_weights, &terms).exp())
    }

    pub(super) fn evaluate_curve(&self, false_accept: f64) -> f64 {
        let inner_rates = &CURVE_RATES[1..CURVE_RATES.len() - 1];
        let index = inner_rates.iter().filter(|&&rate| false_accept <= rate).count();
        let fraction = (false_accept / CURVE_RATES[index]).ln()
            / (CURVE_RATES[index + 1] / CURVE_RATES[index]).ln();
        self.curve[index] + fraction * (self.curve[index + 1] - self.curve[index])
    }
}

fn sum_products(weights: &Terms, terms: &Terms) -> f64 {
    zip(weights, terms).map(|(weight, term)| weight * term).sum()
}

/// A model as its file has it. A term that is absent has no effect.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    curve: [f64; CURVE_RATES.len()],
    likelihood_ratio: Option<[f64; 2]>,
    /// Each term's weight in the shift, and in the log of the scale.
    terms: BTreeMap<String, [f64; 2]>,
}

impl TryFrom<Description> for ThresholdModel {
    type Error = String;

    fn try_from(
        Description { curve, likelihood_ratio, mut terms }: Description,
    ) -> Result<Self, String> {
        let weights = TERMS.map(|(name, _)| terms.remove(name).unwrap_or_default());
        if let Some((name, _)) = terms.first_key_value() {
            return Err(format!("unknown term `{name}`"));
        } else if !curve.is_sorted() {
            return Err(format!("the curve {curve:?} must not fall"));
        }
        let [shift_weights, scale_weights] = [0, 1].map(|index| weights.map(|pair| pair[index]));
        Ok(Self { shift_weights, scale_weights, curve, likelihood_ratio })
    }
}

impl From<ThresholdModel> for Description {
    fn from(
        ThresholdModel { shift_weights, scale_weights, curve, likelihood_ratio }: ThresholdModel,
    ) -> Self {
        let weights = zip(shift_weights, scale_weights).map(<[f64; 2]>::from);
        let terms = zip(TERMS.map(|(name, _)| name.to_owned()), weights)
            .filter(|(_, weights)| *weights != [0.0; 2]);
        Self { curve, likelihood_ratio, terms: terms.collect() }
    }
}
