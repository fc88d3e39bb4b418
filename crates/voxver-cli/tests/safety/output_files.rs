//! `--out`: what it rejects, and how it writes.

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, symlink};

use crate::workspace::{Workspace, assert_contains, run_command};

const FEATURES: &str = "features a.wav --kind mfcc";
const EVAL: &str = "eval scores";

/// What `command` writes to a new regular file.
fn get_expected_output(command: &str) -> Vec<u8> {
    let workspace = Workspace::new();
    workspace.run(&format!("{command} --out output"), 0);
    workspace.read("output")
}

#[test]
fn out_rejects_store_under_any_name() {
    let workspace = Workspace::new();
    let store = workspace.read("voices.db");
    fs::hard_link(workspace.path("voices.db"), workspace.path("hard-link")).unwrap();
    symlink("voices.db", workspace.path("symlink")).unwrap();
    workspace.write("truncated.db", &store[..1000]);
    workspace.write("100%?#.db", &store);
    let names = workspace.list_directory("");
    let sidecars = ["voices.db-journal", "voices.db-wal", "voices.db-shm"];
    let databases = ["voices.db", "hard-link", "symlink", "truncated.db", "100%?#.db"];
    for command in [FEATURES, EVAL] {
        for target in databases.iter().chain(&sidecars) {
            let output = workspace.run(&format!("{command} --out {target}"), 2);
            assert_contains(&output.stderr, &format!("{target} belongs to a voxver store"));
        }
    }
    for target in ["-", "/dev/stdout"] {
        let script = format!("$0 {FEATURES} --out {target} >> voices.db");
        run_command(&mut workspace.create_script(&script), 2);
    }
    assert!(workspace.read("voices.db") == store);
    assert_eq!(workspace.list_directory(""), names);
}

#[test]
fn out_rejects_input_under_any_name() {
    for (command, input) in [("features --kind mfcc", "a.wav"), ("eval", "scores")] {
        let workspace = Workspace::new();
        let contents = workspace.read(input);
        fs::hard_link(workspace.path(input), workspace.path("hard-link")).unwrap();
        symlink(input, workspace.path("symlink")).unwrap();
        for arguments in [
            format!("{input} --out hard-link"),
            format!("{input} --out symlink"),
            format!("symlink --out {input}"),
            format!("- --out {input} < {input}"),
            format!("- --out hard-link < {input}"),
            format!("/dev/stdin --out {input} < {input}"),
            format!("{input} --out /dev/stdout >> {input}"),
        ] {
            let mut script = workspace.create_script(&format!("$0 {command} {arguments}"));
            assert_contains(&run_command(&mut script, 2).stderr, "is also an input");
            assert!(workspace.read(input) == contents, "{arguments}");
        }
        // A copy has the same size and contents, and is another file.
        workspace.write("copy", &contents);
        workspace.run(&format!("{command} {input} --out copy"), 0);
    }
}

#[test]
fn out_rejects_speaker_list_of_kaldi_directory() {
    let workspace = Workspace::new();
    let speakers = "a1 a\nb1 b\n";
    workspace.write("data/utt2spk", speakers);
    workspace.write("scores", "a a1 3 target\nb b1 1 target\na b1 2 nontarget\nb a1 0 nontarget\n");
    let command = "eval scores --breakdown --utt2spk data --out";
    workspace.run(&format!("{command} data/utt2spk"), 2);
    assert_eq!(workspace.read("data/utt2spk"), speakers.as_bytes());
    for _ in 0..2 {
        workspace.run(&format!("{command} data/scores"), 0);
    }
}

#[test]
fn out_is_checked_before_input_is_read() {
    let workspace = Workspace::new();
    for command in ["features missing --kind mfcc", "eval missing", "train missing"] {
        let output = workspace.run(&format!("{command} --out voices.db-wal"), 2);
        assert_contains(&output.stderr, "belongs to a voxver store");
    }
    for command in ["features missing --kind mfcc", "train missing"] {
        for target in [".", "no-directory/output"] {
            let output = workspace.run(&format!("{command} --out {target}"), 2);
            assert_contains(&output.stderr, &format!("cannot write {target}"));
        }
    }
}

#[test]
fn failed_write_keeps_old_file_and_removes_temporary_file() {
    let workspace = Workspace::new();
    workspace.write("scores", "1.5 target\n0.5 nontarget\n".repeat(1000));
    workspace.write("output", "old contents");
    let names = workspace.list_directory("");
    for command in [FEATURES, EVAL] {
        // Writes past the first 512 bytes fail, as on a full disk.
        let script = format!("trap '' XFSZ; ulimit -f 1; $0 {command} --out output");
        let output = run_command(&mut workspace.create_script(&script), 2);
        assert!(workspace.read("output") == b"old contents");
        assert_contains(&output.stderr, "cannot write output");
        assert_eq!(workspace.list_directory(""), names);
    }
}

#[test]
fn out_replaces_file_atomically() {
    for command in [FEATURES, EVAL] {
        let workspace = Workspace::new();
        workspace.write("output", "old contents");
        let reader = File::open(workspace.path("output")).unwrap();
        workspace.run(&format!("{command} --out output"), 0);
        assert_eq!(std::io::read_to_string(reader).unwrap(), "old contents");
    }
}

#[test]
fn out_follows_symbolic_link() {
    let (workspace, expected) = (Workspace::new(), get_expected_output(FEATURES));
    workspace.write("directory/existing", "old contents");
    for name in ["existing", "dangling"] {
        symlink(name, workspace.path(&format!("directory/to-{name}"))).unwrap();
        symlink(format!("directory/to-{name}"), workspace.path(name)).unwrap();
        workspace.run(&format!("{FEATURES} --out {name}"), 0);
        assert!(workspace.path(name).is_symlink());
        assert!(workspace.read(&format!("directory/{name}")) == expected);
    }
    symlink("loop", workspace.path("loop")).unwrap();
    workspace.run(&format!("{FEATURES} --out loop"), 2);
}

#[test]
fn out_applies_umask_or_preserves_mode() {
    let workspace = Workspace::new();
    let write_output = || {
        let script = format!("umask 027; $0 {FEATURES} --out output");
        run_command(&mut workspace.create_script(&script), 0);
        workspace.path("output").metadata().unwrap().mode() & 0o777
    };
    assert_eq!(write_output(), 0o640);
    for mode in [0o600, 0o664] {
        fs::set_permissions(workspace.path("output"), Permissions::from_mode(mode)).unwrap();
        assert_eq!(write_output(), mode);
    }
}

#[test]
fn out_writes_to_fifo() {
    let workspace = Workspace::new();
    run_command(&mut workspace.create_script("mkfifo fifo"), 0);
    for command in [FEATURES, EVAL] {
        let fifo = workspace.path("fifo");
        let reader = std::thread::spawn(move || fs::read(fifo).unwrap());
        workspace.run(&format!("{command} --out fifo"), 0);
        assert!(workspace.path("fifo").metadata().unwrap().file_type().is_fifo());
        assert!(reader.join().unwrap() == get_expected_output(command));
    }
}

#[test]
fn out_writes_to_file_descriptor() {
    let (workspace, expected) = (Workspace::new(), get_expected_output(FEATURES));
    let pipe_output = workspace.create_command(&format!("{FEATURES} --out /dev/stdout")).output();
    assert!(pipe_output.unwrap().stdout == expected);

    workspace.write("output", "");
    let mut reader = File::open(workspace.path("output")).unwrap();
    let script = format!("$0 {FEATURES} --out /dev/fd/3 3> output");
    run_command(&mut workspace.create_script(&script), 0);
    let mut contents = Vec::new();
    reader.read_to_end(&mut contents).unwrap();
    assert!(contents == expected);
}

#[test]
fn out_does_not_truncate_appended_standard_output() {
    let workspace = Workspace::new();
    workspace.write("log", "first line\n");
    run_command(&mut workspace.create_script(&format!("$0 {EVAL} --out /dev/stdout >> log")), 0);
    let expected = [&b"first line\n"[..], &get_expected_output(EVAL)].concat();
    assert!(workspace.read("log").starts_with(&expected));
}

#[test]
fn closed_standard_output_is_not_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let workspace = Workspace::new();
    run_command(workspace.create_command(&format!("{FEATURES} --out -")).stdout(writer), 0);
}
