//! One system's stages, with their types.

use std::any::type_name;
use std::sync::OnceLock;

use super::backend::Backend;
use super::encoding::{decode, encode};
use super::extractor::{ExtractionMode, Extractor};
use crate::error::Error;
use crate::features::{Extracted, Features};
use crate::instance_id::InstanceId;
use crate::policy::DecisionPolicy;

pub(crate) struct Stages<E, B> {
    pub(super) extractor: E,
    pub(super) backend: B,
    /// `None` for a system that only scores.
    pub(crate) policy: Option<DecisionPolicy>,
    /// Keys a probe's cache.
    pub(super) id: InstanceId,
    /// Computed on demand, since it reads all the weights.
    extractor_hash: OnceLock<[u8; 32]>,
}

impl<E: Extractor, B: Backend<Extraction = E::Extraction>> Stages<E, B> {
    pub(crate) fn new(extractor: E, backend: B, policy: Option<DecisionPolicy>) -> Self {
        Self { extractor, backend, policy, id: InstanceId::new(), extractor_hash: OnceLock::new() }
    }

    pub(super) fn extractor_hash(&self) -> [u8; 32] {
        *self.extractor_hash.get_or_init(|| {
            let mut hasher = blake3::Hasher::new();
            hasher.update(type_name::<E>().as_bytes()).update(&self.extractor.to_bytes());
            hasher.finalize().into()
        })
    }

    /// The extraction of features in any form.
    pub(super) fn import_features(
        &self,
        features: &Features,
        mode: ExtractionMode,
    ) -> Result<E::Extraction, Error> {
        if !features.is_extracted() {
            return self.extractor.import_features(features, mode);
        }
        match features.load()? {
            Features::Extracted(extracted) if extracted.extractor_hash == self.extractor_hash() => {
                decode(&extracted.bytes, "an extraction")
            }
            other => Err(other.create_input_error("the output of its own extractor")),
        }
    }

    pub(super) fn export_extraction(&self, extraction: &E::Extraction) -> Result<Features, Error> {
        let extracted =
            Extracted { extractor_hash: self.extractor_hash(), bytes: encode(extraction)? };
        Ok(Features::Extracted(extracted.into()))
    }
}
