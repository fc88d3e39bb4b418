//! Robust statistics of formant vectors, used to impute missing values and clamp outliers.

/// Values are clamped to this many deviations: Huber's standard constant.
const MAX_DEVIATIONS: f64 = 1.5;

/// A normal distribution's standard deviation over its median absolute deviation.
const NORMAL_CONSISTENCY: f64 = 1.4826;

/// The floor on the deviation of a log formant. Speakers of equal tract length differ by about 5%,
/// so a few similar enrolled speakers must not clamp all later ones.
const MIN_DEVIATION: f64 = 0.05;

/// The location and scale of each vector element, normalised for vocal tract length.
#[derive(Debug, Clone)]
pub(super) struct FormantDistribution {
    pub(super) medians: Vec<f64>,
    pub(super) deviations: Vec<f64>,
}

impl FormantDistribution {
    pub(super) fn estimate(vectors: &[Vec<f64>], dimension: usize) -> Self {
        let column_median =
            |k: usize| compute_median(vectors.iter().map(|vector| vector[k])).unwrap_or(0.0);
        let medians: Vec<f64> = (0..dimension).map(column_median).collect();
        let log_scales: Vec<f64> =
            vectors.iter().map(|vector| estimate_log_scale(vector, &medians)).collect();
        let deviation = |k: usize| {
            let errors = vectors
                .iter()
                .zip(&log_scales)
                .map(|(vector, log_scale)| vector[k] - medians[k] - log_scale);
            let median_error = compute_median(errors.map(f64::abs));
            median_error.map_or(0.0, |error| (NORMAL_CONSISTENCY * error).max(MIN_DEVIATION))
        };
        Self { deviations: (0..dimension).map(deviation).collect(), medians }
    }

    /// Clamps each value around the median for this vector's tract length, and imputes that median
    /// for NaN.
    pub(super) fn winsorise(&self, vector: &mut [f64]) {
        let log_scale = estimate_log_scale(vector, &self.medians);
        for ((value, median), deviation) in
            vector.iter_mut().zip(&self.medians).zip(&self.deviations)
        {
            let (expected, radius) = (median + log_scale, MAX_DEVIATIONS * deviation);
            *value = if value.is_nan() {
                expected
            } else {
                value.clamp(expected - radius, expected + radius)
            };
        }
    }
}

/// Estimates the log of the factor by which vocal tract length scales all formants.
fn estimate_log_scale(vector: &[f64], medians: &[f64]) -> f64 {
    compute_median(vector.iter().zip(medians).map(|(value, median)| value - median)).unwrap_or(0.0)
}

/// The median of the values that are not NaN, if there are any.
pub(super) fn compute_median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
    values.sort_unstable_by(f64::total_cmp);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn winsorise_preserves_tract_scale_and_replaces_outliers_and_nan() {
        let distribution = FormantDistribution::estimate(&[vec![6.0, 7.0, 8.0, 6.0, 7.0]], 5);
        let mut vector = [6.3, 7.3, 8.3, 7.3, f64::NAN];
        distribution.winsorise(&mut vector);
        assert_relative_eq!(vector[..], [6.3, 7.3, 8.3, 6.375, 7.3], epsilon = 1e-12);
    }
}
