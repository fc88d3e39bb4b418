//! The threshold at which error rates are measured.

use std::str::FromStr;

/// A threshold, or a rule that chooses one on development scores. It parses from a number, `eer`,
/// `min-dcf` or `false-alarm`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Threshold {
    /// Scores above this are accepted.
    Given(f64),
    /// Where the two error rates are closest.
    Eer,
    /// Where the detection cost is minimal.
    MinDcf,
    /// The lowest whose false-alarm rate is at most
    /// [`Evaluation::false_alarm`](crate::Evaluation::false_alarm).
    FalseAlarm,
}

impl FromStr for Threshold {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        match &*word.to_lowercase().replace(['-', '_'], "") {
            "eer" => Ok(Self::Eer),
            "mindcf" => Ok(Self::MinDcf),
            "falsealarm" => Ok(Self::FalseAlarm),
            _ => (word.parse().ok().filter(|number: &f64| !number.is_nan()).map(Self::Given))
                .ok_or("expected a number, `eer`, `min-dcf` or `false-alarm`"),
        }
    }
}
