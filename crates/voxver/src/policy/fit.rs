//! Fitting a threshold model on labelled trials.

use std::iter::zip;

use ndarray::{Array1, Array2, Axis, array, stack};
use serde::{Deserialize, Serialize};

use super::conditions::ScoredClaim;
use super::decision_policy::DecisionPolicy;
use super::operating_point::OperatingPoint;
use super::threshold_model::{CURVE_RATES, ThresholdModel};
use crate::error::Error;
use crate::eval::Calibration;

/// An error is counted by a logistic step of this width in score, so that it has a gradient. That of
/// targets is wide, or those far below their threshold would not pull it down.
const TARGET_STEP_WIDTH: f64 = 1.5;
const NONTARGET_STEP_WIDTH: f64 = 0.35;
/// A high power makes the penalty depend on the worst conditions.
const PENALTY_EXPONENT: i32 = 3;

const ITERATION_COUNT: i32 = 400;
/// Each is for the shift, and for the log of the scale, on standardised terms.
const INITIAL_CONSTANTS: [f64; 2] = [-4.0, 2.3];
const LEARNING_RATES: [f64; 2] = [0.1, 0.02];
const RIDGE_PENALTIES: [f64; 2] = [0.02, 0.002];
/// Adam's, for the gradient and for its square.
const DECAYS: [f64; 2] = [0.9, 0.99];

/// A labelled trial that a threshold model is fitted on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CalibrationTrial {
    /// Its score and conditions.
    pub claim: ScoredClaim,
    /// Whether both sides are one speaker.
    pub is_target: bool,
    /// The trials of one condition share this index, which counts from 0.
    pub group: usize,
}

impl DecisionPolicy {
    /// This policy with a model that is fitted on those of the `trials` that are within its limits.
    /// Their scores must be on about the scale of log-likelihood ratios.
    ///
    /// The threshold for 1% minimises the false-reject rate, plus `penalty` times the mean over the
    /// groups of the cube of their false-accept rates in percent. So it is set by the hardest groups
    /// that the terms cannot tell apart. Other rates hold over all the trials together.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`] if too few trials of either label are within the limits.
    pub fn fit(self, trials: &[CalibrationTrial], penalty: f64) -> Result<Self, Error> {
        let is_decided = |trial: &&CalibrationTrial| {
            OperatingPoint::from(self).decide(&trial.claim).margin().is_some()
        };
        let trials = Vec::from_iter(trials.iter().filter(is_decided).copied());
        let target_count = trials.iter().filter(|trial| trial.is_target).count();
        Error::check_range("the number of target trials", target_count, 100..=usize::MAX)?;
        Error::check_range(
            "the number of non-target trials",
            trials.len() - target_count,
            10_000..=usize::MAX,
        )?;

        let weights = fit_weights(&trials, penalty);
        let [shift_weights, scale_weights] =
            [0, 1].map(|row| std::array::from_fn(|term| weights[(row, term)]));
        let mut model =
            ThresholdModel { shift_weights, scale_weights, ..ThresholdModel::default() };
        // In units of the scale, above the shift. The threshold for 1% is at 1.
        let [targets, mut nontargets] = [true, false].map(|is_target| {
            let claims = trials
                .iter()
                .filter(|trial| trial.is_target == is_target)
                .map(|trial| &trial.claim);
            Vec::from_iter(claims.map(|claim| {
                let (shift, scale) = model.locate_tail(claim);
                (claim.score - shift) / scale
            }))
        });
        nontargets.sort_by(|left, right| right.total_cmp(left));
        model.curve = CURVE_RATES.map(|rate| {
            let quantile = nontargets[(rate * nontargets.len() as f64) as usize];
            match rate.total_cmp(&OperatingPoint::DEFAULT_RATE) {
                std::cmp::Ordering::Greater => quantile.min(1.0),
                std::cmp::Ordering::Equal => 1.0,
                std::cmp::Ordering::Less => quantile.max(1.0),
            }
        });
        model.shift_weights[0] += 1.0 - self.threshold;
        let calibration = Calibration::fit(&targets, &nontargets, 0.5).ok();
        model.likelihood_ratio =
            calibration.map(|calibration| [calibration.scale, calibration.apply(1.0)]);
        Ok(Self { model, ..self })
    }
}

/// A row of the terms' weights in the shift, and one of those in the log of the scale, by Adam.
fn fit_weights(trials: &[CalibrationTrial], penalty: f64) -> Array2<f64> {
    let terms =
        Array2::from(Vec::from_iter(trials.iter().map(|trial| trial.claim.compute_terms())));
    let mut means = terms.mean_axis(Axis(0)).expect("there are trials");
    means[0] = 0.0;
    // The constant, and any term that the system lacks, do not vary.
    let stds = terms.std_axis(Axis(0), 0.0).mapv(|std| if std > 1e-9 { std } else { 1.0 });
    let terms = (terms - &means) / &stds;

    let to_column = |[shift, scale]: [f64; 2]| array![[shift], [scale]];
    let mut weights = Array2::zeros((2, terms.ncols()));
    let (mut momentum, mut power) = (weights.clone(), weights.clone());
    weights.column_mut(0).assign(&Array1::from(INITIAL_CONSTANTS.to_vec()));
    for iteration in 1..=ITERATION_COUNT {
        let scales = terms.dot(&weights.row(1)).exp();
        let slopes = differentiate_loss(trials, &(terms.dot(&weights.row(0)) + &scales), penalty);
        let mut ridge = &weights * to_column(RIDGE_PENALTIES);
        ridge.column_mut(0).fill(0.0);
        let mut gradient = stack![Axis(0), slopes, &slopes * &scales].dot(&terms) + ridge;
        // The penalty is steep wherever a threshold is far too low.
        gradient /= gradient.fold(1.0, |max, value: &f64| value.abs().max(max));

        momentum = DECAYS[0] * momentum + (1.0 - DECAYS[0]) * &gradient;
        power = DECAYS[1] * power + (1.0 - DECAYS[1]) * gradient.pow2();
        let [momentum_bias, power_bias] = DECAYS.map(|decay| 1.0 - decay.powi(iteration));
        let direction = &momentum / momentum_bias / ((&power / power_bias).sqrt() + 1e-9);
        weights -= &(direction
            * to_column(LEARNING_RATES)
            * (1.0 - f64::from(iteration - 1) / f64::from(ITERATION_COUNT)));
    }
    let mut weights = weights / stds;
    let constants = &weights.column(0) - weights.dot(&means);
    weights.column_mut(0).assign(&constants);
    weights
}

/// The loss's derivative by each trial's threshold. A group weighs as its non-target trials do.
fn differentiate_loss(
    trials: &[CalibrationTrial],
    thresholds: &Array1<f64>,
    penalty: f64,
) -> Array1<f64> {
    let group_count = trials.iter().map(|trial| trial.group + 1).max().unwrap_or(0);
    let mut groups = vec![(0.0, 0.0); group_count];
    let mut slopes = Array1::from_iter(zip(trials, thresholds).map(|(trial, threshold)| {
        let width = if trial.is_target { TARGET_STEP_WIDTH } else { NONTARGET_STEP_WIDTH };
        let acceptance = 1.0 / (1.0 + ((threshold - trial.claim.score) / width).exp());
        if !trial.is_target {
            let (accepted_count, count) = &mut groups[trial.group];
            (*accepted_count, *count) = (*accepted_count + acceptance, *count + 1.0);
        }
        acceptance * (1.0 - acceptance) / width
    }));
    let nontarget_count: f64 = groups.iter().map(|(_, count)| count).sum();
    for (slope, trial) in zip(&mut slopes, trials) {
        let (accepted_count, count) = groups[trial.group];
        *slope *= if trial.is_target {
            1.0 / (trials.len() as f64 - nontarget_count)
        } else {
            let ratio = accepted_count / count / OperatingPoint::DEFAULT_RATE;
            -penalty * f64::from(PENALTY_EXPONENT) * ratio.powi(PENALTY_EXPONENT - 1)
                / OperatingPoint::DEFAULT_RATE
                / nontarget_count
        };
    }
    slopes
}
