//! Files that were joined end to end, as a recorder's chunks are, follow one another.

use std::fs;

use voxver_audio::duration;

use crate::support::{decode, decode_logged, load_reference, patch_bytes, read_fixture};

#[test]
fn concatenated_files_decode_every_sample() {
    let joined_file = tempfile::NamedTempFile::new().unwrap();
    let names = [
        "reference.wav",
        "rf64.wav",
        "adpcm.wav",
        "big-endian.sph",
        "clip.aiff",
        "ffmpeg-piped.aiff",
        "clip.caf",
        "alac.caf",
        "clip.flac",
        "ffmpeg-piped.flac",
        "clip.mp3",
        "aac.m4a",
        "fragmented.mp4",
        "clip.opus",
        "vorbis.ogg",
        "flac.oga",
        "opus.webm",
        "live.webm",
        "vorbis.webm",
    ];
    let piped_wav = patch_bytes(read_fixture("reference.wav"), 40, &[0xff; 4]);
    for (name, file) in
        names.map(|name| (name, read_fixture(name))).into_iter().chain([("piped", piped_wav)])
    {
        let (audio, log) = decode_logged(&file.repeat(3));
        assert!(audio.samples() == decode(&file).unwrap().samples().repeat(3), "{name}");
        assert_eq!(log, "", "{name}");
        fs::write(&joined_file, file.repeat(3)).unwrap();
        assert_eq!(duration(&joined_file).unwrap(), audio.seconds(), "{name}");
    }
}

#[test]
fn concatenated_wav_files_may_differ_in_sample_format() {
    let joined_file = ["24-bit.wav", "reference.wav", "float.wav"].map(read_fixture).concat();
    assert!(decode(&joined_file).unwrap().samples() == load_reference().repeat(3));
}

#[test]
fn truncated_part_warns_and_headers_are_not_decoded_as_audio() {
    let (file, clip) = (read_fixture("reference.wav"), load_reference());
    let (audio, log) = decode_logged(&[&file[..44 + 2_000], &file, &file[..30]].concat());
    assert!(audio.samples() == [&clip[..1_000], &clip].concat());
    assert!(log.contains("cut off"), "{log}");
}

#[test]
fn concatenated_files_with_different_rates_are_unsupported() {
    let error = decode(&["reference.wav", "a-law.wav"].map(read_fixture).concat()).unwrap_err();
    assert!(error.to_string().contains("change of sample rate"), "{error}");
}
