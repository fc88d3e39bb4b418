#![doc = include_str!("../README.md")]

mod adaptation;
mod error;
mod frames;
#[cfg(feature = "linalg")]
mod full;
mod gaussian;
mod kernel;
mod kmeans;
mod mixture;
#[cfg(feature = "linalg")]
mod session;
mod shape;
mod statistics;
mod supervector;
mod training;
mod update;

pub use adaptation::CentredStatistics;
pub use error::Error;
pub use mixture::Mixture;
#[cfg(feature = "linalg")]
pub use session::{SessionSubspace, SessionTraining};
pub use shape::{Covariance, MAX_COMPONENTS, MAX_DIMENSION, MAX_PARAMETERS, Shape};
pub use statistics::Statistics;
pub use supervector::{dot, dots};
pub use training::Training;
pub use update::Fit;

// Gives the unit tests the LAPACK that a program would bring.
#[cfg(all(test, feature = "linalg"))]
use voxver_lapack as _;
