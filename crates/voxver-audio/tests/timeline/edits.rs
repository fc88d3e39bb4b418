//! An MP4 edit list selects the audio.

use voxver_audio::ErrorKind;

use crate::support::{decode, load_reference, patch_bytes, read_fixture};
use crate::{assert_aligned, find_all, slice_seconds};

/// The start of an empty edit.
const PAUSE: i32 = -1;

/// The fixture with these edits, each a duration in milliseconds and a start in samples.
fn replace_edit_list(name: &str, edits: &[(u32, i32)]) -> Vec<u8> {
    let file = read_fixture(name);
    let find_box = |kind: &[u8]| find_all(&file, kind)[0] - 4;
    let read_u32 = |position: usize| u32::from_be_bytes(*file[position..].first_chunk().unwrap());
    let added_bytes = 12 * (edits.len() as u32 - 1);
    let mut fields = [b"moov", b"trak", b"edts", b"elst"].map(|kind| find_box(kind)).to_vec();
    if find_box(b"moov") < find_box(b"mdat") {
        let offsets = find_box(b"stco") + 16;
        fields.extend((0..read_u32(offsets - 4) as usize).map(|index| offsets + 4 * index));
    }
    let increase_size_field = |file, &field: &usize| {
        patch_bytes(file, field, &(read_u32(field) + added_bytes).to_be_bytes())
    };
    let mut edited_file = fields.iter().fold(file.clone(), increase_size_field);

    let entries =
        edits.iter().flat_map(|&(duration, start)| [duration, start.cast_unsigned(), 1 << 16]);
    let list = [edits.len() as u32].into_iter().chain(entries).flat_map(u32::to_be_bytes);
    edited_file.splice(find_box(b"elst") + 12..find_box(b"elst") + 28, list);
    edited_file
}

#[test]
fn edit_list_excludes_unselected_audio() {
    let clip = load_reference();
    let audio =
        decode(&replace_edit_list("alac.m4a", &[(100, 800), (50, 4_000), (50, 5_000)])).unwrap();
    assert!(
        audio.samples() == [&clip[800..2_400], &clip[4_000..4_800], &clip[5_000..5_800]].concat()
    );

    // The encoder's delay is 1,024 samples.
    let complete_audio = decode(&read_fixture("long.m4a")).unwrap();
    let audio = decode(&replace_edit_list("long.m4a", &[(1_000, 1_024), (500, 49_024)])).unwrap();
    let expected =
        [slice_seconds(&complete_audio, 0.0..1.0), slice_seconds(&complete_audio, 3.0..3.5)]
            .concat();
    assert_aligned(audio.samples(), &expected, "AAC");
}

#[test]
fn empty_edit_is_silence_except_before_first_track() {
    let clip = load_reference();
    let edits = [(5_000, PAUSE), (100, 0), (2_000, PAUSE), (100, 3_200)];
    let audio = decode(&replace_edit_list("alac.m4a", &edits)).unwrap();
    assert!(audio.samples() == [&clip[..1_600], &[0.0; 32_000], &clip[3_200..4_800]].concat());

    // The second track still starts at 0.
    let first_track = decode(&read_fixture("two-tracks.mov")).unwrap();
    let audio =
        decode(&replace_edit_list("two-tracks.mov", &[(500, PAUSE), (400, 1_024)])).unwrap();
    assert!(audio.samples() == [&[0.0; 8_000], first_track.samples()].concat());
}

#[test]
fn reordering_edit_list_is_unsupported() {
    let error = decode(&replace_edit_list("alac.m4a", &[(100, 3_200), (100, 0)])).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Unsupported { .. }), "{error}");
}

#[test]
fn empty_edit_above_gap_limit_is_rejected() {
    let error = decode(&replace_edit_list("alac.m4a", &[(100, 0), (601_000, PAUSE), (100, 3_200)]));
    assert!(matches!(error.unwrap_err().kind(), ErrorKind::OverLimit(_)));
}
