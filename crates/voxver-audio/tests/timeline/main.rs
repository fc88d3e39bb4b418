//! A decoded sample's index is its time in the recording.

mod damage;
mod edits;
mod joined;
mod matroska;
mod ogg;
#[path = "../support/mod.rs"]
mod support;

use std::ops::Range;

use voxver_audio::Audio;

use self::support::compute_snr;

/// The samples of `audio` from one time to another, in seconds.
fn slice_seconds(audio: &Audio, seconds: Range<f64>) -> &[f32] {
    let to_index = |time: f64| (time * f64::from(audio.sample_rate())).round() as usize;
    &audio.samples()[to_index(seconds.start)..to_index(seconds.end)]
}

/// Checks that `actual` is the `expected` signal, and that a shift by one sample fits it worse.
/// They need not be equal, since a predictive codec is slow to recover from a loss.
#[track_caller]
fn assert_aligned(actual: &[f32], expected: &[f32], context: &str) {
    assert_eq!(actual.len(), expected.len(), "{context}");
    let aligned_snr = compute_snr(actual, expected);
    let shifted_snr = compute_snr(&actual[1..], expected).max(compute_snr(actual, &expected[1..]));
    assert!(
        aligned_snr > shifted_snr.max(15.0),
        "{context}: {aligned_snr} dB, and {shifted_snr} dB shifted"
    );
}

fn is_silent(samples: &[f32]) -> bool {
    samples.iter().all(|&sample| sample == 0.0)
}

fn find_all(file: &[u8], needle: &[u8]) -> Vec<usize> {
    (0..file.len()).filter(|&index| file[index..].starts_with(needle)).collect()
}
