//! Converts a codec's panic to an error.
//!
//! Damage deep in a Vorbis or MP4 file can reach an assertion that only a second parser could
//! predict, and one invalid file must not abort a run over thousands.

use std::panic::{self, AssertUnwindSafe, PanicHookInfo};

use crate::ErrorKind;

const CODEC_CRATES: [&str; 2] = ["symphonia", "opus-rs"];

/// Whether a panic is located in one of the codec crates, symphonia and opus-rs.
///
/// Reading catches such a panic and returns [`ErrorKind::Malformed`], but the program's panic hook
/// runs first. A hook can use this function to avoid reporting it.
pub fn is_codec_panic(info: &PanicHookInfo<'_>) -> bool {
    info.location()
        .is_some_and(|location| CODEC_CRATES.iter().any(|name| location.file().contains(name)))
}

pub(crate) fn catch_codec_panic<T>(
    decode: impl FnOnce() -> Result<T, ErrorKind>,
) -> Result<T, ErrorKind> {
    panic::catch_unwind(AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err(ErrorKind::malformed("the file is too damaged to decode")))
}
