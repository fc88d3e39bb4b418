//! The synthetic voices are repeatable, and have the formants that they claim.

use std::f64::consts::TAU;

use ndarray::Axis;
use voxver_dsp::FrontEnd;
use voxver_dsp::synth::{Sex, Voice, Vowel};

/// The peaks of the mean LPC spectrum of `samples`, in Hz.
fn find_spectral_peaks(samples: &[f32], sample_rate: u32) -> Vec<f64> {
    let order = sample_rate as usize / 1000 + 2;
    let front_end = FrontEnd { sample_rate, order, cepstra: 128, ..FrontEnd::default() };
    let cepstrum = front_end.features(samples).unwrap().mean_axis(Axis(0)).unwrap();
    let compute_log_magnitude = |frequency_hz: f64| -> f64 {
        let angle = TAU * frequency_hz / f64::from(sample_rate);
        (1..=128).map(|n| f64::from(cepstrum[n - 1]) * (angle * n as f64).cos()).sum()
    };
    let spectrum: Vec<_> =
        (15..400).map(|n| f64::from(10 * n)).map(|f| (f, compute_log_magnitude(f))).collect();
    spectrum
        .array_windows()
        .filter(|[a, b, c]| a.1 < b.1 && b.1 > c.1)
        .map(|[_, b, _]| b.0)
        .collect()
}

#[test]
fn held_vowels_have_the_formants_claimed() {
    // Linear prediction pulls a formant towards the nearest harmonic: up to half the pitch away.
    for (sex, tolerance) in [(Sex::Male, 60.0), (Sex::Female, 105.0)] {
        for (seed, sample_rate) in [(0, 8_000), (1, 16_000), (2, 16_000), (3, 22_050)] {
            let voice = Voice::new(seed, sex);
            for vowel in Vowel::ALL {
                let peaks =
                    find_spectral_peaks(&voice.sustain(vowel, 0.2, sample_rate), sample_rate);
                for formant in voice.formants(vowel) {
                    assert!(
                        peaks.iter().any(|peak| (peak - formant).abs() < tolerance),
                        "{sex:?} {seed} {vowel:?}: {formant:.0} Hz is not among {peaks:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn the_seeds_decide_the_samples() {
    let synthesise_utterance =
        |voice, sex, utterance| Voice::new(voice, sex).speak(utterance, 0.5, 16_000);
    let first_utterance = synthesise_utterance(1, Sex::Male, 2);
    assert_eq!(first_utterance, synthesise_utterance(1, Sex::Male, 2));
    assert_ne!(first_utterance, synthesise_utterance(2, Sex::Male, 1));
    assert_ne!(first_utterance, synthesise_utterance(1, Sex::Male, 3));
    assert_ne!(first_utterance, synthesise_utterance(1, Sex::Female, 2));
}

#[test]
fn speech_has_the_length_asked_for_and_peaks_at_half_scale() {
    for (seed, sample_rate) in [1_000, 8_000, 16_000, 44_100, 192_000].into_iter().enumerate() {
        let samples = Voice::new(seed as u64, Sex::Female).speak(0, 1.5, sample_rate);
        assert_eq!(samples.len(), sample_rate as usize * 3 / 2);
        assert!(samples.iter().all(|sample| sample.abs() <= 0.5));
        assert!(samples.iter().any(|sample| sample.abs() == 0.5));
    }
}

#[test]
fn no_time_gives_no_samples() {
    let voice = Voice::new(0, Sex::Male);
    for seconds in [0.0, -1.0, f64::NAN] {
        assert!(voice.speak(0, seconds, 16_000).is_empty());
        assert!(voice.sustain(Vowel::Hod, seconds, 16_000).is_empty());
    }
}

#[test]
fn babble_is_mostly_speech_with_some_pauses() {
    for seed in 0..10 {
        let samples = Voice::new(seed, Sex::Male).speak(seed, 10.0, 16_000);
        let frames = FrontEnd::default().features(&samples).unwrap().nrows();
        assert!((650..950).contains(&frames), "{frames} of 998 frames are speech");
    }
}
