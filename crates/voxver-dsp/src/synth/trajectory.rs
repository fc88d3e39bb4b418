//! The content of an utterance: a timed sequence of articulations.

use std::array::from_fn;

use rand::RngExt;

use super::math::{Generator, interpolate, perturb};
use super::parameters::VoiceParameters;
use super::vowel::Vowel;

/// F1 to F3 of labial, alveolar and velar closures, in Hz.
const CLOSURE_FORMANTS: [[f64; 3]; 3] =
    [[250.0, 900.0, 2200.0], [250.0, 1700.0, 2600.0], [280.0, 1950.0, 2350.0]];

/// The spectral peaks of /ʃ/ and /s/.
const FRICATION_PEAKS_HZ: [f64; 2] = [3000.0, 5500.0];

/// The state of the speech organs at one instant. Resonances are in Hz before the voice's scale.
#[derive(Debug, Clone, Copy)]
pub(super) struct Articulation {
    pub(super) formants: [f64; 3],
    /// In Hz.
    pub(super) pitch: f64,
    /// The amplitude of the glottal source; about 1 in a vowel.
    pub(super) voicing: f64,
    /// The amplitude of the fricative noise.
    pub(super) frication: f64,
    /// The spectral peak of that noise.
    pub(super) frication_hz: f64,
}

/// Articulations at ascending times, in seconds from 0, with interpolation between them.
pub(super) struct Trajectory(Vec<(f64, Articulation)>);

impl Trajectory {
    /// The articulation at `time`, which must be before the end.
    pub(super) fn interpolate_at(&self, time: f64) -> Articulation {
        let next = self.0.partition_point(|&(start, _)| start <= time);
        let ((start, from), (end, to)) = (self.0[next - 1], self.0[next]);
        let elapsed_fraction = (time - start) / (end - start);
        // Smoothstep interpolation models the inertia of the articulators.
        let fraction = elapsed_fraction * elapsed_fraction * (3.0 - 2.0 * elapsed_fraction);
        Articulation {
            formants: from_fn(|k| interpolate(from.formants[k], to.formants[k], fraction)),
            pitch: interpolate(from.pitch, to.pitch, fraction),
            voicing: interpolate(from.voicing, to.voicing, fraction),
            frication: interpolate(from.frication, to.frication, fraction),
            frication_hz: interpolate(from.frication_hz, to.frication_hz, fraction),
        }
    }

    pub(super) fn end(&self) -> f64 {
        self.0.last().map_or(0.0, |&(time, _)| time)
    }

    fn add_transition(&mut self, seconds: f64, to: Articulation) {
        self.0.push((self.end() + seconds, to));
    }
}

fn articulate_vowel(parameters: &VoiceParameters, vowel: Vowel) -> Articulation {
    let formants = parameters.vowels[vowel as usize];
    Articulation {
        formants,
        pitch: parameters.pitch,
        voicing: 1.0,
        frication: 0.0,
        frication_hz: FRICATION_PEAKS_HZ[0],
    }
}

/// One vowel, held for `seconds`.
pub(super) fn plan_sustained_vowel(
    parameters: &VoiceParameters,
    vowel: Vowel,
    seconds: f64,
) -> Trajectory {
    let articulation = articulate_vowel(parameters, vowel);
    Trajectory(vec![(0.0, articulation), (seconds, articulation)])
}

/// At least `seconds` of phrases, with pauses between them.
pub(super) fn plan_random_speech(
    parameters: &VoiceParameters,
    seconds: f64,
    rng: &mut Generator,
) -> Trajectory {
    let mut trajectory = Trajectory(vec![(0.0, articulate_silence(parameters))]);
    while trajectory.end() < seconds {
        let syllable_count = rng.random_range(4..12);
        add_phrase(&mut trajectory, parameters, &vec![None; syllable_count], rng);
    }
    trajectory
}

/// A syllable for each of the `vowels`, between pauses.
pub(super) fn plan_phrase(
    parameters: &VoiceParameters,
    vowels: &[Vowel],
    rng: &mut Generator,
) -> Trajectory {
    let mut trajectory = Trajectory(vec![(0.0, articulate_silence(parameters))]);
    trajectory.add_transition(perturb(rng, 0.15, 0.4), articulate_silence(parameters));
    add_phrase(
        &mut trajectory,
        parameters,
        &vowels.iter().copied().map(Some).collect::<Vec<_>>(),
        rng,
    );
    trajectory
}

fn articulate_silence(parameters: &VoiceParameters) -> Articulation {
    Articulation { voicing: 0.0, ..articulate_vowel(parameters, Vowel::Hut) }
}

/// Adds syllables, over which the pitch falls, and a pause.
fn add_phrase(
    trajectory: &mut Trajectory,
    parameters: &VoiceParameters,
    vowels: &[Option<Vowel>],
    rng: &mut Generator,
) {
    for (syllable, &vowel) in vowels.iter().enumerate() {
        let declination =
            interpolate(1.12, 0.88, syllable as f64 / (vowels.len() - 1).max(1) as f64);
        add_syllable(trajectory, parameters, vowel, parameters.pitch * declination, rng);
    }
    trajectory.add_transition(0.08, articulate_silence(parameters));
    trajectory.add_transition(perturb(rng, 0.15, 0.4), articulate_silence(parameters));
}

/// Adds a consonant and a vowel, at about `pitch`. Both are drawn at random, unless a `vowel` is
/// given: that always has the same consonant.
fn add_syllable(
    trajectory: &mut Trajectory,
    parameters: &VoiceParameters,
    vowel: Option<Vowel>,
    pitch: f64,
    rng: &mut Generator,
) {
    let choose_index = |rng: &mut Generator, choice_count: usize| {
        vowel.map_or_else(
            || rng.random_range(0..choice_count),
            |vowel| vowel as usize % choice_count,
        )
    };
    let target = articulate_vowel(parameters, Vowel::ALL[choose_index(rng, Vowel::ALL.len())]);
    let frication_hz = FRICATION_PEAKS_HZ[choose_index(rng, FRICATION_PEAKS_HZ.len())];
    let frication_hz = perturb(rng, frication_hz, 0.06);
    let [onset, offset] = [1.0, 0.8].map(|loudness| Articulation {
        formants: target.formants.map(|formant| perturb(rng, formant, 0.04)),
        pitch: perturb(rng, pitch, 0.06),
        voicing: perturb(rng, loudness, 0.25),
        frication: 0.0,
        frication_hz,
    });
    let closure = Articulation {
        formants: CLOSURE_FORMANTS[choose_index(rng, CLOSURE_FORMANTS.len())],
        ..onset
    };
    let (consonant, hold_seconds) = match choose_index(rng, 4) {
        0 => (Articulation { voicing: 0.0, frication: perturb(rng, 0.25, 0.3), ..closure }, 0.06), // fricative
        1 => (Articulation { voicing: 0.0, ..closure }, 0.03), // stop
        _ => (Articulation { voicing: 0.4, ..closure }, 0.02), // sonorant
    };
    for (seconds, articulation) in
        [(0.04, consonant), (hold_seconds, consonant), (0.045, onset), (0.1, offset)]
    {
        trajectory
            .add_transition(perturb(rng, seconds * parameters.duration_scale, 0.25), articulation);
    }
}
