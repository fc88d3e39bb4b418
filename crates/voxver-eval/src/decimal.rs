//! Scores with a decimal point or a decimal comma.

use crate::Error;

/// The value of a number with either decimal separator.
#[inline]
pub(crate) fn parse_number(text: &str) -> Option<f64> {
    text.parse().ok().or_else(|| parse_with_comma(text))
}

#[cold]
fn parse_with_comma(text: &str) -> Option<f64> {
    text.contains(',').then(|| text.replace(',', "."))?.parse().ok()
}

/// Tracks the decimal separators in one file's scores. Only the whole file shows whether the comma
/// in `1,234` is a decimal or a thousands separator.
#[derive(Default)]
pub(crate) struct DecimalSeparators {
    /// The line and the text of the first score with a point.
    first_point: Option<(usize, String)>,
    /// The same for a comma.
    first_comma: Option<(usize, String)>,
    /// Whether some comma cannot be a thousands separator.
    has_decimal_comma: bool,
}

impl DecimalSeparators {
    /// Parses a score, and records its separator.
    #[inline]
    pub(crate) fn parse_score(&mut self, text: &str, line: usize) -> Option<f64> {
        if let Ok(score) = text.parse() {
            if self.first_point.is_none() && text.bytes().any(|byte| byte == b'.') {
                self.first_point = Some((line, text.to_owned()));
            }
            return Some(score);
        }
        self.parse_localised_score(text, line)
    }

    #[cold]
    fn parse_localised_score(&mut self, text: &str, line: usize) -> Option<f64> {
        // Some locales that have a decimal comma also have U+2212 for a minus sign.
        if text.contains('\u{2212}') {
            return self.parse_score(&text.replace('\u{2212}', "-"), line);
        }
        let score = parse_with_comma(text)?;
        self.first_comma.get_or_insert_with(|| (line, text.to_owned()));
        self.has_decimal_comma = self.has_decimal_comma || !has_thousands_form(text);
        Some(score)
    }

    /// Rejects a file in which a separator may group thousands.
    pub(crate) fn check(self) -> Result<(), Error> {
        match (self.first_comma, self.first_point) {
            (Some((comma_line, comma_score)), Some((point_line, point_score))) => {
                Err(Error::MixedDecimals { comma_line, comma_score, point_line, point_score })
            }
            (Some((line, score)), None) if !self.has_decimal_comma => {
                Err(Error::AmbiguousComma { line, score })
            }
            _ => Ok(()),
        }
    }
}

fn has_thousands_form(number: &str) -> bool {
    number.trim_start_matches(['+', '-']).split_once(',').is_some_and(|(high, low)| {
        let is_group = low.len() == 3 && low.bytes().all(|byte| byte.is_ascii_digit());
        is_group && (1..=3).contains(&high.len()) && !high.starts_with('0')
    })
}
