#![doc = include_str!("../README.md")]

mod construction;
mod distance;
mod error;
mod population;
mod reference;
mod robust;
mod scorer;
mod scoring;
mod settings;
mod template;
mod threshold;
mod updating;
mod verifier;

pub use construction::{Construction, construct};
pub use error::{EnrollmentFailure, Error};
pub use robust::median;
pub use scoring::Scoring;
pub use settings::Settings;
pub use threshold::Threshold;
pub use updating::Updating;
pub use verifier::{EnrolledReference, Enrollment, Verifier};
