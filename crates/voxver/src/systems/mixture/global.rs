//! The global speaker model, and its update after new enrollments.

use serde::{Deserialize, Serialize};

use super::frame_batches::FrameBatches;
use super::model::Model;
use crate::error::Error;
use crate::features::Features;
use crate::gmm::{Statistics, Training};
use crate::pipeline::TrainingCounters;

/// How the global model is updated after new enrollments. The first enrollments always train it in full.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct GlobalModel {
    /// What happens when speakers join.
    pub update: Update,
    /// The extra weight of a new speaker's speech in a real-time update, the paper's ρ. From 0 to 1.
    pub rho: f64,
}

/// What happens to the global model when speakers join.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum Update {
    /// It is trained again from scratch (eq. 4–9).
    #[default]
    Retrain,
    /// Nothing.
    Never,
    /// One EM step per new speaker that reads everyone's speech again (eq. 10–12 as printed).
    RealTime,
    /// The same step on statistics kept from when each speaker joined, so that it reads only the
    /// new speaker's speech.
    KeptStatistics,
}

impl GlobalModel {
    pub(super) fn check(&self) -> Result<(), Error> {
        Error::check_range("global_model.rho", self.rho, 0.0..=1.0)
    }
}

#[derive(Clone, Debug)]
pub(super) struct GlobalMixture {
    pub(super) model: Model,
    /// Of every speaker's speech, under [`Update::KeptStatistics`].
    statistics: Option<Statistics>,
}

impl GlobalMixture {
    pub(super) fn train(
        training: &Training,
        speakers: &[&[Features]],
        counters: &mut TrainingCounters,
    ) -> Result<Self, Error> {
        let batches = FrameBatches::new(speakers.iter().copied().flatten())?;
        let (mixture, read_frame_count) = batches.fit_mixture(training)?;
        counters.models_trained += 1;
        counters.global_model_frames += read_frame_count;
        Ok(Self { model: Model::new(mixture), statistics: None })
    }

    /// The model of `speakers`, given the `previous` model of the first `previous_count` of them.
    pub(super) fn extend(
        previous: Option<&Self>,
        (training, settings): (&Training, &GlobalModel),
        speakers: &[&[Features]],
        previous_count: usize,
        counters: &mut TrainingCounters,
    ) -> Result<Self, Error> {
        match (previous, settings.update) {
            (None, Update::KeptStatistics) => {
                let trained_model = Self::train(training, speakers, counters)?;
                Ok(Self {
                    statistics: Some(trained_model.accumulate_statistics(speakers, counters)?),
                    ..trained_model
                })
            }
            (None, _) | (_, Update::Retrain) => Self::train(training, speakers, counters),
            (Some(previous), Update::Never) => Ok(previous.clone()),
            (Some(previous), Update::RealTime | Update::KeptStatistics) => {
                (previous_count..speakers.len()).try_fold(previous.clone(), |global, index| {
                    global.add_speaker(
                        (training, settings),
                        &speakers[..index],
                        speakers[index],
                        counters,
                    )
                })
            }
        }
    }

    /// The real-time update (eq. 10–12) for one new speaker.
    fn add_speaker(
        mut self,
        (training, settings): (&Training, &GlobalModel),
        earlier_speakers: &[&[Features]],
        new_speaker: &[Features],
        counters: &mut TrainingCounters,
    ) -> Result<Self, Error> {
        let new_statistics = self.accumulate_statistics(&[new_speaker], counters)?;
        let mut total = match self.statistics.take() {
            Some(statistics) => statistics,
            None => self.accumulate_statistics(earlier_speakers, counters)?,
        };
        total.add(&new_statistics)?;
        let fit = training.real_time_update(
            self.model.mixture(),
            &total,
            &new_statistics,
            settings.rho,
        )?;
        let statistics = (settings.update == Update::KeptStatistics).then_some(total);
        Ok(Self { model: Model::new(fit.mixture), statistics })
    }

    fn accumulate_statistics(
        &self,
        speakers: &[&[Features]],
        counters: &mut TrainingCounters,
    ) -> Result<Statistics, Error> {
        let batches = FrameBatches::new(speakers.iter().copied().flatten())?;
        counters.global_model_frames += batches.frame_count();
        batches.accumulate_statistics(self.model.mixture())
    }
}
