//! A system that makes decisions, with its types erased.

use std::fmt;
use std::sync::Arc;

use super::extractor::Extractor;
use super::in_memory::{MemoryPipeline, create_memory_pipeline};
use super::stages::Stages;
use super::stored::StoredPipeline;
use super::stored_backend::StoredBackend;
use crate::audio_input::AudioInput;
use crate::decision::VerificationResult;
use crate::error::Error;
use crate::policy::{DecisionPolicy, DecisionRule, OperatingPoint};

/// The key of a store's settings that marks a pipeline from another crate, and holds its name.
pub(crate) const EXTERNAL_KEY: &str = "external";

/// An extractor, a back end and a decision policy, ready for a [`Store`](crate::Store) or a
/// [`Verifier`](crate::Verifier). Clones share them.
#[derive(Clone)]
pub struct Pipeline {
    pub(crate) stored: Arc<dyn StoredPipeline>,
    /// With an empty gallery.
    pub(crate) in_memory: Arc<dyn MemoryPipeline>,
    pub(crate) policy: DecisionPolicy,
    /// What a store records of the system, beside the extractor's bytes.
    pub(crate) settings: toml::Table,
}

impl Pipeline {
    /// Joins the stages of a system. A store records `name`, and afterwards opens only with a
    /// pipeline of that name and the same [extractor](Extractor::to_bytes).
    pub fn new<E: Extractor, B: StoredBackend<Extraction = E::Extraction>>(
        name: &str,
        extractor: E,
        backend: B,
        policy: DecisionPolicy,
    ) -> Self {
        let settings = toml::Table::from_iter([(EXTERNAL_KEY.to_owned(), name.into())]);
        Self::from_stages(settings, Stages::new(extractor, backend, Some(policy)))
            .expect("the stages have a policy")
    }

    /// It fails with [`Error::CannotDecide`] unless the stages have a policy.
    pub(crate) fn from_stages<E: Extractor, B: StoredBackend<Extraction = E::Extraction>>(
        settings: toml::Table,
        stages: Stages<E, B>,
    ) -> Result<Self, Error> {
        let (policy, stages) = (stages.policy.ok_or(Error::CannotDecide)?, Arc::new(stages));
        let in_memory = create_memory_pipeline(Arc::clone(&stages)).into();
        Ok(Self { stored: stages, in_memory, policy, settings })
    }

    /// Decides whether two recordings are of one speaker, at 1% of false accepts unless `rule` differs.
    /// The result's `speech_seconds` are those of the recording that has less.
    ///
    /// # Errors
    ///
    /// [`Error::Audio`], [`Error::CannotCompare`], or [`Error::Setting`] for a rate that is out of
    /// range.
    pub fn compare<'a>(
        &self,
        first: impl Into<AudioInput<'a>>,
        second: impl Into<AudioInput<'a>>,
        rule: impl Into<DecisionRule>,
    ) -> Result<VerificationResult, Error> {
        let point = OperatingPoint::from(self.policy).with_rule(rule)?;
        self.stored.compare([first.into(), second.into()], point)
    }

    /// The decision policy.
    pub fn policy(&self) -> DecisionPolicy {
        self.policy
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Pipeline");
        fields.field("settings", &self.settings).field("policy", &self.policy);
        fields.finish_non_exhaustive()
    }
}
