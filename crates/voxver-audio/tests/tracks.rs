//! Which audio track represents a file. In each fixture the clip is the second track.

mod support;

use support::{compute_snr, decode, decode_logged, get_fixture_path, load_reference, read_fixture};
use voxver_audio::{Audio, ErrorKind, Reader};

/// The other track gives 0 dB or less.
fn is_clip(audio: Audio) -> bool {
    compute_snr(audio.resampled(16_000).unwrap().samples(), &load_reference()) > 10.0
}

#[test]
fn default_non_silent_track_is_selected_and_logged() {
    for (name, expected) in [
        ("two-tracks.mov", 0),
        ("two-tracks.ogg", 0),
        ("second-default.m4a", 1),
        ("second-default.mka", 1),
        ("first-silent.mov", 1),
        ("first-ac3.mp4", 1),
    ] {
        let (audio, log) = decode_logged(&read_fixture(name));
        assert_eq!(is_clip(audio), expected == 1, "{name}");
        assert!(log.contains(&format!("track {expected} of its 2")), "{name}: {log}");
    }
}

#[test]
fn reader_track_option_selects_track() {
    let select_track = |track| Reader { track: Some(track), ..Reader::default() };
    for name in ["two-tracks.mov", "two-tracks.ogg", "second-default.mka", "first-silent.mov"] {
        for track in [0, 1] {
            let audio = select_track(track).read(get_fixture_path(name)).unwrap();
            assert_eq!(
                select_track(track).duration(get_fixture_path(name)).unwrap(),
                audio.seconds(),
                "{name}"
            );
            assert_eq!(is_clip(audio), track == 1, "{name}");
        }
        let error = select_track(2).read(get_fixture_path(name)).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::NoSuchTrack { track: 2, track_count: 2 }));
    }
    assert!(
        select_track(0)
            .read(get_fixture_path("first-ac3.mp4"))
            .unwrap_err()
            .to_string()
            .contains("AC-3")
    );
    assert_eq!(
        select_track(0).read(get_fixture_path("clip.flac")).unwrap(),
        decode(&read_fixture("clip.flac")).unwrap()
    );
    let error = select_track(1).read(get_fixture_path("clip.flac")).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::NoSuchTrack { track: 1, track_count: 1 }));
}
