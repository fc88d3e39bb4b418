//! Quoted fields, CSV delimiters and NIST's header row, rewritten as plain fields.
//!
//! The line splitter handles only fields separated by white space, which keeps the common case
//! fast. A block of any other dialect is converted to that form first, line for line.

use std::borrow::Cow;

use crate::Error;
use crate::decimal::parse_number;
use crate::label::parse_word_label;

/// The suffix of a test id if NIST's `side` column is `b`. Side `a` has no suffix, so that a key
/// joins the scores of a system that ignores sides.
pub const SIDE_B_SUFFIX: &str = ":b";

/// The fields that a reader requires, which select the columns under a header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    /// `enrolled test`
    Pairs,
    /// `enrolled test label`
    Trials,
    /// `enrolled test score`, and the label if there is one.
    Scores,
}

/// How a file separates and orders its fields.
#[derive(Debug)]
pub(crate) struct Dialect {
    /// `None` for any run of white space.
    delimiter: Option<u8>,
    pub(crate) header: Option<Header>,
}

/// The indices of the columns that are read.
#[derive(Debug)]
pub(crate) struct Header {
    names: Vec<String>,
    model: usize,
    segment: usize,
    pub(crate) side: Option<usize>,
    /// The score's, the label's or both, in that order.
    values: Vec<usize>,
}

impl Dialect {
    /// The dialect of a file whose first non-blank line is `text`, with the number `line`.
    pub(crate) fn detect(text: &str, line: usize, content: Content) -> Result<Self, Error> {
        for delimiter in [Some(b'\t'), Some(b';'), Some(b','), None] {
            let names = split_fields(text, delimiter).map(Cow::into_owned).collect();
            if let Some(header) = Header::parse(names, line, content)? {
                return Ok(Self { delimiter, header: Some(header) });
            }
        }
        // Ids may contain commas and semicolons, so these are delimiters only where white space
        // separates nothing else, or gives no layout: each has a score or a label at one end.
        let words: Vec<_> = split_fields(text, None).collect();
        let is_value =
            |word: &Cow<'_, str>| parse_word_label(word).is_some() || parse_number(word).is_some();
        let may_fit_layout = (content == Content::Pairs && words.len() == 2)
            || words.first().into_iter().chain(words.last()).any(is_value);
        let unquoted_text = text.split('"').step_by(2).collect::<Vec<_>>().join("_");
        let is_delimiter = |&delimiter: &u8| {
            let mut fields = unquoted_text.split(char::from(delimiter));
            let field_count = fields.clone().count();
            (field_count > 2 && !may_fit_layout)
                || (field_count > 1 && fields.all(|field| !trim_field(field).contains(is_blank)))
        };
        Ok(Self { delimiter: (*b";,").into_iter().find(is_delimiter), header: None })
    }

    /// Whether a block without quotation marks is already in the plain form.
    pub(crate) fn is_plain(&self) -> bool {
        self.delimiter.is_none() && self.header.is_none()
    }

    /// Appends the plain form of one line to `output`.
    pub(crate) fn convert_line<'a>(
        &self,
        text: &'a str,
        line: usize,
        fields: &mut Vec<Cow<'a, str>>,
        output: &mut String,
    ) -> Result<(), Error> {
        fields.clear();
        fields.extend(split_fields(text, self.delimiter));
        match &self.header {
            Some(header) => return header.select_columns(fields, line, output),
            None => fields.iter().for_each(|field| push_field(field, output)),
        }
        Ok(())
    }
}

impl Header {
    /// `None` if `names` are not a header's.
    fn parse(names: Vec<String>, line: usize, content: Content) -> Result<Option<Self>, Error> {
        let normalise_name = |name: &String| name.to_lowercase().replace([' ', '_', '-'], "");
        let normalised_names: Vec<String> = names.iter().map(normalise_name).collect();
        let find_column = |aliases: &[&'static str]| {
            let mut indices =
                (0..names.len()).filter(|&i| aliases.contains(&&*normalised_names[i]));
            match (indices.next(), indices.next()) {
                (_, Some(_)) => Err(Error::RepeatedColumn { line, column: aliases[0] }),
                (index, None) => Ok(index),
            }
        };
        let Some(model) = find_column(&["modelid"])? else { return Ok(None) };
        // SRE16 has `segment`, and later evaluations `segmentid`.
        let Some(segment) = find_column(&["segmentid", "segment"])? else { return Ok(None) };
        let label = find_column(&["targettype", "label"])?;
        let create_missing_column_error = |column| Error::MissingColumn { line, column };
        let values = match content {
            Content::Pairs => Vec::new(),
            Content::Trials => vec![label.ok_or(create_missing_column_error("targettype"))?],
            Content::Scores => {
                let score =
                    find_column(&["llr", "score"])?.ok_or(create_missing_column_error("LLR"))?;
                [score].into_iter().chain(label).collect()
            }
        };
        let side = find_column(&["side"])?;
        Ok(Some(Self { names, model, segment, side, values }))
    }

    fn select_columns(
        &self,
        fields: &[Cow<'_, str>],
        line: usize,
        output: &mut String,
    ) -> Result<(), Error> {
        // Concatenated files repeat the header.
        if fields == self.names || fields.iter().all(|field| field.is_empty()) {
            return Ok(());
        }
        if fields.iter().skip(self.names.len()).any(|field| !field.is_empty()) {
            let (expected, actual) = (self.names.len(), fields.len());
            return Err(Error::FieldCount { line, expected, actual });
        }
        let get_field = |index: usize| {
            let field = fields.get(index).filter(|field| !field.is_empty());
            field.ok_or_else(|| Error::EmptyField { line, column: self.names[index].clone() })
        };
        push_field(get_field(self.model)?, output);
        push_field(get_field(self.segment)?, output);
        match self.side.map(get_field).transpose()?.map(|side| &**side) {
            None | Some("a" | "A") => {}
            Some("b" | "B") => output.push_str(SIDE_B_SUFFIX),
            Some(side) => return Err(Error::Side { line, side: side.to_owned() }),
        }
        for &index in &self.values {
            push_field(get_field(index)?, output);
        }
        Ok(())
    }
}

/// White space inside a field becomes `%20`, as in the lists that voxver writes.
fn push_field(field: &str, output: &mut String) {
    output.push(' ');
    if field.bytes().any(|byte| byte <= b' ') {
        output.push_str(&field.replace(is_blank, "%20"));
    } else {
        output.push_str(field);
    }
}

/// The same characters that the line splitter separates fields by.
pub(crate) fn is_blank(character: char) -> bool {
    character <= ' '
}

fn trim_field(text: &str) -> &str {
    text.trim_matches(is_blank)
}

/// The trimmed fields of a line. `csv` cannot do this, because it has no delimiter that is a run
/// of white space, and no padding before a quotation mark.
fn split_fields(text: &str, delimiter: Option<u8>) -> impl Iterator<Item = Cow<'_, str>> {
    let is_padding =
        move |character: char| is_blank(character) && Some(character) != delimiter.map(char::from);
    let is_separator = move |byte: u8| delimiter.map_or(byte <= b' ', |known| byte == known);
    let mut remainder = Some(text);
    std::iter::from_fn(move || {
        let text = remainder?.trim_start_matches(is_padding);
        if text.is_empty() {
            return None;
        }
        // A quotation mark that does not enclose a whole field is part of the id.
        let quoted_field = split_quoted(text).and_then(|(field, remaining_text)| {
            let remaining_text = if delimiter.is_some() {
                remaining_text.trim_start_matches(is_padding)
            } else {
                remaining_text
            };
            remaining_text
                .bytes()
                .next()
                .is_none_or(is_separator)
                .then_some((field, remaining_text))
        });
        let (field, remaining_text) = match quoted_field {
            Some((field, remaining_text)) if field.contains('"') => {
                (trim_field(field).replace("\"\"", "\"").into(), remaining_text)
            }
            Some((field, remaining_text)) => (trim_field(field).into(), remaining_text),
            None => {
                let end = text.bytes().position(is_separator).unwrap_or(text.len());
                (trim_field(&text[..end]).into(), &text[end..])
            }
        };
        remainder = remaining_text.get(1..);
        Some(field)
    })
}

/// The text between a leading quotation mark and its closing one, and the text after that.
fn split_quoted(text: &str) -> Option<(&str, &str)> {
    let inner_text = text.strip_prefix('"')?;
    let mut end = inner_text.find('"')?;
    while inner_text[end + 1..].starts_with('"') {
        end += 2 + inner_text[end + 2..].find('"')?;
    }
    Some((&inner_text[..end], &inner_text[end + 1..]))
}
