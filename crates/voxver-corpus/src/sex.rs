//! A speaker's sex.

use std::str::FromStr;

/// A speaker's sex, where the corpus gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sex {
    /// `f` in a list.
    Female,
    /// `m` in a list.
    Male,
}

impl FromStr for Sex {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        match &*word.to_lowercase() {
            "f" | "female" | "woman" => Ok(Self::Female),
            "m" | "male" | "man" => Ok(Self::Male),
            _ => Err(format!("the sex is `{word}`, but must be `f` or `m`")),
        }
    }
}
