//! The blind quality estimates, on synthetic speech with known degradations.

use voxver_dsp::SignalQuality;
use voxver_dsp::augment::{self, Colour};
use voxver_dsp::synth::{Sex, Voice};

const SAMPLE_RATE: u32 = 16_000;

fn measure_degraded(degrade: impl Fn(&mut [f32])) -> SignalQuality {
    let mut samples = Voice::new(0, Sex::Male).speak(0, 10.0, SAMPLE_RATE);
    degrade(&mut samples);
    SignalQuality::measure(&samples, SAMPLE_RATE).unwrap().unwrap()
}

#[test]
fn snr_follows_added_noise_and_not_the_gain() {
    let measure_snr = |snr_db, gain: f32| {
        let degrade = |samples: &mut [f32]| {
            augment::add_noise(samples, SAMPLE_RATE, snr_db, Colour::Pink, 0).unwrap();
            samples.iter_mut().for_each(|sample| *sample *= gain);
        };
        measure_degraded(degrade).snr_db
    };
    for snr_db in [10.0, 20.0] {
        let [loud, quiet] = [1.0, 0.01].map(|gain| measure_snr(snr_db, gain));
        assert!(
            (loud - snr_db).abs() < 5.0 && (loud - quiet).abs() < 0.1,
            "{loud} and {quiet} for {snr_db}"
        );
    }
}

#[test]
fn reverberation_time_rises_with_the_rooms() {
    let estimates = [0.2, 0.6, 1.5].map(|seconds| {
        measure_degraded(|samples| {
            augment::reverberate(samples, SAMPLE_RATE, seconds, -10.0, 0).unwrap();
        })
        .reverberation_seconds
    });
    assert!(estimates.is_sorted() && estimates[2] > estimates[0] + 0.4, "{estimates:?}");
}

#[test]
fn pitch_is_that_of_a_sawtooth_and_silence_has_no_quality() {
    for period in [50_u16, 80, 140] {
        let samples = Vec::from_iter(
            (0..32_000).map(|index| f32::from(index % period) / f32::from(period) - 0.5),
        );
        let pitch_hz =
            SignalQuality::measure(&samples, SAMPLE_RATE).unwrap().unwrap().pitch_hz.unwrap();
        // A period may be found at a multiple of itself, in a signal that repeats exactly.
        let multiple = f64::from(SAMPLE_RATE) / f64::from(period) / pitch_hz;
        assert!(
            (multiple - multiple.round()).abs() < 0.05 && multiple > 0.9,
            "{pitch_hz} for {period}"
        );
    }
    assert_eq!(SignalQuality::measure(&[0.0; 16_000], SAMPLE_RATE).unwrap(), None);
}
