//! One band's part of a model: from statistics to embeddings.

use std::iter::zip;

use super::calibration::Calibration;
use super::cohort::Cohort;
use super::embedding::{Embedding, compute_supervectors};
use super::scoring::{Scoring, Similarity};
use super::statistics::{BaumWelchStatistics, Stream};
use crate::error::Error;
use crate::gmm::SessionSubspace;

#[derive(Clone, Debug)]
pub(super) struct BandModel {
    pub(super) streams: Vec<Stream>,
    /// One for each stream.
    pub(super) sessions: Vec<SessionSubspace>,
    pub(super) relevance: f64,
    pub(super) cohort: Cohort,
    pub(super) calibration: Option<Calibration>,
}

impl BandModel {
    /// Each UBM's component count and dimension.
    pub(super) fn ubm_shapes(&self) -> impl Iterator<Item = (usize, usize)> {
        self.streams.iter().map(|Stream { ubm, .. }| (ubm.components(), ubm.dimension()))
    }

    pub(super) fn embed_speakers(
        &self,
        batch: &[&BaumWelchStatistics],
        scoring: &Scoring,
    ) -> Result<Vec<Embedding>, Error> {
        self.embed_batch(batch, scoring, Some(self.relevance))
    }

    pub(super) fn embed_probes(
        &self,
        batch: &[&BaumWelchStatistics],
        scoring: &Scoring,
    ) -> Result<Vec<Embedding>, Error> {
        let relevance = (scoring.similarity == Similarity::Offsets).then_some(self.relevance);
        self.embed_batch(batch, scoring, relevance)
    }

    fn embed_batch(
        &self,
        batch: &[&BaumWelchStatistics],
        scoring: &Scoring,
        relevance: Option<f64>,
    ) -> Result<Vec<Embedding>, Error> {
        if batch.is_empty() {
            return Ok(Vec::new());
        }
        batch.iter().try_for_each(|statistics| self.check_shapes(statistics))?;
        let sessions = scoring.session.then_some(&self.sessions[..]);
        let vectors = compute_supervectors(batch, sessions, relevance)?.into_iter();
        let vectors: Vec<_> =
            vectors.map(|vector| self.cohort.centre_supervector(vector)).collect();
        let cohort_stds = self.cohort.compute_stds(&vectors);
        let embeddings = zip(vectors, cohort_stds).zip(batch).map(|((vector, std), statistics)| {
            Embedding::new(
                vector,
                std,
                self.compute_divergence(statistics),
                statistics.speech_seconds,
            )
        });
        Ok(embeddings.collect())
    }

    /// A channel or a background crowds the frames into few components.
    fn compute_divergence(&self, statistics: &BaumWelchStatistics) -> f64 {
        let affinities = zip(&self.streams, &statistics.streams).map(|(stream, statistics)| {
            let occupancies = statistics.occupancies().mapv(f64::from);
            (&occupancies * &stream.ubm.weights()).sqrt().sum()
                / occupancies.sum().sqrt().max(f64::MIN_POSITIVE)
        });
        1.0 - affinities.sum::<f64>() / self.streams.len() as f64
    }

    fn check_shapes(&self, statistics: &BaumWelchStatistics) -> Result<(), Error> {
        let iter_shapes = || statistics.streams.iter().map(|stream| stream.first_order().dim());
        if iter_shapes().eq(self.ubm_shapes()) {
            return Ok(());
        }
        Err(Error::CorruptGallery(format!(
            "a template's statistics have the shapes {:?}, and the model's UBMs have {:?}",
            Vec::from_iter(iter_shapes()),
            Vec::from_iter(self.ubm_shapes()),
        )))
    }
}
