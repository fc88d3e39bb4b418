//! A recording that has not been decoded yet.

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::guard::catch_codec_panic;
use crate::input::Input;
use crate::{Error, ErrorKind, Reader};

/// A file or a stream, and how to read it. A [`Decoder`](crate::Decoder) decodes it block by block.
///
/// Clones are cheap, and a file is opened only while it is decoded.
#[derive(Clone)]
pub struct Source {
    origin: Origin,
    pub(crate) reader: Reader,
}

#[derive(Clone)]
enum Origin {
    /// With its contents once they have been read, if it is a pipe, which gives them only once.
    File(PathBuf, Arc<OnceLock<Input>>),
    Stream(Input),
}

impl Source {
    /// The file at `path`.
    pub fn from_path(path: impl Into<PathBuf>, reader: Reader) -> Self {
        Self { origin: Origin::File(path.into(), Arc::default()), reader }
    }

    /// Reads `stream` to its end. Past 32 MiB it is kept in an unnamed temporary file.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Io`], or [`ErrorKind::OverLimit`].
    pub fn from_stream(stream: impl Read, reader: Reader) -> Result<Self, Error> {
        Ok(Self { origin: Origin::Stream(Input::spool(stream)?), reader })
    }

    /// The file, unless it is a stream.
    pub fn path(&self) -> Option<&Path> {
        match &self.origin {
            Origin::File(path, _) => Some(path),
            Origin::Stream(_) => None,
        }
    }

    pub(crate) fn open(&self) -> Result<Input, ErrorKind> {
        match &self.origin {
            Origin::File(path, contents) => {
                let input = contents.get().cloned().map_or_else(|| Input::open(path), Ok)?;
                Ok(if path.is_file() { input } else { contents.get_or_init(|| input).clone() })
            }
            Origin::Stream(input) => Ok(input.clone()),
        }
    }

    /// Runs `decode`, and names the file in its error. A codec's panic is such an error.
    pub(crate) fn guard<T>(
        &self,
        decode: impl FnOnce() -> Result<T, ErrorKind>,
    ) -> Result<T, Error> {
        catch_codec_panic(decode).map_err(|kind| kind.with_path(self.path()))
    }
}

/// The path, or "audio stream".
impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path() {
            Some(path) => path.display().fmt(formatter),
            None => formatter.write_str("audio stream"),
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Source");
        fields.field("path", &self.path()).field("reader", &self.reader).finish()
    }
}
