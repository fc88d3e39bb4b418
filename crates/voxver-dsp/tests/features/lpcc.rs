//! The default front end against SPTK, and on edge cases.

use std::f32::consts::TAU;

use ndarray::{Array2, s};
use voxver_dsp::{C0, Error, FrontEnd, Kind};

use crate::{assert_close, front_end_without_vad, load_fixture, load_signal};

fn extract_default_features(samples: &[f32]) -> Array2<f32> {
    FrontEnd::default().features(samples).unwrap()
}

fn generate_tone(frequency_hz: f32, length: usize) -> Vec<f32> {
    (0..length).map(|n| (TAU * frequency_hz * n as f32 / 16_000.0).sin()).collect()
}

#[test]
fn lpcc_matches_sptk() {
    let create_front_end = |frame_ms, step_ms, pre_emphasis, order, cepstra| FrontEnd {
        frame_ms,
        step_ms,
        pre_emphasis,
        order,
        cepstra,
        ..front_end_without_vad()
    };
    for (name, front_end) in [
        ("default", front_end_without_vad()),
        ("low-order", create_front_end(20.0, 12.5, 0.0, 11, 20)),
        ("high-order", create_front_end(32.0, 15.0, 0.9, 24, 12)),
    ] {
        let sptk_features = load_fixture(&format!("lpcc-{name}"));
        let actual = front_end.features(&load_signal()).unwrap();
        // SPTK's stages exchange f32 values.
        assert_close(actual.slice(s![.., ..front_end.cepstra]), sptk_features.view(), 1e-5);
    }
}

#[test]
fn lpcc_c0_matches_sptk() {
    let front_end = FrontEnd { c0: C0::Cepstrum, ..FrontEnd::plain(Kind::Lpcc) };
    // SPTK's stages exchange f32 values.
    assert_close(
        front_end.features(&load_signal()).unwrap().view(),
        load_fixture("lpcc-gain").view(),
        1e-5,
    );
}

#[test]
fn deltas_follow_cepstra_in_each_row() {
    let all_features = front_end_without_vad().features(&load_signal()).unwrap();
    let cepstra =
        |shift: usize| all_features.slice(s![shift..all_features.nrows() - 4 + shift, ..16]);
    let slopes = (&cepstra(3) - &cepstra(1) + 2.0 * (&cepstra(4) - &cepstra(0))) / 10.0;
    // The tolerance is f32 rounding.
    assert_close(all_features.slice(s![2..all_features.nrows() - 2, 16..32]), slopes.view(), 1e-6);
}

#[test]
fn delta_energy_is_slope_of_log_energy() {
    // Amplitude grows by e^0.05 in each step of 160 samples, so energy by e^0.1.
    let apply_growth = |(n, x): (usize, f32)| x * (0.05 * n as f32 / 160.0).exp();
    let samples: Vec<_> =
        generate_tone(1000.0, 2000).into_iter().enumerate().map(apply_growth).collect();
    let expected = Array2::from_elem((7, 1), 0.1);
    // The tolerance is the f32 rounding of the tone's phase.
    assert_close(extract_default_features(&samples).slice(s![2..9, 32..]), expected.view(), 1e-4);
}

#[test]
fn each_delta_kind_can_be_disabled() {
    let all_features = extract_default_features(&load_signal());
    for (deltas, delta_energy, columns) in [
        (true, false, Vec::from_iter(0..32)),
        (false, true, (0..16).chain([32]).collect()),
        (false, false, Vec::from_iter(0..16)),
    ] {
        let front_end = FrontEnd { deltas, delta_energy, ..FrontEnd::default() };
        assert_eq!(front_end.dimension(), columns.len());
        assert_eq!(
            front_end.features(&load_signal()).unwrap(),
            all_features.select(ndarray::Axis(1), &columns)
        );
    }
}

#[test]
fn vad_drops_frames_after_deltas_are_computed() {
    let mut samples = generate_tone(1000.0, 4800);
    samples[1600..].iter_mut().for_each(|sample| *sample *= 0.02); // -34 dB
    let all_features = front_end_without_vad().features(&samples).unwrap();
    assert_eq!(extract_default_features(&samples), all_features.slice(s![..10, ..]));

    let wide_range_front_end = FrontEnd { speech_range_db: 35.0, ..FrontEnd::default() };
    assert_eq!(wide_range_front_end.features(&samples).unwrap(), all_features);
}

#[test]
fn lpcc_is_invariant_to_gain_and_offset() {
    let clean_features = extract_default_features(&load_signal());
    // Powers of two, so that the samples lose nothing; what is left is log energy's f32 rounding.
    for (gain, offset) in [(2f32.powi(-100), 0.0), (2f32.powi(100), 0.0), (1.0 / 256.0, 0.5)] {
        let transformed_samples: Vec<_> =
            load_signal().iter().map(|sample| sample * gain + offset).collect();
        assert_close(
            extract_default_features(&transformed_samples).view(),
            clean_features.view(),
            1e-5,
        );
    }
}

#[test]
fn features_are_invariant_to_length_of_digital_silence() {
    let padded = |aligned_frames: usize| {
        let silence = vec![0.0; 160 * aligned_frames];
        extract_default_features(&[&silence[..], &load_signal(), &silence].concat())
    };
    assert!(padded(3).nrows() >= extract_default_features(&load_signal()).nrows());
    assert_eq!(padded(3), padded(1000));
}

#[test]
fn digital_silence_causes_no_delta_energy_spike() {
    let samples = [vec![0.0; 1600], generate_tone(1000.0, 1600), vec![0.0; 1600]].concat();
    // The frames at the edges are a fifth tone, so log energy changes by ln 5 in all.
    assert!(
        extract_default_features(&samples).column(32).iter().all(|delta| delta.abs() < 5f32.ln())
    );
}

#[test]
fn vad_rejects_digital_silence_at_any_offset() {
    let rounding_noise: Vec<_> = [0.3, 0.3f32.next_up(), 0.3].repeat(1000);
    for samples in [vec![0.0; 3000], vec![0.3; 3000], rounding_noise] {
        assert_eq!(extract_default_features(&samples).dim(), (0, 33));
        assert_eq!(
            front_end_without_vad().features(&samples).unwrap(),
            Array2::<f32>::zeros((17, 33))
        );
    }
}

#[test]
fn incomplete_frames_are_dropped() {
    for (length, frames) in [(0, 0), (1, 0), (399, 0), (400, 1), (559, 1), (560, 2)] {
        assert_eq!(
            extract_default_features(&load_signal()[..length]).dim(),
            (frames, 33),
            "{length} samples"
        );
    }
}

#[test]
fn lpc_filter_is_stable_for_perfectly_predictable_signals() {
    let front_end = FrontEnd { order: 128, frame_ms: 1000.0, ..front_end_without_vad() };
    let nyquist = [1.0, -1.0].repeat(8000);
    for samples in [generate_tone(50.0, 16_000), generate_tone(1000.0, 16_000), nyquist] {
        for front_end in [&FrontEnd::default(), &front_end] {
            let features = front_end.features(&samples).unwrap();
            assert!(!features.is_empty());
            // With every pole inside the unit circle, |cₙ| < order / n.
            for ((_, column), value) in features.slice(s![.., ..16]).indexed_iter() {
                assert!(value.abs() < front_end.order as f32 / (column + 1) as f32);
            }
        }
    }
}

#[test]
fn non_finite_sample_is_reported_with_its_index() {
    for value in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        let mut samples = load_signal();
        samples[3599] = value;
        let error = FrontEnd::default().features(&samples).unwrap_err();
        assert!(matches!(error, Error::Sample { index: 3599, .. }), "{error}");
    }
}
