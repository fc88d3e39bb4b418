//! The formant tracker, on vowels whose formants are known and on sounds that have none.

use std::f64::consts::{PI, TAU};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use voxver_dsp::synth::{Sex, Voice, Vowel};
use voxver_dsp::{Error, FormantFrame, FormantTracker};

const SAMPLE_RATE: u32 = 16_000;

fn track(samples: &[f32], rate: u32) -> Vec<FormantFrame> {
    FormantTracker::default().track(samples, rate).unwrap()
}

/// F1 to F3 of a frame, NaN where one is missing.
fn get_frequencies(frame: &FormantFrame) -> [f64; 3] {
    [0, 1, 2].map(|n| frame.formants[n].map_or(f64::NAN, |formant| formant.frequency.into()))
}

fn track_middle_frame(samples: &[f32], rate: u32) -> FormantFrame {
    let frames = track(samples, rate);
    frames[frames.len() / 2]
}

/// A formant is sampled only at the harmonics, so its estimate may be biased by half the pitch: 100
/// Hz for a female voice. At higher frequencies, 6% is far less than the formant spacing.
#[track_caller]
fn assert_near(frame: &FormantFrame, expected: [f64; 3], case: impl std::fmt::Debug) {
    let actual = get_frequencies(frame);
    let is_near = |n: usize| (actual[n] - expected[n]).abs() < (0.06 * expected[n]).max(100.0);
    assert!((0..3).all(is_near), "{case:?}: {actual:.0?} is not {expected:.0?}");
}

/// Pulses at `pitch` through a cascade of resonances, each a (frequency, bandwidth), with the
/// slope of a voice. It shares nothing with `synth`, and has no harmonic above `band` Hz.
fn synthesise_cascade(pitch: f64, resonances: &[(f64, f64)], band: f64, rate: u32) -> Vec<f32> {
    let mut samples = vec![0.0; rate as usize * 3 / 10];
    for frequency_hz in
        (1..).map(|n| f64::from(n) * pitch).take_while(|&frequency_hz| frequency_hz < band)
    {
        let (mut gain, mut phase) = (10.0 / frequency_hz, 0.0);
        for &(centre, bandwidth_hz) in resonances {
            let (re, im) = (centre.powi(2) - frequency_hz.powi(2), bandwidth_hz * frequency_hz);
            gain *= centre.powi(2) / re.hypot(im);
            phase -= im.atan2(re);
        }
        for (n, sample) in samples.iter_mut().enumerate() {
            *sample +=
                (gain * (TAU * frequency_hz * n as f64 / f64::from(rate) + phase).cos()) as f32;
        }
    }
    samples
}

/// F1 to F3, and then the resonances of a uniform tube whose formants are `spacing` apart.
fn build_tube_resonances(lower_formants: [f64; 3], spacing: f64) -> Vec<(f64, f64)> {
    let upper_formants = (3..40).map(|n| (f64::from(n) + 0.5) * spacing);
    lower_formants
        .into_iter()
        .chain(upper_formants)
        .map(|centre| (centre, 50.0 + centre / 25.0))
        .collect()
}

fn generate_noise(seconds: usize) -> Vec<f32> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    (0..seconds * SAMPLE_RATE as usize).map(|_| rng.random_range(-0.5..0.5)).collect()
}

#[test]
fn tracker_finds_every_vowel_for_both_sexes_at_every_rate() {
    for (seed, rate) in (100..).zip([11_025, 16_000, 22_050, 44_100, 96_000]) {
        for sex in [Sex::Male, Sex::Female] {
            let voice = Voice::new(seed, sex);
            for vowel in Vowel::ALL {
                let frame = track_middle_frame(&voice.sustain(vowel, 0.2, rate), rate);
                assert_near(&frame, voice.formants(vowel), (rate, sex, vowel));
            }
        }
    }
}

#[test]
fn tracker_handles_adult_to_child_tract_lengths() {
    for (pitch, scale) in [(75.0, 0.9), (130.0, 1.0), (200.0, 1.17), (240.0, 1.3), (290.0, 1.4)] {
        for vowel in [[390.0, 2000.0, 2600.0], [640.0, 1200.0, 2400.0], [450.0, 1350.0, 1750.0]] {
            let formants = vowel.map(|formant| formant * scale);
            let samples = synthesise_cascade(
                pitch,
                &build_tube_resonances(formants, 1000.0 * scale),
                7900.0,
                SAMPLE_RATE,
            );
            assert_near(&track_middle_frame(&samples, SAMPLE_RATE), formants, pitch);
        }
    }
}

#[test]
fn bandwidths_match_half_power_widths() {
    let resonances = build_tube_resonances([500.0, 1500.0, 2500.0], 1000.0);
    let frame = track_middle_frame(
        &synthesise_cascade(80.0, &resonances, 7900.0, SAMPLE_RATE),
        SAMPLE_RATE,
    );
    for (formant, (_, bandwidth_hz)) in frame.formants[..3].iter().zip(resonances) {
        // A Hamming window of 25 ms is itself 52 Hz wide, and blurs a peak by up to that much.
        let excess_bandwidth = f64::from(formant.unwrap().bandwidth) - bandwidth_hz;
        assert!(excess_bandwidth.abs() < 52.0, "{formant:?} is not {bandwidth_hz} Hz wide");
    }
}

#[test]
fn tracks_are_invariant_to_sample_rate() {
    let resonances = build_tube_resonances([550.0, 1800.0, 2600.0], 1050.0);
    for (band, rates) in [(7900.0, [16_000, 22_050, 48_000]), (3400.0, [8_000, 16_000, 44_100])] {
        let frames = rates.map(|rate| {
            track_middle_frame(&synthesise_cascade(120.0, &resonances, band, rate), rate)
        });
        for frame in &frames {
            assert_near(frame, [550.0, 1800.0, 2600.0], band);
            assert_eq!(frame.time, frames[0].time);
            // The bins fall at different frequencies, which moves the band's edge by one of them.
            let pairs = get_frequencies(frame).into_iter().zip(get_frequencies(&frames[0]));
            pairs.for_each(|(a, b)| assert!((a / b - 1.0).abs() < 0.01, "{band}: {a} and {b}"));
        }
    }
}

#[test]
fn formant_above_telephone_band_is_missing() {
    let samples = synthesise_cascade(
        240.0,
        &build_tube_resonances([720.0, 2400.0, 3900.0], 1400.0),
        3400.0,
        SAMPLE_RATE,
    );
    let frame = track_middle_frame(&samples, SAMPLE_RATE);
    let [f1, f2, f3] = get_frequencies(&frame);
    // The tolerance is half the pitch.
    assert!((f1 - 720.0).abs() < 120.0 && (f2 - 2400.0).abs() < 120.0 && f3.is_nan(), "{frame:?}");
}

#[test]
fn wide_spurious_resonance_does_not_shift_assignment() {
    let formants = [400.0, 2000.0, 2600.0];
    let mut resonances = build_tube_resonances(formants, 1000.0);
    resonances.insert(1, (1100.0, 600.0));
    assert_near(
        &track_middle_frame(
            &synthesise_cascade(110.0, &resonances, 7900.0, SAMPLE_RATE),
            SAMPLE_RATE,
        ),
        formants,
        "spurious pole",
    );
}

#[test]
fn tracker_follows_speaker_changes() {
    let turns = [(110.0, 0.95), (260.0, 1.38), (110.0, 0.95)];
    let formants = |scale: f64| [570.0, 1000.0, 2450.0].map(|formant| formant * scale);
    let synthesise_turn = |(pitch, scale)| {
        synthesise_cascade(
            pitch,
            &build_tube_resonances(formants(scale), 1000.0 * scale),
            7900.0,
            SAMPLE_RATE,
        )
    };
    let frames = track(&turns.map(synthesise_turn).concat(), SAMPLE_RATE);
    for (index, (_, scale)) in turns.into_iter().enumerate() {
        assert_near(&frames[13 + 30 * index], formants(scale), index);
    }
}

#[test]
fn running_speech_has_ordered_formants_and_pauses_have_none() {
    let frames = track(&Voice::new(3, Sex::Female).speak(0, 20.0, SAMPLE_RATE), SAMPLE_RATE);
    let peak = frames.iter().map(|frame| frame.energy).fold(0.0, f64::max);
    let compute_tracked_fraction = |energies: std::ops::Range<f64>| {
        let selected_frames =
            frames.iter().filter(|frame| energies.contains(&(frame.energy / peak)));
        let tracked_frames =
            selected_frames.clone().filter(|frame| !get_frequencies(frame)[1].is_nan());
        tracked_frames.count() as f64 / selected_frames.count() as f64
    };
    assert!(compute_tracked_fraction(0.1..1.0) > 0.95, "{}", compute_tracked_fraction(0.1..1.0));
    // The noise in the pauses is 57 dB under the peak, and vowels fade into it.
    assert_eq!(compute_tracked_fraction(0.0..1e-5), 0.0);
    for frame in &frames {
        assert!(frame.formants.iter().flatten().is_sorted_by(|a, b| a.frequency < b.frequency));
    }
}

#[test]
fn formants_are_invariant_to_gain_and_offset() {
    let samples = Voice::new(1, Sex::Male).sustain(Vowel::Had, 0.2, SAMPLE_RATE);
    let expected = get_frequencies(&track_middle_frame(&samples, SAMPLE_RATE));
    for (gain, offset) in [(1e-30, 0.0), (1e30, 0.0), (0.1, 0.5)] {
        let transformed_samples: Vec<f32> =
            samples.iter().map(|sample| sample * gain + offset).collect();
        let actual = get_frequencies(&track_middle_frame(&transformed_samples, SAMPLE_RATE));
        // Only the rounding of the samples differs.
        assert!((0..3).all(|n| (actual[n] - expected[n]).abs() < 0.1), "{gain}: {actual:?}");
    }
}

#[test]
fn silence_noise_and_tones_have_no_formants() {
    let generate_sine = |frequency_hz: f64| {
        (0..SAMPLE_RATE)
            .map(move |n| (TAU * frequency_hz * f64::from(n) / f64::from(SAMPLE_RATE)).sin() as f32)
    };
    let brown_noise = generate_noise(5).into_iter().scan(0.0, |sum, step| {
        *sum += step;
        Some(*sum)
    });
    let sounds: [(_, Vec<f32>); _] = [
        ("silence", vec![0.0; 8000]),
        ("offset", vec![0.3; 8000]),
        ("white noise", generate_noise(5)),
        ("brown noise", brown_noise.collect()),
        ("low tone", generate_sine(100.0).collect()),
        ("high tone", generate_sine(1000.0 * PI).collect()),
        (
            "tone in noise",
            generate_sine(440.0).zip(generate_noise(1)).map(|(a, b)| a + 0.05 * b).collect(),
        ),
        ("dialling", generate_sine(697.0).zip(generate_sine(1209.0)).map(|(a, b)| a + b).collect()),
    ];
    for (name, samples) in sounds {
        let frames = track(&samples, SAMPLE_RATE);
        assert!(
            !frames.is_empty() && frames.iter().all(|frame| frame.formants == [None; 4]),
            "{name}"
        );
    }
}

#[test]
fn frames_are_complete_and_at_multiples_of_step() {
    let get_frame_times = |length, rate| {
        Vec::from_iter(track(&generate_noise(2)[..length], rate).iter().map(|frame| frame.time))
    };
    for length in [0, 1, 399, 519] {
        assert_eq!(get_frame_times(length, SAMPLE_RATE), [0.0; 0]);
    }
    assert_eq!(get_frame_times(520, SAMPLE_RATE), [0.02]);
    assert_eq!(get_frame_times(680, SAMPLE_RATE), [0.02, 0.03]);
    // A step is 220.5 samples here, and must not drift.
    assert_eq!(get_frame_times(22_050, 22_050).last(), Some(&0.98));
}

#[test]
fn extreme_settings_give_finite_formants() {
    let defaults = FormantTracker { voicing_threshold: 0.0, ..FormantTracker::default() };
    let min_settings =
        FormantTracker { frame_ms: 10.0, step_ms: 1.0, min_ceiling_hz: 3000.0, ..defaults };
    let max_settings =
        FormantTracker { frame_ms: 100.0, step_ms: 50.0, max_ceiling_hz: 10_000.0, ..defaults };
    for rate in [4_000, 384_000] {
        for tracker in [&min_settings, &max_settings] {
            let frames = tracker.track(&generate_noise(5)[..rate as usize / 5], rate).unwrap();
            let actual: Vec<_> = frames.iter().flat_map(|frame| frame.formants).flatten().collect();
            assert!(!actual.is_empty());
            assert!(
                actual
                    .iter()
                    .all(|formant| formant.frequency.is_normal() && formant.bandwidth.is_normal())
            );
        }
    }
}

#[test]
fn invalid_input_is_rejected_by_name() {
    let defaults = FormantTracker::default();
    let error = defaults.track(&[0.0, f32::NAN], SAMPLE_RATE).unwrap_err();
    assert!(matches!(error, Error::Sample { index: 1, .. }), "{error}");
    let cases = [
        ("sample_rate", defaults.clone(), 0),
        ("frame_ms", FormantTracker { frame_ms: 0.025, ..defaults }, SAMPLE_RATE),
        ("step_ms", FormantTracker { step_ms: f64::NAN, ..defaults }, SAMPLE_RATE),
        ("min_ceiling_hz", FormantTracker { min_ceiling_hz: 5.0, ..defaults }, SAMPLE_RATE),
        ("max_ceiling_hz", FormantTracker { max_ceiling_hz: 4000.0, ..defaults }, SAMPLE_RATE),
        ("voicing_threshold", FormantTracker { voicing_threshold: 55.0, ..defaults }, SAMPLE_RATE),
        ("speech_range_db", FormantTracker { speech_range_db: -40.0, ..defaults }, SAMPLE_RATE),
    ];
    for (expected, tracker, rate) in cases {
        let error = tracker.track(&[], rate).unwrap_err();
        assert!(matches!(error, Error::Setting { name, .. } if name == expected), "{error}");
    }
}

#[test]
fn frames_flushed_early_have_correct_formants() {
    // 30 s of voicing is several times the trellis length that triggers a flush.
    let (voice, vowels) = (Voice::new(0, Sex::Male), [Vowel::Hid, Vowel::Hod, Vowel::Had]);
    let words =
        vowels.map(|vowel| [voice.sustain(vowel, 0.4, SAMPLE_RATE), vec![0.0; 1_600]].concat());
    let frames = track(&words.concat().repeat(30), SAMPLE_RATE);
    for (index, word) in frames.chunks(50).enumerate() {
        let vowel = vowels[index % 3];
        let expected = voice.formants(vowel);
        for frame in &word[10..25] {
            assert_near(frame, [expected[0], expected[1], expected[2]], (vowel, frame.time));
        }
    }
}
