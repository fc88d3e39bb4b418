#![doc = include_str!("../README.md")]

mod cache;
mod config;
mod corpus;
mod error;
mod evaluation;
mod experiment;
mod idle;
mod input_files;
mod labelled;
mod linked;
mod measure;
mod output;
mod output_file;
mod progress;
mod protocol;
mod random;
mod report;
mod results;
mod rows;
mod run;
mod score;
mod text;
mod train;

pub use config::{Config, change_front_end, load_system, schema};
pub use corpus::Reading;
pub use error::Error;
pub use evaluation::{Cohort, Evaluation, ScoreFiles, SpeakerSource, Speakers, Summary, Threshold};
pub use experiment::Experiment;
pub use labelled::labelled_audio;
pub use output_file::OutputFile;
pub use progress::{Observer, Progress};
pub use report::{Cell, Table};
pub use results::Results;
pub use score::{Batch, BatchScores};
pub use train::train;
