//! From the settings, or from a store's copy of the weights, to the pipeline's stages.

use super::backend::CosineBackend;
use super::embedder::Embedder;
use super::extractor::{EmbeddingExtractor, split_extractor_bytes};
use super::model::BackendModel;
use super::settings::{Scoring, Settings};
use super::signature::Signature;
use crate::error::Error;
use crate::features::Enrollment;
use crate::pipeline::stages::Stages;
use crate::policy::DecisionPolicy;

type NeuralStages = Stages<EmbeddingExtractor, CosineBackend>;

impl Settings {
    /// The network is not loaded, so its weights need not be present yet.
    pub(crate) fn check(&self) -> Result<(), Error> {
        Error::check_range("comparison.threshold", self.comparison.threshold, -1e6..=1e6)?;
        if self.model_file.is_some() {
            Embedder::new(self).map_err(|error| Error::setting("model_file", error))?;
        }
        match (&self.backend_file, &self.training) {
            (Some(_), Some(_)) => {
                Err(Error::setting("training", "cannot be combined with `backend_file`"))
            }
            (Some(path), None) => BackendModel::read(path)
                .map(drop)
                .map_err(|error| Error::setting("backend_file", error)),
            (None, config) => config.map_or(Ok(()), |config| config.check()),
        }
    }

    /// The stages have a decision policy only if a calibration is known for their network.
    pub(crate) fn create_stages(&self, background: &[Enrollment]) -> Result<NeuralStages, Error> {
        let (embedder, signature) = Embedder::load(self)?;
        let mut scoring = self.comparison;
        let model = match (&self.backend_file, &self.training) {
            (Some(path), _) => BackendModel::read(path)?,
            (_, Some(_)) if background.is_empty() => return Err(Error::NoBackground),
            (_, Some(config)) => BackendModel::fit(&embedder, signature, config, background)?,
            (None, None) => {
                scoring.calibrate &= signature.matches(Signature::CAMPPLUS);
                BackendModel::untrained(signature, embedder.dimension())
            }
        };
        if !model.signature.matches(signature) {
            return Err(Error::setting(
                "backend_file",
                "the back end was fitted to another network",
            ));
        }
        let simulates_telephone = self.extraction.simulate_telephone;
        join_stages(EmbeddingExtractor { embedder, simulates_telephone }, model, scoring)
    }

    /// Whether a store's `bytes` are of `campplus` and of these settings' back end. That takes no
    /// installed weights, and holds for any export of them.
    pub(crate) fn matches_stored_campplus(&self, bytes: &[u8]) -> Result<bool, Error> {
        let (_, _, backend_bytes) = split_extractor_bytes(bytes).map_err(Error::Model)?;
        let model = BackendModel::decode(backend_bytes).map_err(Error::Model)?;
        let has_same_backend = match &self.backend_file {
            Some(path) => BackendModel::read(path)?.to_bytes() == backend_bytes,
            None => model.projection.is_none(),
        };
        Ok(has_same_backend && model.signature.matches(Signature::CAMPPLUS))
    }

    /// The settings that a store records.
    pub(crate) fn omit_models(&self) -> Self {
        Self { extraction: self.extraction, comparison: self.comparison, ..Self::default() }
    }

    /// `bytes` are the extractor's, and then the back end's.
    pub(crate) fn restore_stages(&self, bytes: &[u8]) -> Result<NeuralStages, Error> {
        let (extractor, bytes) =
            EmbeddingExtractor::split_from_bytes(bytes).map_err(Error::Model)?;
        join_stages(extractor, BackendModel::decode(bytes).map_err(Error::Model)?, self.comparison)
    }
}

fn join_stages(
    extractor: EmbeddingExtractor,
    model: BackendModel,
    scoring: Scoring,
) -> Result<NeuralStages, Error> {
    let dimension = extractor.embedder.dimension();
    if !model.has_dimension(dimension) {
        return Err(Error::Model(format!(
            "the back end does not take the network's {dimension} dimensions"
        )));
    } else if model.wideband.is_none() && !extractor.simulates_telephone {
        let problem = "must be true for a back end that was fitted on narrowband speech alone";
        return Err(Error::setting("extraction.simulate_telephone", problem));
    }
    // Without VAD, noise and silence would count as speech, and match themselves.
    let can_decide = scoring.calibrate && extractor.embedder.uses_vad;
    let load_policy = || {
        DecisionPolicy::parse_built_in(
            include_str!("../../../policies/campplus.toml"),
            scoring.threshold,
        )
    };
    Ok(Stages::new(extractor, CosineBackend { model, scoring }, can_decide.then(load_policy)))
}
