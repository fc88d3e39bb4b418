//! Fakotakis, Dermatas and Kokkinakis's verifier: one vector per utterance, and a reference per
//! speaker.

mod backend;
mod references;
mod settings;
mod vector_source;

pub(super) use self::backend::ReferenceBackend;
pub(super) use self::references::References;
pub use self::settings::Settings;
