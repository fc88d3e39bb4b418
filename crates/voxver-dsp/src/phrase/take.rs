//! One utterance of a phrase: its alignment features and formants.

use std::array::from_fn;

use ndarray::{Array2, ArrayView2};

use crate::error::Error;
use crate::front_end::{C0, FrontEnd, Kind};
use crate::tracker::{FormantFrame, FormantTracker};

pub(super) const FRAMES_PER_SECOND: usize = 100;

/// Sound this many dB under the vowels is a pause.
pub(super) const RANGE_DB: f32 = 30.0;

/// A pause is cut to this many frames on each side of a sound, so that its length does not matter.
const PAUSE_FRAMES: usize = 5;

/// Enough to discriminate phones. Higher coefficients carry more speaker than phrase information.
const CEPSTRUM_COUNT: usize = 6;

/// Level, voicing and the cepstra.
pub(super) const FEATURE_COUNT: usize = 2 + CEPSTRUM_COUNT;

/// F1 to F4.
pub(super) const FORMANT_COUNT: usize = 4;

const COLUMN_COUNT: usize = FEATURE_COUNT + 2 * FORMANT_COUNT;

/// As low as the voicing of noise. Alignment locates the vowels, so the tracker need not, and a
/// creaky vowel keeps its formants.
const VOICING_THRESHOLD: f64 = 0.3;

/// Noise seldom reaches this voicing.
const MIN_VOICING: f32 = 0.4;

/// The percentile of voiced frame energy that represents the vowel level.
const LEVEL_PERCENTILE: usize = 90;

/// The features used in alignment. They are gain-invariant and mostly channel-invariant.
pub(super) type AlignmentFeatures = [f32; FEATURE_COUNT];

/// Ten milliseconds of a take.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Frame {
    pub(super) features: AlignmentFeatures,
    /// The frequency and the bandwidth of each formant in Hz, or NaN.
    pub(super) formants: [[f32; 2]; FORMANT_COUNT],
}

impl Frame {
    /// From 0 in a pause to about 1 in a vowel.
    pub(super) fn loudness(&self) -> f32 {
        self.features[0]
    }

    /// A loud fricative can have formants, but is not voiced.
    pub(super) fn is_voiced(&self) -> bool {
        self.has_formants() && self.features[1] >= MIN_VOICING * self.loudness().min(1.0)
    }

    pub(super) fn has_formants(&self) -> bool {
        self.formants.iter().any(|[frequency, _]| !frequency.is_nan())
    }
}

/// One analysed utterance of a pass-phrase.
#[derive(Debug, Clone, PartialEq)]
#[doc(alias = "utterance")]
pub struct Take {
    pub(super) frames: Vec<Frame>,
}

impl Take {
    /// The required sample rate, in Hz.
    pub const SAMPLE_RATE: u32 = 16_000;

    /// The number of columns in [`to_array`](Self::to_array).
    pub const COLUMNS: usize = COLUMN_COUNT;

    /// Analyses mono `samples` taken at [`SAMPLE_RATE`](Self::SAMPLE_RATE).
    ///
    /// # Errors
    ///
    /// [`Error::Sample`] if a sample is NaN or infinite.
    pub fn new(samples: &[f32]) -> Result<Self, Error> {
        let tracker = FormantTracker { voicing_threshold: VOICING_THRESHOLD, ..Default::default() };
        let tracks = tracker.track(samples, Self::SAMPLE_RATE)?;
        let Some(level) = estimate_vowel_level(&tracks) else {
            return Ok(Self { frames: Vec::new() });
        };
        let front_end = FrontEnd {
            cepstra: CEPSTRUM_COUNT,
            c0: C0::None,
            high_hz: Some(4000.0),
            ..FrontEnd::plain(Kind::Mfcc)
        };
        let cepstra = front_end.features(samples)?;

        // The tracker's first frame is the front end's second, to within a quarter of a step.
        let frames = tracks.iter().zip(cepstra.outer_iter().skip(1)).map(|(track, cepstra)| {
            let decibels = 10.0 * (track.energy / level).log10() as f32;
            let features = from_fn(|feature| match feature {
                0 => (1.0 + decibels / RANGE_DB).max(0.0),
                1 => track.voicing,
                _ => cepstra[feature - 2],
            });
            let formants = (track.formants).map(|formant| {
                formant.map_or([f32::NAN; 2], |formant| [formant.frequency, formant.bandwidth])
            });
            Frame { features, formants }
        });
        let mut frames: Vec<Frame> = frames.collect();
        normalise(&mut frames);
        Ok(Self { frames: trim_pauses(&frames) })
    }

    /// The duration without pauses.
    pub fn seconds(&self) -> f64 {
        let nonsilent_frames = self.frames.iter().filter(|frame| frame.loudness() > 0.0);
        nonsilent_frames.count() as f64 / FRAMES_PER_SECOND as f64
    }

    /// Serialises the take as one row per frame. There are no rows if it contains no speech.
    pub fn to_array(&self) -> Array2<f32> {
        Array2::from_shape_fn((self.frames.len(), COLUMN_COUNT), |(row, column)| {
            let Frame { features, formants } = &self.frames[row];
            column
                .checked_sub(FEATURE_COUNT)
                .map_or_else(|| features[column], |k| formants.as_flattened()[k])
        })
    }

    /// Deserialises the output of [`to_array`](Self::to_array). Returns `None` if `rows` is
    /// malformed.
    pub fn from_array(rows: ArrayView2<'_, f32>) -> Option<Self> {
        let is_valid = |((_, column), &value): ((usize, usize), &f32)| match column {
            ..FEATURE_COUNT => value.abs() < 1e6,
            _ => value.is_nan() || value.is_normal() && value > 0.0,
        };
        (rows.ncols() == COLUMN_COUNT && rows.indexed_iter().all(is_valid)).then(|| {
            let frames = rows.outer_iter().map(|row| Frame {
                features: from_fn(|feature| row[feature]),
                formants: from_fn(|k| from_fn(|quantity| row[FEATURE_COUNT + 2 * k + quantity])),
            });
            Self { frames: frames.collect() }
        })
    }
}

/// Estimates the vowel energy from clearly voiced frames, if any. Silence, noise and clicks do not
/// affect it.
fn estimate_vowel_level(tracks: &[FormantFrame]) -> Option<f64> {
    let threshold = FormantTracker::default().voicing_threshold as f32;
    let voiced_frames =
        tracks.iter().filter(|frame| frame.voicing >= threshold && frame.formants != [None; _]);
    let mut energies: Vec<f64> = voiced_frames.map(|frame| frame.energy).collect();
    let rank = (energies.len() * LEVEL_PERCENTILE).div_ceil(100).checked_sub(1)?;
    Some(*energies.select_nth_unstable_by(rank, f64::total_cmp).1)
}

/// Applies cepstral mean normalisation, and scales the features by loudness so that all pauses have
/// the same features regardless of noise.
fn normalise(frames: &mut [Frame]) {
    let weight = |frame: &Frame| frame.loudness().min(1.0);
    let iter_voiced_frames = || frames.iter().filter(|frame| frame.has_formants());
    let total = iter_voiced_frames().map(weight).sum::<f32>().max(f32::MIN_POSITIVE);
    let means: AlignmentFeatures = from_fn(|feature| match feature {
        ..2 => 0.0,
        _ => {
            iter_voiced_frames().map(|frame| weight(frame) * frame.features[feature]).sum::<f32>()
                / total
        }
    });
    for frame in frames {
        let weight = weight(frame);
        for (feature, mean) in frame.features.iter_mut().zip(means).skip(1) {
            *feature = weight * (*feature - mean);
        }
    }
}

fn trim_pauses(frames: &[Frame]) -> Vec<Frame> {
    let is_near_sound = |&index: &usize| {
        let window = index.saturating_sub(PAUSE_FRAMES)..frames.len().min(index + PAUSE_FRAMES + 1);
        frames[window].iter().any(|frame| frame.loudness() > 0.0)
    };
    (0..frames.len()).filter(is_near_sound).map(|index| frames[index]).collect()
}
