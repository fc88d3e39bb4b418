//! The crate's error type.

use ndarray::{ArrayRef, Dimension};

use crate::shape::{MAX_COMPONENTS, MAX_DIMENSION, MAX_PARAMETERS, Shape};

/// Why a mixture could not be built, trained or scored. Indices count from zero.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields mean")]
pub enum Error {
    /// A setting is out of its range.
    #[error("{name} must be {expected}, but is {value}")]
    Setting { name: &'static str, value: f64, expected: &'static str },

    /// The mixture would be empty, or past a size limit.
    #[error(
        "a mixture of {shape} is outside the limits of 1 to {MAX_COMPONENTS} components, \
         1 to {MAX_DIMENSION} dimensions and {MAX_PARAMETERS} parameters"
    )]
    Size { shape: Shape },

    /// A parameter array's shape is inconsistent with the means.
    #[error("the {name} have shape {actual:?}, expected {expected:?}")]
    ParameterShape { name: &'static str, expected: Vec<usize>, actual: Vec<usize> },

    /// A component has an invalid parameter.
    #[error("component {component} has a {name} of {value}, which must be {expected}")]
    Parameter { component: usize, name: &'static str, value: f64, expected: &'static str },

    /// A covariance is not symmetric and positive definite.
    #[error("the covariance of component {component} is not symmetric and positive definite")]
    NotPositiveDefinite { component: usize },

    /// A component's variance is so small, relative to its distance from the others, that `f32`
    /// scoring would be inaccurate. Training never produces such a component.
    #[error(
        "component {component} lies {deviations:.3e} of its standard deviations from the \
         mixture's mean, and at most {limit} can be scored accurately; raise its variances"
    )]
    TooNarrow { component: usize, deviations: f64, limit: f64 },

    /// Statistics belong to a mixture of another shape.
    #[error("expected statistics of {expected}, but got statistics of {actual}")]
    StatisticsShape { expected: Shape, actual: Shape },

    /// A recording's frames have the wrong length.
    #[error("recording {recording} has frames of {actual} dimensions, expected {expected}")]
    Dimension { recording: usize, expected: usize, actual: usize },

    /// A frame contains NaN or an infinity.
    #[error("frame {frame} of recording {recording} has {value} in dimension {dimension}")]
    NotFinite { recording: usize, frame: usize, dimension: usize, value: f32 },

    /// Finite values overflowed in the likelihood computation.
    #[error("values as large as {magnitude:e} overflow single precision; scale the features down")]
    Overflow { magnitude: f64 },

    /// Training needs at least one frame for each component.
    #[error(
        "training {components} components requires at least {components} frames, but there are {frames}"
    )]
    TooFewFrames { frames: usize, components: usize },

    /// Statistics are empty, or were scaled by a negative or non-finite factor.
    #[error("cannot estimate a mixture from statistics with a frame count of {frames}")]
    NoStatistics { frames: f64 },

    /// Statistics or session directions are too large to solve for a session factor.
    #[error("the statistics or the session directions are too large for single precision")]
    SessionOverflow,
}

impl Shape {
    /// Fails with [`Error::Size`] if a size limit is exceeded.
    pub(crate) fn check_limits(self) -> Result<Self, Error> {
        let is_valid = (1..=MAX_COMPONENTS).contains(&self.components)
            && (1..=MAX_DIMENSION).contains(&self.dimension)
            && self.components * self.term_count() <= MAX_PARAMETERS;
        if is_valid { Ok(self) } else { Err(Error::Size { shape: self }) }
    }
}

impl Error {
    /// Fails with [`Error::Setting`] unless the setting is `is_valid`.
    pub(crate) fn require(
        is_valid: bool,
        name: &'static str,
        value: f64,
        expected: &'static str,
    ) -> Result<(), Self> {
        if is_valid { Ok(()) } else { Err(Self::Setting { name, value, expected }) }
    }

    pub(crate) fn require_shape(
        name: &'static str,
        actual: &[usize],
        expected: &[usize],
    ) -> Result<(), Self> {
        if actual == expected {
            return Ok(());
        }
        Err(Self::ParameterShape { name, expected: expected.to_vec(), actual: actual.to_vec() })
    }

    pub(crate) fn require_finite<D: Dimension>(
        name: &'static str,
        values: &ArrayRef<f32, D>,
    ) -> Result<(), Self> {
        // A fold has no early exit, so it vectorises.
        if values.fold(true, |all_finite, value| all_finite & value.is_finite()) {
            return Ok(());
        }
        let non_finite_value = values.iter().find(|value| !value.is_finite());
        non_finite_value.map_or(Ok(()), |&value| Self::require(false, name, value.into(), "finite"))
    }
}
