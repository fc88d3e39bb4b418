//! Channel selection, and when the caller must select.

mod support;

use support::{build_float_wav, decode, generate_noise, generate_tone};
use voxver_audio::{ErrorKind, Reader};

const RATE: u32 = 8_000;
const SAMPLE_COUNT: usize = 4 * RATE as usize;

/// Noise in syllables of 150 ms and random loudness.
fn generate_speech_like(seed: u64) -> Vec<f32> {
    let loudness = generate_noise(seed + 100, SAMPLE_COUNT);
    generate_noise(seed, SAMPLE_COUNT)
        .iter()
        .enumerate()
        .map(|(n, x)| x * loudness[n / 1_200].powi(2))
        .collect()
}

fn scale_samples(samples: &[f32], gain: f32) -> Vec<f32> {
    samples.iter().map(|sample| gain * sample).collect()
}

#[test]
fn single_source_channel_is_selected_unchanged() {
    let voice = generate_speech_like(1);
    let delayed_voice = [&[0.0; 20], &voice[..SAMPLE_COUNT - 20]].concat();
    for (case, other_channel) in [
        ("a copy", voice.clone()),
        ("silence", vec![0.0; SAMPLE_COUNT]),
        ("a DC offset", vec![0.9; SAMPLE_COUNT]),
        ("noise", scale_samples(&generate_noise(2, SAMPLE_COUNT), 0.05)),
        ("hum", scale_samples(&generate_tone(50.0, RATE, SAMPLE_COUNT), 0.1)),
        ("opposite phase", scale_samples(&voice, -0.99)),
        ("a microphone further off", scale_samples(&delayed_voice, 0.5)),
    ] {
        for pair in [[voice.as_slice(), &other_channel], [&other_channel, &voice]] {
            assert!(
                decode(&build_float_wav(RATE, &pair)).expect(case).samples() == voice,
                "{case}"
            );
        }
    }
}

#[test]
fn two_sources_require_explicit_channel() {
    let (first_voice, second_voice) = (generate_speech_like(1), generate_speech_like(2));
    let first_turn = [&first_voice[..SAMPLE_COUNT / 2], &[0.0; SAMPLE_COUNT / 2]].concat();
    let second_turn = [&[0.0; SAMPLE_COUNT / 2], &second_voice[SAMPLE_COUNT / 2..]].concat();
    let add_crosstalk = |primary_channel: &[f32], other_channel: &[f32]| {
        primary_channel.iter().zip(other_channel).map(|(a, b)| a + 0.1 * b).collect()
    };
    for (left, right) in [
        (first_voice.clone(), second_voice.clone()),
        (first_voice, scale_samples(&second_voice, 0.1)),
        (add_crosstalk(&first_turn, &second_turn), add_crosstalk(&second_turn, &first_turn)),
        (first_turn, second_turn),
    ] {
        let file = build_float_wav(RATE, &[&left, &right]);
        let error = decode(&file).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::ChannelNeeded { channels: 2 }), "{error}");

        let read_channel =
            |channel| Reader { channel: Some(channel), ..Reader::default() }.decode(&file[..]);
        assert!(
            read_channel(0).unwrap().samples() == left
                && read_channel(1).unwrap().samples() == right
        );
        assert!(matches!(
            read_channel(2).unwrap_err().kind(),
            ErrorKind::NoSuchChannel { channels: 2 }
        ));
    }
}

#[test]
fn loudest_channel_is_selected_over_whole_recording() {
    // Ten minutes, where the choice of what to keep is made after nine.
    let voice = generate_speech_like(1).repeat(150);
    let attenuated_voice = scale_samples(&voice, 0.9);
    let mut late_louder_channel = scale_samples(&voice, 0.85);
    late_louder_channel[voice.len() / 20 * 19..].iter_mut().for_each(|sample| *sample *= 1.6);
    for (other_channel, loudest_channel) in
        [(&voice, &voice), (&late_louder_channel, &late_louder_channel)]
    {
        assert!(
            decode(&build_float_wav(RATE, &[&attenuated_voice, other_channel])).unwrap().samples()
                == loudest_channel
        );
    }
    let error = decode(&build_float_wav(RATE, &[&voice, &generate_speech_like(2).repeat(150)]))
        .unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::ChannelNeeded { channels: 2 }), "{error}");
}

#[test]
fn silent_and_short_files_need_no_explicit_channel() {
    for len in [0, 1, SAMPLE_COUNT] {
        let silence = vec![0.0; len];
        assert_eq!(
            decode(&build_float_wav(RATE, &[&silence, &silence])).unwrap().samples(),
            silence
        );
    }
}
