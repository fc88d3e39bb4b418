//! Enrolled speakers, kept in one SQLite file.

mod analysis;
mod calibration;
mod claims;
mod detection;
mod enrollment;
mod error;
mod file;
mod fingerprint;
mod format_1;
mod gallery;
mod handle;
mod pool;
mod recording;
mod results;
mod schema;
mod tables;
mod voices;

pub use self::enrollment::{EnrollmentOptions, IfEnrolled};
pub use self::error::Error;
pub use self::handle::Store;
pub use self::results::{Calibration, Change, Enrolled, ErrorCount, Speaker, Update};
