//! The front end and the VAD.

use ndarray::Array2;
use voxver::audio::Audio;
use voxver::backend::compute_cosine;
use voxver::dsp::augment::{Colour, add_noise};
use voxver::neural::{Embedder, Extraction, Settings};

use crate::{create_settings, get_fixture_path, scale_audio, synthesise_speech};

#[test]
fn plain_embedding_matches_kaldi_native_fbank_and_onnx_runtime() {
    let bytes = std::fs::read(get_fixture_path("dsp/signal.s16")).unwrap().repeat(10);
    let samples =
        bytes.as_chunks().0.iter().map(|&pair| f32::from(i16::from_le_bytes(pair)) / 32_768.0);
    let audio = Audio::new(samples.collect(), 16_000).unwrap();
    for name in ["campplus", "pooling"] {
        let extraction = Extraction { vad: false, ..Extraction::default() };
        let embedder = Embedder::new(&Settings { extraction, ..create_settings(name) }).unwrap();
        let rows: Array2<f32> =
            ndarray_npy::read_npy(get_fixture_path(&format!("embedding/{name}.npy"))).unwrap();
        let difference = embedder.embed(&audio).unwrap().unwrap() - rows.row(3);
        // The fused engine's quantisation.
        let error = (difference.dot(&difference) / rows.row(3).dot(&rows.row(3))).sqrt();
        assert!(error < 3e-3, "{name}: {error}");
    }
}

#[test]
fn vad_makes_embedding_independent_of_level_and_of_distant_noise() {
    let embedder = Embedder::new(&create_settings("pooling")).unwrap();
    let speech = synthesise_speech(0, 0, 4.0);
    let embed = |audio: &Audio| embedder.embed(audio).unwrap().unwrap();
    for gain in [0.01, 1e-9, 1e9] {
        let cosine =
            compute_cosine(embed(&scale_audio(&speech, gain)).view(), embed(&speech).view())
                .unwrap();
        assert!(cosine > 1.0 - 1e-8, "gain {gain}: {cosine}");
    }
    let [short, long] = [3, 40].map(|seconds| {
        let mut samples = [speech.samples(), &vec![0.0; seconds * 16_000]].concat();
        add_noise(&mut samples, 16_000, 20.0, Colour::White, 0).unwrap();
        embed(&Audio::new(samples, 16_000).unwrap())
    });
    // The speech level, and with it a few frames' selection, depends on the noise's duration.
    let difference = (&short - &long).mapv(f32::abs).mean().unwrap();
    assert!(difference < 0.02, "{difference}");
}

#[test]
fn silence_and_click_have_no_embedding() {
    let embedder = Embedder::new(&create_settings("campplus")).unwrap();
    for samples in
        [vec![], vec![0.0; 16_000], synthesise_speech(0, 0, 1.0).samples()[8000..8800].to_vec()]
    {
        assert_eq!(embedder.embed(&Audio::new(samples, 16_000).unwrap()).unwrap(), None);
    }
}

#[test]
fn network_of_another_toolkit_is_rejected() {
    let directory = tempfile::tempdir().unwrap();
    let (path, mut bytes) = (
        directory.path().join("other.onnx"),
        std::fs::read(get_fixture_path("embedding/pooling.onnx")).unwrap(),
    );
    let start = bytes.windows(10).position(|window| window == b"3d-speaker").unwrap();
    bytes[start..start + 10].copy_from_slice(b"we-speaker");
    std::fs::write(&path, bytes).unwrap();
    let error =
        Embedder::new(&Settings { model_file: Some(path), ..Settings::default() }).unwrap_err();
    assert!(error.to_string().contains("framework is `we-speaker`"), "{error}");
}
