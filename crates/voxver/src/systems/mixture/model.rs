//! A mixture whose log-likelihoods a probe can cache.

use std::collections::HashMap;
use std::sync::Arc;

use ndarray::ArrayView2;

use crate::error::Error;
use crate::gmm::Mixture;
use crate::instance_id::InstanceId;

/// A probe's log-likelihood under each model that has evaluated it.
#[derive(Clone, Debug, Default)]
pub(crate) struct LikelihoodCache(HashMap<InstanceId, f64>);

impl LikelihoodCache {
    pub(super) fn evaluation_count(&self) -> usize {
        self.0.len()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Model {
    mixture: Arc<Mixture>,
    id: InstanceId,
}

impl Model {
    pub(super) fn new(mixture: Mixture) -> Self {
        Self { mixture: Arc::new(mixture), id: InstanceId::new() }
    }

    pub(super) fn mixture(&self) -> &Mixture {
        &self.mixture
    }

    /// log P(X | λ), over all the `frames` of the probe that owns `cache`.
    pub(super) fn compute_log_likelihood(
        &self,
        frames: ArrayView2<'_, f32>,
        cache: &mut LikelihoodCache,
    ) -> Result<f64, Error> {
        if let Some(&total) = cache.0.get(&self.id) {
            return Ok(total);
        }
        let total = self.mixture.log_likelihood(frames)?;
        cache.0.insert(self.id, total);
        Ok(total)
    }
}
