//! A speaker's mean embedding, and its guarded updating.

use ndarray::{Array1, ArrayView1};

use crate::cosine::normalise_length;
use crate::error::Error;

/// An update has the weight 1/N among the updates (Fakotakis, Dermatas and Kokkinakis, eq. 5).
const UPDATE_WINDOW: f32 = 12.0;
/// An update's values are clipped to this many standard deviations from the template's.
const MAX_DEVIATIONS: f32 = 3.0;
/// The total variance of a speaker's unit embeddings about their mean: 1 − cos² at a cosine of 0.8.
const WITHIN_SPEAKER_VARIANCE: f32 = 0.36;

/// The weighted mean of a speaker's length-normalised embeddings.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Fields")
)]
pub struct Template {
    enrollment_mean: Array1<f32>,
    enrollment_weight: f64,
    /// The sum of the updates, each times its weight. Empty until there is one.
    update_sum: Array1<f32>,
    /// Relative to the enrollment's. It rises towards 1.
    update_weight: f32,
}

impl Template {
    /// The template of one embedding, with a `weight` such as its seconds of speech.
    ///
    /// # Errors
    ///
    /// [`Error::NonFiniteValue`], or [`Error::InvalidParameter`] unless `weight` is positive.
    pub fn new(embedding: ArrayView1<'_, f32>, weight: f64) -> Result<Self, Error> {
        Error::check_finite(embedding)?;
        Error::check_positive("weight", weight)?;
        Ok(Self {
            enrollment_mean: normalise_length(embedding),
            enrollment_weight: weight,
            update_sum: Array1::zeros(0),
            update_weight: 0.0,
        })
    }

    /// The total weight of the enrolled embeddings.
    pub fn weight(&self) -> f64 {
        self.enrollment_weight
    }

    /// The embedding to score, at length 1.
    pub fn compute_embedding(&self) -> Array1<f32> {
        match self.update_sum.is_empty() {
            true => normalise_length(self.enrollment_mean.view()),
            false => normalise_length(self.compute_mean().view()),
        }
    }

    /// Adds the enrolled embeddings of `other`, without its updates.
    ///
    /// # Errors
    ///
    /// [`Error::DimensionMismatch`].
    pub fn add(&mut self, other: &Self) -> Result<(), Error> {
        Error::check_dimension(self.enrollment_mean.len(), other.enrollment_mean.len())?;
        self.enrollment_weight += other.enrollment_weight;
        let fraction = (other.enrollment_weight / self.enrollment_weight) as f32;
        self.enrollment_mean.zip_mut_with(&other.enrollment_mean, |mean, value| {
            *mean += fraction * (value - *mean);
        });
        Ok(())
    }

    /// Moves the template towards an embedding that the caller has accepted as its speaker's.
    ///
    /// Two guards slow an impostor who is accepted: each step is bounded, and earlier updates decay,
    /// so that all of them together never outweigh the enrollment.
    ///
    /// # Errors
    ///
    /// [`Error::DimensionMismatch`] or [`Error::NonFiniteValue`].
    pub fn update(&mut self, embedding: ArrayView1<'_, f32>) -> Result<(), Error> {
        let dimension = self.enrollment_mean.len();
        Error::check_dimension(dimension, embedding.len())?;
        Error::check_finite(embedding)?;
        if self.update_sum.is_empty() {
            self.update_sum = Array1::zeros(dimension);
        }
        let max_deviation = MAX_DEVIATIONS * (WITHIN_SPEAKER_VARIANCE / dimension as f32).sqrt();
        let mut clipped = normalise_length(embedding);
        clipped.zip_mut_with(&self.compute_mean(), |value, mean| {
            *value = mean + (*value - mean).clamp(-max_deviation, max_deviation);
        });
        self.update_sum.zip_mut_with(&clipped, |sum, value| *sum += (value - *sum) / UPDATE_WINDOW);
        self.update_weight += (1.0 - self.update_weight) / UPDATE_WINDOW;
        Ok(())
    }

    /// `update_sum` must not be empty.
    fn compute_mean(&self) -> Array1<f32> {
        (&self.enrollment_mean + &self.update_sum) / (1.0 + self.update_weight)
    }
}

/// A template that has been deserialised, and not yet checked.
#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Fields {
    enrollment_mean: Array1<f32>,
    enrollment_weight: f64,
    update_sum: Array1<f32>,
    update_weight: f32,
}

#[cfg(feature = "serde")]
impl TryFrom<Fields> for Template {
    type Error = Error;

    fn try_from(fields: Fields) -> Result<Self, Error> {
        let Fields { enrollment_mean, enrollment_weight, update_sum, update_weight } = fields;
        if !update_sum.is_empty() {
            Error::check_dimension(enrollment_mean.len(), update_sum.len())?;
        }
        // Means of unit vectors are at most 1, to rounding.
        let values = || enrollment_mean.iter().chain(&update_sum).chain([&update_weight]);
        if let Some(&value) = values().find(|value| !(-2.0..=2.0).contains(*value)) {
            let (name, value) = ("a template's value", value.into());
            return Err(Error::InvalidParameter { name, value, expected: "from −1 to 1" });
        }
        Error::check_positive("weight", enrollment_weight)?;
        Error::check_positive("the total weight", 1.0 + f64::from(update_weight))?;
        Ok(Self { enrollment_mean, enrollment_weight, update_sum, update_weight })
    }
}
