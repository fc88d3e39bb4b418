//! MFCC and filter banks against Kaldi.

use ndarray::s;
use voxver_dsp::{C0, FrontEnd, Kind, Window};

use crate::{assert_close, load_fixture, load_signal};

/// Kaldi works in `f32` throughout, and its lifter magnifies the rounding twelvefold.
const KALDI_ROUNDING: f32 = 1e-3;

fn telephone_front_end() -> FrontEnd {
    FrontEnd {
        sample_rate: 8000,
        low_hz: 300.0,
        high_hz: Some(3400.0),
        cepstra: 20,
        c0: C0::Cepstrum,
        lifter: 0.0,
        window: Window::Hamming,
        ..FrontEnd::plain(Kind::Mfcc)
    }
}

#[test]
fn mfcc_and_fbank_match_kaldi() {
    let create_fbank = || FrontEnd::plain(Kind::Fbank);
    let wideband_front_end =
        FrontEnd { sample_rate: 22_050, bands: 80, window: Window::Hann, ..create_fbank() };
    let unpadded_front_end = FrontEnd {
        fft_size: Some(400),
        pre_emphasis: 0.0,
        window: Window::Rectangular,
        ..create_fbank()
    };
    for (name, front_end) in [
        ("mfcc-default", FrontEnd::plain(Kind::Mfcc)),
        ("mfcc-telephone", telephone_front_end()),
        ("fbank-default", create_fbank()),
        ("fbank-wide", wideband_front_end),
        ("fbank-unpadded", unpadded_front_end),
    ] {
        let actual = front_end.features(&load_signal()).unwrap();
        assert_close(actual.view(), load_fixture(name).view(), KALDI_ROUNDING);
    }
}

#[test]
fn mfcc_of_digital_silence_matches_kaldi_floor() {
    let actual = FrontEnd::plain(Kind::Mfcc).features(&[0.0; 400]).unwrap();
    assert_close(actual.view(), load_fixture("mfcc-silence").view(), KALDI_ROUNDING);
}

#[test]
fn mfcc_without_c0_is_gain_invariant() {
    let front_end = FrontEnd { c0: C0::None, cepstra: 19, ..telephone_front_end() };
    let kaldi_features = load_fixture("mfcc-telephone");
    for gain in [1e-3, 1.0, 1e30] {
        let samples: Vec<f32> = load_signal().iter().map(|sample| sample * gain).collect();
        let actual = front_end.features(&samples).unwrap();
        assert_close(actual.view(), kaldi_features.slice(s![.., 1..]), KALDI_ROUNDING);
    }
}
