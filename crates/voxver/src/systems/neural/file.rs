//! A back end's file.

use std::path::Path;

use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::model::{BackendModel, BandModel};
use super::signature::Signature;
use crate::backend::{NontargetDistribution, Projection};
use crate::error::Error;
use crate::systems::model_file::{self, ModelKind, Reader, Writer};

#[derive(Serialize, Deserialize)]
struct Description {
    signature: Signature,
    narrowband: NontargetDistribution,
    wideband: Option<NontargetDistribution>,
    cross_band: NontargetDistribution,
    has_projection: bool,
}

impl BackendModel {
    /// Reads and checks a back end's file.
    ///
    /// # Errors
    ///
    /// [`Error::Model`], with the path and the cause.
    pub fn read(path: &Path) -> Result<Self, Error> {
        model_file::read_file(path, |bytes| Self::decode(&bytes))
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        let mut write_band = |name: &str, band: &BandModel| {
            writer.add_tensor(format!("{name}.mean"), Dtype::F32, band.mean.view());
            band.nontargets
        };
        let description = Description {
            signature: self.signature,
            narrowband: write_band("narrowband", &self.narrowband),
            wideband: self.wideband.as_ref().map(|band| write_band("wideband", band)),
            cross_band: self.cross_band,
            has_projection: self.projection.is_some(),
        };
        if let Some(projection) = &self.projection {
            writer.add_tensor("projection".to_owned(), Dtype::F32, projection.matrix());
        }
        writer.finish(ModelKind::NeuralBackend, description)
    }

    pub(super) fn decode(bytes: &[u8]) -> Result<Self, String> {
        let reader = Reader::new(bytes)?;
        let Description { signature, narrowband, wideband, cross_band, has_projection } =
            reader.read_description(ModelKind::NeuralBackend)?;
        let mut distributions = [narrowband, cross_band].into_iter().chain(wideband);
        distributions
            .try_for_each(NontargetDistribution::check)
            .map_err(|error| error.to_string())?;
        let read_band = |name: &str, nontargets| {
            Ok::<_, String>(BandModel {
                mean: reader.read_tensor(&format!("{name}.mean"))?,
                nontargets,
            })
        };
        let read_projection = || {
            Projection::from_matrix(reader.read_tensor("projection")?)
                .map_err(|error| error.to_string())
        };
        Ok(Self {
            signature,
            narrowband: read_band("narrowband", narrowband)?,
            wideband: wideband.map(|nontargets| read_band("wideband", nontargets)).transpose()?,
            cross_band,
            projection: has_projection.then(read_projection).transpose()?,
        })
    }

    /// Whether each of its tensors takes embeddings of `dimension`.
    pub(super) fn has_dimension(&self, dimension: usize) -> bool {
        let means = self.wideband.iter().chain([&self.narrowband]).map(|band| band.mean.len());
        let columns = self.projection.as_ref().map(|projection| projection.matrix().ncols());
        means.chain(columns).all(|len| len == dimension)
    }
}
