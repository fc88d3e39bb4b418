//! A synthetic speaker, with between-speaker and within-speaker variability.

use rand::{RngExt, SeedableRng};

use super::math::{Generator, perturb};
use super::parameters::{Sex, VoiceParameters};
use super::render::render;
use super::trajectory;
use super::vowel::Vowel;

/// Multipliers of the standard deviations in [`VoiceParameters::sample_variation`]. Their ratio sets
/// the difficulty of discriminating the speakers.
const BETWEEN_SPEAKER_SCALE: f64 = 1.0;
const WITHIN_SPEAKER_SCALE: f64 = 0.25;

/// A synthetic speaker. The same seeds give the same samples.
#[derive(Debug, Clone)]
pub struct Voice {
    key: [u8; 32],
    parameters: VoiceParameters,
}

impl Voice {
    /// Samples a speaker from `seed`.
    pub fn new(seed: u64, sex: Sex) -> Self {
        let mut rng = Generator::seed_from_u64(seed);
        rng.set_stream(sex as u64);
        Self {
            key: rng.random(),
            parameters: VoiceParameters::from_sex(sex)
                .sample_variation(&mut rng, BETWEEN_SPEAKER_SCALE),
        }
    }

    /// Synthesises random syllables for `seconds`, which must be finite, peaking at half of full
    /// scale.
    ///
    /// `seed` determines the syllables, intonation, background noise and session variability. Two
    /// voices with the same seed produce different syllables.
    pub fn speak(&self, seed: u64, seconds: f64, sample_rate: u32) -> Vec<f32> {
        let (parameters, noise_amplitude, mut rng) = self.sample_session(seed);
        let trajectory = trajectory::plan_random_speech(&parameters, seconds, &mut rng);
        render(&parameters, &trajectory, noise_amplitude, seconds, sample_rate, &mut rng)
    }

    /// Says a phrase with a syllable for each of the `vowels`, between short pauses.
    ///
    /// A vowel has the same consonant in every voice. `seed` picks the rest, as in
    /// [`speak`](Self::speak).
    pub fn say(&self, vowels: &[Vowel], seed: u64, sample_rate: u32) -> Vec<f32> {
        let (parameters, noise_amplitude, mut rng) = self.sample_session(seed);
        let trajectory = trajectory::plan_phrase(&parameters, vowels, &mut rng);
        render(&parameters, &trajectory, noise_amplitude, trajectory.end(), sample_rate, &mut rng)
    }

    /// Samples one session's parameters and noise amplitude, and returns the generator too.
    fn sample_session(&self, seed: u64) -> (VoiceParameters, f64, Generator) {
        let mut rng = Generator::from_seed(self.key);
        rng.set_stream(seed);
        let mut parameters = self.parameters.sample_variation(&mut rng, WITHIN_SPEAKER_SCALE);
        // Unlike the other parameters, speaking rate varies nearly as much within a speaker as
        // between speakers.
        parameters.duration_scale = perturb(&mut rng, parameters.duration_scale, 0.2);
        (parameters, perturb(&mut rng, 0.003, 0.5), rng)
    }

    /// Holds `vowel` for `seconds` at a steady pitch and with no background noise, peaking at half
    /// of full scale. Its formants are those that [`formants`](Self::formants) gives.
    pub fn sustain(&self, vowel: Vowel, seconds: f64, sample_rate: u32) -> Vec<f32> {
        let trajectory = trajectory::plan_sustained_vowel(&self.parameters, vowel, seconds);
        let mut rng = Generator::from_seed(self.key);
        render(&self.parameters, &trajectory, 0.0, seconds, sample_rate, &mut rng)
    }

    /// This speaker's F1, F2 and F3 for `vowel`, in Hz.
    pub fn formants(&self, vowel: Vowel) -> [f64; 3] {
        let [f1, f2, f3, ..] = self.parameters.formants(self.parameters.vowels[vowel as usize]);
        [f1, f2, f3]
    }
}
