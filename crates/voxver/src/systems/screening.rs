//! A store's checks on an enrollment of free speech: enough of it, and one speaker.

use crate::error::Error;
use crate::failure::EnrollmentFailure;
use crate::formant::{Construction, construct};
use crate::pipeline::MIN_SAMPLE_SECONDS;

const MIN_ENROLLMENT_SECONDS: f64 = 10.0;

/// What is kept of one recording or of several. The default is of none.
pub(super) trait SpeechSum: Clone + Default {
    fn add(&mut self, other: &Self) -> Result<(), Error>;

    fn speech_seconds(&self) -> f64;

    fn with_added(&self, other: &Self) -> Result<Self, Error> {
        let mut total = self.clone();
        total.add(other).map(|()| total)
    }
}

/// Checks the `samples`, which have the user's indices, and which join a `previous` sum if any.
///
/// `compute_margin(reference, sample)` is how far a sample scores above a mismatch. It is infinite
/// if the two cannot be compared, as when the reference is empty.
pub(super) fn screen_free_speech<'a, S: SpeechSum + 'a>(
    previous: Option<S>,
    repeated_seconds: f64,
    samples: impl Iterator<Item = (usize, &'a S)>,
    compute_margin: impl Fn(S, &S) -> Result<f64, Error>,
) -> Result<Result<(), EnrollmentFailure>, Error> {
    let (indices, samples): (Vec<_>, Vec<_>) = samples.unzip();
    let seconds =
        samples.iter().fold(0.0, |sum, sample| sum + sample.speech_seconds()) - repeated_seconds;
    let min_seconds = if previous.is_some() { MIN_SAMPLE_SECONDS } else { MIN_ENROLLMENT_SECONDS };
    if seconds < min_seconds {
        return Ok(Err(EnrollmentFailure::InsufficientSpeech { seconds, min_seconds }));
    }
    let is_pair = previous.is_none() && samples.len() == 2;
    let mismatches = find_mismatches(previous.unwrap_or_default(), &samples, &compute_margin)?;
    // If the only two samples do not match, either may be the wrong one.
    let mismatches = if is_pair && !mismatches.is_empty() { vec![0, 1] } else { mismatches };
    Ok(EnrollmentFailure::check_mismatches(mismatches.into_iter().map(|sample| indices[sample])))
}

/// The indices of the samples that the construction procedure rejects. It starts from `reference`,
/// and takes the samples in order of their leave-one-out scores.
fn find_mismatches<S: SpeechSum>(
    mut reference: S,
    samples: &[&S],
    compute_margin: &impl Fn(S, &S) -> Result<f64, Error>,
) -> Result<Vec<usize>, Error> {
    let (order, mut result) = (rank_samples(reference.clone(), samples, compute_margin)?, Ok(()));
    let mut add_if_matching = |sample: &S| -> Result<bool, Error> {
        let is_match = compute_margin(reference.clone(), sample)? > 0.0;
        if is_match {
            reference.add(sample)?;
        }
        Ok(is_match)
    };
    // Position 0 stands for the initial reference, which is always kept.
    let count = order.len() + 1;
    let selected_positions = construct(Construction::Verified, count, 1..=count, |_, position| {
        position == 0
            || add_if_matching(samples[order[position - 1]]).map_err(|error| result = Err(error))
                == Ok(true)
    });
    let selected_positions = result.map(|()| selected_positions.unwrap_or_default())?;
    let rejected_positions = (1..count).filter(|position| !selected_positions.contains(position));
    Ok(rejected_positions.map(|position| order[position - 1]).collect())
}

/// The samples' indices, by descending score against `prefix_sum` and all the other samples.
fn rank_samples<S: SpeechSum>(
    mut prefix_sum: S,
    samples: &[&S],
    compute_margin: &impl Fn(S, &S) -> Result<f64, Error>,
) -> Result<Vec<usize>, Error> {
    let mut suffix_sums = vec![S::default()];
    for sample in samples.iter().rev() {
        suffix_sums.push(suffix_sums[suffix_sums.len() - 1].with_added(sample)?);
    }
    let mut margins = Vec::new();
    for (sample, suffix_sum) in samples.iter().zip(suffix_sums.iter().rev().skip(1)) {
        margins.push(compute_margin(prefix_sum.with_added(suffix_sum)?, sample)?);
        prefix_sum.add(sample)?;
    }
    let mut order = Vec::from_iter(0..samples.len());
    order.sort_by(|&left, &right| margins[right].total_cmp(&margins[left]));
    Ok(order)
}
