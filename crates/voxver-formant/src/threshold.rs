//! Decision thresholds, from two normal distributions of distances.

/// The rule that sets the threshold between the target and non-target distance distributions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum Threshold {
    /// Where false rejections and false acceptances are equally likely.
    #[default]
    EqualError,
    /// Where the two normal densities cross, which minimises the total error.
    MinimumError,
}

impl Threshold {
    pub(crate) fn compute_threshold(self, intra: Normal, inter: Normal) -> f64 {
        match self {
            Self::EqualError => compute_equal_error(intra, inter),
            Self::MinimumError => compute_minimum_error(intra, inter),
        }
    }
}

/// A normal distribution of distances.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Normal {
    pub(crate) mean: f64,
    pub(crate) deviation: f64,
}

impl Normal {
    /// The mean and standard deviation of one or more distances.
    pub(crate) fn fit(mut distances: impl Iterator<Item = f64>) -> Self {
        // Sums about the first distance take one pass and do not cancel.
        let origin = distances.next().unwrap_or_default();
        let (count, sum, sum_of_squares) = distances.map(|distance| distance - origin).fold(
            (1.0, 0.0, 0.0),
            |(count, sum, sum_of_squares), offset| {
                (count + 1.0, sum + offset, sum_of_squares + offset * offset)
            },
        );
        let offset: f64 = sum / count;
        let variance = (sum_of_squares / count - offset * offset).max(0.0);
        Self { mean: origin + offset, deviation: variance.sqrt() }
    }
}

/// (μ₁σ₂ + μ₂σ₁) / (σ₁ + σ₂): equally many deviations from both means.
fn compute_equal_error(intra: Normal, inter: Normal) -> f64 {
    let deviations = intra.deviation + inter.deviation;
    let fraction = if deviations > 0.0 { intra.deviation / deviations } else { 0.5 };
    intra.mean + fraction * (inter.mean - intra.mean)
}

/// The crossing of the two densities, clamped between the means.
fn compute_minimum_error(intra: Normal, inter: Normal) -> f64 {
    let (intra_std, inter_std) = (intra.deviation, inter.deviation);
    let gap = inter.mean - intra.mean;
    if intra_std == 0.0 || inter_std == 0.0 || gap <= 0.0 {
        // There are no two densities in the right order to cross. Both rules have the same limit
        // as a deviation or the gap goes to zero.
        return compute_equal_error(intra, inter);
    }
    // This form of the quadratic's root stays exact when the deviations are nearly equal.
    let log_ratio = 2.0 * (inter_std.ln() - intra_std.ln());
    let root = (gap * gap + (inter_std * inter_std - intra_std * intra_std) * log_ratio).sqrt();
    let offset = intra_std * (gap * gap + log_ratio * inter_std * inter_std)
        / (gap * intra_std + inter_std * root);
    intra.mean + offset.clamp(0.0, gap)
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    fn normal(mean: f64, deviation: f64) -> Normal {
        Normal { mean, deviation }
    }

    #[test]
    fn fit_is_accurate_with_large_offset() {
        assert_eq!(Normal::fit([1e12 + 1.0, 1e12 + 5.0].into_iter()), normal(1e12 + 3.0, 2.0));
    }

    #[test]
    fn equal_error_threshold_is_equidistant_in_deviations() {
        assert_eq!(compute_equal_error(normal(4.0, 1.0), normal(12.0, 3.0)), 6.0);
    }

    #[test]
    fn densities_are_equal_at_minimum_error_threshold() {
        let compute_density =
            |n: Normal, x: f64| (-0.5 * ((x - n.mean) / n.deviation).powi(2)).exp() / n.deviation;
        for (intra_std, inter_std) in [(1.0, 3.0), (3.0, 1.0), (2.0, 2.0), (2.0, 2.0 + 1e-13)] {
            let (intra, inter) = (normal(4.0, intra_std), normal(12.0, inter_std));
            let threshold = compute_minimum_error(intra, inter);
            assert!(4.0 < threshold && threshold < 12.0);
            // The exponential magnifies the threshold's rounding a few tens of times.
            assert_relative_eq!(
                compute_density(intra, threshold),
                compute_density(inter, threshold),
                max_relative = 1e-13
            );
        }
    }

    #[test]
    fn minimum_error_threshold_is_clamped_between_means() {
        assert_eq!(compute_minimum_error(normal(4.0, 1.0), normal(4.5, 9.0)), 4.5);
        assert_eq!(compute_minimum_error(normal(4.0, 9.0), normal(4.5, 1.0)), 4.0);
    }

    #[test]
    fn degenerate_distributions_give_limiting_threshold() {
        for rule in [Threshold::EqualError, Threshold::MinimumError] {
            assert_eq!(rule.compute_threshold(normal(4.0, 0.0), normal(12.0, 0.0)), 8.0);
            assert_eq!(rule.compute_threshold(normal(4.0, 0.0), normal(12.0, 1.0)), 4.0);
            assert_eq!(rule.compute_threshold(normal(4.0, 1.0), normal(12.0, 0.0)), 12.0);
            assert_eq!(rule.compute_threshold(normal(4.0, 1.0), normal(4.0, 1.0)), 4.0);
        }
    }
}
