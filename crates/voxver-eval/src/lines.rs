//! Lines of fields separated by white space, as every list and score file has.
//!
//! The text is read in blocks, because that of ten million trials can exceed a gigabyte.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Error;
use crate::dialect::{Content, Dialect, is_blank};
use crate::limits::{BLOCK_BYTES, MAX_LINE_COUNT};

/// The maximum field count of any layout.
const MAX_FIELD_COUNT: usize = 4;

/// A line that is not blank.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Line<'a> {
    /// From 1, as an editor shows it.
    pub(crate) number: usize,
    pub(crate) field_count: usize,
    fields: [&'a str; MAX_FIELD_COUNT],
}

impl<'a> Line<'a> {
    /// The line's fields, if there are exactly `N`.
    #[inline]
    pub(crate) fn fields<const N: usize>(&self) -> Result<[&'a str; N], Error> {
        if self.field_count != N {
            let (line, actual) = (self.number, self.field_count);
            return Err(Error::FieldCount { line, expected: N, actual });
        }
        Ok(std::array::from_fn(|field| self.fields[field]))
    }
}

/// A line reader with lookahead, which works on pipes too.
pub(crate) struct LineReader<'r> {
    reader: Box<dyn Read + 'r>,
    /// The start of a line whose end is still to be read.
    partial_line: Vec<u8>,
    /// Blocks that [`Self::find_map`] has read.
    lookahead: Vec<String>,
    content: Content,
    /// Known from the first line that is not blank.
    dialect: Option<Dialect>,
}

impl<'r> LineReader<'r> {
    pub(crate) fn new(reader: impl Read + 'r, content: Content) -> Self {
        let reader = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(reader);
        let reader = Box::new(reader);
        Self { reader, partial_line: Vec::new(), lookahead: Vec::new(), content, dialect: None }
    }

    /// Whether the file has NIST's header, judging by the lines read so far.
    pub(crate) fn has_header(&self) -> bool {
        self.dialect.as_ref().is_some_and(|dialect| dialect.header.is_some())
    }

    /// Whether that header has a `side` column.
    pub(crate) fn has_sides(&self) -> bool {
        self.dialect.as_ref().and_then(|dialect| dialect.header.as_ref()?.side).is_some()
    }

    /// Returns the first `Some` that `visit_line` gives, starting at line 1. No line is consumed.
    pub(crate) fn find_map<T>(
        &mut self,
        mut visit_line: impl FnMut(&Line<'_>) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let mut line_number = 1;
        for block in 0.. {
            if block == self.lookahead.len() {
                let Some(next) = self.read_block(line_number)? else { break };
                self.lookahead.push(next);
            }
            let stop_at_result = |line: &Line<'_>| visit_line(line).map_or(Ok(()), Err);
            if let Err(result) =
                split_lines(&self.lookahead[block], &mut line_number, stop_at_result)
            {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    /// Visits every line from line 1, until `visit_line` fails.
    pub(crate) fn try_for_each(
        mut self,
        mut visit_line: impl FnMut(&Line<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut line_number = 1;
        for block in std::mem::take(&mut self.lookahead) {
            split_lines(&block, &mut line_number, &mut visit_line)?;
        }
        while let Some(block) = self.read_block(line_number)? {
            split_lines(&block, &mut line_number, &mut visit_line)?;
        }
        Ok(())
    }

    /// Reads the next complete lines, starting at `line`, with non-ASCII white space replaced.
    fn read_block(&mut self, line: usize) -> Result<Option<String>, Error> {
        if line > MAX_LINE_COUNT {
            return Err(Error::TooManyLines);
        }
        let mut bytes = std::mem::take(&mut self.partial_line);
        bytes.reserve(BLOCK_BYTES);
        let result = self.reader.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut bytes);
        if result.map_err(|error| Error::Read { message: error.to_string() })? == BLOCK_BYTES {
            // A final CR may be half of a CRLF.
            let without_final_cr = bytes.strip_suffix(b"\r").unwrap_or(&bytes);
            let end = without_final_cr.iter().rposition(|byte| matches!(byte, b'\n' | b'\r'));
            self.partial_line = bytes.split_off(end.ok_or(Error::LongLine { line })? + 1);
        }

        let create_encoding_error = |prefix: &[u8]| {
            let ends = (0..prefix.len()).filter(|&index| ends_line(prefix, index));
            Error::Encoding { line: line + ends.count() }
        };
        let mut block = String::from_utf8(bytes).map_err(|error| {
            create_encoding_error(&error.as_bytes()[..error.utf8_error().valid_up_to()])
        })?;
        // One pass finds both, since most blocks have neither.
        let has_nul_or_quote = memchr::memchr2(0, b'"', block.as_bytes()).is_some();
        if has_nul_or_quote && let Some(index) = block.find('\0') {
            return Err(create_encoding_error(&block.as_bytes()[..index]));
        }
        if !block.is_ascii() {
            // Concatenated files have a byte-order mark at each boundary, not only at the start.
            let is_unicode_blank = |character: char| {
                character == '\u{feff}' || (character.is_whitespace() && !character.is_ascii())
            };
            block = block.replace(is_unicode_blank, " ");
        }
        if self.dialect.is_none() {
            let first = enumerate_lines(&block, line).find(|(_, text)| !text.chars().all(is_blank));
            let detect_dialect = |(line, text)| Dialect::detect(text, line, self.content);
            self.dialect = first.map(detect_dialect).transpose()?;
        }
        if let Some(dialect) = &self.dialect
            && (has_nul_or_quote || !dialect.is_plain())
        {
            block = convert_block(&block, line, dialect)?;
        }
        Ok((!block.is_empty()).then_some(block))
    }
}

/// Each line of `block` with its number, without its line end.
fn enumerate_lines(block: &str, first_line: usize) -> impl Iterator<Item = (usize, &str)> {
    let bytes = block.as_bytes();
    let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&index| ends_line(bytes, index));
    let unterminated_line =
        block.ends_with(|character| character != '\n' && character != '\r').then_some(block.len());
    let mut start = 0;
    let lines = ends.chain(unterminated_line);
    (first_line..).zip(lines.map(move |end| &block[std::mem::replace(&mut start, end + 1)..end]))
}

/// The block with plain fields, and every line at its own number.
fn convert_block(block: &str, first_line: usize, dialect: &Dialect) -> Result<String, Error> {
    let (mut output, mut fields) = (String::with_capacity(block.len()), Vec::new());
    for (line, text) in enumerate_lines(block, first_line) {
        dialect.convert_line(text, line, &mut fields, &mut output)?;
        output.push('\n');
    }
    Ok(output)
}

/// Visits the lines of `block`, and advances `line_number` past them.
fn split_lines<E>(
    block: &str,
    line_number: &mut usize,
    mut visit_line: impl FnMut(&Line<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let bytes = block.as_bytes();
    let mut line = Line { number: *line_number, ..Line::default() };
    let mut start = 0;
    while start <= bytes.len() {
        let end = start + find_field_length(&bytes[start..]);
        if end > start {
            line.fields[line.field_count.min(MAX_FIELD_COUNT - 1)] = &block[start..end];
            line.field_count += 1;
        }
        if end == bytes.len() || ends_line(bytes, end) {
            if line.field_count > 0 {
                visit_line(&line)?;
            }
            line.number += usize::from(end < bytes.len());
            line.field_count = 0;
        }
        start = end + 1;
    }
    *line_number = line.number;
    Ok(())
}

/// Lines end in LF, CRLF or CR.
#[inline]
fn ends_line(bytes: &[u8], index: usize) -> bool {
    bytes[index] == b'\n' || (bytes[index] == b'\r' && bytes.get(index + 1) != Some(&b'\n'))
}

/// The number of bytes before the first space or control character.
#[inline]
fn find_field_length(bytes: &[u8]) -> usize {
    const LOW_BITS: u64 = u64::from_le_bytes([1; 8]);
    let (words, remainder) = bytes.as_chunks();
    for (index, &word) in words.iter().enumerate() {
        // Eight bytes at once: subtracting '!' sets a previously clear top bit, first in the
        // leading blank byte.
        let word = u64::from_le_bytes(word);
        let blank_mask = word.wrapping_sub(LOW_BITS * u64::from(b'!')) & !word & (LOW_BITS << 7);
        if blank_mask != 0 {
            return index * 8 + blank_mask.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + remainder.iter().take_while(|&&byte| byte > b' ').count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn field_ends_at_first_blank_at_any_offset() {
        for filler_byte in b'!'..=u8::MAX {
            for length in 0..20 {
                let mut bytes = [filler_byte; 20];
                bytes[length] = b" \t\n"[length % 3];
                assert_eq!(find_field_length(&bytes), length);
            }
        }
    }

    #[test]
    fn line_numbers_are_correct_at_any_block_boundary() {
        for line in ["é b\n", "é b\r\n", "é b\r", "é,b\r\n", "\"é\" b\r"] {
            for indent in 0..line.len() {
                let source = " ".repeat(indent) + &line.repeat(BLOCK_BYTES / 2);
                let mut text = LineReader::new(source.as_bytes(), Content::Pairs);
                let search_result =
                    text.find_map(|line| (line.number == BLOCK_BYTES / 4).then_some(()));
                assert_eq!(search_result, Ok(Some(())));
                let mut line_count = 0;
                let result = text.try_for_each(|line| {
                    line_count += 1;
                    assert_eq!((line.number, line.fields()?), (line_count, ["é", "b"]));
                    Ok(())
                });
                assert_eq!((result, line_count), (Ok(()), BLOCK_BYTES / 2));
            }
        }
    }
}
