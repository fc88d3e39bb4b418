//! Converting format 1's blobs in SQL.

use rusqlite::Connection;
use rusqlite::functions::{Context, FunctionFlags};
use serde::Serialize;

use crate::pipeline::encode;

/// No postcard value starts so: it is too long for a length or a tag.
const CORRUPTION_MARKER: [u8; 16] = [0xFF; 16];

/// Defines an SQL function that converts blobs to format 2. Blobs that cannot be converted are
/// concatenated after [`CORRUPTION_MARKER`], so that no byte is lost and their use is an error.
pub(super) fn create_converter<T: Serialize>(
    connection: &Connection,
    name: &str,
    convert: impl Fn(&Context<'_>) -> Option<T> + Send + 'static,
) -> rusqlite::Result<()> {
    connection.create_scalar_function(name, -1, FunctionFlags::SQLITE_UTF8, move |arguments| {
        Ok(convert(arguments).and_then(|value| encode(&value).ok()).unwrap_or_else(|| {
            let blobs = (0..arguments.len()).filter_map(|index| get_blob(arguments, index));
            CORRUPTION_MARKER.iter().chain(blobs.flatten()).copied().collect()
        }))
    })
}

/// `None` if it is null.
pub(super) fn get_blob<'a>(arguments: &'a Context<'_>, index: usize) -> Option<&'a [u8]> {
    arguments.get_raw(index).as_blob().ok()
}

/// Every number in format 1's blobs is little-endian.
pub(super) fn decode_values<T, const N: usize>(
    blob: &[u8],
    from_le_bytes: impl Fn([u8; N]) -> T,
) -> Vec<T> {
    blob.as_chunks().0.iter().map(|&bytes| from_le_bytes(bytes)).collect()
}
