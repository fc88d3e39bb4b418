//! Calibration and fusion: maps from scores to log-likelihood ratios.

use std::iter::{once, zip};

use ndarray::{ArrayView1, ArrayView2, Axis};

use crate::logistic::{self, WeightedExamples};
use crate::mean_std::{MeanStd, is_usable};
use crate::{Costs, Error};

/// An affine map from a system's scores to natural log-likelihood ratios.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Calibration {
    /// The slope. It is positive only if targets score higher on average.
    pub scale: f64,
    /// The intercept.
    pub offset: f64,
}

impl Calibration {
    /// The [`Fusion`] of one system.
    ///
    /// ```
    /// use voxver_eval::Calibration;
    ///
    /// let calibration = Calibration::fit(&[52.0, 61.0, 75.0], &[12.0, 30.0, 55.0], 0.5)?;
    /// assert!(calibration.apply(70.0) > 0.0 && calibration.apply(20.0) < 0.0);
    /// # Ok::<(), voxver_eval::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Same as [`Fusion::fit`].
    pub fn fit(targets: &[f64], non_targets: &[f64], p_target: f64) -> Result<Self, Error> {
        let to_column = |scores| ArrayView1::from(scores).insert_axis(Axis(1));
        let fusion = Fusion::fit(to_column(targets), to_column(non_targets), p_target)?;
        Ok(Self { scale: fusion.weights[0], offset: fusion.offset })
    }

    /// The log-likelihood ratio of a score. NaN stays NaN.
    pub fn apply(&self, score: f64) -> f64 {
        apply_weight(self.scale, score) + self.offset
    }
}

/// An affine map from several systems' scores for a trial to one natural log-likelihood ratio.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Fusion {
    /// The weight of each system's score.
    pub weights: Vec<f64>,
    /// The intercept.
    pub offset: f64,
}

impl Fusion {
    /// Logistic regression on a row per trial and a column per system, with the two classes
    /// weighted by `p_target` and its complement whatever their sizes.
    ///
    /// Separable classes would give infinite weights. Each class therefore gets one extra trial,
    /// distributed evenly over the other class's scores, as in Laplace's rule of succession. Small
    /// sets then give conservative ratios, and large ones are hardly affected.
    ///
    /// Trials with a NaN or infinite score are excluded. A system that is constant, or linearly
    /// dependent on the earlier ones, gets a weight of zero.
    ///
    /// # Errors
    ///
    /// [`Error::NoTargets`] or [`Error::NoNonTargets`] if a class has no trial left,
    /// [`Error::Length`] if the classes differ in systems, or [`Error::Setting`] unless
    /// `p_target` is strictly between 0 and 1.
    pub fn fit(
        targets: ArrayView2<'_, f64>,
        non_targets: ArrayView2<'_, f64>,
        p_target: f64,
    ) -> Result<Self, Error> {
        Costs { p_target, ..Costs::default() }.check()?;
        Error::check_length("systems", targets.ncols(), non_targets.ncols())?;
        let width = 1 + targets.ncols();
        let mut classes = [build_features(targets), build_features(non_targets)];
        let [target_count, non_target_count] =
            classes.each_ref().map(|class| (class.len() / width) as f64);
        if target_count == 0.0 || non_target_count == 0.0 {
            return Err(if target_count == 0.0 { Error::NoTargets } else { Error::NoNonTargets });
        }
        let mean_stds: Vec<_> =
            (1..width).map(|k| standardise_feature(&mut classes, k, width)).collect();

        let target_weight = p_target / (target_count + 1.0);
        let non_target_weight = (1.0 - p_target) / (non_target_count + 1.0);
        let [target_features, non_target_features] = classes;
        let examples = [
            WeightedExamples {
                features: target_features,
                positive_weight: target_weight,
                negative_weight: non_target_weight / target_count,
            },
            WeightedExamples {
                features: non_target_features,
                positive_weight: target_weight / non_target_count,
                negative_weight: non_target_weight,
            },
        ];
        let prior_log_odds = (p_target / (1.0 - p_target)).ln();
        let mut initial_coefficients = vec![0.0; width];
        initial_coefficients[0] = prior_log_odds;
        let coefficients = logistic::fit(&examples, initial_coefficients);

        let mut fusion = Self { weights: Vec::new(), offset: coefficients[0] - prior_log_odds };
        for (coefficient, mean_std) in zip(&coefficients[1..], mean_stds) {
            fusion.weights.push(mean_std.map_or(0.0, |mean_std| coefficient / mean_std.deviation));
            fusion.offset +=
                mean_std.map_or(0.0, |mean_std| coefficient * mean_std.standardise(0.0));
        }
        Ok(fusion)
    }

    /// The log-likelihood ratio of one trial's scores. It is NaN if any of them is.
    ///
    /// # Errors
    ///
    /// [`Error::Length`] unless there is a score for each system.
    pub fn apply(&self, scores: &[f64]) -> Result<f64, Error> {
        Error::check_length("scores", self.weights.len(), scores.len())?;
        let terms = zip(&self.weights, scores).map(|(&weight, &score)| apply_weight(weight, score));
        Ok(terms.sum::<f64>() + self.offset)
    }
}

/// The product, except that a weight of zero gives zero even for an infinite score.
fn apply_weight(weight: f64, score: f64) -> f64 {
    if weight == 0.0 && score.is_infinite() { 0.0 } else { weight * score }
}

/// Concatenates the usable trials, each prefixed with a 1 for the intercept.
fn build_features(scores: ArrayView2<'_, f64>) -> Vec<f64> {
    let usable_trials =
        scores.outer_iter().filter(|trial| trial.iter().all(|&score| is_usable(score)));
    usable_trials.flat_map(|trial| once(1.0).chain(trial.into_iter().copied())).collect()
}

/// Gives one feature a mean of 0 and a deviation of 1, or zeroes it if it is constant.
fn standardise_feature(
    classes: &mut [Vec<f64>; 2],
    feature: usize,
    width: usize,
) -> Option<MeanStd> {
    let trials = classes.iter().flat_map(|class| class.chunks_exact(width));
    let mean_std = MeanStd::from_scores(trials.map(|trial| trial[feature]));
    for trial in classes.iter_mut().flat_map(|class| class.chunks_exact_mut(width)) {
        trial[feature] = mean_std.map_or(0.0, |mean_std| mean_std.standardise(trial[feature]));
    }
    mean_std
}
