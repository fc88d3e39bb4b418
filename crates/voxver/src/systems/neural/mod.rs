//! The `campplus` system: a pretrained network's embeddings, compared by their cosine.
//!
//! The network is weak on narrowband speech, and its cosines move with the band. So a wideband
//! recording is also embedded through simulated telephone channels, each probe is scored in its own
//! band, and each pairing of bands has its own calibration to a log-likelihood ratio.

mod backend;
mod channel;
mod embedder;
mod embeddings;
mod extractor;
mod file;
mod frames;
mod model;
mod screening;
mod settings;
mod signature;
mod stages;
mod training;

pub use self::embedder::Embedder;
pub use self::model::BackendModel;
pub use self::settings::{Extraction, Scoring, Settings, TrainingConfig};
