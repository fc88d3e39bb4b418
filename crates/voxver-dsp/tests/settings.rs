//! Bad settings are rejected by name, and good ones are read from TOML.

use voxver_dsp::{Error, FrontEnd, Kind};

/// One test for each field, which tries each of its bad values.
macro_rules! test_invalid_values {
    ($($field:ident: $values:expr,)*) => {$(
        #[test]
        fn $field() {
            for $field in $values {
                let front_end = FrontEnd { $field, ..FrontEnd::default() };
                let error = front_end.check().unwrap_err();
                let Error::Setting { name, .. } = error else { panic!("{error}") };
                assert_eq!(name, stringify!($field));
                assert_eq!(front_end.features(&[]), Err(error));
            }
        }
    )*};
}

test_invalid_values! {
    sample_rate: [0, 16, u32::MAX],
    frame_ms: [0.0, 0.025, -25.0, f64::INFINITY, f64::NAN],
    step_ms: [0.0, 0.01, -10.0, f64::INFINITY, f64::NAN],
    pre_emphasis: [-0.97, 97.0, f64::NAN],
    order: [0, 129],
    cepstra: [0, usize::MAX],
    bands: [0, usize::MAX],
    lifter: [-22.0, 1e-300, f64::NAN],
    normalisation_frames: [Some(0), Some(1), Some(usize::MAX)],
    delta_frames: [0, usize::MAX],
    speech_range_db: [-30.0, f64::INFINITY, f64::NAN],
}

#[test]
fn range_error_names_value_and_range() {
    let error = FrontEnd { pre_emphasis: 97.0, ..FrontEnd::default() }.check().unwrap_err();
    assert_eq!(error.to_string(), "`pre_emphasis` is 97, but must be from 0 to 1");
}

#[test]
fn order_must_be_less_than_frame_length() {
    let short_frame_settings = FrontEnd { sample_rate: 8000, frame_ms: 2.0, ..FrontEnd::default() };
    let message = short_frame_settings.check().unwrap_err().to_string();
    assert_eq!(message, "`order` is 16, but must be less than the 16 samples in a frame");
    assert_eq!(FrontEnd { order: 15, ..short_frame_settings }.check(), Ok(()));
}

#[test]
fn inconsistent_settings_are_named() {
    let create_mfcc = || FrontEnd::plain(Kind::Mfcc);
    for (front_end, message) in [
        (
            FrontEnd { bands: 128, ..create_mfcc() },
            "`bands` is 128, but must be small enough that every band has a bin of the 512-point",
        ),
        (
            FrontEnd { fft_size: Some(256), ..create_mfcc() },
            "`fft_size` is 256, but must be from the 400",
        ),
        (FrontEnd { fft_size: Some(401), ..create_mfcc() }, "`fft_size` is 401, but must be even"),
        (FrontEnd { cepstra: 24, ..create_mfcc() }, "`cepstra` is 24, but must be at most the 23"),
        (
            FrontEnd { high_hz: Some(8001.0), ..create_mfcc() },
            "`high_hz` is 8001, but must be from 1 to 8000",
        ),
        (
            FrontEnd { low_hz: 8000.0, ..create_mfcc() },
            "`low_hz` is 8000, but must be from 0 to 7999",
        ),
        (
            FrontEnd { second_deltas: true, ..create_mfcc() },
            "`second_deltas` is true, but must be false",
        ),
    ] {
        let error = front_end.features(&[]).unwrap_err();
        assert!(error.to_string().starts_with(message), "{error}");
    }
    assert_eq!(FrontEnd { bands: 128, fft_size: Some(1024), ..create_mfcc() }.check(), Ok(()));
}

#[cfg(feature = "serde")]
#[test]
fn toml_omitted_keys_take_defaults() {
    let parsed_settings: FrontEnd =
        toml::from_str("frame_ms = 20\nspeech_detector = 'none'").unwrap();
    let speech_detector = voxver_dsp::SpeechDetector::None;
    assert_eq!(
        parsed_settings,
        FrontEnd { frame_ms: 20.0, speech_detector, ..FrontEnd::default() }
    );
}

#[cfg(feature = "serde")]
#[test]
fn toml_unknown_key_is_rejected() {
    let error = toml::from_str::<FrontEnd>("ordre = 20").unwrap_err();
    assert!(error.message().contains("unknown field `ordre`"), "{error}");
}
