//! From a normalised score to a log-likelihood ratio, by logistic regression.

use std::fmt::Display;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::eval::Fusion;

/// No training trial has much less speech than this, so the fit is not extrapolated below it.
const MIN_SPEECH_SECONDS: f64 = 0.7;

/// A score and its quality measures.
#[derive(Clone, Copy, Debug)]
pub(super) struct CalibrationInput {
    /// In standard deviations of non-target scores.
    pub(super) score: f64,
    /// Of the enrollment and of the probe.
    pub(super) speech_seconds: [f64; 2],
    /// How many other speakers the score was normalised by.
    pub(super) competitor_count: usize,
}

impl CalibrationInput {
    /// A score is less reliable with less speech, and with fewer competitors.
    fn compute_terms(&self) -> [f64; 4] {
        let uncertainty = compute_uncertainty(self.speech_seconds);
        let gallery_term = (self.competitor_count as f64 + 1.0).recip();
        [self.score, self.score * uncertainty, uncertainty, gallery_term]
    }
}

/// Proportional to the standard error of a score whose two sides have these durations.
fn compute_uncertainty(speech_seconds: [f64; 2]) -> f64 {
    speech_seconds.iter().map(|seconds| seconds.max(MIN_SPEECH_SECONDS).recip()).sum::<f64>().sqrt()
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Calibration(Fusion);

impl Calibration {
    pub(super) fn fit(
        targets: &[CalibrationInput],
        nontargets: &[CalibrationInput],
    ) -> Result<Self, Error> {
        let mut terms = [targets, nontargets].map(|inputs| {
            Array2::from(Vec::from_iter(inputs.iter().map(CalibrationInput::compute_terms)))
        });
        let create_error =
            |cause: &dyn Display| Error::Model(format!("calibration failed: {cause}"));
        let fit_terms = |[targets, nontargets]: &[Array2<f64>; 2]| {
            let fusion = Fusion::fit(targets.view(), nontargets.view(), 0.5);
            fusion.map(Self).map_err(|error| create_error(&error))
        };
        let mut calibration = fit_terms(&terms)?;
        // A duration-dependent slope that was fitted to a narrow range can be negative outside it.
        if !calibration.is_valid() {
            terms.iter_mut().for_each(|class| class.column_mut(1).fill(0.0));
            calibration = fit_terms(&terms)?;
        }
        let cause = "the held-out speakers' target scores are not above their non-target scores";
        Some(calibration).filter(Self::is_valid).ok_or_else(|| create_error(&cause))
    }

    /// Whether it has a finite weight for each term, and increases with the score at any duration.
    pub(super) fn is_valid(&self) -> bool {
        let Fusion { weights, offset } = &self.0;
        let [slope, uncertainty_slope, _, _] = weights[..] else { return false };
        let is_increasing =
            |seconds| slope + uncertainty_slope * compute_uncertainty([seconds; 2]) > 0.0;
        let is_finite = weights.iter().chain([offset]).all(|weight| weight.abs() < 1e100);
        is_finite && is_increasing(0.0) && is_increasing(f64::INFINITY)
    }

    /// The log-likelihood ratio, if a fraction `mismatch` of target trials score as non-targets.
    pub(super) fn apply(&self, input: CalibrationInput, mismatch: f64) -> f64 {
        let matched_score =
            self.0.apply(&input.compute_terms()).expect("it has a weight for each term");
        let [a, b] = [mismatch.ln(), (-mismatch).ln_1p() + matched_score];
        a.max(b) + (-(a - b).abs()).exp().ln_1p()
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_ulps_eq;

    use super::*;

    fn create_input(score: f64, speech_seconds: [f64; 2]) -> CalibrationInput {
        CalibrationInput { score, speech_seconds, competitor_count: 0 }
    }

    #[test]
    fn apply_mixes_the_likelihood_ratio_with_one() {
        let identity = Calibration(Fusion { weights: vec![1.0, 0.0, 0.0, 0.0], offset: 0.0 });
        let apply =
            |ratio: f64, mismatch| identity.apply(create_input(ratio.ln(), [9.0, 3.0]), mismatch);
        assert_ulps_eq!(apply(5.0, 0.0), 5f64.ln());
        assert_ulps_eq!(apply(5.0, 0.25), 4f64.ln());
        assert_ulps_eq!(apply(1e-300, 0.25), 0.25f64.ln());
    }

    #[test]
    fn fit_is_increasing_at_durations_outside_the_training_range() {
        // Only the shorter tests are separable, so a free slope would be negative for long ones.
        let create_trials = |offset: f64| -> Vec<_> {
            let create_pair = |step: i32| {
                let score = f64::from(step) / 10.0;
                [create_input(offset + score, [9.0, 2.0]), create_input(score, [9.0, 3.0])]
            };
            (0..30).flat_map(create_pair).collect()
        };
        let calibration = Calibration::fit(&create_trials(2.0), &create_trials(0.0)).unwrap();
        for seconds in [0.1, 2.0, 600.0] {
            let apply = |score| calibration.apply(create_input(score, [seconds; 2]), 0.0);
            assert!(apply(3.0) > apply(1.0));
        }
        let inversion_error =
            Calibration::fit(&create_trials(0.0), &create_trials(2.0)).unwrap_err();
        assert!(inversion_error.to_string().contains("are not above"));
    }
}
