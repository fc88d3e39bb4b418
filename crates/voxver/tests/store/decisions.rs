//! The quality limits, and the checks for a second voice and for known audio.

use voxver::dsp::augment::Colour;
use voxver::store::Update;

use super::*;

fn cut_excerpt(name: &str, start_seconds: f64, seconds: f64) -> Vec<f32> {
    let samples = read_clip(name).resampled(16_000).unwrap().into_samples().into_iter();
    samples.skip((start_seconds * 16_000.0) as usize).take((seconds * 16_000.0) as usize).collect()
}

fn to_audio(samples: Vec<f32>) -> Audio {
    Audio::new(samples, 16_000).unwrap()
}

#[test]
fn audio_outside_a_limit_is_undecided_and_not_enrolled() {
    let TemporaryStore { store, directory: _directory, .. } = create_store(&["john"]);
    let limit_band = |audio: Audio| audio.resampled(4000).unwrap().resampled(16_000).unwrap();
    let result = store.verify("john", &limit_band(read_clip("john-3.opus")), None).unwrap();
    assert_eq!(
        (result.decision.as_str(), result.reason_code()),
        ("undecided", Some("insufficient_bandwidth"))
    );
    assert!((1800.0..2200.0).contains(&result.quality.unwrap().bandwidth_hz), "{result:?}");
    assert!(result.reason().unwrap().ends_with("kHz, minimum 3.0"));

    let error = store
        .enroll("linda", &read_samples("ljspeech").map(limit_band), IfEnrolled::Refuse)
        .unwrap_err();
    assert_eq!(error.code(), "insufficient_bandwidth");
}

#[test]
fn shared_noise_raises_the_threshold_and_lets_no_impostor_in() {
    let verify_impostor = |snr_db| {
        let add_noise = |name| {
            let mut samples = cut_excerpt(name, 0.0, 60.0);
            augment::add_noise(&mut samples, 16_000, snr_db, Colour::Pink, 0).unwrap();
            to_audio(samples)
        };
        let TemporaryStore { store, directory: _directory, .. } = create_store(&[]);
        store
            .enroll("john", &["john-1.m4a", "john-2.m4a"].map(add_noise), IfEnrolled::Refuse)
            .unwrap();
        store.verify("john", &add_noise("cori-3.opus"), None).unwrap()
    };
    let [quiet, noisy] = [60.0, 12.0].map(verify_impostor);
    assert!(noisy.threshold > quiet.threshold + 3.0, "{quiet:?} {noisy:?}");
    assert_eq!(noisy.reason_code(), Some("low_score"));
}

#[test]
fn excerpt_of_the_enrollment_is_rejected_at_any_gain_and_through_the_telephone() {
    let TemporaryStore { store, directory: _directory, .. } = create_store(&["john"]);
    for start_seconds in [0.0, 1.37, 3.1] {
        let excerpt = cut_excerpt("john-2.m4a", start_seconds, 2.5);
        let quiet = to_audio(excerpt.iter().map(|sample| 0.03 * sample).collect());
        for audio in [quiet, simulate_telephone(to_audio(excerpt))] {
            // No score could reject it.
            let (result, update) = store
                .verify_and_update("john", &audio, voxver::DecisionRule::Threshold(-99.0))
                .unwrap();
            assert_eq!(
                (result.reason_code(), update),
                (Some("known_audio"), Update::Duplicate),
                "{start_seconds}"
            );
        }
    }
}

#[test]
fn looped_clip_counts_once() {
    let TemporaryStore { store, directory: _directory, .. } = create_store(&[]);
    let looped = to_audio(cut_excerpt("john-1.m4a", 1.0, 2.0).repeat(12));
    assert_eq!(
        store.enroll("john", &[looped], IfEnrolled::Refuse).unwrap_err().code(),
        "insufficient_speech"
    );
}

#[test]
fn probe_with_a_second_voice_is_undecided_and_not_learnt() {
    let TemporaryStore { store, directory: _directory, .. } = create_store(&["john"]);
    let mixture =
        to_audio(["john-3.opus", "cori-3.opus"].map(|name| cut_excerpt(name, 0.0, 4.5)).concat());
    let (result, update) =
        store.verify_and_update("john", &mixture, voxver::DecisionRule::Threshold(-99.0)).unwrap();
    assert_eq!((result.reason_code(), update), (Some("second_voice"), Update::NotAccepted));
}

#[test]
fn enrollment_file_with_two_voices_is_refused() {
    let TemporaryStore { store, directory: _directory, .. } = create_store(&[]);
    let mixture = to_audio(
        ["john-1.m4a", "ljspeech-1.m4a"].map(|name| cut_excerpt(name, 0.0, 60.0)).concat(),
    );
    assert_eq!(
        store.enroll("pair", &[mixture], IfEnrolled::Refuse).unwrap_err().code(),
        "second_voice"
    );
}
