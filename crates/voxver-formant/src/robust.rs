//! Estimators that are robust to outliers and missing values.

/// Values are clamped to this many standard deviations from their expected value.
pub(crate) const MAX_DEVIATIONS: f64 = 3.0;

/// A normal distribution's standard deviation over its median absolute deviation.
const NORMAL_CONSISTENCY: f64 = 1.4826;

/// Returns the mean and predictive variance of `values`, after clamping each to [`MAX_DEVIATIONS`]
/// deviations from their median.
///
/// NaN values are skipped. The mean is NaN without one value, and the variance without two.
pub(crate) fn estimate_winsorised(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let mut values: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
    let Some(centre) = median(&mut values) else { return (f64::NAN, f64::NAN) };
    // Without the zeros, a parameter that is often tied still has a scale.
    let mut deviations: Vec<f64> = values.iter().map(|value| (value - centre).abs()).collect();
    deviations.retain(|&deviation| deviation > 0.0);
    let radius = MAX_DEVIATIONS * NORMAL_CONSISTENCY * median(&mut deviations).unwrap_or(0.0);

    let n = values.len() as f64;
    let offsets = values.iter().map(|value| (value - centre).clamp(-radius, radius));
    let shift = offsets.clone().sum::<f64>() / n;
    let variance = offsets.map(|offset| (offset - shift).powi(2)).sum::<f64>() / (n - 1.0);
    // The mean is itself uncertain, by one n-th of the variance.
    (centre + shift, variance * (1.0 + 1.0 / n))
}

/// Returns the median of `values`, or `None` if there are none. It sorts them.
pub fn median(values: &mut [f64]) -> Option<f64> {
    let lower_median_index = values.len().checked_sub(1)? / 2;
    values.sort_unstable_by(f64::total_cmp);
    Some(values[lower_median_index].midpoint(values[values.len() / 2]))
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    fn estimate(values: &[f64]) -> (f64, f64) {
        estimate_winsorised(values.iter().copied())
    }

    #[test]
    fn inliers_give_mean_and_predictive_variance() {
        assert_eq!(estimate(&[4.0, f64::NAN, 16.0, 8.0, 12.0]), (10.0, 80.0 / 3.0 * 1.25));
    }

    #[test]
    fn outlier_is_clamped_to_three_deviations() {
        // The median is 2, and the others lie 1, 1, 2 and far from it.
        let clamped_outlier = 2.0 + 3.0 * 1.4826 * 1.5;
        assert_relative_eq!(estimate(&[0.0, 1.0, 2.0, 3.0, 1e9]).0, (6.0 + clamped_outlier) / 5.0);
    }

    #[test]
    fn ties_have_variance_unless_all_are_tied() {
        assert_eq!(estimate(&[0.1; 7]), (0.1, 0.0));
        assert_eq!(estimate(&[0.0, 0.0, 0.0, 4.0]), (1.0, 5.0));
    }

    #[test]
    fn too_few_values_give_nan() {
        assert!(estimate(&[f64::NAN]).0.is_nan());
        assert!(matches!(estimate(&[3.0]), (3.0, variance) if variance.is_nan()));
    }
}
