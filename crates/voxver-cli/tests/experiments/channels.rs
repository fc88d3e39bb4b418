//! Recordings with a speaker on each channel.

use voxver::audio;

use crate::scratch::{TestWorkspace, assert_contains_all, parse_column};

/// Mono speech to enroll, and calls filed by the left side's speaker, whose right is the other one.
fn create_calls() -> TestWorkspace {
    let scratch = TestWorkspace::new();
    let speakers = [(0, "ann", 1), (1, "bob", 0)];
    for (voice, name, other) in speakers {
        scratch.write_speech(&format!("enroll/{name}/1.wav"), voice, 0, 8.0);
        scratch.write_speech(&format!("left/{name}/call.wav"), voice, 1 + voice, 4.0);
        scratch.write_speech(&format!("right/{name}/call.wav"), other, 3 + voice, 4.0);
        let format_call_path = |directory| format!("{directory}/{name}/call.wav");
        let [left, right] =
            ["left", "right"].map(|side| audio::read(scratch.path(&format_call_path(side))));
        scratch.write_channels(
            &format_call_path("calls"),
            &[left.unwrap().samples(), right.unwrap().samples()],
        );
    }
    scratch
}

#[test]
fn score_reads_selected_channel_like_mono_file() {
    let scratch = create_calls();
    let run_score = |options: &[&str]| {
        scratch.run_command(&[&["score", "--enroll", "enroll"], options].concat(), 0)
    };
    let (scores, warnings) = run_score(&["--test", "calls"]);
    assert_eq!(scores.matches(" nan\n").count(), 4, "{scores}");
    assert_contains_all(&warnings, &["call.wav", "different signals", "--channel"]);
    for (channel, side) in [("0", "left"), ("1", "right")] {
        assert_eq!(
            run_score(&["--test", "calls", "--channel", channel]),
            run_score(&["--test", side])
        );
    }
}

#[test]
fn run_caches_each_channel_separately() {
    let scratch = create_calls();
    let format_config =
        |channel| format!("data = {{ enroll = 'enroll', test = 'calls', channel = {channel} }}");
    assert_eq!(parse_column(&scratch.run(&format_config(0)), "eer"), [0.0]);
    assert!(parse_column(&scratch.run(&format_config(1)), "eer")[0] >= 50.0);
}
