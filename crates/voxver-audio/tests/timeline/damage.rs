//! Damaged audio becomes silence of the same duration, with a warning, up to a tenth of a
//! recording.

use std::ops::Range;

use voxver_audio::ErrorKind;

use crate::support::{
    decode, decode_logged, generate_noise, load_reference, patch_bytes, read_fixture,
};
use crate::{assert_aligned, find_all, is_silent, slice_seconds};

/// 4 s each, in every format whose damage can be located exactly.
const LOCATABLE_FIXTURES: [&str; 9] = [
    "long.mp3",
    "long-vbr.mp3",
    "long.mp2",
    "long.flac",
    "long.ogg",
    "long.opus",
    "long.m4a",
    "long.webm",
    "long-live.webm",
];

/// The file with `filler` over a range of its bytes, given in percent.
fn overwrite_range(
    name: &str,
    percent: Range<usize>,
    filler: impl Fn(usize) -> Vec<u8>,
) -> Vec<u8> {
    let file = read_fixture(name);
    let [start, end] = [percent.start, percent.end].map(|percent| file.len() * percent / 100);
    patch_bytes(file, start, &filler(end - start))
}

fn generate_zeros(len: usize) -> Vec<u8> {
    vec![0; len]
}

fn generate_random_bytes(len: usize) -> Vec<u8> {
    generate_noise(7, len).iter().map(|sample| (sample * 128.0 + 128.0) as u8).collect()
}

#[test]
fn audio_after_damage_stays_aligned() {
    for name in LOCATABLE_FIXTURES {
        let clean_audio = decode(&read_fixture(name)).unwrap();
        for filler in [generate_zeros, generate_random_bytes] {
            let (audio, log) = decode_logged(&overwrite_range(name, 46..49, filler));
            assert!(log.contains("WARN") && log.contains("damaged"), "{name}: {log}");
            // WebM rounds its timestamps to a millisecond.
            let max_error = if name.ends_with("webm") { 48 } else { 0 };
            assert!(
                audio.samples().len().abs_diff(clean_audio.samples().len()) <= max_error,
                "{name}"
            );
            assert!(audio.samples().windows(256).any(is_silent), "{name}");
            assert!(
                slice_seconds(&audio, 0.0..1.0) == slice_seconds(&clean_audio, 0.0..1.0),
                "{name}"
            );
            let [actual, expected] = [&audio, &clean_audio]
                .map(|audio| slice_seconds(audio, audio.seconds() - 1.0..audio.seconds()));
            assert_aligned(actual, expected, name);
        }
    }
}

#[test]
fn lost_adts_frames_are_estimated_from_byte_count() {
    let clean_audio = decode(&read_fixture("long.aac")).unwrap();
    let (audio, log) = decode_logged(&overwrite_range("long.aac", 45..50, generate_zeros));
    assert!(log.contains("damaged"), "{log}");
    // The frames vary in size, so the estimate may be a frame out.
    assert!(audio.samples().len().abs_diff(clean_audio.samples().len()) <= 1024);
}

#[test]
fn audio_after_damaged_first_frames_stays_aligned() {
    for (name, first_frame) in [
        ("long.mp3", find_all(&read_fixture("long.mp3"), b"\xff\xf3")[0]),
        ("long.flac", find_all(&read_fixture("long.flac"), b"\xff\xf8")[0]),
        ("long.opus", find_all(&read_fixture("long.opus"), b"OggS")[2]),
    ] {
        let clean_audio = decode(&read_fixture(name)).unwrap();
        let (audio, log) = decode_logged(&patch_bytes(read_fixture(name), first_frame, &[0; 500]));
        assert!(
            log.contains("damaged") && is_silent(slice_seconds(&audio, 0.0..0.05)),
            "{name}: {log}"
        );
        assert_aligned(
            slice_seconds(&audio, 3.0..3.9),
            slice_seconds(&clean_audio, 3.0..3.9),
            name,
        );
    }
}

#[test]
fn damage_above_ten_percent_is_rejected() {
    for name in LOCATABLE_FIXTURES.into_iter().chain(["long.aac"]) {
        let error =
            decode(&overwrite_range(name, 40..70, generate_zeros)).map(drop).expect_err(name);
        assert!(matches!(error.kind(), ErrorKind::Malformed(_)), "{name}: {error}");
        assert!(error.to_string().contains("damaged"), "{name}: {error}");
    }
}

#[test]
fn zeroed_end_gives_warning_or_error() {
    for name in LOCATABLE_FIXTURES.into_iter().chain(["long.aac"]) {
        let file = overwrite_range(name, 60..100, generate_zeros);
        assert!(decode(&file).is_err() || decode_logged(&file).1.contains("cut off"), "{name}");
    }
}

#[test]
fn one_damaged_packet_is_tolerated_in_short_clip() {
    let file = read_fixture("clip.flac");
    let (audio, log) = decode_logged(&patch_bytes(file.clone(), file.len() - 3_000, &[0x55; 4]));
    let frames = audio
        .samples()
        .chunks(1024)
        .zip(load_reference().chunks(1024).map(<[_]>::to_vec).collect::<Vec<_>>());
    let changed_frames: Vec<_> = frames.filter(|(actual, expected)| actual != expected).collect();
    assert_eq!(audio.samples().len(), load_reference().len());
    assert!(matches!(changed_frames[..], [(frame, _)] if is_silent(frame)));
    assert!(log.contains("0.06 s of 0.40 s"), "{log}");
}

#[test]
fn undecodable_packet_becomes_silence_and_many_are_rejected() {
    let file = read_fixture("adts.aac");
    let frames = find_all(&file, &file[..3]);
    // Past the 7-byte header, these bits are not valid AAC-LC.
    let corrupt_frame =
        |file, frame: &usize| patch_bytes(file, frame + 7, &[0x01, 0x00, 0x1f, 0xff]);

    for index in [0, 3, frames.len() - 1] {
        let (audio, log) = decode_logged(&corrupt_frame(file.clone(), &frames[index]));
        assert_eq!(audio.samples().len(), 1024 * frames.len());
        assert!(is_silent(&audio.samples()[1024 * index..][..1024]), "frame {index}");
        assert!(log.contains("damaged"), "frame {index}: {log}");
    }
    let error = decode(&frames[3..9].iter().fold(file.clone(), corrupt_frame)).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Malformed(_)), "{error}");
}

#[test]
fn tags_and_padding_around_mp3_frames_are_not_damage() {
    let file = read_fixture("long.mp3");
    let frames = find_all(&file, b"\xff\xf3");
    let id3v1 = [b"TAG".as_slice(), &[b' '; 125]].concat();
    let id3v2 = [b"ID3\x04\0\0\0\0\x10\0".as_slice(), &[0xff; 2048]].concat();
    let (header, audio) = file.split_at(frames[0]);
    let (first_part, second_part) = audio.split_at(144 * 50);
    let tagged_file =
        [header, &[0; 1_000], first_part, &id3v1, &id3v2, second_part, &id3v1].concat();
    let (audio, log) = decode_logged(&tagged_file);
    assert!(audio == decode(&file).unwrap() && log.is_empty(), "{log}");
}
