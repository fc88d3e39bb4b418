//! The weighted Euclidean distance and its weighting function (eq. 4 and 6).

/// With [`MIN_VARIANCE`], this keeps distances near 1e60 at most, so that no product in a
/// threshold can overflow.
pub(crate) const MAX_MAGNITUDE: f64 = 1e30;

/// A parameter with a smaller variance is treated as constant.
pub(crate) const MIN_VARIANCE: f64 = 1e-60;

/// The pooled intra-speaker variance of each parameter, common to all references.
#[derive(Clone, Debug, Default)]
pub(crate) struct Weighting {
    variance: Vec<f64>,
    /// Reciprocals of `variance`, so that a distance needs no division.
    weights: Vec<f64>,
    reference_count: usize,
}

impl Weighting {
    /// Eq. 4: the mean of the references' variances.
    pub(crate) fn from_variances<'a>(variances: impl ExactSizeIterator<Item = &'a [f64]>) -> Self {
        let reference_count = variances.len();
        let mut variance = Vec::new();
        for reference_variance in variances {
            variance.resize(reference_variance.len(), 0.0);
            for (pooled_variance, reference_variance) in variance.iter_mut().zip(reference_variance)
            {
                *pooled_variance += reference_variance / reference_count as f64;
            }
        }
        let weights = variance.iter().copied().map(compute_weight).collect();
        Self { variance, weights, reference_count }
    }

    /// Eq. 6: updates the pooled variance when one reference's changes from `old_variance` to
    /// `new_variance`.
    pub(crate) fn update_variance(&mut self, old_variance: &[f64], new_variance: &[f64]) {
        let variances_and_weights = self.variance.iter_mut().zip(&mut self.weights);
        for ((variance, reciprocal), (old_variance, new_variance)) in
            variances_and_weights.zip(old_variance.iter().zip(new_variance))
        {
            *variance += (new_variance - old_variance) / self.reference_count as f64;
            *reciprocal = compute_weight(*variance);
        }
    }

    /// The root of Σ (a − b)² / w. Both vectors have the weighting's dimension.
    #[inline]
    pub(crate) fn compute_distance(&self, a: &[f64], b: &[f64]) -> f64 {
        // The compiler may not reorder one running sum, but it vectorises independent ones.
        const LANE_COUNT: usize = 4;
        let compute_term = |a: f64, b: f64, weight: f64| (a - b) * (a - b) * weight;
        let (weights, weights_rest) = self.weights.as_chunks::<LANE_COUNT>();
        let (a, a_rest) = a[..self.weights.len()].as_chunks::<LANE_COUNT>();
        let (b, b_rest) = b[..self.weights.len()].as_chunks::<LANE_COUNT>();
        let mut sums = [0.0; LANE_COUNT];
        for ((a, b), weights) in a.iter().zip(b).zip(weights) {
            for lane in 0..LANE_COUNT {
                sums[lane] += compute_term(a[lane], b[lane], weights[lane]);
            }
        }
        let remainder = a_rest.iter().zip(b_rest).zip(weights_rest);
        let remainder: f64 = remainder.map(|((&a, &b), &weight)| compute_term(a, b, weight)).sum();
        ((sums[0] + sums[2]) + (sums[1] + sums[3]) + remainder).sqrt()
    }
}

/// A parameter with zero intra-speaker variance has no scale, and gets weight 0 as in a
/// pseudo-inverse.
fn compute_weight(variance: f64) -> f64 {
    if variance < MIN_VARIANCE { 0.0 } else { variance.recip() }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    fn build_weighting(variances: &[&[f64]]) -> Weighting {
        Weighting::from_variances(variances.iter().copied())
    }

    #[test]
    fn equation_4_averages_variances() {
        assert_eq!(build_weighting(&[&[1.0, 8.0], &[3.0, 0.0]]).variance, [2.0, 4.0]);
    }

    #[test]
    fn equation_6_updates_pooled_variance_incrementally() {
        let mut weighting = build_weighting(&[&[1.0, 8.0], &[3.0, 0.0]]);
        weighting.update_variance(&[1.0, 8.0], &[5.0, 2.0]);
        assert_eq!(weighting.variance, [4.0, 1.0]);
        // 6² / 4 + 4² / 1 = 5²
        assert_eq!(weighting.compute_distance(&[7.0, 0.0], &[1.0, 4.0]), 5.0);
    }

    #[test]
    fn zero_variance_parameter_is_ignored() {
        assert_eq!(build_weighting(&[&[4.0, 0.0]]).compute_distance(&[6.0, 9.0], &[0.0, 1.0]), 3.0);
    }

    #[test]
    fn distance_includes_every_parameter_at_any_dimension() {
        for dimension in 1..40 {
            // Parameter k adds (2k − k)² / k = k.
            let k: Vec<f64> = (1..=dimension).map(f64::from).collect();
            let doubled_vector: Vec<f64> = k.iter().map(|k| 2.0 * k).collect();
            let expected = f64::from(dimension * (dimension + 1) / 2).sqrt();
            assert_relative_eq!(
                build_weighting(&[&k]).compute_distance(&doubled_vector, &k),
                expected
            );
        }
    }
}
