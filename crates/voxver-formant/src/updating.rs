//! The updating methods, and the schedule of each.

/// How a reference is updated from its speaker's accepted utterances.
///
/// It is serialised as `"none"` or as the method's number, which is read with or without quotes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Updating {
    /// The reference stays as it was enrolled.
    None,
    /// Method 1: the mean and variance move with each utterance; the threshold stays.
    Recursive,
    /// Method 2: everything is estimated again from the last N utterances, after each one.
    SlidingWindow,
    /// Method 3: as method 2, after every N/2 utterances, rounded down.
    HalfWindow,
    /// Method 4: as method 2, after every N utterances.
    WholeWindow,
    /// Method 5: the mean and variance of method 1, with the threshold of method 2.
    #[default]
    RecursiveWithThreshold,
    /// Method 6, which is not the paper's: under the likelihood ratio, the mean and variance move
    /// by a bounded step with each utterance that scores well above an acceptance.
    Guarded,
}

/// The source of a reference's updated mean and variance.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Estimate {
    /// The old ones and the new utterance (eq. 5).
    Recursion,
    /// The last N utterances (eq. 1).
    Window,
}

/// The steps of an updating method, and their period.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    /// Accepted utterances from one update to the next.
    pub(crate) period: usize,
    pub(crate) estimate: Estimate,
    /// Whether eq. 2 and 3 are applied again.
    pub(crate) updates_threshold: bool,
}

impl Updating {
    /// The schedule for references of `window_length` utterances, unless they never change.
    pub(crate) fn get_schedule(self, window_length: usize) -> Option<Schedule> {
        let (period, estimate, updates_threshold) = match self {
            Self::None => return None,
            Self::Recursive | Self::Guarded => (1, Estimate::Recursion, false),
            Self::SlidingWindow => (1, Estimate::Window, true),
            Self::HalfWindow => (window_length / 2, Estimate::Window, true),
            Self::WholeWindow => (window_length, Estimate::Window, true),
            Self::RecursiveWithThreshold => (1, Estimate::Recursion, true),
        };
        Some(Schedule { period, estimate, updates_threshold })
    }
}

#[cfg(feature = "serde")]
mod serialisation {
    use std::fmt;

    use serde::de::{self, Visitor};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::Updating::{self, *};

    const NAMES: [&str; 7] = ["none", "1", "2", "3", "4", "5", "6"];
    const METHODS: [Updating; 7] =
        [None, Recursive, SlidingWindow, HalfWindow, WholeWindow, RecursiveWithThreshold, Guarded];

    impl Serialize for Updating {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.serialize_str(NAMES[*self as usize])
        }
    }

    impl<'de> Deserialize<'de> for Updating {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            deserializer.deserialize_any(NameOrNumber)
        }
    }

    struct NameOrNumber;

    impl Visitor<'_> for NameOrNumber {
        type Value = Updating;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("\"none\", or a method from 1 to 6")
        }

        fn visit_str<E: de::Error>(self, name: &str) -> Result<Updating, E> {
            let index = NAMES.iter().position(|&known_name| known_name == name);
            index.map(|index| METHODS[index]).ok_or_else(|| E::unknown_variant(name, &NAMES))
        }

        fn visit_i64<E: de::Error>(self, number: i64) -> Result<Updating, E> {
            self.visit_str(&number.to_string())
        }

        fn visit_u64<E: de::Error>(self, number: u64) -> Result<Updating, E> {
            self.visit_str(&number.to_string())
        }
    }

    #[cfg(feature = "schemars")]
    impl schemars::JsonSchema for Updating {
        fn schema_name() -> std::borrow::Cow<'static, str> {
            "Updating".into()
        }

        fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
            schemars::json_schema!({
                "description": "No updating, the paper's methods 1 to 5, or the guarded method 6.",
                "anyOf": [
                    { "type": "string", "enum": NAMES },
                    { "type": "integer", "minimum": 1, "maximum": NAMES.len() - 1 },
                ],
            })
        }
    }
}
