//! The `gmm-ubm` system: GMM supervectors from a universal background model (UBM).
//!
//! A recording's Baum-Welch statistics are session-compensated, and become MAP offsets. Two
//! supervectors of offsets are compared by their cosine. That is normalised by a cohort, by the
//! global model of the enrolled speakers and by their best competitor, and is calibrated to a
//! log-likelihood ratio.

mod backend;
mod band;
mod band_model;
mod calibration;
mod calibration_trials;
mod cohort;
mod embedding;
mod extractor;
mod file;
mod global_model;
mod model;
mod probe;
mod score;
mod scoring;
mod screening;
mod settings;
mod speaker_statistics;
mod state;
mod statistics;
mod template;
mod training;
mod training_config;

pub(crate) use self::band::Band;
pub(crate) use self::global_model::GlobalModel;
pub use self::model::Model;
pub use self::scoring::{Normalisation, Scoring, Similarity};
pub use self::settings::Settings;
pub(crate) use self::state::{DIGEST_INDEX, State};
pub(crate) use self::statistics::{BandStatistics, BaumWelchStatistics};
pub(crate) use self::template::SpeakerTemplate;
pub use self::training_config::{StreamConfig, TrainingConfig};
