#![doc = include_str!("../README.md")]

mod bootstrap;
mod calibration;
mod costs;
mod decimal;
mod detection;
mod dialect;
mod error;
mod index;
mod join;
mod layout;
mod lines;
mod logistic;
mod matrix;
mod normalisation;
mod pairs;
mod roc;
mod score_file;
mod scores;
mod spread;
mod thresholds;
mod trials;

pub use bootstrap::{Bootstrap, Interval, Metric, SpeakerTrial};
pub use calibration::{Calibration, Fusion};
pub use costs::Costs;
pub use dialect::SIDE_B_SUFFIX;
pub use error::{Error, Mismatch};
pub use layout::{ScoreLayout, TrialLayout};
pub use matrix::ScoreMatrix;
pub use normalisation::{CohortScores, Normalisation, Normaliser};
pub use pairs::Pair;
pub use roc::ErrorRates;
pub use score_file::{ScoreFile, ScoredTrial};
pub use scores::{Counts, Scores};
pub use trials::{PairList, Trial, TrialList};
