//! Decoding text files.

use std::fs;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use crate::error::Error;

/// The file's text, with `\n` for every line end. It is UTF-8, unless a byte-order mark says
/// UTF-16.
///
/// # Errors
///
/// If the file cannot be read, or is in another encoding.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let bytes = fs::read(path).map_err(Error::from_io(path))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        (text, _, true) => {
            let line = text.lines().position(|line| line.contains('\u{fffd}')).unwrap_or(0) + 1;
            Err(Error::at_line(path, line, "this is not UTF-8 text; save the file as UTF-8"))
        }
    }
}

/// The name in Unicode's composed form. macOS decomposes file names, and keyboards do not.
pub(crate) fn to_nfc(name: &str) -> String {
    name.nfc().collect()
}
