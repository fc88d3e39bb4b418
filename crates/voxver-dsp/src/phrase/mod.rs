//! Vowel peaks: converts takes of one phrase to aligned formant vectors.
//!
//! Peaks are not detected per take, where one deletion or insertion would shift the rest. They are
//! located once, on a [`template`] trained on all enrollment takes, and each [`take`] is aligned to
//! it.

mod distribution;
mod peaks;
mod serialisation;
mod take;
mod template;
mod vowels;

use std::iter::{once, zip};
use std::ops::Range;

use self::distribution::{FormantDistribution, compute_median};
pub use self::take::Take;
use self::take::{FRAMES_PER_SECOND, Frame, RANGE_DB};
use self::template::{AlignedFrame, MAX_FRAME_COST, Template};
pub use self::vowels::Vowels;

/// The maximum duration of a take, excluding pauses. Alignment is quadratic in the length.
const MAX_PHRASE_SECONDS: usize = 15;

/// The maximum number of takes used in training. More would change little.
const MAX_TAKE_COUNT: usize = 512;

/// The maximum fraction of a take that may mismatch the phrase. One inserted syllable among four
/// gives 0.2, and an unseen speaker adds up to 0.1.
const MAX_MISMATCH: f32 = 0.3;

/// A frame whose cost exceeds the take's median by this many nats is an outlier, such as part of an
/// inserted syllable, and is not measured.
const OUTLIER_MARGIN: f32 = MAX_FRAME_COST / 2.0;

/// Why a take could not be aligned, or a phrase could not be trained.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AlignmentError {
    /// The take has no voiced frames.
    #[error("the recording contains no speech")]
    NoSpeech,
    /// The take exceeds the maximum duration of a pass-phrase.
    #[error(
        "the recording has {seconds} s of sound, but a pass-phrase may have at most {MAX_PHRASE_SECONDS} s"
    )]
    TooLong {
        /// The duration without pauses, rounded up.
        seconds: usize,
    },
    /// Too much of the take mismatches the phrase.
    #[error(
        "the recording is not the enrolled phrase: {percent}% of it does not match the template"
    )]
    OtherPhrase {
        /// The mismatching percentage, weighted by loudness.
        percent: usize,
    },
    /// The take contains fewer than two thirds of the phrase's vowels.
    #[error("the recording contains only {found} of the phrase's {expected} vowels")]
    MissingVowels {
        /// The number of vowels found.
        found: usize,
        /// The phrase's vowel count, trained or configured.
        expected: usize,
    },
}

/// A pass-phrase template trained on several takes, with its vowels located.
///
/// The [crate's front page](crate) has an example.
#[derive(Debug, Clone)]
pub struct Phrase {
    settings: Vowels,
    template: Template,
    /// The states of each vowel.
    vowels: Vec<Range<usize>>,
    distribution: FormantDistribution,
}

impl Phrase {
    /// Trains on the phrase spoken in most of the `takes`, which may be from any number of
    /// speakers.
    ///
    /// # Errors
    ///
    /// The first take's error if no take is usable, or [`AlignmentError::MissingVowels`] if there
    /// is no vowel peak, or fewer than `settings.count`.
    pub fn learn<'a>(
        takes: impl IntoIterator<Item = &'a Take>,
        settings: &Vowels,
    ) -> Result<Self, AlignmentError> {
        let (takes, unusable_takes): (Vec<_>, Vec<_>) =
            takes.into_iter().partition(|take| check_length(take).is_ok());
        if takes.is_empty() {
            unusable_takes.into_iter().try_for_each(check_length)?;
            return Err(AlignmentError::NoSpeech);
        }
        let takes = template::subsample(&takes, MAX_TAKE_COUNT);
        let template = Template::learn(&takes);

        let vowels = peaks::find_vowels(&compute_voiced_levels(&template, &takes), settings.count);
        let (found, expected) = (vowels.len(), settings.count.unwrap_or(1));
        if found < expected {
            return Err(AlignmentError::MissingVowels { found, expected });
        }
        let aligned =
            takes.iter().filter_map(|take| select_vowel_frames(&template, &vowels, take).ok());
        let aligned: Vec<_> = aligned.collect();
        let estimate_distribution = |prior_medians: Option<&[f64]>| {
            let vectors: Vec<_> =
                aligned.iter().map(|frames| settings.build_vector(frames, prior_medians)).collect();
            FormantDistribution::estimate(&vectors, settings.dimension(found))
        };
        let distribution = estimate_distribution(Some(&estimate_distribution(None).medians));
        Ok(Self { settings: settings.clone(), template, vowels, distribution })
    }

    /// The number of vowel peaks.
    pub fn vowels(&self) -> usize {
        self.vowels.len()
    }

    /// The length of its vectors.
    pub fn dimension(&self) -> usize {
        self.settings.dimension(self.vowels())
    }

    /// Returns the formants of `take` as natural logarithms of Hz, with NaN for missing ones.
    ///
    /// They are ordered by vowel and then by point: the frequencies, then any bandwidths.
    ///
    /// # Errors
    ///
    /// The reason why the take cannot be aligned.
    pub fn vector(&self, take: &Take) -> Result<Vec<f64>, AlignmentError> {
        Ok(self
            .settings
            .build_vector(&select_vowel_frames(&self.template, &self.vowels, take)?, None))
    }

    /// Like [`vector`](Self::vector), but robust to missing and misnumbered formants. Formants are
    /// matched to the training medians and winsorised around them, after compensating for vocal
    /// tract length. No value is NaN.
    ///
    /// # Errors
    ///
    /// Same as [`vector`](Self::vector).
    pub fn robust_vector(&self, take: &Take) -> Result<Vec<f64>, AlignmentError> {
        let frames = select_vowel_frames(&self.template, &self.vowels, take)?;
        let mut vector = self.settings.build_vector(&frames, Some(&self.distribution.medians));
        self.distribution.winsorise(&mut vector);
        Ok(vector)
    }

    /// Whether every part of the phrase is in `take`: no two adjacent syllables are dropped or
    /// replaced. [`vector`](Self::vector) tolerates that, if the rest matches.
    ///
    /// One syllable alone is not checked, since a speaker's own takes often lack one.
    pub fn is_complete(&self, take: &Take) -> bool {
        let aligned_frames = self.template.align(take).aligned_frames;
        let valleys =
            self.vowels.array_windows().map(|[left, right]| left.end.midpoint(right.start));
        let boundaries = Vec::from_iter(once(0).chain(valleys).chain([self.template.len()]));
        boundaries.array_windows().all(|&[start, _, end]| {
            // A state that is skipped counts as one frame that mismatches.
            let is_skipped = |&state: &usize| {
                aligned_frames.binary_search_by_key(&state, |aligned| aligned.state).is_err()
            };
            let skipped = (start..end)
                .filter(is_skipped)
                .map(|state| (self.template.states[state].mean[0], MAX_FRAME_COST));
            let frames = zip(&take.frames, &aligned_frames)
                .filter(|(_, aligned)| (start..end).contains(&aligned.state));
            compute_mismatch(
                frames.map(|(frame, aligned)| (frame.loudness(), aligned.cost)).chain(skipped),
            ) <= MAX_MISMATCH
        })
    }
}

/// Selects the frames of `take` that have formants, for each of the template's `vowels`.
fn select_vowel_frames<'a>(
    template: &Template,
    vowels: &[Range<usize>],
    take: &'a Take,
) -> Result<Vec<Vec<&'a Frame>>, AlignmentError> {
    check_length(take)?;
    let aligned_frames = template.align(take).aligned_frames;
    let mismatch = compute_mismatch(
        zip(&take.frames, &aligned_frames).map(|(frame, aligned)| (frame.loudness(), aligned.cost)),
    );
    if mismatch > MAX_MISMATCH {
        return Err(AlignmentError::OtherPhrase { percent: (100.0 * mismatch).ceil() as usize });
    }

    let iter_voiced_frames =
        || take.frames.iter().zip(&aligned_frames).filter(|(frame, _)| frame.has_formants());
    let median_cost = compute_median(iter_voiced_frames().map(|(_, aligned)| aligned.cost.into()))
        .unwrap_or(0.0) as f32;
    let select_frames = |states: &Range<usize>| {
        let is_in_vowel = |aligned: &AlignedFrame| {
            states.contains(&aligned.state) && aligned.cost < median_cost + OUTLIER_MARGIN
        };
        let frames: Vec<_> = iter_voiced_frames()
            .filter(|(_, aligned)| is_in_vowel(aligned))
            .map(|(frame, _)| frame)
            .collect();
        // A state typically has three frames. With far fewer, the frames belong to other sounds.
        if 3 * frames.len() < 2 * states.len() { Vec::new() } else { frames }
    };
    let frames: Vec<Vec<&Frame>> = vowels.iter().map(select_frames).collect();
    let (found, expected) =
        (frames.iter().filter(|frames| !frames.is_empty()).count(), vowels.len());
    if 3 * found < 2 * expected {
        return Err(AlignmentError::MissingVowels { found, expected });
    }
    Ok(frames)
}

fn check_length(take: &Take) -> Result<(), AlignmentError> {
    match take.frames.len().div_ceil(FRAMES_PER_SECOND) {
        0 => Err(AlignmentError::NoSpeech),
        1..=MAX_PHRASE_SECONDS => Ok(()),
        seconds => Err(AlignmentError::TooLong { seconds }),
    }
}

/// The fraction that mismatches the phrase, from each frame's loudness and cost. Pauses match any
/// phrase, and have no weight.
fn compute_mismatch(frames: impl Iterator<Item = (f32, f32)> + Clone) -> f32 {
    let total_cost: f32 = frames.clone().map(|(loudness, cost)| loudness * cost).sum();
    total_cost / MAX_FRAME_COST / frames.map(|(loudness, _)| loudness).sum::<f32>()
}

/// Each state's mean level in dB above a pause. Unvoiced frames count as 0.
fn compute_voiced_levels(template: &Template, takes: &[&Take]) -> Vec<f32> {
    let mut totals = vec![(0.0, 0.0); template.len()];
    for take in takes {
        for (frame, aligned) in take.frames.iter().zip(template.align(take).aligned_frames) {
            let (level, frames) = &mut totals[aligned.state];
            *level += if frame.is_voiced() { RANGE_DB * frame.loudness() } else { 0.0 };
            *frames += 1.0;
        }
    }
    totals.into_iter().map(|(level, frames)| level / f32::max(frames, 1.0)).collect()
}
