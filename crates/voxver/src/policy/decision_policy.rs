//! All that a system decides by.

use serde::{Deserialize, Serialize};

use super::rule::DecisionRule;
use super::threshold_model::ThresholdModel;
use crate::quality::Quality;
use crate::reason::QualityProblem;

/// How a system turns a score and its conditions into a decision. It is data: those of the built-in
/// systems are TOML files in the crate's `policies/`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DecisionPolicy {
    /// The base threshold, to which the model adds a claim's conditions and the rate.
    #[serde(default)]
    pub threshold: f64,
    /// With fewer speakers enrolled, a claim is undecided.
    pub min_speaker_count: usize,
    /// With less speech in the probe, a claim is undecided.
    pub min_speech_seconds: f64,
    /// In a store, audio is known if at most this fraction of its fingerprint's bits differ from a
    /// stored one's. `None` turns that check off.
    pub max_fingerprint_distance: Option<f64>,
    /// Whether a store refuses to enroll a voice that it identifies as another speaker's.
    pub refuses_known_voice: bool,
    /// How a store finds a second voice in a recording. `None` turns that check off.
    pub second_voice: Option<SecondVoiceRules>,
    /// The range that the model was validated in.
    pub limits: Option<QualityLimits>,
    /// How the threshold moves.
    pub model: ThresholdModel,
}

/// A part of a recording is another voice if one of these rules rejects it. A stricter rule
/// catches more second voices, and refuses more honest recordings.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SecondVoiceRules {
    /// For a probe's windows, against the claimed speaker.
    pub claim: DecisionRule,
    /// For those of a recording that would update the template.
    pub update: DecisionRule,
    /// For an enrollment sample's windows, against one another.
    pub enrollment: DecisionRule,
    /// The same in the telephone band, where one speaker's windows differ more.
    pub narrowband_enrollment: DecisionRule,
}

/// Outside these, a claim is undecided and a recording is not enrolled.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct QualityLimits {
    /// The minimum of [`Quality::bandwidth_hz`].
    pub min_bandwidth_hz: f64,
    /// The maximum of [`Quality::low_cutoff_hz`].
    pub max_low_cutoff_hz: f64,
    /// The minimum of [`Quality::snr_db`].
    pub min_snr_db: f64,
    /// The maximum of [`Quality::reverberation_seconds`].
    pub max_reverberation_seconds: f64,
}

impl DecisionPolicy {
    /// A policy that accepts any score above `threshold`, whatever the conditions.
    pub fn from_threshold(threshold: f64) -> Self {
        Self {
            threshold,
            min_speaker_count: 0,
            min_speech_seconds: 0.0,
            max_fingerprint_distance: None,
            refuses_known_voice: false,
            second_voice: None,
            limits: None,
            model: ThresholdModel::default(),
        }
    }

    /// One of the files in `policies/`, with the system's base `threshold`.
    pub(crate) fn parse_built_in(text: &str, threshold: f64) -> Self {
        Self { threshold, ..toml::from_str(text).expect("the built-in policies are valid") }
    }

    /// The first measure that is outside the limits, if both are known.
    pub(crate) fn find_problem(&self, quality: Option<Quality>) -> Option<QualityProblem> {
        let (quality, limits) = quality.zip(self.limits)?;
        let Quality { bandwidth_hz, low_cutoff_hz, snr_db, reverberation_seconds: seconds, .. } =
            quality;
        let QualityLimits {
            min_bandwidth_hz,
            max_low_cutoff_hz,
            min_snr_db,
            max_reverberation_seconds: max_seconds,
        } = limits;
        let checks = [
            (
                bandwidth_hz < min_bandwidth_hz,
                QualityProblem::Bandwidth { bandwidth_hz, min_bandwidth_hz },
            ),
            (
                low_cutoff_hz > max_low_cutoff_hz,
                QualityProblem::LowCutoff { low_cutoff_hz, max_low_cutoff_hz },
            ),
            (snr_db < min_snr_db, QualityProblem::Noise { snr_db, min_snr_db }),
            (seconds > max_seconds, QualityProblem::Reverberation { seconds, max_seconds }),
        ];
        checks.into_iter().find_map(|(is_outside, problem)| is_outside.then_some(problem))
    }
}
