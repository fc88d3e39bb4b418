//! Distinguishes voiced speech from other periodic sounds by its variation over time.
//!
//! | Sound | Pitch | Harmonic amplitudes | Envelope | Repeats |
//! |---|---|---|---|---|
//! | Speech | varies | vary | varies | no |
//! | Hum, a beep, a struck or blown note | constant | | | |
//! | A note with vibrato | | | | yes |
//! | A siren | | constant | | |
//! | A drum, resonant noise | | | constant | |

use std::collections::VecDeque;

use fearless_simd::{Level, Simd, dispatch};

use super::profile::SpectralProfile;
use crate::framing::Window;
use crate::periodicity::{MAX_TONE_HZ, PeriodicityEstimator, WINDOW_SECONDS};
use crate::spectrum::SpectrumAnalyser;

/// The time from one spectrum to the next, in seconds.
const STEP_SECONDS: f64 = 0.02;

/// The minimum periodicity of a voiced spectrum, and that of at least one spectrum in a context.
const VOICED_THRESHOLD: f32 = 0.5;
const STRONGLY_VOICED_THRESHOLD: f32 = 0.6;

/// A larger change in log pitch over one step is the onset of a new sound.
const MAX_PITCH_CHANGE: f32 = 0.12;

/// A spectrum is compared with those up to this many steps away: two syllables, or three cycles of
/// vibrato.
const HISTORY_STEPS: usize = 25;

/// Spectra fewer steps apart have overlapping windows, and are similar in any sound.
const OVERLAP_STEPS: usize = 3;

/// Transitions are classified [`GROUP_SIZE`] at a time, from the [`CONTEXT_SIZE`] around them: one
/// long vowel is as stationary as a note, but two seconds of voiced speech are not.
const GROUP_SIZE: usize = 10;
const CONTEXT_SIZE: usize = 100;

/// The minimum of each measure in a speech-like [`Transition`]. Typical values in LibriSpeech, AN4
/// and speechocean762, clean or degraded, are 0.012, 0.32, 0.45 and 0.65.
const MIN_PITCH_CHANGE: f32 = 0.003;
const MIN_HARMONIC_CHANGE: f32 = 0.18;
const MIN_ENVELOPE_DISTANCE: f32 = 0.17;
const MIN_NEAREST_DISTANCE: f32 = 0.35;

/// The minimum amplitude below 700 Hz, where speech has harmonics and a siren has none.
const MIN_LOW_BAND_AMPLITUDE: f32 = 0.25;

/// The fraction of a full context that must be speech-like. It is low so that slow speech, and
/// speech over music, pass.
const MIN_SPEECH_LIKE_FRACTION: f32 = 0.2;

/// A voiced spectrum that later ones are compared with.
struct HistoryEntry {
    step: usize,
    period: f32,
    profile: SpectralProfile,
    /// The index of the transition that ends at this spectrum.
    transition: Option<usize>,
}

impl HistoryEntry {
    /// The change in log pitch to `period`, if that continues this sound at the next step.
    fn compute_pitch_change(&self, step: usize, period: f32) -> Option<f32> {
        let ratio = (period / self.period).max(self.period / period);
        // A period is often found at a multiple of itself.
        let pitch_change = (ratio / ratio.round()).ln().abs();
        (step == self.step + 1 && pitch_change < MAX_PITCH_CHANGE).then_some(pitch_change)
    }
}

/// How a voiced sound changed over one step.
struct Transition {
    step: usize,
    periodicity: f32,
    /// The absolute change in log pitch.
    pitch_change: f32,
    /// The distance between harmonic amplitudes, unless the period was found at another multiple.
    harmonic_change: Option<f32>,
    /// The mean distance to the envelopes in the history.
    envelope_distance: f32,
    /// The distance to the most similar spectrum within the history length, before or after.
    nearest_distance: f32,
    /// The amplitude in the two lowest bands of the envelope.
    low_band_amplitude: f32,
}

impl Transition {
    /// Whether every measure varies. Other sounds keep at least one constant.
    fn is_speech_like(&self) -> bool {
        self.pitch_change > MIN_PITCH_CHANGE
            && self
                .harmonic_change
                .is_none_or(|harmonic_change| harmonic_change > MIN_HARMONIC_CHANGE)
            && self.envelope_distance > MIN_ENVELOPE_DISTANCE
            && self.nearest_distance > MIN_NEAREST_DISTANCE
            && self.low_band_amplitude > MIN_LOW_BAND_AMPLITUDE
    }
}

/// Returns the times, in seconds, of voiced speech. Only times that pass `is_candidate` are
/// analysed.
pub(super) fn find_voiced_times(
    samples: &[f32],
    rate: f64,
    is_candidate: impl Fn(f64) -> bool,
) -> Vec<f64> {
    let transitions =
        dispatch!(Level::new(), simd => compute_transitions(simd, samples, rate, is_candidate));
    let mut times = Vec::new();
    for (index, group) in transitions.chunks(GROUP_SIZE).enumerate() {
        let end = (index * GROUP_SIZE + (GROUP_SIZE + CONTEXT_SIZE) / 2)
            .max(CONTEXT_SIZE)
            .min(transitions.len());
        if is_speech(&transitions[end.saturating_sub(CONTEXT_SIZE)..end]) {
            times.extend(group.iter().map(|transition| step_to_time(transition.step)));
        }
    }
    times
}

fn step_to_time(step: usize) -> f64 {
    WINDOW_SECONDS / 2.0 + step as f64 * STEP_SECONDS
}

#[inline(always)]
fn compute_transitions<S: Simd>(
    simd: S,
    samples: &[f32],
    rate: f64,
    is_candidate: impl Fn(f64) -> bool,
) -> Vec<Transition> {
    let mut analyser = SpectrumAnalyser::new(Window::Hann, WINDOW_SECONDS, rate, MAX_TONE_HZ);
    let mut periodicity = PeriodicityEstimator::new(&analyser);
    let resolution = analyser.resolution();
    let step_count = ((samples.len() as f64 / rate - WINDOW_SECONDS) / STEP_SECONDS + 1.0) as usize;

    let mut transitions: Vec<Transition> = Vec::new();
    let mut history: VecDeque<HistoryEntry> = VecDeque::new();
    for step in (0..step_count).filter(|&step| is_candidate(step_to_time(step))) {
        let power = analyser.compute_power(samples, step_to_time(step));
        let voicing = periodicity.estimate(power);
        if voicing < VOICED_THRESHOLD {
            continue;
        }
        let period = periodicity.estimate_period();
        let current_profile = SpectralProfile::new(simd, power, period, resolution);
        while history
            .pop_front_if(|earlier_entry| step - earlier_entry.step > HISTORY_STEPS)
            .is_some()
        {}
        let (mut nearest_distance, mut envelope_distance_sum) = (1.0f32, 0.0);
        for earlier_entry in &history {
            envelope_distance_sum +=
                current_profile.envelope.distance(simd, &earlier_entry.profile.envelope);
            if step - earlier_entry.step >= OVERLAP_STEPS {
                let distance =
                    current_profile.amplitudes.distance(simd, &earlier_entry.profile.amplitudes);
                nearest_distance = nearest_distance.min(distance);
                if let Some(transition) = earlier_entry.transition {
                    transitions[transition].nearest_distance =
                        transitions[transition].nearest_distance.min(distance);
                }
            }
        }
        let mut transition = None;
        if let Some(last) = history.back()
            && let Some(pitch_change) = last.compute_pitch_change(step, period)
        {
            let same_multiple = (period / last.period).ln().abs() < MAX_PITCH_CHANGE;
            transition = Some(transitions.len());
            transitions.push(Transition {
                step,
                periodicity: voicing,
                pitch_change,
                harmonic_change: same_multiple
                    .then_some(current_profile.harmonics.distance(simd, &last.profile.harmonics)),
                envelope_distance: envelope_distance_sum / history.len() as f32,
                nearest_distance,
                low_band_amplitude: current_profile.low_band_amplitude(),
            });
        }
        history.push_back(HistoryEntry { step, period, profile: current_profile, transition });
    }
    transitions
}

/// Whether `transitions`, at most [`CONTEXT_SIZE`] of them, are from speech.
fn is_speech(transitions: &[Transition]) -> bool {
    // The statistics of a few syllables have a higher variance, so the threshold is lower.
    let min_fraction =
        MIN_SPEECH_LIKE_FRACTION * (transitions.len() as f32 / CONTEXT_SIZE as f32).sqrt();
    transitions.len() >= 2
        && transitions.iter().any(|transition| transition.periodicity > STRONGLY_VOICED_THRESHOLD)
        && compute_mean(transitions.iter().map(|transition| f32::from(transition.is_speech_like())))
            > min_fraction
        && compute_mean(transitions.iter().map(|transition| transition.envelope_distance))
            > MIN_ENVELOPE_DISTANCE
}

/// The mean, or 0 if there are no values.
fn compute_mean(values: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / f32::max(count, 1.0)
}
