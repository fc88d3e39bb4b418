//! The voicing VAD, on synthetic speech and on non-speech sounds.

#[path = "../examples/vad_false_alarms/sounds.rs"]
mod sounds;

use voxver_dsp::augment::Degradation;
use voxver_dsp::synth::{Sex, Voice};
use voxver_dsp::{FrontEnd, Kind, SpeechDetector};

use self::sounds::{SOUNDS, render_sound};

fn count_speech_frames(
    speech_detector: SpeechDetector,
    samples: &[f32],
    sample_rate: u32,
) -> usize {
    let plain_front_end = FrontEnd::plain(Kind::Lpcc);
    let front_end =
        FrontEnd { speech_detector, speech_range_db: 40.0, sample_rate, ..plain_front_end };
    front_end.features(samples).unwrap().nrows()
}

fn count_voicing_vad_frames(samples: &[f32]) -> usize {
    count_speech_frames(SpeechDetector::Voicing, samples, 16_000)
}

fn synthesise_speech(seed: u64, seconds: f64, sample_rate: u32) -> Vec<f32> {
    let sex = [Sex::Male, Sex::Female][seed as usize % 2];
    Voice::new(seed, sex).speak(seed, seconds, sample_rate)
}

fn create_noise_degradation(snr_db: f64) -> Degradation {
    Degradation { snr_db: Some(snr_db), ..Degradation::default() }
}

#[test]
fn voicing_vad_rejects_most_non_speech() {
    let mut false_alarms = Vec::new();
    for (name, generator) in SOUNDS {
        for seed in 0..4 {
            let mut samples = render_sound(generator, seed);
            create_noise_degradation(40.0).apply(&mut samples, 16_000, seed).unwrap();
            assert!(count_speech_frames(SpeechDetector::Energy, &samples, 16_000) > 0);
            if count_voicing_vad_frames(&samples) > 0 {
                false_alarms.push((name, seed));
            }
        }
    }
    // A few do pass, as docs/features.md says.
    assert!(false_alarms.len() <= 2, "{false_alarms:?}");
}

#[test]
fn voicing_vad_rejects_silence_and_short_fragments() {
    for length in [0, 1, 399, 400, 799, 800] {
        assert_eq!(
            count_voicing_vad_frames(&synthesise_speech(0, 1.0, 16_000)[2000..][..length]),
            0
        );
    }
    assert_eq!(count_voicing_vad_frames(&[0.25; 16_000]), 0);
}

#[test]
fn voicing_vad_keeps_degraded_speech() {
    let create_clean_condition = Degradation::default;
    for (degradation, rate, min_fraction) in [
        (create_clean_condition(), 16_000, 0.95),
        (create_clean_condition(), 44_100, 0.95),
        (Degradation { reverberation_seconds: 0.6, ..create_clean_condition() }, 16_000, 0.9),
        (Degradation { telephone: true, ..create_clean_condition() }, 8000, 0.9),
        // The weakest sounds are under the noise.
        (create_noise_degradation(10.0), 16_000, 0.8),
    ] {
        for (seed, seconds) in (0..6).zip([1.0, 1.0, 3.0].repeat(2)) {
            let mut samples = synthesise_speech(seed, seconds, rate);
            let expected = count_speech_frames(SpeechDetector::Energy, &samples, rate) as f64;
            degradation.apply(&mut samples, rate, seed).unwrap();
            let actual = count_speech_frames(SpeechDetector::Voicing, &samples, rate) as f64;
            assert!(
                actual >= min_fraction * expected,
                "{actual} of {expected}: {seed}, {degradation:?}"
            );
        }
    }
}

#[test]
fn voicing_vad_drops_noise_around_speech() {
    let mut samples =
        [vec![0.0; 48_000], synthesise_speech(1, 2.0, 16_000), vec![0.0; 48_000]].concat();
    create_noise_degradation(15.0).apply(&mut samples, 16_000, 0).unwrap();
    assert_eq!(count_speech_frames(SpeechDetector::Energy, &samples, 16_000), 798);
    assert!(
        (160..=220).contains(&count_voicing_vad_frames(&samples)),
        "{}",
        count_voicing_vad_frames(&samples)
    );
}

#[test]
fn voicing_vad_is_invariant_to_gain_offset_and_padding() {
    let samples = synthesise_speech(2, 2.0, 16_000);
    let attenuated_samples: Vec<f32> =
        samples.iter().map(|sample| sample / 256.0 + 0.125).collect();
    assert_eq!(count_voicing_vad_frames(&attenuated_samples), count_voicing_vad_frames(&samples));

    let silence = vec![0.0; 160_000];
    let padded_samples = [&silence[..], &samples, &silence].concat();
    // Two more frames overlap each end.
    assert!(
        count_voicing_vad_frames(&padded_samples).abs_diff(count_voicing_vad_frames(&samples)) <= 4
    );
}

#[test]
fn streaming_vad_matches_batch() {
    let front_end = FrontEnd { speech_detector: SpeechDetector::Voicing, ..FrontEnd::default() };
    let (samples, mut stream) = (synthesise_speech(3, 2.0, 16_000), front_end.stream().unwrap());
    assert!(samples.chunks(777).all(|chunk| stream.push(chunk).unwrap().is_empty()));
    let streamed_features = stream.finish();
    assert!(streamed_features.nrows() > 100);
    assert_eq!(streamed_features, front_end.features(&samples).unwrap());
}

#[test]
fn speech_mask_selects_rows_of_features() {
    let plain = FrontEnd::plain(Kind::Fbank);
    let samples = [vec![0.0; 8000], synthesise_speech(4, 2.0, 16_000)].concat();
    let all_frames = plain.features(&samples).unwrap();
    for speech_detector in [SpeechDetector::None, SpeechDetector::Energy, SpeechDetector::Voicing] {
        let front_end = FrontEnd { speech_detector, ..plain.clone() };
        let mask = front_end.detect_speech(&samples).unwrap();
        assert_eq!(
            (mask.len(), mask[0]),
            (all_frames.nrows(), speech_detector == SpeechDetector::None)
        );
        let indices = Vec::from_iter((0..mask.len()).filter(|&index| mask[index]));
        assert_eq!(
            all_frames.select(ndarray::Axis(0), &indices),
            front_end.features(&samples).unwrap()
        );
    }
}
