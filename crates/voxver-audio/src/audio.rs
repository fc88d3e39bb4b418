//! A recording in memory.

use std::sync::Arc;

use crate::bandwidth::{self, Band};
use crate::resample::{Resampler, resampled_len};
use crate::{Error, validation};

/// A mono recording: finite samples, with full scale at ±1, and their rate. Clones share
/// the samples.
#[derive(Clone, Debug, PartialEq)]
pub struct Audio {
    samples: Arc<Vec<f32>>,
    sample_rate: u32,
}

impl Audio {
    /// Wraps samples taken at `sample_rate` Hz. There may be none.
    ///
    /// # Errors
    ///
    /// A sample is NaN or infinite, or the rate or the duration is past the
    /// [`limits`](crate::limits).
    pub fn new(samples: Vec<f32>, sample_rate: u32) -> Result<Self, Error> {
        validation::check_sample_rate(sample_rate)?;
        validation::check_duration(samples.len() as u64, sample_rate)?;
        validation::check_finite(&samples, 0, sample_rate)?;
        Ok(Self::from_checked(samples, sample_rate))
    }

    /// The caller has made the checks of [`new`](Self::new).
    pub(crate) fn from_checked(mut samples: Vec<f32>, sample_rate: u32) -> Self {
        samples.shrink_to_fit();
        Self { samples: samples.into(), sample_rate }
    }

    /// The samples.
    pub fn samples(&self) -> &[f32] {
        &self.samples
    }

    /// The samples, without a copy unless a clone shares them.
    pub fn into_samples(self) -> Vec<f32> {
        Arc::unwrap_or_clone(self.samples)
    }

    /// The sample rate, in Hz.
    pub fn sample_rate(&self) -> u32 {
        self.sample_rate
    }

    /// The duration.
    pub fn seconds(&self) -> f64 {
        self.samples.len() as f64 / f64::from(self.sample_rate)
    }

    /// The same recording at `rate` Hz; free if that is its rate already.
    ///
    /// There is no delay: sample `n` of the result is the signal at `n / rate` seconds, for
    /// every such time before the end of the recording.
    ///
    /// # Errors
    ///
    /// The rate, or the size of the result, is past the [`limits`](crate::limits).
    pub fn resampled(self, rate: u32) -> Result<Self, Error> {
        if rate == self.sample_rate {
            return Ok(self);
        }
        let mut resampler = Resampler::new(self.sample_rate, rate)?;
        let len = resampled_len(self.samples.len() as u64, self.sample_rate, rate);
        let mut samples = Vec::new();
        validation::try_reserve(&mut samples, len.try_into().unwrap_or(usize::MAX))?;
        resampler.push(&self.samples, &mut samples);
        resampler.finish(&mut samples);
        Self::new(samples, rate)
    }

    /// The band that the recording really occupies, whatever its sample rate; `None` for
    /// silence, or a clip shorter than 32 ms.
    pub fn bandwidth(&self) -> Option<Band> {
        bandwidth::estimate_band(&self.samples, self.sample_rate)
    }
}
