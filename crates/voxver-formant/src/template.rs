//! A speaker's template: the mean and variance of each parameter (eq. 1 and 5).

use crate::distance::MIN_VARIANCE;
use crate::robust::estimate_winsorised;

/// The mean and variance of each parameter. Either is NaN if too few samples had the parameter.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Template {
    pub(crate) mean: Vec<f64>,
    pub(crate) variance: Vec<f64>,
}

impl Template {
    /// Eq. 1: the mean and variance of `samples`, which are concatenated vectors.
    pub(crate) fn estimate(samples: &[f64], dimension: usize) -> Self {
        let (mut mean, mut variance) = (vec![0.0; dimension], vec![0.0; dimension]);
        // Welford's recurrence gives exactly zero for a parameter that never varies, where a sum
        // would leave rounding errors to become enormous weights.
        for (index, sample) in samples.chunks_exact(dimension).enumerate() {
            let weight = 1.0 / (index + 1) as f64;
            for ((mean, variance), x) in mean.iter_mut().zip(&mut variance).zip(sample) {
                let deviation = x - *mean;
                *mean += weight * deviation;
                *variance += weight * (deviation * (x - *mean) - *variance);
            }
        }
        Self { mean, variance }
    }

    /// Like [`estimate`](Self::estimate), but robust to outliers and missing values. The variance
    /// is the predictive variance of a new sample.
    pub(crate) fn estimate_robustly(samples: &[f64], dimension: usize) -> Self {
        let iter_column = |index: usize| samples[index..].iter().step_by(dimension).copied();
        let (mean, variance) = (0..dimension).map(iter_column).map(estimate_winsorised).unzip();
        Self { mean, variance }
    }

    /// Exponential update: `vector` has weight 1/N in the mean, and its squared error 1/N in the
    /// variance. A parameter missing from either is unchanged.
    pub(crate) fn update_exponentially(&mut self, vector: &[f64], window_length: usize) {
        let n = window_length as f64;
        for ((mean, variance), x) in self.mean.iter_mut().zip(&mut self.variance).zip(vector) {
            let error = x - *mean;
            if !error.is_nan() {
                *mean += error / n;
                *variance += (error * error - *variance) / n;
            }
        }
    }

    /// Eq. 5: gives `vector` a weight of 1/N.
    ///
    /// The last term is subtracted as the paper prints it, though the exact recursion adds
    /// (N − 1)/N of it.
    pub(crate) fn update_recursively(&mut self, vector: &[f64], window_length: usize) {
        let n = window_length as f64;
        for ((mean, variance), x) in self.mean.iter_mut().zip(&mut self.variance).zip(vector) {
            let step = (x - *mean) / n;
            *mean += step;
            *variance = ((n - 1.0) * *variance + (x - *mean).powi(2)) / n - step * step;
        }
    }

    pub(crate) fn has_variance(&self) -> bool {
        self.variance.iter().any(|&variance| variance >= MIN_VARIANCE)
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn equation_1_divides_by_sample_count() {
        let template = Template::estimate(&[1.0, 10.0, 3.0, 10.0, 8.0, 40.0], 2);
        assert_relative_eq!(template.mean[..], [4.0, 20.0]);
        assert_relative_eq!(template.variance[..], [26.0 / 3.0, 200.0]);
    }

    #[test]
    fn constant_parameter_has_exactly_zero_variance() {
        let mut template = Template::estimate(&[0.1; 12], 1);
        template.update_recursively(&[0.1], 12);
        assert_eq!(template, Template { mean: vec![0.1], variance: vec![0.0] });
    }

    #[test]
    fn equation_5_is_applied_as_printed() {
        // m = (3·10 + 18) / 4 and w = (3·8 + 6²) / 4 − 2²
        let mut template = Template { mean: vec![10.0], variance: vec![8.0] };
        template.update_recursively(&[18.0], 4);
        assert_eq!(template, Template { mean: vec![12.0], variance: vec![11.0] });
    }
}
