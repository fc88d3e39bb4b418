//! The source and filter parameters of a synthetic speaker.

use std::array::from_fn;

use super::math::{Generator, perturb};
use super::tract::FORMANT_COUNT;
use super::vowel::Vowel;

/// The mean distance between a typical man's formants, in Hz.
pub(super) const TYPICAL_SPACING: f64 = 1000.0;

/// The bandwidth of each formant of a typical voice, in Hz.
const TYPICAL_BANDWIDTHS: [f64; FORMANT_COUNT] =
    [70.0, 90.0, 130.0, 180.0, 230.0, 290.0, 360.0, 440.0];

/// Sets a voice's typical pitch and the length of its vocal tract.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sex {
    /// A pitch near 205 Hz, and formants 16% above a man's.
    Female,
    /// A pitch near 115 Hz.
    Male,
}

/// The parameters of one speaker or session.
#[derive(Debug, Clone)]
pub(super) struct VoiceParameters {
    /// The mean pitch, in Hz.
    pub(super) pitch: f64,
    /// The fraction of each pitch period in which the glottis is open.
    pub(super) open_quotient: f64,
    /// The frequency above which the source loses a further 6 dB an octave, in Hz.
    pub(super) tilt: f64,
    /// The strength of the breath noise, relative to the voicing.
    pub(super) breathiness: f64,
    /// The factor on the length of every sound.
    pub(super) duration_scale: f64,
    /// The factor on every resonance; a shorter tract has a greater one.
    pub(super) scale: f64,
    /// F1 to F3 of each vowel, in Hz before `scale`.
    pub(super) vowels: [[f64; 3]; Vowel::ALL.len()],
    /// F4 and up, which do not move, in Hz before `scale`.
    upper_formants: [f64; FORMANT_COUNT - 3],
    /// The bandwidth of each formant, in Hz.
    pub(super) bandwidths: [f64; FORMANT_COUNT],
}

impl VoiceParameters {
    pub(super) fn from_sex(sex: Sex) -> Self {
        let (pitch, open_quotient, scale) = match sex {
            Sex::Female => (205.0, 0.62, 1.16),
            Sex::Male => (115.0, 0.52, 1.0),
        };
        Self {
            pitch,
            open_quotient,
            tilt: 3000.0,
            breathiness: 0.03,
            duration_scale: 1.0,
            scale,
            vowels: Vowel::ALL.map(Vowel::typical_formants),
            upper_formants: from_fn(|k| (k as f64 + 3.5) * TYPICAL_SPACING),
            bandwidths: TYPICAL_BANDWIDTHS,
        }
    }

    pub(super) fn sample_variation(&self, rng: &mut Generator, scale: f64) -> Self {
        let mut perturb = |value, log_std| perturb(rng, value, scale * log_std);
        Self {
            pitch: perturb(self.pitch, 0.12),
            open_quotient: perturb(self.open_quotient, 0.08),
            tilt: perturb(self.tilt, 0.35),
            breathiness: perturb(self.breathiness, 0.3),
            duration_scale: perturb(self.duration_scale, 0.25),
            scale: perturb(self.scale, 0.035),
            vowels: self.vowels.map(|vowel| vowel.map(|formant| perturb(formant, 0.03))),
            upper_formants: self.upper_formants.map(|formant| perturb(formant, 0.01)),
            bandwidths: self.bandwidths.map(|bandwidth| perturb(bandwidth, 0.15)),
        }
    }

    /// Every formant in Hz, when F1 to F3 before `scale` are `lower_formants`.
    pub(super) fn formants(&self, lower_formants: [f64; 3]) -> [f64; FORMANT_COUNT] {
        // The resonances of a tube never coincide, and their amplitudes would be infinite if they
        // did.
        const MIN_GAP_HZ: f64 = 200.0;
        let mut previous = 0.0;
        from_fn(|k| {
            let target = if k < 3 { lower_formants[k] } else { self.upper_formants[k - 3] };
            previous = target.max(previous + MIN_GAP_HZ);
            previous * self.scale
        })
    }
}
