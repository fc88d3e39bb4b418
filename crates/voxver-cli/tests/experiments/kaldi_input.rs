//! Channels and speakers as Kaldi data directories, manifests and trial lists give them.

use voxver::audio;

use crate::scratch::{TestWorkspace, assert_contains_all};

/// Speakers `ann` and `bob` to enroll, `left.wav` of one, `right.wav` of the other, and `call.wav`
/// with those two as its channels.
fn create_call() -> TestWorkspace {
    let scratch = TestWorkspace::new();
    for (voice, (speaker, side)) in (0..).zip([("ann", "left.wav"), ("bob", "right.wav")]) {
        scratch.write_speech(&format!("enroll/{speaker}/1.wav"), voice, 0, 4.0);
        scratch.write_speech(side, voice, 1, 3.0);
    }
    let [left, right] =
        ["left.wav", "right.wav"].map(|name| audio::read(scratch.path(name)).unwrap());
    scratch.write_channels("call.wav", &[left.samples(), right.samples()]);
    scratch
}

/// The standard output and standard error of `voxver score` against the directory `enroll`.
fn run_score(scratch: &TestWorkspace, arguments: &str, status: i32) -> (String, String) {
    let arguments = format!("score --enroll enroll {arguments}");
    scratch.run_command(&arguments.split(' ').collect::<Vec<_>>(), status)
}

/// The scores of the two sides as mono files, under the ids `left` and `right`.
fn score_mono_sides(scratch: &TestWorkspace) -> String {
    scratch.write("mono/wav.scp", "left left.wav\nright right.wav\n");
    let (scores, _) = run_score(scratch, "--test mono", 0);
    assert!(scores.lines().count() == 4 && !scores.contains("nan"), "{scores}");
    scores
}

#[test]
fn every_list_format_selects_channel() {
    let scratch = create_call();
    let expected = score_mono_sides(&scratch);
    scratch.write("fifth/wav.scp", "call call.wav");
    scratch.write("fifth/segments", "left call 0 -1 0\nright call 0 3 1");
    scratch.write("sides/wav.scp", "left call.wav\nright call.wav");
    scratch.write("sides/reco2file_and_channel", "left call A\nright call B");
    scratch.write("both/wav.scp", "call-A call.wav\ncall-B call.wav");
    scratch.write("both/reco2file_and_channel", "call-A call 1\ncall-B call 2");
    scratch.write("both/segments", "left call-B 0 -1 0\nright call-B 0 -1");
    scratch.write("numbers.csv", "id,path,speaker,channel\nleft,call.wav,x,0\nright,call.wav,y,1");
    scratch.write("letters.csv", "id;path;speaker;Channel\nleft;call.wav;x;a\nright;call.wav;y;B");
    for corpus in ["fifth", "sides", "both", "numbers.csv", "letters.csv"] {
        assert_eq!(run_score(&scratch, &format!("--test {corpus}"), 0).0, expected, "{corpus}");
    }
}

#[test]
fn default_manifest_id_includes_channel_only_if_file_has_several() {
    let scratch = create_call();
    scratch.write("m.csv", "path,speaker,channel\ncall.wav,x,0\ncall.wav,y,1\nleft.wav,x,0");
    scratch.write("scores", run_score(&scratch, "--test m.csv", 0).0);
    let mut ids = scratch.read_column("scores", 1);
    ids.dedup();
    assert_eq!(ids, ["call.wav-ch0", "call.wav-ch1", "left.wav"]);
}

#[test]
fn channel_option_applies_only_without_listed_channel() {
    let scratch = create_call();
    let expected = score_mono_sides(&scratch);
    scratch.write("m.csv", "id,path,speaker,channel\nleft,call.wav,x,0\nright,call.wav,y,");
    let (scores, warnings) = run_score(&scratch, "--test m.csv --channel 1", 0);
    assert_eq!(scores, expected);
    assert_contains_all(&warnings, &["m.csv", "1 utterances", "not on channel 1"]);
}

#[test]
fn mono_file_is_accepted_as_one_side_but_not_both() {
    let scratch = create_call();
    let expected = score_mono_sides(&scratch);
    scratch.write("mono/reco2file_and_channel", "left call A\nright call B");
    assert_eq!(run_score(&scratch, "--test mono", 0).0, expected);

    scratch.write("mono/wav.scp", "left left.wav\nright left.wav");
    scratch.write("fifth/wav.scp", "call left.wav");
    scratch.write("fifth/segments", "right call 0 -1 1");
    scratch.write("m.csv", "id,path,speaker,channel\nleft,left.wav,x,0\nright,left.wav,y,1");
    for corpus in ["mono", "fifth", "m.csv"] {
        let (scores, warnings) = run_score(&scratch, &format!("--test {corpus}"), 0);
        assert_contains_all(&scores, &["ann right nan\nbob right nan\n"]);
        assert_contains_all(&warnings, &["`right`", "channel 1 is required"]);
    }
}

#[test]
fn cache_distinguishes_listed_channels() {
    let scratch = create_call();
    let run_channel = |channel: usize| {
        scratch.write("m.csv", format!("id,path,speaker,channel\ncall,call.wav,ann,{channel}"));
        scratch.run("data = { enroll = 'enroll', test = 'm.csv' }");
        let scores = scratch.read_column("runs/x/scores/01-gsm.txt", 2);
        scores[0].parse::<f64>().unwrap() - scores[1].parse::<f64>().unwrap()
    };
    let [left_margin, right_margin] = [0, 1].map(run_channel);
    assert!(left_margin > 0.0 && right_margin < 0.0, "{left_margin} {right_margin}");
}

#[test]
fn leak_check_flags_only_shared_channels() {
    let scratch = create_call();
    let config = "data = { enroll = 'enroll.csv', test = 'test.csv' }";
    let write_lists = |path: &str, enrolled_channel: &str, test_channel: &str| {
        let header = "path,speaker,channel";
        let enrollment_rows = format!("{path},ann,{enrolled_channel}\nenroll/bob/1.wav,bob,");
        scratch.write("enroll.csv", format!("{header}\n{enrollment_rows}"));
        scratch.write("test.csv", format!("{header}\n{path},bob,{test_channel}"));
    };
    write_lists("call.wav", "0", "1");
    assert_eq!(scratch.run(config).len(), 1);
    for (path, enrolled_channel, test) in
        [("call.wav", "1", "1"), ("left.wav", "0", "1"), ("left.wav", "", "0")]
    {
        write_lists(path, enrolled_channel, test);
        assert_contains_all(&scratch.run_expecting_error(config), &["shares audio", path]);
    }
}

#[test]
fn nist_sides_select_channels() {
    let scratch = create_call();
    let expected = score_mono_sides(&scratch).replace("left", "call").replace("right", "call:b");
    let rows = "ann\tcall\ta\nbob\tcall\ta\nann\tcall\tb\nbob\tcall\tb\n";
    scratch.write("trials.tsv", format!("modelid\tsegmentid\tside\n{rows}"));
    assert_eq!(run_score(&scratch, "--test call.wav --trials trials.tsv", 0).0, expected);
    let (_, error) = run_score(&scratch, "--test call.wav --trials trials.tsv --channel 0", 2);
    assert_contains_all(&error, &["trials.tsv:4", "`side`", "channel 1", "channel 0"]);
}

#[test]
fn cnceleb_list_resolves_files_by_stem() {
    let scratch = TestWorkspace::new();
    for (voice, speaker) in (0..).zip(["id00800", "id00801"]) {
        // The list says `.wav` although the corpus has `.flac`. Formats are told by content.
        scratch.write_speech(&format!("enroll/{speaker}-enroll.flac"), voice, 0, 4.0);
        scratch.write_speech(&format!("test/{speaker}-singing-01-005.flac"), voice, 1, 2.0);
    }
    let test = "id00801-singing-01-005";
    scratch.write("trials.lst", format!("id00800-enroll test/{test}.wav 0\n"));
    let (scores, _) = run_score(&scratch, "--test test --trials trials.lst", 0);
    let (all_scores, _) = run_score(&scratch, "--test test", 0);
    assert_contains_all(&all_scores, &[&scores.replace("test/", "").replace(".wav", ".flac")]);
    assert_eq!(scores.lines().count(), 1);

    scratch.write("trials.lst", format!("id00800-enroll other/{test}.wav 0\n"));
    assert_contains_all(
        &run_score(&scratch, "--test test --trials trials.lst", 2).1,
        &["not in the data"],
    );
    scratch.write_speech(&format!("test/{test}.ogg"), 0, 2, 2.0);
    scratch.write("trials.lst", format!("id00800-enroll test/{test}.wav 0\n"));
    assert_contains_all(
        &run_score(&scratch, "--test test --trials trials.lst", 2).1,
        &["not in the data"],
    );
}

#[test]
fn spk2utt_gives_speakers_without_utt2spk() {
    let scratch = create_call();
    let score_enrollment =
        |enroll| scratch.run_command(&["score", "--enroll", enroll, "--test", "enroll"], 0).0;
    for directory in ["forward", "inverse"] {
        let list = "u1 left.wav\nu2 enroll/ann/1.wav\nu3 right.wav";
        scratch.write(&format!("{directory}/wav.scp"), list);
    }
    scratch.write("forward/utt2spk", "u1 A\nu2 A\nu3 B");
    scratch.write("inverse/spk2utt", "A u1 u2\nB u3");
    assert_eq!(score_enrollment("inverse"), score_enrollment("forward"));

    scratch.write("scores", "A u1 2 target\nA u3 0 nontarget\nB u3 1 target\nB u2 1.5 nontarget");
    let run_eval =
        |list| scratch.run_command(&["eval", "scores", "--breakdown", "--utt2spk", list], 0).0;
    assert_eq!(run_eval("inverse"), run_eval("forward"));
}

#[test]
fn run_rejects_inconsistent_kaldi_list_with_line_number() {
    let scratch = TestWorkspace::new();
    let cases = [
        ("spk2utt", "A u\nB v", &["spk2utt:2", "`v`", "`B`", "`A` in utt2spk"][..]),
        ("spk2utt", "A u v\nB u", &["spk2utt:2", "`u` is already listed"]),
        ("segments", "u u 0 1 -1", &["segments:1", "`-1` is not an audio channel"]),
        ("reco2file_and_channel", "u f A\nv f 0", &["reco2file_and_channel:2", "`A` or `B`"]),
        ("reco2file_and_channel", "u f A", &["reco2file_and_channel", "`v` is not listed"]),
    ];
    for (index, (name, text, expected)) in cases.into_iter().enumerate() {
        scratch.write(&format!("{index}/wav.scp"), "u u.wav\nv v.wav");
        scratch.write(&format!("{index}/utt2spk"), "u A\nv A");
        scratch.write(&format!("{index}/{name}"), text);
        assert_contains_all(
            &scratch.run_expecting_error(&format!("data.corpus = '{index}'")),
            expected,
        );
    }
    scratch.write("m.csv", "path,speaker,channel\nu.wav,a,phone");
    assert_contains_all(
        &scratch.run_expecting_error("data.corpus = 'm.csv'"),
        &["m.csv:2", "`phone`", "rename"],
    );
}
