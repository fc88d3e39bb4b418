//! Damaged files give audio or an error, and never a panic or a hang.

mod support;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use support::{decode, read_fixture};
use voxver_audio::limits::MAX_GAP_SECONDS;

/// The files that this crate parses by itself.
const PCM_FIXTURES: &[&str] =
    &["reference.wav", "24-bit.wav", "float.wav", "rf64.wav", "big-endian.sph", "mu-law.sph"];

/// The compressed files, and those that symphonia parses too.
const COMPRESSED_FIXTURES: &[&str] = &[
    "aac.m4a",
    "alac.m4a",
    "opus.mp4",
    "live.webm",
    "clip.opus",
    "he-aac.aac",
    "clip.flac",
    "ffmpeg-piped.flac",
    "clip.mp3",
    "untagged-vbr.mp3",
    "clip.aiff",
    "ffmpeg-piped.aiff",
    "clip.caf",
    "alac.caf",
    "sox-piped.caf",
    "adpcm.wav",
    "vorbis.ogg",
    "adts.aac",
    "flac.oga",
    "two-streams.opus",
    "two-tracks.mov",
    "second-default.mka",
];

/// A file with a few bytes overwritten, mostly in its header, and perhaps cut off.
fn mutate_fixture(names: &'static [&str]) -> impl Strategy<Value = Vec<u8>> {
    let max_offset = select(&[48, 200, 900, usize::MAX][..]);
    let byte = prop_oneof![any::<u8>(), select(&b"\0\x01\xff\x7f\n -19"[..])];
    let edits = vec((any::<Index>(), byte), 1..6);
    (select(names), max_offset, edits, any::<Option<Index>>()).prop_map(
        |(name, max_offset, edits, truncation_index)| {
            let mut file = read_fixture(name);
            let len = file.len();
            for (position, byte) in edits {
                file[position.index(max_offset.min(len))] = byte;
            }
            file.truncate(
                truncation_index.map_or(len, |truncation_index| truncation_index.index(len)),
            );
            file
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn mutated_pcm_output_is_bounded_by_file_size(file in mutate_fixture(PCM_FIXTURES)) {
        match decode(&file) {
            Ok(audio) => prop_assert!(audio.samples().len() <= 2 * file.len()),
            // The reader reports a caught panic in these words.
            Err(error) => prop_assert!(!error.to_string().contains("too damaged")),
        }
    }

    #[test]
    fn mutated_compressed_file_gives_bounded_output_or_error(file in mutate_fixture(COMPRESSED_FIXTURES)) {
        match decode(&file) {
            // A damaged timestamp can ask for silence, up to the limit.
            Ok(audio) => {
                let sound_len = audio.samples().iter().filter(|&&sample| sample != 0.0).count();
                let silence_len = audio.samples().len() - sound_len;
                prop_assert!(sound_len < 200_000);
                prop_assert!(silence_len < (MAX_GAP_SECONDS * audio.sample_rate()) as usize + 200_000);
            }
            Err(error) => prop_assert!(!error.to_string().contains("too damaged")),
        }
    }
}
