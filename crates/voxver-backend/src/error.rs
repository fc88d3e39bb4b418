//! The crate's error.

/// Invalid input. The call that returns it has changed nothing.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Two embeddings, or an embedding and a model, differ in dimension.
    #[error("an embedding has {actual} dimensions, expected {expected}")]
    DimensionMismatch {
        /// The first embedding's, or the model's.
        expected: usize,
        /// The other's.
        actual: usize,
    },
    /// A value of an embedding, a matrix or a list of scores is NaN or infinite.
    #[error("the input has the non-finite value {0}")]
    NonFiniteValue(f64),
    /// A parameter is out of range.
    #[error("{name} is {value}, but must be {expected}")]
    InvalidParameter {
        /// The parameter.
        name: &'static str,
        /// Its value.
        value: f64,
        /// Its range.
        expected: &'static str,
    },
    /// There is too little data to fit a model.
    #[error("there are {count} {name}, and at least {min_count} are required")]
    InsufficientData {
        /// What is counted.
        name: &'static str,
        /// How many there are.
        count: usize,
        /// The minimum.
        min_count: usize,
    },
}

impl Error {
    pub(crate) fn check_dimension(expected: usize, actual: usize) -> Result<(), Self> {
        if expected == actual { Ok(()) } else { Err(Self::DimensionMismatch { expected, actual }) }
    }

    pub(crate) fn check_finite<'a, T: Copy + Into<f64> + 'a>(
        values: impl IntoIterator<Item = &'a T>,
    ) -> Result<(), Self> {
        let mut values = values.into_iter().map(|&value| value.into());
        values
            .find(|value| !value.is_finite())
            .map_or(Ok(()), |value| Err(Self::NonFiniteValue(value)))
    }

    pub(crate) fn check_positive(name: &'static str, value: f64) -> Result<(), Self> {
        let error = Self::InvalidParameter { name, value, expected: "finite and above 0" };
        if value > 0.0 && value.is_finite() { Ok(()) } else { Err(error) }
    }

    pub(crate) fn check_count(
        name: &'static str,
        count: usize,
        min_count: usize,
    ) -> Result<(), Self> {
        if count >= min_count {
            Ok(())
        } else {
            Err(Self::InsufficientData { name, count, min_count })
        }
    }
}
