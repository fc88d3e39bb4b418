//! The construction procedure, over a scoring function that can be followed by hand.

use voxver_formant::{Construction, EnrollmentFailure, construct};

/// Keeps 3 to 5 samples, accepting those within 10 of the mean.
fn select_samples(
    procedure: Construction,
    samples: &[f64],
) -> Result<Vec<usize>, EnrollmentFailure> {
    construct(procedure, samples.len(), 3..=5, |selected_samples, candidate| {
        let mean = selected_samples.iter().map(|&i| samples[i]).sum::<f64>()
            / selected_samples.len() as f64;
        (samples[candidate] - mean).abs() < 10.0
    })
}

#[test]
fn plain_construction_selects_first_samples() {
    assert_eq!(
        select_samples(Construction::Plain, &[0., 99., 0., 0., 0., 0.]),
        Ok(vec![0, 1, 2, 3, 4])
    );
}

#[test]
fn rejected_initial_sample_is_replaced_and_later_one_skipped() {
    let samples = [0., 21., 0., 1., 30., 2., 3., 4.];
    assert_eq!(select_samples(Construction::Verified, &samples), Ok(vec![0, 2, 3, 5, 6]));
}

#[test]
fn construction_succeeds_with_partial_reference() {
    assert_eq!(
        select_samples(Construction::Verified, &[0., 1., 2., 30., 3.]),
        Ok(vec![0, 1, 2, 4])
    );
}

#[test]
fn too_few_or_inconsistent_samples_fail() {
    assert_eq!(
        select_samples(Construction::Verified, &[0., 1.]),
        Err(EnrollmentFailure::TooFewSamples { sample_count: 2, min_sample_count: 3 })
    );
    assert_eq!(
        select_samples(Construction::Verified, &[0., 21., 0., -21.]),
        Err(EnrollmentFailure::Inconsistent {
            sample_count: 4,
            min_sample_count: 3,
            rejected: vec![1, 3]
        })
    );
}
