//! The id of a template in a gallery.

use std::fmt;

use serde::Serialize;

/// An enrolled speaker, in the verifier or gallery that issued the id. Later enrollments have
/// greater ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct SpeakerId(pub(crate) usize);

impl fmt::Display for SpeakerId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "speaker {}", self.0)
    }
}
