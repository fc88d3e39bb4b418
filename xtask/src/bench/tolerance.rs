//! Whether two tools did the same job.

use anyhow::{Result, ensure};
use ndarray::Array1;

/// How far each value of our output may be from a peer's.
#[derive(Clone, Copy)]
pub(super) enum Tolerance {
    /// This far on either side.
    Within(f64),
    /// The first limit below, or the second above.
    Asymmetric(f64, f64),
}

impl Tolerance {
    /// The largest difference, `actual` minus `expected`, or an error if the outputs do not agree.
    pub(super) fn check(self, actual: &Array1<f64>, expected: &Array1<f64>) -> Result<f64> {
        ensure!(
            actual.len() == expected.len(),
            "output length mismatch: the peer has {} values, voxver has {}",
            expected.len(),
            actual.len()
        );
        let allowed_range = match self {
            Self::Within(limit) => -limit..=limit,
            Self::Asymmetric(below, above) => -below..=above,
        };
        let mut max_difference = 0.0_f64;
        for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
            let difference = actual - expected;
            ensure!(
                allowed_range.contains(&difference),
                "value {index} is {expected} for the peer, and {actual} for voxver"
            );
            if difference.abs() > max_difference.abs() {
                max_difference = difference;
            }
        }
        Ok(max_difference)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::Tolerance::{Asymmetric, Within};

    #[test]
    fn check_accepts_only_differences_within_tolerance() {
        let actual = array![1.0, 2.0];
        for tolerance in [Within(0.5), Asymmetric(0.5, 1.0)] {
            assert_eq!(tolerance.check(&actual, &array![1.25, 2.0]).unwrap(), -0.25);
            for expected in [array![1.0, 3.0], array![1.0, 0.0], array![f64::NAN, 2.0], array![1.0]]
            {
                assert!(tolerance.check(&actual, &expected).is_err(), "{expected}");
            }
        }
        assert!(Within(0.5).check(&actual, &array![1.0, 1.0]).is_err());
        assert_eq!(Asymmetric(0.5, 1.0).check(&actual, &array![1.0, 1.0]).unwrap(), 1.0);
    }
}
