//! Voice activity detection (VAD).
//!
//! The voicing VAD finds voiced frames above the noise floor ([`energy`]), measures how they vary
//! over time ([`dynamics`]), and keeps those that vary like speech, with their neighbours.

mod dynamics;
mod energy;
mod profile;

use self::energy::estimate_frame_snr;
pub(crate) use self::energy::mask_within_range;
use crate::front_end::FrontEnd;

/// The minimum ratio of frame energy to the noise floor: 3 dB.
const MIN_SNR: f64 = 2.0;

/// The maximum distance from voicing of a sound in the same word, such as a consonant cluster or a
/// creaky syllable.
const MAX_VOICING_DISTANCE_SECONDS: f64 = 0.4;

/// Kept on each side of active frames, since speech decays into the noise. It also bridges stop
/// closures.
const HANGOVER_SECONDS: f64 = 0.04;

/// Returns the speech mask of [`Voicing`](crate::SpeechDetector::Voicing). `energies` are the
/// frames' mean squares.
pub(crate) fn detect_speech_by_voicing(
    settings: &FrontEnd,
    samples: &[f32],
    energies: &[f64],
) -> Vec<bool> {
    let rate = f64::from(settings.sample_rate);
    let step = settings.step() as f64 / rate;
    let seconds_to_frames = |seconds: f64| (seconds / step).round() as usize;
    let time_to_frame = |time: f64| {
        let start = time - settings.frame_length() as f64 / rate / 2.0;
        seconds_to_frames(start).min(energies.len() - 1)
    };
    if energies.is_empty() {
        return Vec::new();
    }
    let in_range = mask_within_range(energies, settings.speech_range_db);
    let snr = estimate_frame_snr(energies, step);

    let is_candidate = |time| in_range[time_to_frame(time)] && snr[time_to_frame(time)] > MIN_SNR;
    let mut is_voiced = vec![false; energies.len()];
    for time in dynamics::find_voiced_times(samples, rate, is_candidate) {
        is_voiced[time_to_frame(time)] = true;
    }

    let is_near_voicing =
        dilate(&is_voiced, seconds_to_frames(MAX_VOICING_DISTANCE_SECONDS)).into_iter();
    let is_active: Vec<bool> = is_near_voicing
        .zip(snr)
        .map(|(is_near_voicing, snr)| is_near_voicing && snr > MIN_SNR)
        .collect();
    let is_speech = dilate(&is_active, seconds_to_frames(HANGOVER_SECONDS)).into_iter();
    is_speech.zip(in_range).map(|(is_speech, in_range)| is_speech && in_range).collect()
}

/// Sets every element within `radius` of a set element.
fn dilate(mask: &[bool], radius: usize) -> Vec<bool> {
    let mut dilated_mask = vec![false; mask.len()];
    for index in (0..mask.len()).filter(|&index| mask[index]) {
        dilated_mask[index.saturating_sub(radius)..mask.len().min(index + radius + 1)].fill(true);
    }
    dilated_mask
}
