use std::fmt::Display;
use std::ops::RangeInclusive;

use fearless_simd::{Level, dispatch};

/// Why features could not be computed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range.
    #[error("`{name}` is {value}, but must be {expected}")]
    Setting {
        /// The setting's name.
        name: &'static str,
        /// The rejected value.
        value: String,
        /// A description of the valid values.
        expected: String,
    },
    /// A sample is NaN or infinite.
    #[error("sample {index} is {value}, but every sample must be finite")]
    Sample {
        /// The zero-based index of the first such sample.
        index: usize,
        /// Its value.
        value: f32,
    },
    /// A buffer that is retained until the end of the recording could not be allocated.
    #[error("out of memory for a buffer of {bytes} bytes; split the recording")]
    OutOfMemory {
        /// The requested size of the buffer.
        bytes: usize,
    },
}

impl Error {
    pub(crate) fn setting(name: &'static str, value: impl Display, expected: String) -> Self {
        Self::Setting { name, value: value.to_string(), expected }
    }
}

/// Rejects a `value` outside `range`, including NaN.
pub(crate) fn check_range<T: PartialOrd + Display>(
    name: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), Error> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(Error::setting(name, value, format!("from {} to {}", range.start(), range.end())))
}

/// Reserves space for `additional_count` more values. A plain `reserve` would abort the process.
pub(crate) fn try_reserve<T>(values: &mut Vec<T>, additional_count: usize) -> Result<(), Error> {
    let bytes = (values.len() + additional_count) * size_of::<T>();
    values.try_reserve(additional_count).map_err(|_| Error::OutOfMemory { bytes })
}

/// Rejects `samples` if any is NaN or infinite.
pub(crate) fn check_finite(samples: &[f32]) -> Result<(), Error> {
    // A fold has no early exit, so it vectorises.
    if dispatch!(Level::new(), _ => samples.iter().fold(true, |is_all_finite, sample| is_all_finite & sample.is_finite()))
    {
        return Ok(());
    }
    let index = samples.iter().take_while(|sample| sample.is_finite()).count();
    Err(Error::Sample { index, value: samples[index] })
}
