//! Systems of kind `neural`, on a tiny network and synthetic voices.

mod embedder;
mod scoring;
mod store;

use std::path::PathBuf;
use std::sync::LazyLock;

use tempfile::TempDir;
use voxver::audio::Audio;
use voxver::dsp::augment::transcode_gsm;
use voxver::dsp::synth::{Sex, Voice};
use voxver::neural::{BackendModel, Settings};
use voxver::{Enrollment, Features};

/// The first of the voices that a back end is fitted on.
const FIRST_TRAINING_VOICE: u64 = 100;

static BACKEND_BYTES: LazyLock<Vec<u8>> = LazyLock::new(|| train_backend(|audio| audio));

fn get_fixture_path(path: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../../fixtures", path].iter().collect()
}

fn create_settings(network: &str) -> Settings {
    Settings {
        model_file: Some(get_fixture_path(&format!("embedding/{network}.onnx"))),
        ..Settings::default()
    }
}

/// The file is deleted with the directory.
fn create_trained_settings(backend_bytes: &[u8]) -> (Settings, TempDir) {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("backend.safetensors");
    std::fs::write(&path, backend_bytes).unwrap();
    (Settings { backend_file: Some(path), ..create_settings("pooling") }, directory)
}

fn train_backend(transmit: fn(Audio) -> Audio) -> Vec<u8> {
    let voices = FIRST_TRAINING_VOICE..FIRST_TRAINING_VOICE + 40;
    let speakers =
        voices.map(|voice| create_enrollment(voice, transmit(synthesise_speech(voice, 0, 7.0))));
    BackendModel::train(&create_settings("pooling"), &Vec::from_iter(speakers)).unwrap().to_bytes()
}

fn synthesise_speech(voice: u64, take: u64, seconds: f64) -> Audio {
    let sex = [Sex::Female, Sex::Male][voice as usize % 2];
    Audio::new(Voice::new(voice, sex).speak(take, seconds, 16_000), 16_000).unwrap()
}

fn transmit_gsm(audio: Audio) -> Audio {
    let mut samples = audio.resampled(8000).unwrap().into_samples();
    transcode_gsm(&mut samples).unwrap();
    Audio::new(samples, 8000).unwrap()
}

fn scale_audio(audio: &Audio, gain: f32) -> Audio {
    Audio::new(audio.samples().iter().map(|sample| sample * gain).collect(), audio.sample_rate())
        .unwrap()
}

fn create_features(audio: Audio) -> Features {
    voxver::FrontEnd::Audio.features(audio).unwrap()
}

fn create_enrollment(voice: u64, audio: Audio) -> Enrollment {
    Enrollment { person: voice as usize, samples: vec![create_features(audio)] }
}
