//! Each degradation, measured from what it does to known signals.

use std::f64::consts::TAU;

use approx::assert_abs_diff_eq;
use voxver_dsp::Error;
use voxver_dsp::augment::{
    Colour, Degradation, add_noise, add_recorded_noise, apply_impulse_response, equalise,
    reverberate, telephone,
};

const SAMPLE_RATE: u32 = 16_000;

fn generate_tone(frequency_hz: f64, length: usize) -> Vec<f32> {
    (0..length)
        .map(|n| (TAU * frequency_hz * n as f64 / f64::from(SAMPLE_RATE)).sin() as f32 / 2.0)
        .collect()
}

fn generate_impulse(index: usize, length: usize) -> Vec<f32> {
    (0..length).map(|n| f32::from(n == index)).collect()
}

fn compute_energy_db(samples: &[f32]) -> f64 {
    10.0 * samples.iter().map(|&sample| f64::from(sample).powi(2)).sum::<f64>().log10()
}

fn subtract_signals(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

/// The power at one frequency, by the definition of the Fourier transform.
fn compute_power_at(samples: &[f32], frequency_hz: f64) -> f64 {
    let (mut re, mut im) = (0.0, 0.0);
    for (n, &sample) in samples.iter().enumerate() {
        let (sin, cos) = (TAU * frequency_hz * n as f64 / f64::from(SAMPLE_RATE)).sin_cos();
        (re, im) = (re + cos * f64::from(sample), im + sin * f64::from(sample));
    }
    re * re + im * im
}

fn enable_all_degradations() -> Degradation {
    Degradation {
        reverberation_seconds: 0.3,
        snr_db: Some(10.0),
        equaliser_db: 6.0,
        telephone: true,
        ..Degradation::default()
    }
}

#[test]
fn snr_is_relative_to_speech_frames_only() {
    let speech = generate_tone(400.0, 16_000);
    let clean_samples: Vec<f32> =
        speech.iter().chain(&[0.0; 48_000]).map(|sample| sample + 0.25).collect();
    for colour in [Colour::White, Colour::Pink, Colour::Brown, Colour::Random] {
        let mut noisy_samples = clean_samples.clone();
        add_noise(&mut noisy_samples, SAMPLE_RATE, 12.0, colour, 1).unwrap();
        let noise_db = compute_energy_db(&subtract_signals(&noisy_samples, &clean_samples))
            - 10.0 * 4f64.log10();
        // The noise's own mean is not counted as power.
        assert_abs_diff_eq!(compute_energy_db(&speech) - noise_db, 12.0, epsilon = 0.02);
    }
}

#[test]
fn noise_colour_sets_spectral_slope() {
    for (colour, slope_db) in [(Colour::White, 0.0), (Colour::Pink, 6.0), (Colour::Brown, 12.0)] {
        let mut noise = generate_tone(7000.0, 320_000);
        add_noise(&mut noise, SAMPLE_RATE, -60.0, colour, 2).unwrap();
        let power = |frequency_hz| {
            noise.chunks(320).map(|frame| compute_power_at(frame, frequency_hz)).sum::<f64>()
        };
        // A thousand frames leave a standard error of 0.2 dB, and brown noise leaks upwards.
        assert_abs_diff_eq!(10.0 * (power(500.0) / power(2000.0)).log10(), slope_db, epsilon = 0.7);
    }
}

#[test]
fn reverberation_has_requested_rt60_and_direct_ratio() {
    let mut response = generate_impulse(100, 16_000);
    reverberate(&mut response, SAMPLE_RATE, 0.5, 3.0, 3).unwrap();
    assert!(compute_energy_db(&response[..100]) < -100.0);
    // The tolerance is f32 rounding.
    assert_abs_diff_eq!(compute_energy_db(&response), 0.0, epsilon = 1e-3);
    let compute_tail_energy_db = |from: usize| compute_energy_db(&response[from..]);
    assert_abs_diff_eq!(
        compute_energy_db(&response[100..101]) - compute_tail_energy_db(101),
        3.0,
        epsilon = 1e-3
    );
    // Half the RT60 later. The tail is random, and its energy varies by about 0.3 dB.
    assert_abs_diff_eq!(
        compute_tail_energy_db(200) - compute_tail_energy_db(4200),
        30.0,
        epsilon = 1.0
    );
}

#[test]
fn equaliser_reaches_depth_with_zero_phase() {
    for seed in 0..5 {
        let mut response = generate_impulse(300, 601);
        equalise(&mut response, SAMPLE_RATE, 8.0, seed).unwrap();
        let gain_db = |step| 10.0 * compute_power_at(&response, f64::from(step) * 25.0).log10();
        let max_gain_db = (0..=320).map(|step| gain_db(step).abs()).fold(0.0, f64::max);
        // The filter's length smooths the narrowest ripple, near 0 Hz.
        assert_abs_diff_eq!(max_gain_db, 8.0, epsilon = 0.4);
        let reversed_response: Vec<f32> = response.iter().rev().copied().collect();
        assert!(compute_energy_db(&subtract_signals(&response, &reversed_response)) < -100.0);
    }
}

#[test]
fn telephone_passes_its_band_with_8_bit_noise() {
    let transmit_tone = |frequency_hz| {
        let mut samples = generate_tone(frequency_hz, 8000);
        telephone(&mut samples, SAMPLE_RATE).unwrap();
        (generate_tone(frequency_hz, 8000)[1000..7000].to_vec(), samples[1000..7000].to_vec())
    };
    for (input, output) in [410.0, 1013.0, 3290.0].map(transmit_tone) {
        let snr_db =
            compute_energy_db(&input) - compute_energy_db(&subtract_signals(&output, &input));
        assert!((35.0..47.0).contains(&snr_db), "{snr_db}");
    }
    for (input, output) in [100.0, 3700.0, 6000.0].map(transmit_tone) {
        assert!(compute_energy_db(&output) < compute_energy_db(&input) - 50.0);
    }
}

#[test]
fn degradation_is_seeded_and_default_is_identity() {
    let apply_degradation = |degradation: Degradation, seed| {
        let mut samples = generate_tone(500.0, 4000);
        degradation.apply(&mut samples, SAMPLE_RATE, seed).unwrap();
        samples
    };
    assert_eq!(
        apply_degradation(enable_all_degradations(), 1),
        apply_degradation(enable_all_degradations(), 1)
    );
    assert_ne!(
        apply_degradation(enable_all_degradations(), 1),
        apply_degradation(enable_all_degradations(), 2)
    );
    assert_eq!(apply_degradation(Degradation::default(), 1), generate_tone(500.0, 4000));
}

#[test]
fn degradation_output_is_finite_for_any_length_level_and_rate() {
    for (length, rate) in
        [(0, SAMPLE_RATE), (1, SAMPLE_RATE), (2, 1000), (399, 8000), (5000, 44_100)]
    {
        for level in [0.0, 1e-44, 1.0, f32::MAX] {
            let mut samples: Vec<f32> =
                generate_tone(500.0, length).iter().map(|x| x * level).collect();
            enable_all_degradations().apply(&mut samples, rate, 0).unwrap();
            assert!(samples.iter().all(|&x| x.is_finite() && (level > 0.0 || x == 0.0)));
        }
    }
}

#[test]
fn invalid_input_is_named_and_leaves_samples_unchanged() {
    for (expected, rate, degradation) in [
        (
            "snr_db",
            SAMPLE_RATE,
            Degradation { snr_db: Some(f64::NAN), ..enable_all_degradations() },
        ),
        (
            "reverberation_seconds",
            SAMPLE_RATE,
            Degradation { reverberation_seconds: 300.0, ..enable_all_degradations() },
        ),
        (
            "equaliser_db",
            SAMPLE_RATE,
            Degradation { equaliser_db: -1.0, ..enable_all_degradations() },
        ),
        ("sample_rate", 16, enable_all_degradations()),
    ] {
        let mut samples = generate_tone(500.0, 100);
        let error = degradation.apply(&mut samples, rate, 0).unwrap_err();
        assert!(matches!(error, Error::Setting { name, .. } if name == expected), "{error}");
        assert_eq!(samples, generate_tone(500.0, 100));
    }
    let error =
        enable_all_degradations().apply(&mut [0.0, f32::INFINITY], SAMPLE_RATE, 0).unwrap_err();
    assert_eq!(error, Error::Sample { index: 1, value: f32::INFINITY });
}

#[test]
fn recorded_noise_is_repeated_at_requested_snr() {
    let (clean, noise) = (generate_tone(400.0, 16_000), generate_tone(1000.0, 160));
    let mut noisy = clean.clone();
    add_recorded_noise(&mut noisy, SAMPLE_RATE, 20.0, &noise).unwrap();
    let expected = Vec::from_iter(generate_tone(1000.0, 16_000).iter().map(|sample| sample / 10.0));
    // The tolerance is f32 rounding.
    assert_abs_diff_eq!(subtract_signals(&noisy, &clean)[..], expected[..], epsilon = 1e-6);

    for silent_noise in [&[][..], &[0.25; 9]] {
        let mut unchanged = clean.clone();
        add_recorded_noise(&mut unchanged, SAMPLE_RATE, 20.0, silent_noise).unwrap();
        assert_eq!(unchanged, clean);
    }
    assert!(add_recorded_noise(&mut noisy, SAMPLE_RATE, 20.0, &[f32::NAN]).is_err());
}

#[test]
fn impulse_response_is_aligned_at_its_peak_and_has_unit_energy() {
    let mut samples = generate_impulse(2, 5);
    apply_impulse_response(&mut samples, &[0.0, 0.0, 0.0, 2.0, -6.0, 3.0]).unwrap();
    let expected = [0.0, 2.0 / 7.0, -6.0 / 7.0, 3.0 / 7.0, 0.0];
    assert_abs_diff_eq!(samples[..], expected[..], epsilon = 1e-6);
    for invalid_response in [&[][..], &[0.0], &[f32::INFINITY]] {
        assert!(apply_impulse_response(&mut samples, invalid_response).is_err());
    }
}

#[cfg(feature = "gsm")]
#[test]
fn gsm_matches_libgsm_at_any_level() {
    let read_samples = |name: &str| -> Vec<f32> {
        let path = format!("{}/../../fixtures/dsp/{name}.s16", env!("CARGO_MANIFEST_DIR"));
        let bytes = std::fs::read(path).unwrap();
        bytes.as_chunks().0.iter().map(|&pair| i16::from_le_bytes(pair).into()).collect()
    };
    let signal = read_samples("signal");
    let peak = signal.iter().fold(0.0, |peak, sample| sample.abs().max(peak));
    for gain in [1.0, 2_f32.powi(-30)] {
        let mut samples = Vec::from_iter(signal.iter().map(|sample| sample * gain));
        voxver_dsp::augment::transcode_gsm(&mut samples).unwrap();
        let integers = samples.iter().map(|sample| (sample / gain / peak * 16_384.0).round());
        assert_eq!(Vec::from_iter(integers), read_samples("gsm"));
    }
}
