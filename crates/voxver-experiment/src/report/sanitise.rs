//! Users' text in file names and on single lines.

use crate::escape::is_control;

/// A user's text as part of a file name that any system takes.
pub(crate) fn to_file_name(text: &str) -> String {
    let words =
        text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").chars().take(40).collect()
}

/// A user's text on one line, with a space for each control character.
pub(crate) fn to_single_line(text: &str) -> String {
    text.replace(is_control, " ")
}
