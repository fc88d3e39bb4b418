//! The built-in kinds of system. Each is a directory here, and a variant of [`System`].

mod front_end_extractor;
pub mod gmm_ubm;
pub mod mixture;
mod model_file;
pub mod neural;
pub(crate) mod pass_phrase;
mod properties;
mod screening;
mod segments;
mod stages;
mod system;
pub mod vector;

pub(crate) use self::system::OFFLINE_NAME;
pub use self::system::System;
