//! Kaldi's text archives of vectors: `utterance  [ 1 2 3 ]`.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::error::Error;
use crate::recording::Recording;
use crate::text::read_text;

const LAYOUT_MESSAGE: &str =
    "expected `utterance [ 1.5 -2 3 ]`, with no space in the utterance's name";

/// Whether the file is named as an archive or starts as one.
pub(crate) fn is_archive(path: &Path) -> bool {
    let has_archive_prefix = || {
        let prefix = read_prefix(path).unwrap_or_default();
        let (text, ..) = encoding_rs::UTF_8.decode(&prefix);
        text.split_whitespace().nth(1).is_some_and(|second| second.starts_with('['))
    };
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    path.is_file() && (extension == "ark" || (extension != "csv" && has_archive_prefix()))
}

/// The directory's archives, except Kaldi's `spk_…`, which hold speakers' means.
pub(crate) fn list_archives(directory: &Path) -> Vec<PathBuf> {
    let is_utterance_archive = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let has_extension = name.ends_with(".ark") || name.ends_with(".txt");
        has_extension && !name.starts_with("spk_") && !name.starts_with('.') && is_archive(path)
    };
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(is_utterance_archive).sorted().collect()
}

/// The vectors of all the archives, by id, in order.
pub(crate) fn read(paths: &[PathBuf]) -> Result<IndexMap<String, Arc<Recording>>, Error> {
    let mut recordings = IndexMap::new();
    for path in paths {
        let text = read_archive_text(path)?;
        let lines = (1..).zip(text.lines().map(str::trim));
        let mut lines = lines.filter(|(_, line)| !line.is_empty());
        while let Some((number, line)) = lines.next() {
            let create_error = |problem: String| Error::at_line(path, number, problem);
            let (id, values) = parse_entry(line, || Some(lines.next()?.1)).map_err(create_error)?;
            let location = format!("{}:{number}", path.display());
            let recording = Recording::from_vector(id.to_owned(), values, location);
            if recordings.insert(id.to_owned(), recording).is_some() {
                return Err(create_error(format!("`{id}` is listed twice")));
            }
        }
    }
    Ok(recordings)
}

pub(crate) fn read_prefix(path: &Path) -> io::Result<Vec<u8>> {
    let mut prefix = Vec::new();
    File::open(path)?.take(1024).read_to_end(&mut prefix)?;
    Ok(prefix)
}

fn read_archive_text(path: &Path) -> Result<String, Error> {
    let prefix = read_prefix(path).map_err(Error::from_io(path))?;
    if prefix.windows(4).any(|bytes| matches!(bytes, [b' ', 0, b'B', 1..=255])) {
        let hint = "convert it with `copy-vector ark:IN ark,t:OUT`";
        return Err(Error::in_file(path, format!("this is a binary archive; {hint}")));
    }
    read_text(path)
}

/// A matrix with one row is accepted too, and Kaldi writes that row on the line after the bracket.
fn parse_entry<'a>(
    line: &'a str,
    next_line: impl FnOnce() -> Option<&'a str>,
) -> Result<(&'a str, Vec<f64>), String> {
    let (id, entry_text) = line.split_once(char::is_whitespace).ok_or(LAYOUT_MESSAGE)?;
    let row = entry_text.trim_start().strip_prefix('[').ok_or(LAYOUT_MESSAGE)?;
    let row = if row.is_empty() { next_line().unwrap_or_default() } else { row };
    let describe_unclosed = || format!("`{id}` does not end in `]` after one row of numbers");
    let parse_number = |token: &str| {
        token.parse().map_err(|_| format!("`{token}` is not a number, such as -1234.5"))
    };
    let tokens = row.strip_suffix(']').ok_or_else(describe_unclosed)?.split_whitespace();
    Ok((id, tokens.map(parse_number).try_collect()?))
}
