//! Formant measurement in each vowel.

use super::distribution::compute_median;
use super::take::{FORMANT_COUNT, Frame};
use crate::error::{Error, check_range};

/// Selects the formants that make up a phrase's vector. The default is F1 to F3 at each vowel peak.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Vowels {
    /// The number of vowel peaks: 1 to 100. Unset, it is estimated from the enrollment takes.
    pub count: Option<usize>,
    /// The number of equal segments measured in each vowel: 1 to 10.
    pub points: usize,
    /// The number of formants measured in each segment, from F1 up: 1 to 4.
    pub formants: usize,
    /// Whether their bandwidths are measured too.
    pub bandwidths: bool,
}

impl Default for Vowels {
    fn default() -> Self {
        Self { count: None, points: 1, formants: 3, bandwidths: false }
    }
}

impl Vowels {
    /// Checks every setting.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`] names the first one that is out of range.
    pub fn check(&self) -> Result<(), Error> {
        check_range("count", self.count.unwrap_or(1), 1..=100)?;
        check_range("points", self.points, 1..=10)?;
        check_range("formants", self.formants, 1..=FORMANT_COUNT)
    }

    /// The vector length for a phrase with this number of `vowels`.
    pub(super) fn dimension(&self, vowels: usize) -> usize {
        self.build_vector(&vec![Vec::new(); vowels], None).len()
    }

    /// Builds the vector of a take from the frames of each of its `vowels`.
    ///
    /// If `medians` is given, each formant is the frame's nearest to its median, regardless of the
    /// tracker's numbering.
    pub(super) fn build_vector(&self, vowels: &[Vec<&Frame>], medians: Option<&[f64]>) -> Vec<f64> {
        let mut vector = Vec::new();
        for segment in vowels.iter().flat_map(|frames| split_evenly(frames, self.points)) {
            let start = vector.len();
            let formant = |frame: &Frame, formant_index: usize| match medians {
                Some(medians) => find_nearest_formant(frame, medians[start + formant_index]),
                None => frame.formants[formant_index],
            };
            for quantity in 0..=usize::from(self.bandwidths) {
                vector.extend((0..self.formants.min(FORMANT_COUNT)).map(|formant_index| {
                    let values_hz =
                        segment.iter().map(|frame| formant(frame, formant_index)[quantity].into());
                    compute_median(values_hz).map_or(f64::NAN, f64::ln)
                }));
            }
        }
        vector
    }
}

/// Splits `frames` into `segment_count` equal segments, rounded outwards so that none is empty.
fn split_evenly<T>(frames: &[T], segment_count: usize) -> impl Iterator<Item = &[T]> {
    let length = frames.len();
    (0..segment_count).map(move |segment| {
        &frames[segment * length / segment_count..((segment + 1) * length).div_ceil(segment_count)]
    })
}

fn find_nearest_formant(frame: &Frame, log_frequency: f64) -> [f32; 2] {
    let compute_distance = |formant: &[f32; 2]| (f64::from(formant[0]).ln() - log_frequency).abs();
    let present_formants = frame.formants.into_iter().filter(|[frequency, _]| !frequency.is_nan());
    present_formants
        .min_by(|a, b| compute_distance(a).total_cmp(&compute_distance(b)))
        .unwrap_or([f32::NAN; 2])
}
