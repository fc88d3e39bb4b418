//! The back end's parameters, and the score of two sets of embeddings.

use ndarray::Array1;

use super::embeddings::BandEmbeddings;
use super::settings::Scoring;
use super::signature::Signature;
use crate::backend::{
    NontargetDistribution, Projection, Template, compute_cosine, normalise_length,
};
use crate::error::Error;

// docs/campplus.md has the method by which these constants were measured.
const CAMPPLUS_WIDEBAND: NontargetDistribution =
    NontargetDistribution { mean: 0.060, percentile_99: 0.312 };
const CAMPPLUS_CROSS_BAND: NontargetDistribution =
    NontargetDistribution { mean: 0.225, percentile_99: 0.473 };
const CAMPPLUS_NARROWBAND: NontargetDistribution =
    NontargetDistribution { mean: 0.425, percentile_99: 0.677 };
/// The rise of the log-likelihood ratio from the non-targets' mean to their 99th percentile.
pub(super) const SCORE_SCALE: f64 = 9.0;

/// What turns a network's embeddings into calibrated scores: a mean for each band, a projection for
/// narrowband comparisons, and the non-target cosines of each pairing of bands.
///
/// It is made by [`train`](Self::train), and saved with [`to_bytes`](Self::to_bytes).
#[derive(Clone, Debug)]
pub struct BackendModel {
    /// Of the network that it belongs to.
    pub(super) signature: Signature,
    pub(super) narrowband: BandModel,
    /// `None` if it was fitted on narrowband speech alone. Wideband speech is then compared through
    /// the simulated channels.
    pub(super) wideband: Option<BandModel>,
    /// Of a wideband recording against a narrowband one.
    pub(super) cross_band: NontargetDistribution,
    pub(super) projection: Option<Projection>,
}

#[derive(Clone, Debug)]
pub(super) struct BandModel {
    /// Of the unit embeddings.
    pub(super) mean: Array1<f32>,
    /// Of two recordings in this band.
    pub(super) nontargets: NontargetDistribution,
}

/// Embeddings after centring and projection, ready for their cosines.
#[derive(Clone, Debug)]
pub(crate) struct ScoringVectors {
    pub(super) wideband: Option<Array1<f32>>,
    /// The wideband speech, to be compared with narrowband.
    pub(super) cross_band: Option<Array1<f32>>,
    pub(super) narrowband: Option<Array1<f32>>,
    is_simulated: bool,
    /// In wideband, and in narrowband.
    seconds: [f64; 2],
}

impl BackendModel {
    /// The decision constants of `campplus`, with no mean and no projection.
    pub(super) fn untrained(signature: Signature, dimension: usize) -> Self {
        let create_band = |nontargets| BandModel { mean: Array1::zeros(dimension), nontargets };
        Self {
            signature,
            narrowband: create_band(CAMPPLUS_NARROWBAND),
            wideband: Some(create_band(CAMPPLUS_WIDEBAND)),
            cross_band: CAMPPLUS_CROSS_BAND,
            projection: None,
        }
    }

    pub(super) fn transform(&self, embeddings: &BandEmbeddings) -> Result<ScoringVectors, Error> {
        let centre = |template: &Option<Template>, band: Option<&BandModel>| {
            template.as_ref().zip(band).map(|(template, band)| band.centre(template)).transpose()
        };
        let project = |centred: &Option<Array1<f32>>| {
            centred.as_ref().map(|centred| self.project(centred)).transpose()
        };
        let wideband = centre(&embeddings.wideband, self.wideband.as_ref())?;
        let simulated = project(&centre(&embeddings.simulated, Some(&self.narrowband))?)?;
        // The recording itself keeps the detail that a simulated channel loses, so both are used.
        let projections = project(&wideband)?.into_iter().chain(simulated.clone());
        Ok(ScoringVectors {
            cross_band: projections.reduce(|sum, projection| sum + projection),
            narrowband: project(&centre(&embeddings.narrowband, Some(&self.narrowband))?)?,
            wideband,
            is_simulated: simulated.is_some(),
            seconds: embeddings.measure_bands(),
        })
    }

    /// The mean score of the probe against each band of the template, weighted by their speech.
    /// `None` if they share no band.
    pub(super) fn compute_score(
        &self,
        template: &ScoringVectors,
        probe: &ScoringVectors,
        scoring: &Scoring,
    ) -> Result<Option<f64>, Error> {
        let [wideband_seconds, narrowband_seconds] = template.seconds;
        let narrowband = self.narrowband.nontargets;
        let wideband = self.wideband.as_ref().map(|band| band.nontargets);
        // Without simulated channels, the two sides share no channel that would raise their cosine.
        let select_cross_band = |side: &ScoringVectors| {
            wideband.filter(|_| !side.is_simulated).unwrap_or(self.cross_band)
        };
        let pairings = match (&probe.narrowband, wideband) {
            (Some(_), _) => [
                (
                    &template.cross_band,
                    &probe.narrowband,
                    select_cross_band(template),
                    wideband_seconds,
                ),
                (&template.narrowband, &probe.narrowband, narrowband, narrowband_seconds),
            ],
            (None, Some(wideband)) => {
                // Otherwise every wideband probe would need its simulated channels.
                let seconds =
                    if narrowband_seconds > wideband_seconds { narrowband_seconds } else { 0.0 };
                [
                    (&template.wideband, &probe.wideband, wideband, wideband_seconds),
                    (&template.narrowband, &probe.cross_band, select_cross_band(probe), seconds),
                ]
            }
            (None, None) => [
                (&template.cross_band, &probe.cross_band, narrowband, wideband_seconds),
                (&template.narrowband, &probe.cross_band, narrowband, narrowband_seconds),
            ],
        };
        let (mut sum, mut total_seconds) = (0.0, 0.0);
        for (left, right, nontargets, seconds) in pairings {
            if let Some((left, right)) = left.as_ref().zip(right.as_ref()) {
                let cosine = compute_cosine(left.view(), right.view())?;
                let ratio = Scoring::DEFAULT_THRESHOLD + SCORE_SCALE * nontargets.normalise(cosine);
                sum += seconds * if scoring.calibrate { ratio } else { cosine };
                total_seconds += seconds;
            }
        }
        Ok((total_seconds > 0.0).then(|| sum / total_seconds))
    }

    fn project(&self, centred: &Array1<f32>) -> Result<Array1<f32>, Error> {
        let projected = self
            .projection
            .as_ref()
            .map(|projection| projection.apply(centred.view()))
            .transpose()?;
        Ok(normalise_length(projected.as_ref().unwrap_or(centred).view()))
    }
}

impl BandModel {
    pub(super) fn centre(&self, template: &Template) -> Result<Array1<f32>, Error> {
        let embedding = template.compute_embedding();
        let (dimension, expected) = (embedding.len(), self.mean.len());
        if dimension != expected {
            let problem =
                format!("a template has {dimension} dimensions, and the network gives {expected}");
            return Err(Error::CorruptGallery(problem));
        }
        Ok(embedding - &self.mean)
    }
}
