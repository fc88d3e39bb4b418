//! Reading lists, and writing text files.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::error::Error;
use crate::output_file::OutputFile;

/// Opens the file for one of `eval`'s readers, whose errors do not know its name.
pub(crate) fn parse<T>(
    path: &Path,
    reader: impl FnOnce(File) -> Result<T, voxver::eval::Error>,
) -> Result<T, Error> {
    reader(File::open(path).map_err(Error::from_io(path))?)
        .map_err(|error| Error::in_file(path, error))
}

/// Writes an [`OutputFile`] with what `contents` writes, creating its directory if necessary.
pub(crate) fn write(
    path: &Path,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(Error::from_write(path))?;
    OutputFile::create(path, &[])?.write_with(|file| contents(file))
}

/// Writes a file in a run's staging directory. That is new and is discarded after an error, so it
/// needs none of an [`OutputFile`]'s checks, which would take most of a small run's time.
pub(crate) fn write_staged(
    path: &Path,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let write_file = || {
        path.parent().filter(|parent| !parent.exists()).map_or(Ok(()), fs::create_dir_all)?;
        let mut file = BufWriter::new(File::create(path)?);
        contents(&mut file)?;
        file.flush()
    };
    write_file().map_err(Error::from_write(path))
}

/// A score in the shortest form that parses back to the same number.
pub(crate) fn format_score(digits: &mut zmij::Buffer, score: f64) -> &str {
    if score.is_nan() { "nan" } else { digits.format(score) }
}

/// A trial's label in a Kaldi list.
pub(crate) fn format_label(target: bool) -> &'static str {
    if target { "target" } else { "nontarget" }
}
