//! A directory instead of files, and a file instead of a corpus.

use serde_json::Value;

use crate::scratch::{TestWorkspace, assert_contains_all};

fn copy_fixture(scratch: &TestWorkspace, fixture: &str, destination: &str) {
    let path = format!("{}/../../fixtures/{fixture}", env!("CARGO_MANIFEST_DIR"));
    scratch.write(destination, std::fs::read(path).unwrap());
}

#[test]
fn enroll_expands_directory_to_audio_files() {
    let scratch = TestWorkspace::new();
    copy_fixture(&scratch, "voices/john-1.m4a", "john/a/1.M4A");
    copy_fixture(&scratch, "voices/john-2.m4a", "john/b.m4a");
    copy_fixture(&scratch, "voices/john-1.m4a", "john/c.m4a");
    copy_fixture(&scratch, "voices/john-3.opus", "test.opus");
    for other_file in ["b.txt", "b.npy", "._b.m4a", ".trash/1.wav", "__MACOSX/b.m4a"] {
        scratch.write(&format!("john/{other_file}"), "not audio");
    }
    let enroll_and_verify = |store: &str, paths: &[&str]| {
        let options = ["--json", "--store", store];
        let (enroll_output, _) =
            scratch.run_command(&[&["enroll", "john"], paths, &options].concat(), 0);
        let (verify_output, _) =
            scratch.run_command(&[&["verify", "john", "test.opus"][..], &options].concat(), 0);
        (serde_json::from_str::<Value>(&enroll_output).unwrap()["left_out"].clone(), verify_output)
    };
    let expected = enroll_and_verify("files.db", &["john/a/1.M4A", "john/b.m4a", "john/c.m4a"]);
    // The later of two copies is skipped, which shows the order.
    assert_eq!(expected.0[0]["file"], "john/c.m4a");
    assert_eq!(enroll_and_verify("directory.db", &["john"]), expected);
    assert_eq!(enroll_and_verify("mixed.db", &["john/a", "john/b.m4a", "john/c.m4a"]), expected);
}

#[test]
fn enroll_rejects_directory_without_audio() {
    let scratch = TestWorkspace::new();
    scratch.write("notes/1.txt", "a transcript");
    let (_, error) = scratch.run_command(&["enroll", "john", "notes", "--store", "voices.db"], 2);
    assert_contains_all(&error, &["notes", "no audio files", "wav"]);
    assert!(!scratch.path("voices.db").exists());
}

#[test]
fn score_reads_audio_file_as_single_utterance_corpus() {
    let scratch = TestWorkspace::new();
    copy_fixture(&scratch, "voices/john-1.m4a", "enroll/john.m4a");
    copy_fixture(&scratch, "voices/john-3.opus", "test/call.opus");
    copy_fixture(&scratch, "voices/john-3.opus", "call");
    copy_fixture(&scratch, "audio/clip.amr-nb", "clip.amr-nb");
    let run_score = |enroll, test, status| {
        scratch.run_command(&["score", "--enroll", enroll, "--test", test], status)
    };
    let (expected, _) = run_score("enroll", "test", 0);
    assert!(expected.starts_with("john call.opus ") && !expected.contains("nan"), "{expected}");
    assert_eq!(run_score("enroll/john.m4a", "test/call.opus", 0).0, expected);
    assert_eq!(run_score("enroll/john.m4a", "call", 0).0, expected.replace(".opus", ""));
    assert_contains_all(&run_score("clip.amr-nb", "test", 2).1, &["clip.amr-nb", "ffmpeg"]);
    assert_contains_all(&run_score("absent.wav", "test", 2).1, &["absent.wav", "os error 2"]);

    // Its byte-order mark is also an MPEG sync word.
    let manifest = "\u{feff}path\tspeaker\nenroll/john.m4a\tjohn\n".encode_utf16();
    scratch.write("manifest", manifest.flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(run_score("manifest", "test", 0).0, expected);
}
