//! Training: the settings, the EM loop and the one-step updates.

use ndarray::ArrayView2;

use crate::frames::Frames;
use crate::update::{Fit, extrapolate_mixture, run_m_step};
use crate::{Covariance, Error, MAX_COMPONENTS, Mixture, Shape, Statistics, kmeans};

/// The configuration of GMM training: k-means initialisation, then expectation-maximisation (EM).
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Training {
    /// The number of Gaussians.
    pub components: usize,
    /// Which entries of each covariance matrix are modelled.
    pub covariance: Covariance,
    /// The maximum number of EM iterations. With 0, the mixture is that of the k-means clusters.
    pub iterations: usize,
    /// EM stops once an iteration gains less log-likelihood than this, in nats per frame.
    pub tolerance: f64,
    /// Whether k-means and EM use Nesterov momentum. Where EM is slow, this needs fewer iterations
    /// to reach the same likelihood.
    pub momentum: bool,
    /// The minimum variance of a component, as a fraction of the global variance.
    pub variance_floor: f64,
    /// Seeds the ChaCha8 generator that picks the first k-means centres.
    pub seed: u64,
}

impl Default for Training {
    fn default() -> Self {
        Self {
            components: 32,
            covariance: Covariance::Diagonal,
            iterations: 100,
            tolerance: 1e-3,
            momentum: true,
            variance_floor: 1e-3,
            seed: 0,
        }
    }
}

impl Training {
    /// Checks that every setting is in its range. The other methods do this first.
    pub fn check(&self) -> Result<(), Error> {
        let Self { components, tolerance, variance_floor: floor, .. } = *self;
        let is_valid = (1..=MAX_COMPONENTS).contains(&components);
        Error::require(is_valid, "components", components as f64, "from 1 to 8192")?;
        let is_valid = (0.0..f64::INFINITY).contains(&tolerance);
        Error::require(is_valid, "tolerance", tolerance, "finite and at least 0")?;
        Error::require((0.0..=1.0).contains(&floor), "variance_floor", floor, "from 0 to 1")
    }

    /// Trains a mixture on all the frames of `recordings`, each frames × dimensions.
    ///
    /// The same frames and seed give the same bytes at any thread count.
    pub fn fit(&self, recordings: &[ArrayView2<f32>]) -> Result<Fit, Error> {
        self.check()?;
        let Self { components, covariance, .. } = *self;
        let dimension = recordings.first().map_or(0, |frames| frames.ncols());
        let frames = Frames::new(recordings, dimension)?;
        if frames.len() < components {
            return Err(Error::TooFewFrames { frames: frames.len(), components });
        }
        let shape = Shape { components, dimension, covariance }.check_limits()?;

        let clusters = kmeans::fit_kmeans(&frames, shape, self.seed, |streak_length| {
            self.compute_momentum(streak_length)
        })?;
        let initial_model = Fit { iterations: 0, ..run_m_step(&clusters, self.variance_floor)? };
        self.run_em(initial_model, |mixture| mixture.kernel().accumulate_statistics(&frames))
    }

    /// Runs EM from `initial_model` on more frames than fit in memory. `accumulate_statistics` is
    /// the E-step: it reads them in batches and [adds](Statistics::add) their
    /// [statistics](Mixture::statistics).
    pub fn refine<E: From<Error>>(
        &self,
        initial_model: Mixture,
        accumulate_statistics: impl FnMut(&Mixture) -> Result<Statistics, E>,
    ) -> Result<Fit, E> {
        self.check()?;
        let initial_model = Fit {
            mixture: initial_model,
            iterations: 0,
            converged: false,
            reseeded: 0,
            floored: 0,
        };
        self.run_em(initial_model, accumulate_statistics)
    }

    fn run_em<E: From<Error>>(
        &self,
        mut fit: Fit,
        mut accumulate_statistics: impl FnMut(&Mixture) -> Result<Statistics, E>,
    ) -> Result<Fit, E> {
        let mut previous_log_likelihood = f64::NEG_INFINITY;
        // The previous estimate, and the number of consecutive improving steps.
        let (mut previous_mixture, mut streak_length) = (None, 0);
        while fit.iterations < self.iterations && !fit.converged {
            let momentum = self.compute_momentum(streak_length);
            let extrapolate_from = |previous_mixture| {
                extrapolate_mixture(&previous_mixture, &fit.mixture, momentum, self.variance_floor)
                    .ok()
            };
            let extrapolated_mixture =
                previous_mixture.take().filter(|_| momentum > 0.0).and_then(extrapolate_from);
            let statistics =
                accumulate_statistics(extrapolated_mixture.as_ref().unwrap_or(&fit.mixture))?;
            let log_likelihood = statistics.log_likelihood() / statistics.frames();
            fit.iterations += 1;
            if extrapolated_mixture.is_some() && log_likelihood < previous_log_likelihood {
                // The extrapolation lowered the likelihood, so restart from the estimate.
                streak_length = 0;
                continue;
            }
            let step = self.reestimate(&fit.mixture, &statistics)?;
            let is_stalled = (log_likelihood - previous_log_likelihood).abs() < self.tolerance;
            streak_length = if is_stalled || step.reseeded > 0 { 0 } else { streak_length + 1 };
            (previous_mixture, previous_log_likelihood) = (Some(fit.mixture), log_likelihood);
            fit = Fit {
                iterations: fit.iterations,
                // A slight overshoot also stalls, so only a step without momentum shows
                // convergence.
                converged: is_stalled && extrapolated_mixture.is_none() && step.reseeded == 0,
                reseeded: fit.reseeded + step.reseeded,
                ..step
            };
        }
        let Fit { iterations, converged, reseeded, floored, .. } = fit;
        tracing::debug!(
            iterations,
            converged,
            reseeded,
            floored,
            "trained {}",
            fit.mixture.shape()
        );
        Ok(fit)
    }

    /// Nesterov's momentum coefficient after `streak_length` consecutive improving steps.
    fn compute_momentum(&self, streak_length: usize) -> f64 {
        if self.momentum {
            streak_length.saturating_sub(1) as f64 / (streak_length + 2) as f64
        } else {
            0.0
        }
    }

    /// The M-step, Zhang and Zhu's eq. 4, 8 and 9: the mixture that succeeds `previous`, given
    /// statistics of its shape. Of the settings, only the variance floor applies.
    pub fn reestimate(&self, previous: &Mixture, statistics: &Statistics) -> Result<Fit, Error> {
        self.check()?;
        statistics.require_shape(previous.shape())?;
        run_m_step(statistics, self.variance_floor)
    }

    /// Zhang and Zhu's real-time update of the global speaker model, eq. 10–12: one M-step on
    /// `(1 - rho) * all_speakers + rho * new_speaker`, with `rho` from 0 to 1.
    ///
    /// `all_speakers` includes the new speaker. The paper reaccumulates it under `previous`;
    /// summing statistics stored at each enrollment makes the cost independent of the speaker
    /// count.
    pub fn real_time_update(
        &self,
        previous: &Mixture,
        all_speakers: &Statistics,
        new_speaker: &Statistics,
        rho: f64,
    ) -> Result<Fit, Error> {
        Error::require((0.0..=1.0).contains(&rho), "rho", rho, "from 0 to 1")?;
        let (mut combined_statistics, mut new_speaker) =
            (all_speakers.clone(), new_speaker.clone());
        combined_statistics.scale(1.0 - rho);
        new_speaker.scale(rho);
        combined_statistics.add(&new_speaker)?;
        self.reestimate(previous, &combined_statistics)
    }
}
