//! Selection of the samples that make a reference, for any kind of verifier.

use std::ops::RangeInclusive;

use crate::EnrollmentFailure;

/// Which of a speaker's samples go into the reference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum Construction {
    /// The first N, unchecked.
    Plain,
    /// The paper's procedure. Each initial sample is verified against the reference built from all
    /// of them, and each later one against the samples selected so far.
    #[default]
    Verified,
}

/// Selects among `sample_count` samples in time order, and returns their indices, ascending.
///
/// The procedure starts from the first `size.start()` samples and replaces any that is rejected
/// until all pass. It then adds accepted samples until it has `size.end()` or none are left.
///
/// `accepts(selected_samples, candidate)` returns whether a reference built from `selected_samples`
/// accepts the sample `candidate`. `selected_samples` is ascending and never empty.
///
/// ```
/// use voxver_formant::{Construction, construct};
///
/// let pitch = [118.0, 210.0, 121.0, 125.0, 116.0, 205.0, 120.0, 123.0];
/// let selected = construct(Construction::Verified, pitch.len(), 3..=5, |selected, candidate| {
///     let mean = selected.iter().map(|&i| pitch[i]).sum::<f64>() / selected.len() as f64;
///     (pitch[candidate] - mean).abs() < 40.0
/// });
/// assert_eq!(selected, Ok(vec![0, 2, 3, 4, 6]));
/// ```
///
/// # Errors
///
/// [`EnrollmentFailure::TooFewSamples`] or [`EnrollmentFailure::Inconsistent`] if fewer than
/// `size.start()` samples can be selected.
pub fn construct(
    procedure: Construction,
    sample_count: usize,
    size: RangeInclusive<usize>,
    mut accepts: impl FnMut(&[usize], usize) -> bool,
) -> Result<Vec<usize>, EnrollmentFailure> {
    let min_sample_count = (*size.start()).max(1);
    if sample_count < min_sample_count {
        return Err(EnrollmentFailure::TooFewSamples { sample_count, min_sample_count });
    }
    let mut is_accepted = |selected_samples: &[usize], candidate: usize| match procedure {
        Construction::Plain => true,
        Construction::Verified => accepts(selected_samples, candidate),
    };

    let mut selected_samples: Vec<usize> = (0..min_sample_count).collect();
    let mut unused_samples = min_sample_count..sample_count;
    while let Some(rejected_position) =
        selected_samples.iter().position(|&sample| !is_accepted(&selected_samples, sample))
    {
        selected_samples.remove(rejected_position);
        let Some(replacement) = unused_samples.next() else {
            let rejected_samples =
                (0..sample_count).filter(|sample| !selected_samples.contains(sample)).collect();
            return Err(EnrollmentFailure::Inconsistent {
                sample_count,
                min_sample_count,
                rejected: rejected_samples,
            });
        };
        selected_samples.push(replacement);
    }
    for candidate in unused_samples {
        if selected_samples.len() >= *size.end() {
            break;
        }
        if is_accepted(&selected_samples, candidate) {
            selected_samples.push(candidate);
        }
    }
    Ok(selected_samples)
}
