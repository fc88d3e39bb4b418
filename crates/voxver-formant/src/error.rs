//! The errors of a call, and the failures of one speaker's enrollment.

use crate::distance::MAX_MAGNITUDE;

/// Invalid input. The call that returns it has changed nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A field of [`Settings`](crate::Settings) is out of range.
    #[error("`{name}` is {value}, but must be {requirement}")]
    Setting {
        /// The field.
        name: &'static str,
        /// Its value.
        value: usize,
        /// The values it may take.
        requirement: String,
    },
    /// A vector's length differs from that of the other vectors.
    #[error("the vector has {actual} parameters, expected {expected}")]
    Dimension {
        /// The length of the other vectors.
        expected: usize,
        /// The length of this one.
        actual: usize,
    },
    /// Method 6 was combined with distance scoring.
    #[error("`scoring` is `distance`, but `updating` method 6 requires `likelihood-ratio`")]
    Method6WithDistance,
    /// A vector holds an infinity, a value too large to compute with, or NaN where no parameter
    /// may be missing.
    #[error("parameter {parameter} is {value:e}, but must be a number within ±{MAX_MAGNITUDE:e}")]
    Value {
        /// The zero-based index in the vector.
        parameter: usize,
        /// The value found there.
        value: f64,
    },
    /// The vector and the reference have no non-missing parameter in common.
    #[error("the vector and the reference have no non-NaN parameter in common")]
    NoCommonParameters,
    /// A sample given for enrollment is not a usable vector.
    #[error("sample {sample} of enrollment {enrollment}: {cause}")]
    Sample {
        /// The zero-based index in the list of enrollments.
        enrollment: usize,
        /// The row of that enrollment's samples, from 0.
        sample: usize,
        /// The sample's error.
        cause: Box<Error>,
    },
    /// The reference index is out of range.
    #[error("reference index {reference} is out of range for {enrolled} enrolled references")]
    UnknownReference {
        /// The requested index.
        reference: usize,
        /// The number of references.
        enrolled: usize,
    },
}

/// Why a speaker's valid samples gave no reference.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EnrollmentFailure {
    /// Fewer samples were provided than a reference requires.
    #[error(
        "enrollment requires at least {min_sample_count} samples, but there are {sample_count}"
    )]
    TooFewSamples {
        /// The number of samples provided.
        sample_count: usize,
        /// The minimum number of samples in a reference.
        min_sample_count: usize,
    },
    /// Too few samples passed verification.
    #[error(
        "enrollment requires {min_sample_count} consistent samples, \
         but {} of the {sample_count} failed verification",
        rejected.len()
    )]
    Inconsistent {
        /// The number of samples provided.
        sample_count: usize,
        /// The minimum number of samples in a reference.
        min_sample_count: usize,
        /// The samples that failed, by index, in ascending order.
        rejected: Vec<usize>,
    },
    /// All samples are equal, so the intra-speaker variance is zero.
    #[error("all enrollment samples are identical; distinct utterances are required")]
    IdenticalSamples,
    /// There is no other speaker from whom to estimate a threshold or a population.
    #[error("there are no non-target speakers; enroll at least 2 speakers together")]
    NoImpostors,
}
