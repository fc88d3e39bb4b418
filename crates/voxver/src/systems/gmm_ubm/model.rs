//! A trained model.

use super::band::Band;
use super::band_model::BandModel;
use crate::error::Error;

/// What a system of `kind = "adapted"` has learnt from background speakers, in each band.
///
/// It is made by [`train`](Self::train), and saved with [`to_bytes`](Self::to_bytes).
#[derive(Clone, Debug)]
pub struct Model {
    pub(super) telephone: BandModel,
    /// `None` if it was trained on telephone speech alone.
    pub(super) wideband: Option<BandModel>,
}

impl Model {
    /// The bands that it covers, from the narrowest.
    pub(super) fn bands(&self) -> impl DoubleEndedIterator<Item = (Band, &BandModel)> {
        let wideband = self.wideband.as_ref().map(|model| (Band::Wide, model));
        [(Band::Telephone, &self.telephone)].into_iter().chain(wideband)
    }

    pub(super) fn widest_band(&self) -> Band {
        if self.wideband.is_some() { Band::Wide } else { Band::Telephone }
    }

    /// It fails only for statistics from a corrupt store.
    pub(super) fn get_band(&self, band: Band) -> Result<&BandModel, Error> {
        let (_, model) = self.bands().find(|&(other, _)| other == band).ok_or_else(|| {
            Error::CorruptGallery(format!("a template has a {band} band, and the model has none"))
        })?;
        Ok(model)
    }

    pub(crate) fn is_calibrated(&self) -> bool {
        self.bands().all(|(_, model)| model.calibration.is_some())
    }

    /// The component count and dimension of each of a band's UBMs; none if it lacks the band.
    pub(crate) fn list_ubm_shapes(&self, band: Band) -> Vec<(usize, usize)> {
        self.get_band(band).map(|model| model.ubm_shapes().collect()).unwrap_or_default()
    }
}
