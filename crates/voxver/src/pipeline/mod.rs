//! The stages that every system is made of, and that a system from another crate implements.
//!
//! ```text
//! audio --Extractor--> extraction --Backend--> template, score --DecisionPolicy--> decision
//!                                      |
//!                                   Gallery: memory, or SQLite
//! ```
//!
//! A [`Verifier`](crate::Verifier) runs them on a gallery in memory, and a [`Store`](crate::Store)
//! on one in SQLite. `tests/custom_system.rs` defines a whole system, and joins its stages with
//! [`Pipeline::new`].

mod backend;
mod claims;
mod encoding;
mod extractor;
mod gallery;
mod handle;
pub(crate) mod in_memory;
mod memory_gallery;
mod pair;
pub(crate) mod stages;
pub(crate) mod stored;
mod stored_backend;

pub use self::backend::{
    Backend, ClaimResults, KeyUpdate, ProbeState, Samples, ScoringContext, StateUpdate,
    TemplateChange, TrainingCounters,
};
pub(crate) use self::encoding::{decode, encode};
pub use self::extractor::{ExtractionMode, Extractor};
pub(crate) use self::gallery::sort_candidates;
pub use self::gallery::{Gallery, IndexId};
pub(crate) use self::handle::EXTERNAL_KEY;
pub use self::handle::Pipeline;
pub(crate) use self::stored_backend::MIN_SAMPLE_SECONDS;
pub use self::stored_backend::{DuplicateTolerance, Screening, StoredBackend};
