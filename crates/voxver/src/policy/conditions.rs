//! The conditions of a claim, and the terms of a threshold that they give.

use serde::{Deserialize, Serialize};

use crate::quality::Quality;

/// What a back end knows of a claim's two sides. The default is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ClaimConditions {
    /// The speech in the template.
    pub enrollment_seconds: Option<f64>,
    /// Of the template's recordings. If it is unknown, they are taken to share the probe's.
    pub enrollment_quality: Option<Quality>,
    /// For the template and the probe, the log of how much more it resembles the model's training
    /// speakers than a typical one of them does.
    pub cohort_likeness: [f64; 2],
    /// For the template and the probe, how far its sounds are from those of the training speech.
    pub model_divergence: [f64; 2],
    /// Whether the system is text-dependent, and the probe lacks a part of the text.
    pub has_wrong_text: bool,
}

/// A score, with all that its threshold depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ScoredClaim {
    /// Higher means the same speaker.
    pub score: f64,
    /// The speech in the probe.
    pub speech_seconds: f64,
    /// Of the probe.
    pub quality: Option<Quality>,
    /// How many other enrolled speakers the score was normalised by.
    pub competitor_count: usize,
    /// Whether it was compared in the telephone band, or the probe lacks the top of wideband.
    pub narrowband: bool,
    /// The rest.
    pub conditions: ClaimConditions,
}

/// A term is a function of the conditions, with the name that a policy's file has for it.
type Term = (&'static str, fn(&ScoredClaim) -> f64);

/// A degradation has two terms. What both sides share of it raises non-target scores, and what only
/// one has lowers all scores.
pub(super) const TERMS: [Term; 15] = [
    ("constant", |_| 1.0),
    ("duration", |claim| claim.saturate_durations(1.5)),
    ("long_duration", |claim| claim.saturate_durations(8.0)),
    ("shared_noise", |claim| claim.compare_sides(measure_noise).shared),
    ("unshared_noise", |claim| claim.compare_sides(measure_noise).unshared),
    ("shared_reverberation", |claim| claim.compare_sides(measure_reverberation).shared),
    ("unshared_reverberation", |claim| claim.compare_sides(measure_reverberation).unshared),
    ("shared_lost_octaves", |claim| claim.compare_sides(count_lost_octaves).shared),
    ("unshared_lost_octaves", |claim| claim.compare_sides(count_lost_octaves).unshared),
    ("shared_high_pitch", |claim| claim.compare_sides(measure_high_pitch).shared),
    ("narrowband", |claim| claim.narrowband.into()),
    ("shared_narrowband", |claim| {
        claim.compare_sides(|quality| quality.is_narrowband().into()).shared
    }),
    ("small_gallery", |claim| (5.0 / (claim.competitor_count + 1) as f64).ln_1p()),
    ("cohort_likeness", |claim| claim.conditions.cohort_likeness.iter().sum::<f64>() / 2.0),
    ("shared_divergence", |claim| Sides::new(claim.conditions.model_divergence).shared),
];

pub(super) type Terms = [f64; TERMS.len()];

/// A measure that is 0 for clean speech, on the two sides of a claim.
struct Sides {
    shared: f64,
    unshared: f64,
}

impl Sides {
    fn new([left, right]: [f64; 2]) -> Self {
        Self { shared: left.min(right), unshared: (left - right).abs() }
    }
}

impl ScoredClaim {
    pub(super) fn compute_terms(&self) -> Terms {
        TERMS.map(|(_, compute_term)| compute_term(self))
    }

    /// From 0 to 1. A side with `half_seconds` of speech halves it.
    fn saturate_durations(&self, half_seconds: f64) -> f64 {
        let enrollment = self
            .conditions
            .enrollment_seconds
            .map_or(1.0, |seconds| saturate(seconds, half_seconds));
        enrollment * saturate(self.speech_seconds, half_seconds)
    }

    fn compare_sides(&self, measure: fn(Quality) -> f64) -> Sides {
        let sides = [self.quality, self.conditions.enrollment_quality.or(self.quality)];
        Sides::new(sides.map(|quality| quality.map_or(0.0, measure)))
    }
}

fn measure_noise(quality: Quality) -> f64 {
    ((30.0 - quality.snr_db) / 25.0).clamp(0.0, 1.0)
}

/// Dry speech is estimated at up to 0.1 s.
fn measure_reverberation(quality: Quality) -> f64 {
    saturate((quality.reverberation_seconds - 0.1).max(0.0), 0.5)
}

fn count_lost_octaves(quality: Quality) -> f64 {
    (8000.0 / quality.bandwidth_hz.max(1000.0)).log2()
}

/// It is 0 for most men, and 1 for most children.
fn measure_high_pitch(quality: Quality) -> f64 {
    ((quality.pitch_hz - 160.0) / 100.0).clamp(0.0, 1.0)
}

fn saturate(value: f64, half_value: f64) -> f64 {
    value / (value + half_value)
}
