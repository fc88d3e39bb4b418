#![doc = include_str!("../README.md")]

// Nothing here names the shim, so without this line it would not be linked.
#[cfg(feature = "lapack-shim")]
use voxver_lapack as _;

mod audio_input;
mod decision;
mod error;
mod failure;
mod features;
mod front_end;
mod instance_id;
mod parallel;
pub mod pipeline;
pub mod policy;
mod probe;
mod quality;
mod reason;
pub mod settings;
mod speaker_id;
mod spool;
mod spool_file;
pub mod store;
mod systems;
mod verifier;
pub mod weights;

pub use audio_input::AudioInput;
pub use decision::{Comparison, Decision, Identification, VerificationResult};
pub use error::Error;
pub use failure::{EnrollmentFailure, SampleRejection, ScoringError};
pub use features::{Enrollment, Extracted, Features, Spooled};
pub use front_end::FrontEnd;
pub use pipeline::{Pipeline, TrainingCounters};
pub use policy::{DecisionPolicy, DecisionRule, OperatingPoint};
pub use probe::Probe;
pub use quality::Quality;
pub use reason::{QualityProblem, RejectionReason, UndecidedReason};
pub use speaker_id::SpeakerId;
pub use spool::Spool;
pub use store::Store;
pub use systems::{System, gmm_ubm, mixture, neural, vector};
pub use verifier::Verifier;
pub use {
    voxver_audio as audio, voxver_backend as backend, voxver_dsp as dsp,
    voxver_embedding as embedding, voxver_eval as eval, voxver_formant as formant,
    voxver_gmm as gmm,
};
