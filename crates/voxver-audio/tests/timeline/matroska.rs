//! The timestamps and lacing of Matroska and WebM blocks.

use crate::support::{decode, decode_logged, patch_bytes, read_fixture};
use crate::{assert_aligned, find_all, is_silent, slice_seconds};

const CLUSTER_ID: &[u8] = b"\x1f\x43\xb6\x75";

/// The positions of the cluster timestamps that take two bytes: those from 256 ms on.
fn find_cluster_timestamps(file: &[u8]) -> Vec<usize> {
    let find_timestamp = |&cluster: &usize| {
        let position = cluster + 4 + file[cluster + 4].leading_zeros() as usize + 1;
        file[position..].starts_with(b"\xe7\x82").then_some(position + 2)
    };
    find_all(file, CLUSTER_ID).iter().filter_map(find_timestamp).collect()
}

fn add_milliseconds(file: Vec<u8>, position: usize, milliseconds: i16) -> Vec<u8> {
    let timestamp = i16::from_be_bytes([file[position], file[position + 1]]) + milliseconds;
    patch_bytes(file, position, &timestamp.to_be_bytes())
}

#[test]
fn timestamp_gap_is_silence_without_warning() {
    let file = read_fixture("long-live.webm");
    let delay_cluster = |file, &position: &usize| add_milliseconds(file, position, 3_000);
    let paused_file = find_cluster_timestamps(&file)[10..].iter().fold(file.clone(), delay_cluster);
    let (clean_audio, (audio, log)) = (decode(&file).unwrap(), decode_logged(&paused_file));
    // Timestamps are rounded to a millisecond.
    assert!((audio.seconds() - 7.0).abs() < 0.0015 && log.is_empty(), "{} {log}", audio.seconds());
    assert!(is_silent(slice_seconds(&audio, 2.0..4.0)));
    assert!(audio.samples().ends_with(slice_seconds(&clean_audio, 2.0..4.0)));
}

#[test]
fn jitter_and_corrupt_timestamps_insert_no_silence() {
    let file = read_fixture("long-live.webm");
    let cluster = find_cluster_timestamps(&file)[15];
    // Past the timestamp are a block's id, its size and its track number.
    let block_timestamp_offset =
        cluster + 2 + 1 + file[cluster + 3].leading_zeros() as usize + 1 + 1;
    for position in [cluster, block_timestamp_offset] {
        for milliseconds in [30, -30, 500, 20_000, -1_500] {
            let audio = decode(&add_milliseconds(file.clone(), position, milliseconds)).unwrap();
            assert!(
                audio == decode(&file).unwrap(),
                "{position} {milliseconds}: {}",
                audio.seconds()
            );
        }
    }
}

#[test]
fn laced_blocks_decode_to_source_samples() {
    for (name, source) in [("laced.mka", "long.ogg"), ("laced-cbr.mka", "long.mp3")] {
        let ((audio, log), expected) =
            (decode_logged(&read_fixture(name)), decode(&read_fixture(source)).unwrap());
        assert_aligned(slice_seconds(&audio, 0.0..3.9), slice_seconds(&expected, 0.0..3.9), name);
        assert_eq!(log, "", "{name}");
    }
}
