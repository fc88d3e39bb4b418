//! The system's settings, and the pipeline that they describe.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::backend::SupervectorBackend;
use super::extractor::StatisticsExtractor;
use super::model::Model;
use super::scoring::Scoring;
use super::training_config::TrainingConfig;
use crate::error::Error;
use crate::features::Enrollment;
use crate::pipeline::stages::Stages;
use crate::policy::DecisionPolicy;

/// A system of `kind = "adapted"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "AdaptedSystem"))]
pub struct Settings {
    /// A model that `voxver train` wrote. If unset, the built-in one is used.
    pub model_file: Option<PathBuf>,
    /// How to train a model on the background speakers, instead of reading one.
    pub training: Option<TrainingConfig>,
    /// How a comparison becomes a score.
    pub comparison: Scoring,
    /// Whether the system was [requested as `default`](crate::System::is_default).
    #[serde(skip)]
    pub is_default: bool,
}

impl Settings {
    /// The top-level keys of such a system, set or not.
    pub(crate) const KEYS: [&str; 3] = ["model_file", "training", "comparison"];

    pub(crate) fn check(&self) -> Result<(), Error> {
        self.comparison.check()?;
        match (&self.model_file, &self.training) {
            (Some(_), Some(_)) => {
                Err(Error::setting("training", "cannot be combined with `model_file`"))
            }
            (Some(path), None) => {
                Model::read(path).map(drop).map_err(|error| Error::setting("model_file", error))
            }
            (None, config) => config.as_ref().map_or(Ok(()), TrainingConfig::check),
        }
    }

    pub(crate) fn load_model(&self, background: &[Enrollment]) -> Result<Arc<Model>, Error> {
        match (&self.model_file, &self.training) {
            (Some(path), _) => Model::read(path).map(Arc::new),
            (_, Some(_)) if background.is_empty() => Err(Error::NoBackground),
            (_, Some(config)) => Model::train(config, &self.comparison, background).map(Arc::new),
            (None, None) => Model::built_in(),
        }
    }

    /// The stages have a decision policy only if their scores are log-likelihood ratios.
    pub(crate) fn create_stages(
        &self,
        model: Arc<Model>,
    ) -> Stages<StatisticsExtractor, SupervectorBackend> {
        let policy =
            (self.comparison.calibrate && model.is_calibrated()).then(|| self.load_policy());
        let backend =
            SupervectorBackend { model: Arc::clone(&model), scoring: self.comparison.clone() };
        Stages::new(StatisticsExtractor { model }, backend, policy)
    }

    pub(crate) fn load_policy(&self) -> DecisionPolicy {
        DecisionPolicy::parse_built_in(
            include_str!("../../../policies/gmm-ubm.toml"),
            self.comparison.threshold,
        )
    }
}
