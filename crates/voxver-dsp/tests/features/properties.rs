//! Properties for any settings: streaming equals batch extraction, and every value is finite.

use ndarray::{Axis, concatenate};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use voxver_dsp::{C0, Error, FrontEnd, Kind, Normalisation, SpeechDetector};

use crate::{front_end_without_vad, load_signal};

prop_compose! {
    fn front_ends()(
        kind in select(&[Kind::Lpcc, Kind::Mfcc, Kind::Fbank]),
        c0 in select(&[C0::None, C0::Cepstrum, C0::Energy]),
        (order, cepstra, frame_ms, step_ms) in (1..32usize, 1..40usize, 2.0..40.0, 1.0..40.0),
        [deltas, delta_energy, second_deltas] in any::<[bool; 3]>(),
        delta_frames in 1..5usize,
        speech_detector in
            select(&[SpeechDetector::None, SpeechDetector::Energy, SpeechDetector::Voicing]),
        normalisation in
            select(&[Normalisation::None, Normalisation::Mean, Normalisation::MeanVariance]),
        normalisation_frames in prop::option::of(2..30usize),
    ) -> FrontEnd {
        FrontEnd {
            kind, c0, order, cepstra, frame_ms, step_ms, deltas, delta_energy, delta_frames,
            speech_detector, normalisation, normalisation_frames,
            second_deltas: second_deltas && (deltas || delta_energy),
            bands: 40,
            fft_size: Some(1024),
            ..FrontEnd::default()
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn finite_samples_give_finite_features(
        front_end in front_ends(),
        samples in prop::collection::vec(any::<f32>(), 0..1500),
    ) {
        let features = front_end.features(&samples)?;
        prop_assert_eq!(features.ncols(), front_end.dimension());
        prop_assert!(features.iter().all(|value| value.is_finite()));
    }

    #[test]
    fn streaming_matches_batch_for_any_chunking(
        front_end in front_ends(),
        silence in 0..2000usize,
        lengths in prop::collection::vec(prop_oneof![0..4usize, 0..400usize, 0..3000usize], 0..60),
    ) {
        let samples = [load_signal(), vec![0.0; silence], load_signal(), load_signal()].concat();
        let (mut stream, mut remaining_samples, mut outputs) = (front_end.stream()?, &samples[..], Vec::new());
        for length in lengths.into_iter().chain([usize::MAX]) {
            outputs.push(stream.push(remaining_samples.split_off(..length.min(remaining_samples.len())).unwrap())?);
        }
        outputs.push(stream.finish());
        let streamed_features = concatenate(Axis(0), &Vec::from_iter(outputs.iter().map(|output| output.view())))?;
        prop_assert_eq!(streamed_features, front_end.features(&samples)?);
    }
}

#[test]
fn stream_latency_is_minimal_for_each_setting() {
    let plain_front_end = FrontEnd::plain(Kind::Lpcc);
    let create_normalised_front_end = |normalisation_frames| FrontEnd {
        normalisation: Normalisation::Mean,
        normalisation_frames,
        ..plain_front_end.clone()
    };
    for (front_end, delayed_count) in [
        (plain_front_end.clone(), 0),
        (front_end_without_vad(), 2),
        (FrontEnd { second_deltas: true, ..front_end_without_vad() }, 4),
        (create_normalised_front_end(Some(11)), 5),
        (create_normalised_front_end(None), 21),
        (FrontEnd::default(), 21),
    ] {
        let mut stream = front_end.stream().unwrap();
        assert_eq!(stream.push(&load_signal()).unwrap().nrows(), 21 - delayed_count);
        assert_eq!(stream.finish().nrows(), delayed_count);
    }
}

#[test]
fn stream_continues_after_rejected_chunk() {
    let mut stream = FrontEnd::default().stream().unwrap();
    stream.push(&load_signal()[..1000]).unwrap();
    assert!(matches!(stream.push(&[0.5, f32::NAN]), Err(Error::Sample { index: 1, .. })));
    stream.push(&load_signal()[1000..]).unwrap();
    assert_eq!(stream.finish(), FrontEnd::default().features(&load_signal()).unwrap());
}
