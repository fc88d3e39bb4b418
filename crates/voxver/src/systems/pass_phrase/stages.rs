//! The pipeline that the settings describe.

use super::backend::PassPhraseBackend;
use super::extractor::TakeExtractor;
use crate::formant::Updating;
use crate::pipeline::stages::Stages;
use crate::policy::DecisionPolicy;
use crate::systems::vector::Settings;

/// docs/pass-phrase.md says how it was fitted.
const THRESHOLD: f64 = 18.0;

/// The policy holds only for the likelihood ratios of updating method 6.
pub(crate) fn create_stages(settings: &Settings) -> Stages<TakeExtractor, PassPhraseBackend> {
    let load_policy = || {
        DecisionPolicy::parse_built_in(
            include_str!("../../../policies/pass-phrase.toml"),
            THRESHOLD,
        )
    };
    let policy = (settings.reference.updating == Updating::Guarded).then(load_policy);
    Stages::new(TakeExtractor, PassPhraseBackend { settings: settings.clone() }, policy)
}
