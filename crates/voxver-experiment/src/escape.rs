//! Keeping the control characters in users' text from acting on a terminal, a spreadsheet or a
//! page.

use std::borrow::Cow;

/// Whether a character controls how text is displayed, or is illegal in XML.
pub(crate) fn is_control(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            // Line and paragraph separators; bidirectional embeddings, overrides and isolates. The
            // marks and joiners that names in some scripts need are not among them.
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}'
        )
}

/// The text on one line, with each C0 or C1 control character and bidirectional override as an
/// escape sequence such as `\n` or `\u{1b}`.
pub fn escape_controls(text: &str) -> Cow<'_, str> {
    replace_controls(text, &[], |character| character.escape_default().to_string())
}

/// As [`escape_controls`], for a document whose line feeds and tabs are its layout.
pub fn escape_document_controls(text: &str) -> Cow<'_, str> {
    replace_controls(text, &['\n', '\t'], |character| character.escape_default().to_string())
}

/// Serialised JSON with the same value and no control characters but its line feeds. JSON
/// serialisers escape only those below U+0020.
pub fn escape_json_controls(json: &str) -> Cow<'_, str> {
    replace_controls(json, &['\n'], |character| format!("\\u{:04x}", u32::from(character)))
}

fn replace_controls<'a>(
    text: &'a str,
    allowed_controls: &[char],
    escape: fn(char) -> String,
) -> Cow<'a, str> {
    let is_replaced =
        |character: char| is_control(character) && !allowed_controls.contains(&character);
    if !text.contains(is_replaced) {
        return text.into();
    }
    let mut escaped_text = String::with_capacity(text.len());
    for character in text.chars() {
        match is_replaced(character) {
            true => escaped_text += &escape(character),
            false => escaped_text.push(character),
        }
    }
    escaped_text.into()
}
