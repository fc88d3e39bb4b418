//! An invalid setting, and the search for where it was written.

use std::fmt::Display;

use super::setting::{Origin, Setting};
use crate::error::Error;

/// An invalid key or value whose source location is not yet known.
#[derive(Debug)]
pub struct InvalidSetting {
    /// The dotted key.
    pub key: String,
    /// What is wrong with it.
    pub problem: String,
}

impl InvalidSetting {
    /// The setting `key` has this `problem`.
    pub fn new(key: impl Into<String>, problem: impl Display) -> Self {
        Self { key: key.into(), problem: problem.to_string() }
    }

    /// Checks a condition on the setting `key`.
    ///
    /// # Errors
    ///
    /// With `problem`, unless `is_valid`.
    pub fn ensure(is_valid: bool, key: &str, problem: impl Display) -> Result<(), Self> {
        if is_valid { Ok(()) } else { Err(Self::new(key, problem)) }
    }

    /// The error at the origin of the last of `settings` under the key, or else of the last in the
    /// key's section, or else at `fallback`.
    pub fn locate(self, settings: &[Setting], fallback: &Origin) -> Error {
        let Self { key, problem } = self;
        let section = key.split('.').next().unwrap_or_default();
        let find_last = |key: &str| settings.iter().rfind(|setting| setting.is_under(key));
        let setting = find_last(&key).or_else(|| find_last(section));
        let origin = setting.map_or(fallback, |setting| &setting.origin).to_string();
        Error::LocatedSetting { origin, key, problem }
    }
}

/// The message for a `name` that is not among `expected`, which suggests the most similar one.
/// `category` is what it names, such as `key`.
pub fn describe_unknown_name<'a>(
    category: &str,
    name: &str,
    expected: impl IntoIterator<Item = &'a str>,
) -> String {
    let expected: Vec<&str> = expected.into_iter().collect();
    let lowercase = name.to_lowercase();
    // Jaro-Winkler favours a common prefix, and misses a transposition in a short name.
    let compute_similarity = |candidate: &str| match strsim::osa_distance(&lowercase, candidate) {
        distance @ ..=1 => 3.0 - distance as f64,
        _ => strsim::jaro_winkler(&lowercase, candidate),
    };
    match expected.iter().max_by(|a, b| compute_similarity(a).total_cmp(&compute_similarity(b))) {
        Some(nearest) => format!(
            "unknown {category} `{name}`; did you mean `{nearest}`? Expected one of `{}`",
            expected.join("`, `")
        ),
        None => format!("unknown {category} `{name}`"),
    }
}
