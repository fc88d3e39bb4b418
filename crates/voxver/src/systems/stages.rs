//! From a system's settings to its stages.

use std::sync::Arc;

use super::front_end_extractor::FrontEndExtractor;
use super::system::System;
use super::{gmm_ubm, mixture, pass_phrase, vector};
use crate::error::Error;
use crate::features::Enrollment;
use crate::pipeline::Pipeline;
use crate::pipeline::in_memory::{MemoryPipeline, create_memory_pipeline};
use crate::pipeline::stages::Stages;

impl System {
    pub(crate) fn create_memory_pipeline(
        &self,
        background: &[Enrollment],
    ) -> Result<Box<dyn MemoryPipeline>, Error> {
        self.check()?;
        let extractor = FrontEndExtractor(self.front_end());
        Ok(match self {
            Self::GmmUbm(settings) => {
                let stages = settings.create_stages(settings.load_model(background)?);
                if settings.comparison.calibrate && stages.policy.is_none() {
                    tracing::warn!(
                        "the model has no calibration, so its scores are not log-likelihood ratios; \
                         set `comparison.calibrate = false` to ask for that"
                    );
                }
                create_memory_pipeline(stages.into())
            }
            Self::Neural(settings) => {
                let stages = settings.create_stages(background)?;
                if settings.comparison.calibrate
                    && settings.extraction.vad
                    && stages.policy.is_none()
                {
                    tracing::warn!(
                        "the network has no calibration, so its scores are cosines; fit one with \
                         `voxver train`, or set `comparison.calibrate = false`"
                    );
                }
                create_memory_pipeline(stages.into())
            }
            Self::Mixture(settings) => {
                let backend = mixture::MixtureBackend::new(settings.clone(), background)?;
                create_memory_pipeline(Stages::new(extractor, backend, None).into())
            }
            Self::Vector(settings) => {
                let backend = vector::ReferenceBackend { settings: settings.clone() };
                create_memory_pipeline(Stages::new(extractor, backend, None).into())
            }
        })
    }
}

enum ModelSource<'a> {
    /// The files or the training that the settings name.
    Settings {
        background: &'a [Enrollment],
    },
    Store(&'a [u8]),
}

impl Pipeline {
    /// The pipeline that a [`Store`](crate::Store) of `system` runs. The `background` speakers are
    /// for a system that [needs them](System::needs_background).
    ///
    /// # Errors
    ///
    /// Those of [`System::check`], [`Error::MissingWeights`], [`Error::NoBackground`] or
    /// [`Error::CannotDecide`].
    pub fn from_system(system: &System, background: &[Enrollment]) -> Result<Self, Error> {
        Self::from_system_with(system, ModelSource::Settings { background })
    }

    /// The pipeline of a store, which has its own copy of the system's model.
    pub(crate) fn from_stored_system(system: &System, model: &[u8]) -> Result<Self, Error> {
        Self::from_system_with(system, ModelSource::Store(model))
    }

    /// A store records neither a model's path nor how it was trained, since it keeps the model.
    fn from_system_with(system: &System, source: ModelSource<'_>) -> Result<Self, Error> {
        system.check()?;
        match system {
            System::GmmUbm(settings) => {
                let model = match source {
                    ModelSource::Settings { background } => settings.load_model(background)?,
                    ModelSource::Store(bytes) => Arc::new(gmm_ubm::Model::from_bytes(bytes)?),
                };
                let comparison = gmm_ubm::Scoring { gallery: true, ..settings.comparison.clone() };
                let stored_settings = gmm_ubm::Settings { comparison, ..Default::default() };
                let stages = stored_settings.create_stages(model);
                Self::from_stages(System::GmmUbm(stored_settings).to_table(), stages)
            }
            System::Neural(settings) => {
                let stages = match source {
                    ModelSource::Settings { background } => settings.create_stages(background)?,
                    ModelSource::Store(bytes) => settings.restore_stages(bytes)?,
                };
                Self::from_stages(System::Neural(settings.omit_models()).to_table(), stages)
            }
            System::Vector(settings) => {
                Self::from_stages(system.to_table(), pass_phrase::create_stages(settings))
            }
            System::Mixture(_) => Err(Error::CannotDecide),
        }
    }
}
