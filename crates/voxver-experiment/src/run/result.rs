//! The scores and costs that a job produces.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::measure::metric::Measure;
use crate::protocol::definition::Protocol;

/// The computational cost of verifying and enrolling.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    pub(super) models_trained: f64,
    /// Mixtures evaluated per verification.
    pub(super) likelihoods: f64,
    /// Frames read for the global model, per speaker enrolled since the last stage.
    pub(super) enroll_frames: f64,
    pub(super) verify_ms: f64,
    pub(super) enroll_ms: f64,
}

impl Cost {
    pub(crate) fn get(self, measure: Measure) -> Option<f64> {
        match measure {
            Measure::ModelsTrained => Some(self.models_trained),
            Measure::Likelihoods => Some(self.likelihoods),
            Measure::EnrollFrames => Some(self.enroll_frames),
            Measure::VerifyMs => Some(self.verify_ms),
            Measure::EnrollMs => Some(self.enroll_ms),
            _ => None,
        }
    }
}

/// The scores at one point of an experiment. Only growth and stores have more than one.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Stage {
    /// How many of the protocol's enrollments have been made. The others' trials do not count.
    pub(crate) enrolled: usize,
    /// The size of the stores that the trials were decided in, and the command that decided them.
    pub(crate) store: Option<(usize, Command)>,
    /// One for each trial of the protocol, NaN where there is none.
    pub(crate) scores: Vec<f64>,
    /// Never cached, since it holds times.
    #[serde(skip)]
    pub(crate) cost: Option<Cost>,
}

impl Stage {
    /// The index and score of each trial that counts.
    pub(crate) fn list_scored_trials(
        &self,
        protocol: &Protocol,
    ) -> impl Iterator<Item = (usize, f64)> {
        let is_counted =
            |&(trial, _): &(usize, f64)| (protocol.trials[trial].enrolled as usize) < self.enrolled;
        self.scores.iter().copied().enumerate().filter(is_counted)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct JobResult {
    pub(crate) stages: Vec<Stage>,
    /// The recordings and speakers that could not be used, with the reasons.
    pub(crate) problems: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Command {
    Verify,
    /// An impostor's trial is accepted if any speaker in the store is identified.
    Identify,
}
