//! Resampling against signals that are known at every instant, and the band that it leaves.

mod support;

use support::{build_float_wav, generate_noise, generate_tone};
use voxver_audio::{Audio, Reader};

/// The common rates, and one that shares no factor with the others.
const RATES: [u32; 9] = [4_000, 8_000, 11_025, 16_000, 16_001, 22_050, 44_100, 48_000, 192_000];

fn resample(samples: Vec<f32>, from: u32, to: u32) -> Audio {
    Audio::new(samples, from).unwrap().resampled(to).unwrap()
}

#[test]
fn resampling_preserves_pulse_shape_and_time() {
    // A bell 2 ms wide around 1 kHz is empty at 2 kHz, and fades out within the shortest clip.
    let compute_pulse = |n: usize, rate: u32, centre: f64| {
        let time = n as f64 / f64::from(rate) - centre;
        ((-(time / 0.002).powi(2)).exp() * (std::f64::consts::TAU * 1_000.0 * time).cos()) as f32
    };
    for (from, to) in RATES.into_iter().flat_map(|from| RATES.map(|to| (from, to))) {
        for seconds in [0.02, 0.128, 0.7001] {
            let len = (seconds * f64::from(from)) as usize;
            let compute_edge_pulses =
                |n, rate| compute_pulse(n, rate, 0.009) + compute_pulse(n, rate, seconds - 0.009);
            let audio =
                resample((0..len).map(|n| compute_edge_pulses(n, from)).collect(), from, to);
            assert_eq!(audio.samples().len(), (len * to as usize).div_ceil(from as usize));
            for (n, sample) in audio.samples().iter().enumerate() {
                // A delay of one sample at the highest rate is an error of 0.03.
                assert!(
                    (sample - compute_edge_pulses(n, to)).abs() < 1e-4,
                    "{from} to {to} Hz, {n} of {len}"
                );
            }
        }
    }
}

#[test]
fn resampled_length_is_exact_at_block_boundaries() {
    for (from, to) in [(48_000, 16_000), (44_100, 16_000), (8_000, 16_000)] {
        for len in [0, 1, 2, 511, 512, 513, 1_535, 1_536, 1_537, 1_763, 1_764, 1_765] {
            let expected = (len as f64 * f64::from(to) / f64::from(from)).ceil() as usize;
            assert_eq!(resample(vec![0.5; len], from, to).samples().len(), expected);
        }
    }
}

#[test]
fn passband_is_flat_and_aliasing_is_suppressed() {
    for from in [22_050, 44_100, 48_000] {
        let measure_peak = |frequency_hz| {
            let audio = resample(generate_tone(frequency_hz, from, from as usize), from, 16_000);
            audio.samples()[1_000..15_000].iter().fold(0.0, |peak, sample| sample.abs().max(peak))
        };
        assert!((measure_peak(7_501.0) - 1.0).abs() < 1e-3, "{from} Hz");
        assert!(measure_peak(8_051.0) < 1e-5, "{from} Hz");
    }
}

#[test]
fn resampling_during_decoding_equals_resampling_after() {
    let samples = generate_noise(1, 50_000);
    for from in RATES {
        let reader = Reader { sample_rate: Some(16_000), ..Reader::default() };
        let streamed_audio = reader.decode(&build_float_wav(from, &[&samples])[..]).unwrap();
        assert!(streamed_audio == resample(samples.clone(), from, 16_000), "{from} Hz");
    }
}

#[test]
fn bandwidth_is_that_of_lowest_intermediate_rate() {
    for (from, to) in [
        (8_000, 8_000),
        (8_000, 16_000),
        (8_000, 48_000),
        (4_000, 16_000),
        (11_025, 16_000),
        (16_000, 16_000),
        (16_000, 44_100),
    ] {
        let band = resample(generate_noise(1, 20_000), from, to).bandwidth().unwrap();
        // The spectrum is smoothed over 125 Hz on each side.
        assert!((band.high - from as f32 / 2.0).abs() < 150.0, "{from} to {to} Hz: {band:?}");
        assert_eq!(band.is_narrowband(), from <= 8_000);
    }
}

#[test]
fn tilted_wideband_and_noisy_narrowband_are_classified() {
    let mut tilted_noise = generate_noise(1, 32_000);
    // Two poles take 8 kHz to 64 dB below the lowest frequencies.
    for n in (1..tilted_noise.len()).chain(1..tilted_noise.len()) {
        tilted_noise[n] += 0.95 * tilted_noise[n - 1];
    }
    assert_eq!(Audio::new(tilted_noise, 16_000).unwrap().bandwidth().unwrap().high, 8_000.0);

    let narrowband_samples = resample(generate_noise(1, 16_000), 8_000, 16_000).into_samples();
    let noisy_samples = narrowband_samples
        .iter()
        .zip(generate_noise(2, 32_000))
        .map(|(sample, noise)| sample + 0.03 * noise + 0.5);
    assert!(
        Audio::new(noisy_samples.collect(), 16_000).unwrap().bandwidth().unwrap().is_narrowband()
    );
}

#[test]
fn tone_has_narrow_bandwidth_and_silence_has_none() {
    let band =
        Audio::new(generate_tone(1_000.0, 16_000, 8_000), 16_000).unwrap().bandwidth().unwrap();
    assert!(
        band.low > 900.0 && band.low <= 1_000.0 && (1_000.0..1_200.0).contains(&band.high),
        "{band:?}"
    );
    for samples in [vec![], vec![0.5; 100], vec![0.0; 8_000]] {
        assert_eq!(Audio::new(samples, 16_000).unwrap().bandwidth(), None);
    }
}
