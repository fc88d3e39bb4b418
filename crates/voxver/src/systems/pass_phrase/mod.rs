//! The `vector` system as a store runs it, on a pass-phrase that every speaker says.
//!
//! The paper's back end depends on the order of all enrollments and updates, so it cannot undo or
//! forget. Here a template is the speaker's analysed takes, and the phrase, the vectors and the
//! references are derived from the current templates alone.

mod backend;
mod extractor;
mod fingerprint;
mod outliers;
mod population;
mod screening;
mod stages;
mod state;
mod template;

pub(super) use self::stages::create_stages;
pub(crate) use self::state::{State, TakeVectors, VECTOR_INDEX};
pub(crate) use self::template::{SerialisableTake, SpeakerTakes};
