//! Recorded noises, impulse responses and codecs as conditions.

use voxver::audio::{Audio, read};
use voxver::dsp::augment::{add_recorded_noise, apply_impulse_response, transcode_gsm};

use crate::scratch::{TestWorkspace, assert_contains_all};

const SETS: &str = "systems = ['gmm-ubm']\ndata = { enroll = 'enroll', test = 'test' }\n";
const CONDITION: &str = "[conditions.test]
    impulse_responses = 'room.wav'
    noises = 'noises'
    add.snr_db = 10
    codec = 'gsm'";

#[test]
fn condition_equals_audio_degraded_in_physical_order() {
    let scratch = TestWorkspace::new();
    for (voice, name) in (0..).zip(["a", "b"]) {
        scratch.write_speech(&format!("enroll/{name}/0.wav"), voice, 0, 3.0);
        scratch.write_speech(&format!("test/{name}/1.wav"), voice, 1, 2.0);
    }
    let response = [0.1, 0.9, 0.0, -0.4, 0.2];
    scratch.write_wav("room.wav", &response);
    let compute_scores = |config: &str| {
        scratch.write("x.toml", config);
        scratch.run_command(&["run", "x.toml"], 0);
        scratch.read_column("runs/x/scores/01-gmm-ubm.txt", 2)
    };
    // The second noise replaces the first under the same name, which the cache must notice.
    for period in [50, 77] {
        let noise = Vec::from_iter((0..999).map(|index| (index % period) as f32 / 100.0));
        scratch.write_wav("noises/hum.wav", &noise);
        for name in ["a", "b"] {
            let mut samples =
                read(scratch.path(&format!("test/{name}/1.wav"))).unwrap().into_samples();
            apply_impulse_response(&mut samples, &response).unwrap();
            add_recorded_noise(&mut samples, 16_000, 10.0, &noise).unwrap();
            let mut samples =
                Audio::new(samples, 16_000).unwrap().resampled(8000).unwrap().into_samples();
            transcode_gsm(&mut samples).unwrap();
            let audio = Audio::new(samples, 8000).unwrap().resampled(16_000).unwrap();
            scratch.write_wav(&format!("degraded/{name}/1.wav"), audio.samples());
        }
        let expected = compute_scores(&SETS.replace("'test'", "'degraded'"));
        assert_eq!(compute_scores(&format!("{SETS}{CONDITION}")), expected);
    }
}

#[test]
fn invalid_condition_is_rejected_with_its_line() {
    let scratch = TestWorkspace::with_speakers(&["a", "b"]);
    for (setting, expected) in [
        ("noises = 'speech'", "requires `add.snr_db`"),
        ("impulse_responses = 'absent'", "does not exist"),
        ("codec = 'gms'", "did you mean `gsm`"),
    ] {
        let message = scratch
            .run_expecting_error(&format!("data.corpus = 'speech'\nconditions.test.{setting}"));
        assert_contains_all(&message, &["x.toml:2", expected]);
    }
}
