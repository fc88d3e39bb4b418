//! Second deltas and normalisation against their definitions.

use ndarray::{Array2, Axis, s};
use voxver_dsp::{FrontEnd, Normalisation};

use crate::{assert_close, front_end_without_vad, load_signal};

#[test]
fn second_deltas_are_slopes_of_first_deltas() {
    let first_order = front_end_without_vad().features(&load_signal()).unwrap();
    let second_order = FrontEnd { second_deltas: true, ..front_end_without_vad() }
        .features(&load_signal())
        .unwrap();
    assert_eq!(second_order.slice(s![.., ..33]), first_order);
    let slopes = Array2::from_shape_fn((first_order.nrows(), 17), |(row, column)| {
        let get_shifted_delta = |shift| {
            first_order
                [(row.saturating_add_signed(shift).min(first_order.nrows() - 1), 16 + column)]
        };
        (get_shifted_delta(1) - get_shifted_delta(-1)
            + 2.0 * (get_shifted_delta(2) - get_shifted_delta(-2)))
            / 10.0
    });
    // The tolerance is f32 rounding.
    assert_close(second_order.slice(s![.., 33..]), slopes.view(), 1e-6);
}

#[test]
fn cmvn_uses_window_of_speech_frames() {
    let attenuated_samples: Vec<f32> = load_signal().iter().map(|sample| sample * 1e-3).collect();
    let samples = [load_signal(), attenuated_samples, load_signal()].concat();
    let raw_features = FrontEnd::default().features(&samples).unwrap().mapv(f64::from);
    assert!(raw_features.nrows() < front_end_without_vad().features(&samples).unwrap().nrows());

    for normalisation in [Normalisation::Mean, Normalisation::MeanVariance] {
        for normalisation_frames in [None, Some(7), Some(10), Some(1000)] {
            let length = normalisation_frames.unwrap_or(usize::MAX).min(raw_features.nrows());
            let mut expected = raw_features.clone();
            for (index, mut row) in expected.outer_iter_mut().enumerate() {
                let start = index.saturating_sub(length / 2).min(raw_features.nrows() - length);
                let window = raw_features.slice(s![start..start + length, ..]);
                row -= &window.mean_axis(Axis(0)).unwrap();
                if normalisation == Normalisation::MeanVariance {
                    row /= &window.std_axis(Axis(0), 0.0);
                }
            }
            let front_end = FrontEnd { normalisation, normalisation_frames, ..FrontEnd::default() };
            let actual = front_end.features(&samples).unwrap();
            // The tolerance is f32 rounding.
            assert_close(actual.view(), expected.mapv(|value| value as f32).view(), 1e-6);
        }
    }
}

#[test]
fn cmvn_maps_constant_features_to_zero() {
    let front_end =
        FrontEnd { normalisation: Normalisation::MeanVariance, ..front_end_without_vad() };
    for periods in [3, 100] {
        let features = front_end.features(&load_signal()[..160].repeat(periods)).unwrap();
        assert_eq!(features, Array2::<f32>::zeros((periods - 2, 33)));
    }
}
