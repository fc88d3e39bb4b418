//! Zhang and Zhu's three methods: a Gaussian mixture per speaker, whose likelihood is taken alone,
//! against anti-speakers, or against a global speaker model.

mod backend;
mod frame_batches;
mod global;
mod model;
mod scoring;
mod settings;
mod template;

pub(super) use self::backend::MixtureBackend;
pub use self::global::{GlobalModel, Update};
pub use self::scoring::{Against, Combine, Population, Scale, Scoring};
pub use self::settings::Settings;
