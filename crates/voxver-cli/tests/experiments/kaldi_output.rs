//! The Kaldi data directories that a run writes.

use std::collections::BTreeSet;

use voxver::dsp::synth::{Sex, Voice};

use crate::scratch::TestWorkspace;

type Table = Vec<Vec<String>>;

/// A list's fields, if the file exists. Its keys must be unique and in the C locale's order.
fn read_sorted_table(scratch: &TestWorkspace, path: &str) -> Option<Table> {
    let text = scratch.path(path).exists().then(|| scratch.read(path))?;
    assert!(text.ends_with('\n'), "{path}");
    let split_line = |line: &str| line.split_whitespace().map(str::to_owned).collect();
    let table: Table = text.lines().map(split_line).collect();
    assert!(table.is_sorted_by(|a, b| a[0].as_bytes() < b[0].as_bytes()), "{path}:\n{text}");
    Some(table)
}

fn collect_column(table: &Table, column: usize) -> BTreeSet<&String> {
    table.iter().map(|row| &row[column]).collect()
}

/// The rules of Kaldi's `validate_data_dir.sh --no-feats --no-text`, with `--no-wav` unless
/// `has_audio_files`.
fn validate_directory(scratch: &TestWorkspace, directory: &str, has_audio_files: bool) {
    let read_data_file = |name: &str| read_sorted_table(scratch, &format!("{directory}/{name}"));
    let (utt2spk, spk2utt) =
        (read_data_file("utt2spk").unwrap(), read_data_file("spk2utt").unwrap());
    assert!(utt2spk.iter().all(|row| row.len() == 2));
    assert!(utt2spk.is_sorted_by_key(|row| &row[1]), "not sorted by speaker: {utt2spk:?}");
    let inverted_spk2utt =
        spk2utt.iter().flat_map(|row| row[1..].iter().map(|id| vec![id.clone(), row[0].clone()]));
    assert_eq!(inverted_spk2utt.collect::<Table>(), utt2spk);
    if let Some(sexes) = read_data_file("spk2gender") {
        assert!(sexes.iter().all(|row| row[1..] == ["m"] || row[1..] == ["f"]));
        assert_eq!(collect_column(&sexes, 0), collect_column(&spk2utt, 0));
    }

    let (recordings, segments) = (read_data_file("wav.scp"), read_data_file("segments"));
    assert_eq!(recordings.is_some(), has_audio_files);
    let Some(recordings) = recordings else { return assert_eq!(segments, None) };
    assert!(recordings.iter().all(|row| !row[1].starts_with('~')));
    if let Some(segments) = &segments {
        let parse_time = |time: &String| time.parse::<f64>().unwrap();
        let is_valid =
            |row: &Vec<String>| row.len() == 4 && parse_time(&row[3]) > parse_time(&row[2]);
        assert!(segments.iter().all(is_valid), "{segments:?}");
        assert_eq!(collect_column(segments, 0), collect_column(&utt2spk, 0));
    }
    let referenced_recordings =
        segments.as_ref().map_or(collect_column(&utt2spk, 0), |rows| collect_column(rows, 1));
    assert_eq!(collect_column(&recordings, 0), referenced_recordings);
    if let Some(sides) = read_data_file("reco2file_and_channel") {
        assert!(sides.iter().all(|row| row[2..] == ["A"] || row[2..] == ["B"]));
        assert_eq!(collect_column(&sides, 0), referenced_recordings);
    }
}

/// Runs `config`, validates both directories, and requires the same scores from reading them back.
fn check_round_trip(scratch: &TestWorkspace, config: &str) {
    scratch.run(config);
    validate_directory(scratch, "runs/x/protocol/enroll", true);
    validate_directory(scratch, "runs/x/protocol/test", true);
    scratch.write("small.toml", "base = 'gsm'\nmodel.components = 4");
    let arguments = "score --system small.toml --enroll runs/x/protocol/enroll \
        --test runs/x/protocol/test --trials runs/x/protocol/trials";
    let (scores, _) = scratch.run_command(&arguments.split(' ').collect::<Vec<_>>(), 0);
    let expected = scratch.read("runs/x/scores/01-gsm.txt");
    assert_eq!(
        scores,
        expected.replace(" nontarget\n", "\n").replace(" target\n", "\n"),
        "{config}"
    );
}

fn read_test_ids(scratch: &TestWorkspace) -> Vec<String> {
    scratch.read_column("runs/x/protocol/test/utt2spk", 0)
}

#[test]
fn written_protocols_are_valid_and_keep_their_ids() {
    let scratch = TestWorkspace::with_speakers(&["b", "Zed", "a lee"]);
    for rule in ["", "enroll_seconds = 3", "test_seconds = 1", "contamination = 0.5"] {
        check_round_trip(&scratch, &format!("data.corpus = 'speech'\n[protocol]\n{rule}"));
        let ids = read_test_ids(&scratch);
        assert!(
            ids[0].starts_with("Zed/day") && ids[ids.len() - 1].starts_with("b/day"),
            "{ids:?}"
        );
    }
}

#[test]
fn ids_get_prefix_if_not_sorted_by_speaker() {
    // `-` sorts before `/`, so the files of `ann-2` come first although the speaker comes second.
    let scratch = TestWorkspace::with_speakers(&["ann", "ann-2"]);
    check_round_trip(&scratch, "data.corpus = 'speech'\nprotocol.shuffle = false");
    assert_eq!(read_test_ids(&scratch)[1..3], ["1-ann/day2/2.wav", "2-ann-2/day2/1.wav"]);

    let rows = "4,speech/ann/day1/1.wav,x,f\n3,speech/ann/day1/2.wav,x,f\n\
        2,speech/ann-2/day1/1.wav,y,\n1,speech/ann-2/day1/2.wav,y,";
    scratch.write("m.csv", format!("id,path,speaker,sex\n{rows}"));
    check_round_trip(&scratch, "data.corpus = 'm.csv'\nprotocol.shuffle = false");
    assert_eq!(read_test_ids(&scratch), ["x-3", "y-1"]);
}

#[test]
fn merged_corpora_may_share_ids() {
    let scratch = TestWorkspace::with_speakers(&["a", "b"]);
    for speaker in ["a", "b"] {
        let list = format!("u speech/{speaker}/day1/1.wav\nv speech/{speaker}/day1/2.wav");
        scratch.write(&format!("{speaker}/wav.scp"), list);
        scratch.write(&format!("{speaker}/utt2spk"), format!("u {speaker}\nv {speaker}"));
    }
    let config = "data = { corpus = 'a', plus = 'b' }\n[protocol]\nshuffle = false";
    check_round_trip(&scratch, config);
    check_round_trip(&scratch, &format!("{config}\ntest_seconds = 1"));
}

#[test]
fn written_protocol_preserves_channels() {
    let scratch = TestWorkspace::new();
    for take in 0..2 {
        let voices = [0, 1, 2].map(|voice| Voice::new(voice, Sex::Male).speak(take, 2.0, 16_000));
        scratch.write_channels(&format!("{take}.wav"), &[&voices[0], &voices[1], &voices[2]]);
        scratch.write_speech(&format!("mono-{take}.wav"), 3, take, 2.0);
    }
    let two_sides = "0.wav,a,0\n1.wav,a,0\n0.wav,b,1\n1.wav,b,1";
    for (rows, is_kaldi_expressible) in
        [("", true), ("0.wav,c,2\n1.wav,c,2", false), ("mono-0.wav,d,\nmono-1.wav,d,", false)]
    {
        scratch.write("m.csv", format!("path,speaker,channel\n{two_sides}\n{rows}"));
        for rule in ["", "protocol.test_seconds = 1"] {
            check_round_trip(&scratch, &format!("data.corpus = 'm.csv'\n{rule}"));
            assert!(!scratch.read("runs/x/scores/01-gsm.txt").contains("nan"));
            let sides = scratch.path("runs/x/protocol/test/reco2file_and_channel");
            assert_eq!(sides.exists(), is_kaldi_expressible);
        }
    }
    scratch.write("m.csv", "path,speaker\n0.wav,b\n1.wav,b\nmono-0.wav,d\nmono-1.wav,d");
    check_round_trip(&scratch, "data = { corpus = 'm.csv', channel = 1 }");
}

#[test]
fn unreadable_file_gets_valid_segment() {
    let scratch = TestWorkspace::with_speakers(&["a", "b"]);
    scratch.write("speech/b/day2/2.wav", "not audio");
    check_round_trip(
        &scratch,
        "data.corpus = 'speech'\nprotocol = { shuffle = false, test_seconds = 1 }",
    );
}

#[test]
fn synthetic_protocol_is_valid_without_audio_files() {
    let scratch = TestWorkspace::new();
    scratch.run(
        "data.synthetic = { speakers = 3, utterances = 4, seconds = 2 }\nprotocol.test_seconds = 1",
    );
    validate_directory(&scratch, "runs/x/protocol/enroll", false);
    validate_directory(&scratch, "runs/x/protocol/test", false);
}
