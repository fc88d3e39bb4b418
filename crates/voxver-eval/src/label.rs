//! Parsing of target and non-target labels.

use crate::decimal::parse_number;

/// Under a header a label cannot be mistaken for an id, so it may be a word or a number.
pub(crate) fn parse_any_label(label: &str) -> Option<bool> {
    parse_word_label(label).or_else(|| parse_number_label(label, "0"))
}

/// Parses `target` or `nontarget`, in any case.
#[inline]
pub(crate) fn parse_word_label(label: &str) -> Option<bool> {
    let matches_word =
        |parse_word: &str| label == parse_word || label.eq_ignore_ascii_case(parse_word);
    if matches_word("nontarget") || matches_word("non-target") {
        Some(false)
    } else {
        matches_word("target").then_some(true)
    }
}

/// Parses `1` as a target and `non_target_label` as a non-target. NumPy saves these labels as
/// `1.000000e+00`.
#[inline]
pub(crate) fn parse_number_label(label: &str, non_target_label: &str) -> Option<bool> {
    if label == "1" || label == non_target_label {
        return Some(label == "1");
    }
    let value = parse_number(label).filter(|_| label.contains(['.', ',', '+']))?;
    (value == 1.0 || non_target_label.parse() == Ok(value)).then_some(value == 1.0)
}
