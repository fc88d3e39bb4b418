//! The channels of an audio file.

use std::path::Path;

use voxver_audio::{ErrorKind, Reader};

/// A channel of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Channel {
    /// Counted from 0.
    pub index: usize,
    /// Whether a mono file is read whatever `index` is. Such files often enroll the speakers of
    /// two-sided calls, or are one side of a call that has already been split.
    pub(crate) allows_mono: bool,
}

impl Channel {
    /// A channel that the file must have.
    pub fn required(index: usize) -> Self {
        Self { index, allows_mono: false }
    }

    /// A channel of the file, if it has several.
    pub(crate) fn allowing_mono(index: usize) -> Self {
        Self { index, allows_mono: true }
    }
}

/// The index of a channel as a list gives it.
pub(crate) fn parse_channel(text: &str) -> Result<usize, String> {
    match &*text.to_lowercase() {
        "a" | "left" => Ok(0),
        "b" | "right" => Ok(1),
        // pandas writes a column of integers with gaps as `1.0`.
        number => number.strip_suffix(".0").unwrap_or(number).parse().map_err(|_| {
            format!(
                "`{text}` is not an audio channel: a number from 0, `A`, `B`, `left` or `right`"
            )
        }),
    }
}

/// The number of channels in a file. The reader reports it before it decodes any audio.
pub(crate) fn count_channels(path: &Path, reader: Reader) -> Result<usize, voxver_audio::Error> {
    match (Reader { channel: Some(usize::MAX), ..reader }).read(path) {
        Err(error) => match *error.kind() {
            ErrorKind::NoSuchChannel { channels } => Ok(channels),
            _ => Err(error),
        },
        Ok(_) => Ok(1),
    }
}
