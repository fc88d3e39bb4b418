//! The likelihood ratio of a speaker against the population of enrolled speakers.

use crate::distance::MIN_VARIANCE;
use crate::reference::Reference;
use crate::robust::{MAX_DEVIATIONS, estimate_winsorised};
use crate::template::Template;

/// Of the Student-t densities. Fewer would penalise outliers less, and discriminate inliers less.
const DEGREES_OF_FREEDOM: f64 = 4.0;

/// A density's squared scale over the variance that it is fitted to. It is between 1 and the
/// 1/2 that would match the variances, since a winsorised variance leaves out the tails.
const SQUARED_SCALE: f64 = 0.65;

/// The weight of a speaker's variance against the pooled one. A dozen samples give a noisy
/// estimate, but enough to model a speaker who varies much more than the others.
const SPEAKER_VARIANCE_WEIGHT: f64 = 0.25;

/// Method 6 updates only from utterances that score above this fraction of the expected target
/// score. A fraction, unlike a number of nats, is independent of the dimension.
const MIN_UPDATE_SCORE_RATIO: f64 = 0.25;

/// The within-speaker and total variability of one parameter.
#[derive(Clone, Copy, Debug)]
struct ParameterStatistics {
    /// Its position in a vector.
    index: usize,
    /// The mean over all speakers.
    global_mean: f64,
    /// The variance about a speaker's own mean, pooled over speakers.
    within_variance: f64,
    /// The variance about `global_mean`.
    total_variance: f64,
}

/// One parameter of a vector, with the speaker's mean and variance for it.
struct Comparison<'a> {
    parameter: &'a ParameterStatistics,
    value: f64,
    mean: f64,
    variance: f64,
}

/// The distribution of the enrolled speakers.
#[derive(Clone, Debug)]
pub(crate) struct Population {
    /// The parameters with non-zero within-speaker variance. The others have no scale.
    parameters: Vec<ParameterStatistics>,
    /// The number of updates before the next refit.
    updates_until_refit: usize,
}

impl Population {
    pub(crate) fn fit(references: &[Reference]) -> Self {
        let iter_templates = || references.iter().map(|reference| &reference.template);
        let fit_parameter = |index: usize| {
            let (within_variance, _) =
                estimate_winsorised(iter_templates().map(|template| template.variance[index]));
            let (global_mean, between_variance) =
                estimate_winsorised(iter_templates().map(|template| template.mean[index]));
            let total_variance = within_variance + between_variance;
            let is_usable = within_variance >= MIN_VARIANCE && !between_variance.is_nan();
            is_usable.then_some(ParameterStatistics {
                index,
                global_mean,
                within_variance,
                total_variance,
            })
        };
        let dimension = references.first().map_or(0, Reference::dimension);
        let parameters = (0..dimension).filter_map(fit_parameter).collect();
        Self { parameters, updates_until_refit: references.len() }
    }

    /// Records that one reference was updated.
    ///
    /// Refitting once per `references.len()` updates keeps the amortised cost constant.
    pub(crate) fn record_update(&mut self, references: &[Reference]) {
        self.updates_until_refit -= 1;
        if self.updates_until_refit == 0 {
            *self = Self::fit(references);
        }
    }

    /// The log-likelihood ratio of `vector` under `template` against the population, or `None` if
    /// they have no parameter in common.
    pub(crate) fn compute_log_ratio(&self, template: &Template, vector: &[f64]) -> Option<f64> {
        let mut comparisons = self.compare_parameters(template, vector).peekable();
        comparisons.peek()?;
        let (mut variance_ratios, mut kernel_ratios) = (LogProduct::ONE, LogProduct::ONE);
        for Comparison { parameter, value, mean, variance } in comparisons {
            let compute_student_kernel = |centre: f64, variance: f64| {
                DEGREES_OF_FREEDOM * SQUARED_SCALE + (value - centre).powi(2) / variance
            };
            variance_ratios.multiply(parameter.total_variance / variance);
            kernel_ratios.multiply(
                compute_student_kernel(parameter.global_mean, parameter.total_variance)
                    / compute_student_kernel(mean, variance),
            );
        }
        Some(0.5 * (variance_ratios.ln() + (DEGREES_OF_FREEDOM + 1.0) * kernel_ratios.ln()))
    }

    /// Method 6's guard: returns the vector to update `template` with, if it scores well above the
    /// threshold. Each value is clamped to [`MAX_DEVIATIONS`] deviations, which bounds the step. A
    /// value that cannot be bounded becomes NaN.
    pub(crate) fn guard_update(&self, template: &Template, vector: &[f64]) -> Option<Vec<f64>> {
        let mut clamped_vector = vec![f64::NAN; vector.len()];
        let mut variance_ratios = LogProduct::ONE;
        for Comparison { parameter, value, mean, variance } in
            self.compare_parameters(template, vector)
        {
            let radius = MAX_DEVIATIONS * variance.sqrt();
            clamped_vector[parameter.index] = value.clamp(mean - radius, mean + radius);
            variance_ratios.multiply(parameter.total_variance / parameter.within_variance);
        }
        // The mutual information between the parameters and the speaker.
        let expected_target_score = 0.5 * variance_ratios.ln();
        (self.compute_log_ratio(template, vector)? > MIN_UPDATE_SCORE_RATIO * expected_target_score)
            .then_some(clamped_vector)
    }

    /// Iterates over the parameters present in both `template` and `vector`.
    fn compare_parameters(
        &self,
        template: &Template,
        vector: &[f64],
    ) -> impl Iterator<Item = Comparison<'_>> {
        self.parameters.iter().filter_map(|parameter| {
            let ParameterStatistics { index, within_variance, .. } = *parameter;
            let (value, mean, speaker_variance) =
                (vector[index], template.mean[index], template.variance[index]);
            let variance = if speaker_variance.is_nan() {
                within_variance
            } else {
                within_variance + SPEAKER_VARIANCE_WEIGHT * (speaker_variance - within_variance)
            };
            (!(value - mean).is_nan()).then_some(Comparison { parameter, value, mean, variance })
        })
    }
}

/// The logarithm of a product. A logarithm per factor would cost more than the rest of a score,
/// so one is taken only when the product nears the ends of the range of `f64`.
struct LogProduct {
    logarithm: f64,
    pending_product: f64,
}

impl LogProduct {
    const ONE: Self = Self { logarithm: 0.0, pending_product: 1.0 };

    fn multiply(&mut self, factor: f64) {
        self.pending_product *= factor;
        if !(1e-100..1e100).contains(&self.pending_product) {
            *self = Self { logarithm: self.ln(), pending_product: 1.0 };
        }
    }

    fn ln(&self) -> f64 {
        self.logarithm + self.pending_product.ln()
    }
}
