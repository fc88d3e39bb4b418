//! Ogg's granule positions and flags, as recorders and messengers write them.

use voxver_audio::{ErrorKind, Reader};

use crate::support::{compute_snr, decode, decode_logged, load_reference, read_fixture};
use crate::{find_all, is_silent, slice_seconds};

const FLAGS_OFFSET: usize = 5;
const SEQUENCE_NUMBER_OFFSET: usize = 18;
const FIRST_AUDIO_PAGE: usize = 2;

/// RFC 3533's checksum, bit by bit.
fn compute_checksum(page: &[u8]) -> u32 {
    let shift_crc = |crc: u32, _| crc << 1 ^ if crc >> 31 == 1 { 0x04c1_1db7 } else { 0 };
    page.iter().fold(0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte) << 24, shift_crc))
}

/// The fixture after `edit` has had each page and its index.
fn edit_pages(name: &str, edit: impl Fn(usize, &mut Vec<u8>)) -> Vec<u8> {
    let file = read_fixture(name);
    let bounds = [find_all(&file, b"OggS"), vec![file.len()]].concat();
    let pages = bounds.array_windows().enumerate().map(|(index, &[start, end])| {
        let mut page = file[start..end].to_vec();
        edit(index, &mut page);
        if !page.is_empty() {
            page[22..26].fill(0);
            let checksum = compute_checksum(&page);
            page[22..26].copy_from_slice(&checksum.to_le_bytes());
        }
        page
    });
    pages.flatten().collect()
}

fn get_granule_position(page: &[u8]) -> u64 {
    u64::from_le_bytes(*page[6..].first_chunk().unwrap())
}

/// The fixture with `map` applied to the granule positions from page `first_page` on.
fn map_granule_positions(name: &str, first_page: usize, map: impl Fn(u64) -> u64) -> Vec<u8> {
    edit_pages(name, |index, page| {
        if index >= first_page {
            let position = map(get_granule_position(page));
            page[6..14].copy_from_slice(&position.to_le_bytes());
        }
    })
}

#[test]
fn untransmitted_pause_is_silence_without_warning() {
    for (name, pre_skip) in [("long.opus", 312), ("long.ogg", 0)] {
        let (file, clean_audio) = (read_fixture(name), decode(&read_fixture(name)).unwrap());
        let pause_len = 3 * clean_audio.sample_rate() as usize;
        let paused_file = map_granule_positions(name, 20, |position| position + pause_len as u64);
        let (audio, log) = decode_logged(&paused_file);

        let last_page_before_pause = &file[find_all(&file, b"OggS")[19]..];
        let (samples_before, samples_after) = clean_audio
            .samples()
            .split_at(get_granule_position(last_page_before_pause) as usize - pre_skip);
        assert!(
            audio.samples() == [samples_before, &vec![0.0; pause_len], samples_after].concat(),
            "{name}"
        );
        assert_eq!(log, "", "{name}");
    }
}

#[test]
fn missing_page_is_reported_as_damage() {
    let (audio, log) = decode_logged(&edit_pages("long.opus", |index, page| {
        if index == 12 {
            page.clear();
        }
    }));
    assert!(audio.seconds() == 4.0 && is_silent(slice_seconds(&audio, 1.0..1.09)));
    assert!(log.contains("0.10 s of 4.00 s"), "{log}");
}

#[test]
fn gap_above_limit_is_rejected() {
    for gap in [601 * 48_000, 1 << 40, 1 << 62] {
        let file = map_granule_positions("long.opus", 20, |position| position + gap);
        let error = decode(&file).map(drop).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::OverLimit(_)), "{error}");
    }
}

#[test]
fn granule_positions_at_another_rate_change_no_sample() {
    let clean_audio = decode(&read_fixture("long.opus")).unwrap();
    for rate in [8_000, 16_000, 96_000] {
        let file = map_granule_positions("long.opus", 0, |position| position * rate / 48_000);
        let (audio, log) = decode_logged(&file);
        assert!(audio == clean_audio && log.is_empty(), "{rate} Hz: {} s, {log}", audio.seconds());
    }
    // With no positions to go by, only the last packet's padding stays.
    let audio = decode(&map_granule_positions("long.opus", 0, |_| 0)).unwrap();
    assert!(audio.samples().starts_with(clean_audio.samples()) && audio.seconds() < 4.02);
}

#[test]
fn live_stream_capture_starts_at_its_first_page() {
    let capture = edit_pages("long.opus", |index, page| {
        if index >= FIRST_AUDIO_PAGE {
            let position = get_granule_position(page) + 3_600 * 48_000;
            page[6..14].copy_from_slice(&position.to_le_bytes());
            page[SEQUENCE_NUMBER_OFFSET + 1] = 100;
        }
    });
    let (audio, log) = decode_logged(&capture);
    assert!(audio == decode(&read_fixture("long.opus")).unwrap() && log.is_empty(), "{log}");
}

#[test]
fn missing_end_flag_is_not_truncation() {
    for name in ["long.opus", "long.ogg"] {
        let (audio, log) = decode_logged(&edit_pages(name, |_, page| page[FLAGS_OFFSET] &= !4));
        assert!(audio == decode(&read_fixture(name)).unwrap() && log.is_empty(), "{name}: {log}");
    }
}

#[test]
fn opus_channel_mapping_table_is_applied() {
    /// Past the page's header, its one segment size, and the identification header's other fields.
    const MAPPING_TABLE_OFFSET: usize = 27 + 1 + 21;
    let read_channel = |table: [u8; 2], channel| {
        let file = edit_pages("two-streams.opus", |index, page| {
            if index == 0 {
                page[MAPPING_TABLE_OFFSET..].copy_from_slice(&table);
            }
        });
        let reader =
            Reader { channel: Some(channel), sample_rate: Some(16_000), ..Reader::default() };
        reader.decode(&file[..]).map(|audio| audio.into_samples())
    };
    let clip = load_reference();
    let reversed_clip: Vec<f32> = clip.iter().rev().copied().collect();
    for (table, channel, expected) in [
        ([0, 1], 0, &reversed_clip),
        ([0, 1], 1, &clip),
        ([1, 0], 0, &clip),
        ([1, 0], 1, &reversed_clip),
    ] {
        // The other signal gives under 0 dB.
        assert!(compute_snr(&read_channel(table, channel).unwrap(), expected) > 14.0, "{table:?}");
    }
    assert!(is_silent(&read_channel([255, 1], 0).unwrap()));
    assert!(read_channel([0, 2], 0).unwrap_err().to_string().contains("index 2"));
}
