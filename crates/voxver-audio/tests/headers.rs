//! Headers that are unfinished, unusual, broken or past a limit.

mod support;

use std::fs::File;
use std::io::Write;

use support::{
    build_float_wav, build_wav, decode, decode_logged, load_reference, patch_bytes, read_fixture,
};
use voxver_audio::limits::Limit;
use voxver_audio::{Audio, Error, ErrorKind, Reader, duration, read};

const RIFF_LEN_OFFSET: usize = 4;
const CHANNELS_OFFSET: usize = 22;
const RATE_OFFSET: usize = 24;
const BITS_OFFSET: usize = 34;
const DATA_LEN_OFFSET: usize = 40;

fn patch_reference(offset: usize, patch: &[u8]) -> Vec<u8> {
    patch_bytes(read_fixture("reference.wav"), offset, patch)
}

fn build_sphere(fields: &str) -> Vec<u8> {
    let header = format!("{:1024}", format!("NIST_1A\n   1024\n{fields}\nend_head\n"));
    [header.as_bytes(), &read_fixture("reference.wav")[44..]].concat()
}

#[track_caller]
fn assert_decodes_to_reference(file: &[u8]) {
    let (audio, log) = decode_logged(file);
    assert_eq!((audio.samples().len(), log.as_str()), (load_reference().len(), ""));
    assert!(audio.samples() == load_reference());
}

#[test]
fn unfinalised_wav_lengths_decode_fully() {
    for riff_len in [0, 36, u32::MAX] {
        // Never written; last updated partway; and the marks of sox, arecord and ffmpeg in a pipe.
        for data_len in [0, 4_000, 0x7fff_f000, 0x8000_0000, u32::MAX] {
            let file = patch_reference(RIFF_LEN_OFFSET, &riff_len.to_le_bytes());
            assert_decodes_to_reference(&patch_bytes(
                file,
                DATA_LEN_OFFSET,
                &data_len.to_le_bytes(),
            ));
        }
    }
}

#[test]
fn chunks_and_tags_around_samples_are_ignored() {
    let (clip, filler) = (read_fixture("reference.wav"), [7; 5_000]);
    assert_decodes_to_reference(&[&clip, b"bext\x88\x13\0\0".as_slice(), &filler].concat());
    assert_decodes_to_reference(&[&clip, b"ID3\x03\0\0\0\0".as_slice(), &filler].concat());
    assert_decodes_to_reference(&[&clip, [0; 468].as_slice()].concat());
    for odd_chunk in [b"JUNK\x01\0\0\0x\0".as_slice(), b"JUNK\x01\0\0\0x"] {
        assert_decodes_to_reference(&[&clip[..36], odd_chunk, &clip[36..]].concat());
    }
    let empty_file = [&build_wav(1, 1, 16_000, 2, &[]), b"LIST\x04\0\0\0INFO".as_slice()].concat();
    assert!(decode(&empty_file).unwrap().samples().is_empty());
}

#[test]
fn wav_24_bit_samples_decode_at_either_alignment() {
    let values = [0, -96, 23_052, 8_388_607, -8_360_672];
    let alignments: [fn(i32) -> i32; 3] =
        [|value| value << 8, |value| value, |value| value & 0xff_ffff];
    for align_sample in alignments {
        let data = values.map(|value| align_sample(value).to_le_bytes());
        let file = patch_bytes(build_wav(1, 1, 48_000, 4, data.as_flattened()), BITS_OFFSET, &[24]);
        assert_eq!(
            decode(&file).unwrap().samples(),
            values.map(|value| value as f32 / 8_388_608.0)
        );
    }
}

#[test]
fn sphere_requires_only_rate_and_byte_order() {
    assert_decodes_to_reference(&build_sphere("sample_rate -i 16000\nsample_byte_format -s2 01"));
    assert_decodes_to_reference(&build_sphere(
        "sample_rate\t-r  16000.0\r\nsample_byte_format -s2 01\r",
    ));
    assert_decodes_to_reference(&build_sphere(
        "sample_count -i 0\nsample_rate -i 16000\nsample_byte_format -s2 01",
    ));
}

#[test]
fn malformed_files_report_their_cause() {
    for (file, cause) in [
        (vec![], "empty"),
        (b"<html>404 Not Found</html>".to_vec(), "not audio"),
        (read_fixture("reference.wav")[..30].to_vec(), "ends inside its header"),
        (read_fixture("reference.wav")[..44].to_vec(), "truncated before any audio"),
        (patch_reference(CHANNELS_OFFSET, &[0]), "0 channels"),
        (patch_reference(RATE_OFFSET, &[0; 4]), "sample rate of 0"),
        (patch_reference(BITS_OFFSET, &[0]), "sample size of 0 bytes"),
        (build_float_wav(16_000, &[&[0.0, f32::NAN]]), "NaN"),
        (build_float_wav(16_000, &[&[0.5, 0.0], &[0.0, f32::INFINITY]]), "infinite"),
        (patch_bytes(read_fixture("clip.caf"), 36, &[0x80]), "2147483650 bytes"),
        (patch_bytes(read_fixture("clip.caf"), 40, &[0xff]), "4278190081 frames"),
        (patch_bytes(read_fixture("clip.caf"), 28, b"ima4"), "1 frames in 2 bytes"),
        (build_sphere("sample_byte_format -s2 01"), "no `sample_rate`"),
        (build_sphere("sample_rate -i fast"), "\"fast\""),
        (build_sphere("sample_rate -i 16000"), "sample_byte_format"),
    ] {
        let error = decode(&file).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::Malformed(_)), "{cause}: {error:?}");
        assert!(error.to_string().contains(cause), "{cause}: {error}");
    }
}

#[test]
fn adpcm_in_rf64_is_unsupported() {
    for signature in [b"RF64", b"BW64"] {
        let error = decode(&patch_bytes(read_fixture("adpcm.wav"), 0, signature)).unwrap_err();
        assert!(error.to_string().contains("ADPCM in RF64"), "{error}");
    }
}

#[test]
fn audio_and_errors_are_send_and_sync() {
    let reader = Reader::default();
    let decode_in_thread = |file: &[u8]| {
        std::thread::scope(|scope| scope.spawn(|| reader.decode(file)).join().unwrap())
    };
    let results = [decode_in_thread(&read_fixture("reference.wav")), decode_in_thread(&[])];
    let get_success_flags = || results.each_ref().map(Result::is_ok);
    assert_eq!(
        std::thread::scope(|scope| scope.spawn(get_success_flags).join().unwrap()),
        [true, false]
    );
}

#[test]
fn error_includes_file_path() {
    let error = read("no/such.wav").unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Io(_)));
    assert_eq!(error.path(), Some("no/such.wav".as_ref()));
    assert!(error.to_string().starts_with("no/such.wav: "), "{error}");
}

#[test]
fn each_exceeded_limit_is_named() {
    fn get_limit<T>(result: Result<T, Error>) -> Option<Limit> {
        match result.err()?.kind() {
            ErrorKind::OverLimit(limit) => Some(*limit),
            _ => None,
        }
    }
    assert_eq!(
        get_limit(decode(&patch_reference(CHANNELS_OFFSET, &[33]))),
        Some(Limit::Channels(33))
    );
    let aiff = patch_bytes(read_fixture("clip.aiff"), 20, &[0x80, 0]);
    assert_eq!(get_limit(decode(&aiff)), Some(Limit::Channels(32_768)));
    assert_eq!(
        get_limit(decode(&patch_reference(RATE_OFFSET, &[0xff; 4]))),
        Some(Limit::SampleRate(u32::MAX))
    );
    assert_eq!(get_limit(Audio::new(vec![], 3_999)), Some(Limit::SampleRate(3_999)));
    assert_eq!(
        get_limit(Audio::new(vec![], 8_000).unwrap().resampled(0)),
        Some(Limit::SampleRate(0))
    );

    // A sparse file, which uses no disk space.
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(&build_wav(1, 1, 4_000, 1, &[])).unwrap();
    let set_hours = |file: &File, hours: u64| file.set_len(44 + hours * 3_600 * 4_000).unwrap();
    set_hours(file.as_file(), 24);
    assert_eq!(duration(&file).unwrap(), 86_400.0);
    let upsampling_reader = Reader { sample_rate: Some(48_000), ..Reader::default() };
    assert_eq!(get_limit(upsampling_reader.read(&file)), Some(Limit::Samples));
    set_hours(file.as_file(), 25);
    assert_eq!(get_limit(read(&file)), Some(Limit::Duration));
}
