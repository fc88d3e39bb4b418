//! One clip as ffmpeg and sox save it, whole and cut off.

mod support;

use std::fs;

use support::{
    compute_snr, decode, decode_logged, get_fixture_path, load_reference, patch_bytes, read_fixture,
};
use voxver_audio::{ErrorKind, Reader, duration, read};

const READER_16_KHZ: Reader = Reader { channel: None, sample_rate: Some(16_000), track: None };

const LOSSLESS_FIXTURES: [&str; 14] = [
    "reference.wav",
    "24-bit.wav",
    "float.wav",
    "rf64.wav",
    "clip.aiff",
    "ffmpeg-piped.aiff",
    "clip.caf",
    "sox-piped.caf",
    "alac.caf",
    "clip.flac",
    "ffmpeg-piped.flac",
    "flac.oga",
    "alac.m4a",
    "big-endian.sph",
];

/// Lossy formats that state their exact length.
const LOSSY_FIXTURES: [&str; 11] = [
    "8-bit.wav",
    "a-law.wav",
    "mu-law.sph",
    "clip.mp3",
    "aac.m4a",
    "96k.m4a",
    "vorbis.ogg",
    "clip.opus",
    "opus.mp4",
    "opus.webm",
    "live.webm",
];

/// Lossy forms that keep the padding of their last packet.
const PADDED_FIXTURES: [&str; 1] = ["adpcm.wav"];

#[test]
fn lossless_formats_decode_exactly() {
    for name in LOSSLESS_FIXTURES {
        let audio = read(get_fixture_path(name)).unwrap();
        assert_eq!(audio.sample_rate(), 16_000, "{name}");
        assert!(audio.samples() == load_reference(), "{name}");
    }
}

#[test]
fn lossy_formats_preserve_length_and_alignment() {
    const MIN_SNR: f32 = 14.0;
    let reference = load_reference();
    assert!(
        compute_snr(&reference[1..], &reference) < MIN_SNR - 3.0,
        "a shift by one sample must fail"
    );
    for name in LOSSY_FIXTURES.iter().chain(&PADDED_FIXTURES) {
        let samples = READER_16_KHZ.read(get_fixture_path(name)).unwrap().into_samples();
        let padding = if PADDED_FIXTURES.contains(name) { 0..2048 } else { 0..1 };
        assert!(padding.contains(&(samples.len() - reference.len())), "{name}: {}", samples.len());
        assert!(
            compute_snr(&samples, &reference) > MIN_SNR,
            "{name}: {}",
            compute_snr(&samples, &reference)
        );
    }
}

#[test]
fn stream_and_misnamed_file_decode_identically() {
    let directory = tempfile::tempdir().unwrap();
    let misnamed_path = directory.path().join("take (1).WAV");
    for name in LOSSLESS_FIXTURES
        .iter()
        .chain(&LOSSY_FIXTURES)
        .chain(&PADDED_FIXTURES)
        .chain(&["adts.aac", "untagged-vbr.mp3"])
    {
        fs::copy(get_fixture_path(name), &misnamed_path).unwrap();
        let (audio, log) = decode_logged(&read_fixture(name));
        assert!(audio == read(&misnamed_path).unwrap(), "{name}");
        assert_eq!(duration(&misnamed_path).unwrap(), audio.seconds(), "{name}");
        assert_eq!(log, "", "{name}");
    }
}

#[test]
fn truncated_file_decodes_prefix_with_warning() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let known_length_names = [
        "reference.wav",
        "rf64.wav",
        "adpcm.wav",
        "big-endian.sph",
        "clip.aiff",
        "clip.caf",
        "clip.flac",
        "clip.mp3",
        "aac.m4a",
        "adts.aac",
        "vorbis.ogg",
        "clip.opus",
        "opus.webm",
    ];
    let unknown_length_names = [
        "ffmpeg-piped.aiff",
        "sox-piped.caf",
        "ffmpeg-piped.flac",
        "live.webm",
        "untagged-vbr.mp3",
    ];
    let files = known_length_names
        .iter()
        .chain(&unknown_length_names)
        .map(|&name| (name, read_fixture(name)));
    let piped_wav = patch_bytes(read_fixture("reference.wav"), 40, &[0xff; 4]);
    for (name, bytes) in files.chain([("piped WAV", piped_wav), ("CAF", build_index_first_caf())]) {
        // An odd length ends inside a 16-bit sample. The last sixth of one file is a header.
        let retained_tenths = if name == "sox-piped.caf" { 8 } else { 9 };
        let truncated_bytes = &bytes[..(bytes.len() * retained_tenths / 10) | 1];
        let (complete_audio, (start, log)) =
            (decode(&bytes).unwrap(), decode_logged(truncated_bytes));
        let fraction = start.seconds() / complete_audio.seconds();
        assert!((0.3..1.0).contains(&fraction), "{name}: {fraction}");
        assert!(complete_audio.samples().starts_with(start.samples()), "{name}");
        assert!(log.contains("WARN") && log.contains("cut off"), "{name}: {log}");
        fs::write(&file, truncated_bytes).unwrap();
        assert_eq!(duration(&file).unwrap(), start.seconds(), "{name}");
    }
}

/// `alac.caf` with its packet table before the audio, where Apple's recorders put it.
fn build_index_first_caf() -> Vec<u8> {
    let file = read_fixture("alac.caf");
    let find_chunk = |id: &[u8]| file.windows(4).position(|bytes| bytes == id).unwrap();
    let (data, table) = (find_chunk(b"data"), find_chunk(b"pakt"));
    [&file[..data], &file[table..], &file[data..table]].concat()
}

#[test]
fn caf_truncated_before_packet_table_is_reported() {
    let error = decode(&read_fixture("alac.caf")[..8_000]).unwrap_err();
    assert!(error.to_string().contains("truncated or was not finalised"), "{error}");
}

#[test]
fn unfinalised_aiff_caf_and_adpcm_lengths_decode_fully() {
    for (name, id, lengths) in [
        // Never written; last updated partway; and the mark of a pipe.
        ("clip.aiff", b"SSND", [&[0, 0, 0, 8][..], &[0, 0, 4, 8], &[0x7f, 0, 0, 8]]),
        ("clip.caf", b"data", [&4u64.to_be_bytes(), &1028u64.to_be_bytes(), &[0xff; 8]]),
        ("adpcm.wav", b"data", [&[0; 4], &[0xff, 0xff, 0xff, 0x7f], &[0xff; 4]]),
    ] {
        let file = read_fixture(name);
        let offset = file.windows(4).position(|bytes| bytes == id).unwrap() + 4;
        for length in lengths {
            let (audio, log) = decode_logged(&patch_bytes(file.clone(), offset, length));
            assert!(audio == decode(&file).unwrap() && log.is_empty(), "{name} {length:?} {log}");
        }
    }
}

#[test]
fn flac_with_trailing_tag_decodes_fully() {
    let tagged_file = [&read_fixture("clip.flac"), b"TAG".as_slice(), &[0; 125]].concat();
    assert!(decode(&tagged_file).unwrap().samples() == load_reference());
}

#[test]
fn mp3_is_not_trimmed_to_estimated_length() {
    // Dense frames first and sparse ones after make a guess from the bit rate too short.
    assert!(duration(get_fixture_path("untagged-vbr.mp3")).unwrap() >= 1.4);
}

#[test]
fn mp3_after_junk_requires_enough_consecutive_frames() {
    let file = read_fixture("untagged-vbr.mp3");
    let frames = &file[file.iter().position(|&byte| byte == 0xff).unwrap()..];
    let decode_after_junk = |frames: &[u8]| decode(&[b"NIST_2A ", frames].concat());
    let error = decode_after_junk(&frames[..1_500]).unwrap_err();
    assert!(error.to_string().contains("not audio in a supported format"), "{error}");
    assert!(decode_after_junk(frames).unwrap() == decode(&file).unwrap());
}

#[test]
fn unsupported_codec_is_named_with_converter() {
    let sphere = b"NIST_1A\n 1024\nsample_rate -i 8000\nsample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n";
    // An AudioSpecificConfig for AAC-LC at 48 kHz becomes one for SBR over AAC-LC at 24 kHz.
    let m4a = read_fixture("aac.m4a");
    let config = m4a.windows(4).position(|bytes| bytes == [0x11, 0x88, 0x56, 0xe5]).unwrap();
    for (file, name, tool) in [
        (read_fixture("clip.amr-nb"), "AMR", "ffmpeg"),
        (read_fixture("he-aac.aac"), "HE-AAC", "ffmpeg"),
        (read_fixture("clip.ts"), "MPEG transport stream", "ffmpeg"),
        (read_fixture("clip.ts")[100..].to_vec(), "MPEG transport stream", "ffmpeg"),
        (patch_bytes(m4a, config, &[0x2b, 0x09, 0x88, 0x00]), "HE-AAC", "ffmpeg"),
        (patch_bytes(read_fixture("reference.wav"), 20, &[0x31]), "GSM", "ffmpeg"),
        (patch_bytes(vec![b' '; 2048], 0, sphere), "shorten", "sph2pipe"),
    ] {
        let error = decode(&file).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::Unsupported { .. }), "{error}");
        assert!(error.to_string().contains(name) && error.to_string().contains(tool), "{error}");
    }
}
