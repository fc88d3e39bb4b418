//! One speaker's model.

use super::frame_batches::FrameBatches;
use super::model::Model;
use crate::error::Error;
use crate::failure::EnrollmentFailure;
use crate::features::Features;
use crate::gmm::{Statistics, Training};

#[derive(Debug)]
pub(crate) struct SpeakerTemplate {
    pub(super) model: Model,
    /// The enrollment, which the global model and the selection of anti-speakers read again.
    pub(super) samples: Vec<Features>,
    /// Of all the speech so far, once there has been an update.
    statistics: Option<Statistics>,
}

impl SpeakerTemplate {
    pub(super) fn train(
        training: &Training,
        samples: Vec<Features>,
    ) -> Result<Result<Self, EnrollmentFailure>, Error> {
        let batches = FrameBatches::new(&samples)?;
        let (frame_count, min_frame_count) = (batches.frame_count(), training.components);
        if frame_count < min_frame_count {
            return Ok(Err(EnrollmentFailure::InsufficientFrames { frame_count, min_frame_count }));
        }
        let (mixture, _) = batches.fit_mixture(training)?;
        Ok(Ok(Self { model: Model::new(mixture), samples, statistics: None }))
    }

    /// One EM step on the accumulated statistics and the utterance's. The paper has no such step.
    pub(super) fn with_update(
        &self,
        training: &Training,
        utterance: &Features,
    ) -> Result<Self, Error> {
        let mixture = self.model.mixture();
        let mut statistics = mixture.statistics(&[utterance.frames()?])?;
        match &self.statistics {
            Some(accumulated) => statistics.add(accumulated)?,
            None => statistics
                .add(&FrameBatches::new(&self.samples)?.accumulate_statistics(mixture)?)?,
        }
        let model = Model::new(training.reestimate(mixture, &statistics)?.mixture);
        Ok(Self { model, samples: self.samples.clone(), statistics: Some(statistics) })
    }

    /// A `ranking` of the first models of `population`, extended to all of them. It holds each
    /// model's index and the enrollment's log-likelihood under it, from the highest.
    pub(super) fn rank_models(
        &self,
        ranking: &[(usize, f64)],
        population: &[&Model],
    ) -> Result<Vec<(usize, f64)>, Error> {
        let mixtures: Vec<_> =
            population[ranking.len()..].iter().map(|model| model.mixture()).collect();
        let totals = FrameBatches::new(&self.samples)?.compute_log_likelihoods(&mixtures)?;
        let mut ranking =
            Vec::from_iter(ranking.iter().copied().chain((ranking.len()..).zip(totals)));
        ranking.sort_by(|left, right| right.1.total_cmp(&left.1));
        Ok(ranking)
    }
}
