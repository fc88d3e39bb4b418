//! The binary form of templates, states and extractions: postcard.

use std::fmt::Display;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Error;

pub(crate) fn encode(value: &impl Serialize) -> Result<Vec<u8>, Error> {
    postcard::to_vec(value).map_err(|error| Error::External(error.to_string().into()))
}

/// `description` names the value in an error.
pub(crate) fn decode<T: DeserializeOwned>(
    bytes: &[u8],
    description: impl Display,
) -> Result<T, Error> {
    postcard::from_bytes_exact(bytes).map_err(|_| {
        Error::CorruptGallery(format!(
            "{description} is truncated or invalid ({} bytes)",
            bytes.len()
        ))
    })
}
