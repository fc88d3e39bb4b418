//! The system's settings.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::weights::{Hub, Weights};

/// A system of `kind = "neural"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "NeuralSystem"))]
pub struct Settings {
    /// An ONNX network from 3D-Speaker. If unset, the weights of `campplus` are used.
    pub model_file: Option<PathBuf>,
    /// A back end that `voxver train` fitted to the network.
    pub backend_file: Option<PathBuf>,
    /// How to fit a back end on the background speakers, instead of reading one.
    pub training: Option<TrainingConfig>,
    /// How a recording becomes embeddings.
    pub extraction: Extraction,
    /// How a comparison becomes a score.
    pub comparison: Scoring,
    /// Whether the system was [requested as `default`](crate::System::is_default).
    #[serde(skip)]
    pub is_default: bool,
}

/// How a recording becomes embeddings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Extraction {
    /// Whether to normalise the level, and to keep only the frames of speech. Otherwise the network
    /// gets the frames of its published front end.
    pub vad: bool,
    /// Whether a wideband recording is also embedded through simulated telephone channels, to be
    /// compared with narrowband speech. It triples the time of an enrollment.
    pub simulate_telephone: bool,
}

impl Default for Extraction {
    fn default() -> Self {
        Self { vad: true, simulate_telephone: true }
    }
}

/// How a comparison becomes a score.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(
    feature = "schemars",
    derive(schemars::JsonSchema),
    schemars(rename = "NeuralComparison")
)]
pub struct Scoring {
    /// Whether the score is a log-likelihood ratio. Otherwise it is the cosine.
    pub calibrate: bool,
    /// The score above which an experiment accepts a claim, and the base of a store's threshold.
    pub threshold: f64,
}

impl Scoring {
    /// The score that 1% of non-target trials exceed.
    pub(super) const DEFAULT_THRESHOLD: f64 = 1.5;
}

impl Default for Scoring {
    fn default() -> Self {
        Self { calibrate: true, threshold: Self::DEFAULT_THRESHOLD }
    }
}

/// How a back end is fitted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(
    feature = "schemars",
    derive(schemars::JsonSchema),
    schemars(rename = "BackendTraining")
)]
pub struct TrainingConfig {
    /// How many channel directions are projected out: 0 to 64.
    pub nuisance_rank: usize,
    /// What is added to each variance before whitening, in mean variances: 0.01 to 1,000,000.
    pub shrinkage: f64,
    /// About how much of each speaker's audio is used: 3 to 3,600.
    pub seconds_per_speaker: f64,
    /// Seeds the degraded copies.
    pub seed: u64,
}

impl Default for TrainingConfig {
    fn default() -> Self {
        Self { nuisance_rank: 8, shrinkage: 3.0, seconds_per_speaker: 10.0, seed: 0 }
    }
}

impl TrainingConfig {
    pub(super) fn check(&self) -> Result<(), Error> {
        Error::check_range("training.nuisance_rank", self.nuisance_rank, 0..=64)?;
        Error::check_range("training.shrinkage", self.shrinkage, 0.01..=1e6)?;
        Error::check_range("training.seconds_per_speaker", self.seconds_per_speaker, 3.0..=3600.0)
    }
}

impl Settings {
    /// The top-level keys of such a system, set or not.
    pub(crate) const KEYS: [&str; 5] =
        ["model_file", "backend_file", "training", "extraction", "comparison"];

    /// The path of its network.
    pub(crate) fn find_network(&self) -> Result<PathBuf, Error> {
        let path = self.model_file.clone().or_else(|| Hub::from_env().find(&Weights::CAMPPLUS));
        path.ok_or(Error::MissingWeights(Weights::CAMPPLUS))
    }
}
