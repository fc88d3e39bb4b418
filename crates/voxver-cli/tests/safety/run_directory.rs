//! `voxver run`: which files in its output directory it removes.

use std::fs;
use std::os::unix::fs::symlink;
use std::time::UNIX_EPOCH;

use crate::workspace::{Workspace, assert_contains};

const ONE_SYSTEM: &str = "data.corpus = 'vectors'\nsystems = ['formant']\n";
const TWO_SYSTEMS: &str = "data.corpus = 'vectors'\nsystems = ['formant', 'pass-phrase']\n";
const SECOND_SCORES: &str = "runs/p/scores/02-pass-phrase.txt";
const PROTOCOL_FILES: [&str; 5] =
    ["trials", "enroll/vectors.ark", "enroll/utt2spk", "test/vectors.ark", "test/utt2spk"];

/// A workspace with a Kaldi directory `vectors`, in which `config` has run as `p.toml`.
fn create_workspace_with_run(config: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write_vectors(&["a", "b", "c", "d"]);
    run_config(&workspace, config, 0);
    workspace
}

/// Returns standard error.
#[track_caller]
fn run_config(workspace: &Workspace, config: &str, expected_status: i32) -> String {
    workspace.write("p.toml", config);
    workspace.run("run p.toml", expected_status).stderr
}

fn read_protocol(workspace: &Workspace) -> [Vec<u8>; 5] {
    PROTOCOL_FILES.map(|name| workspace.read(&format!("runs/p/protocol/{name}")))
}

fn format_config_reading(directory: &str) -> String {
    format!(
        "systems = ['formant']
         data = {{ enroll = '{directory}/enroll', test = '{directory}/test' }}
         protocol.trials = '{directory}/trials'"
    )
}

#[test]
fn run_keeps_user_files_and_removes_previous_output() {
    let workspace = create_workspace_with_run(TWO_SYSTEMS);
    let names = ["plots/mine.svg", "scores/03-mine.txt", "tables/a/b.tex", "protocol/README"];
    names.iter().for_each(|name| workspace.write(&format!("runs/p/{name}"), name));
    fs::copy(workspace.path(SECOND_SCORES), workspace.path("runs/p/scores/copy.txt")).unwrap();
    for _ in 0..2 {
        assert_eq!(run_config(&workspace, ONE_SYSTEM, 0), "");
        for name in names {
            assert_eq!(workspace.read(&format!("runs/p/{name}")), name.as_bytes());
        }
        let scores = workspace.list_directory("runs/p/scores");
        assert_eq!(scores, ["01-formant.txt", "03-mine.txt", "copy.txt"]);
    }
    assert!(!workspace.path("runs/p/backup-1").exists());
}

#[test]
fn run_keeps_or_backs_up_edited_file() {
    let workspace = create_workspace_with_run(TWO_SYSTEMS);
    workspace.write(SECOND_SCORES, "edited scores");
    for number in 1..=2 {
        workspace.write("runs/p/tables/table.tex", format!("edit {number}"));
        let warnings = run_config(&workspace, ONE_SYSTEM, 0);
        assert_eq!(workspace.read(SECOND_SCORES), b"edited scores");
        assert_contains(&warnings, &format!("runs/p/backup-{number}"));
        assert!(workspace.read("runs/p/tables/table.tex").starts_with(b"% Needs"));
    }
    assert_eq!(workspace.read("runs/p/backup-1/tables/table.tex"), b"edit 1");
    assert_eq!(workspace.read("runs/p/backup-2/tables/table.tex"), b"edit 2");
    assert_eq!(workspace.list_directory("runs/p/backup-1"), ["tables"]);
}

#[test]
fn run_backs_up_conflicting_file_link_or_directory() {
    let workspace = create_workspace_with_run(ONE_SYSTEM);
    workspace.write(SECOND_SCORES, "mine");
    workspace.write("runs/p/tables/differences.csv/inner", "mine");
    fs::rename(workspace.path("runs/p/plots"), workspace.path("figures")).unwrap();
    symlink(workspace.path("figures"), workspace.path("runs/p/plots")).unwrap();
    let plot = workspace.read("figures/det.svg");

    run_config(&workspace, TWO_SYSTEMS, 0);
    assert_eq!(workspace.read("runs/p/backup-1/scores/02-pass-phrase.txt"), b"mine");
    assert_eq!(workspace.read("runs/p/backup-1/tables/differences.csv/inner"), b"mine");
    assert!(workspace.path("runs/p/backup-1/plots").is_symlink());
    assert!(workspace.read("figures/det.svg") == plot);
    assert!(workspace.path("runs/p/tables/differences.csv").is_file());
}

#[test]
fn run_backs_up_user_list_in_protocol_directory() {
    let workspace = create_workspace_with_run(ONE_SYSTEM);
    workspace.write("runs/p/protocol/test/segments", "mine");
    run_config(&workspace, ONE_SYSTEM, 0);
    assert!(!workspace.path("runs/p/protocol/test/segments").exists());
    assert_eq!(workspace.read("runs/p/backup-1/protocol/test/segments"), b"mine");
}

#[test]
fn run_keeps_protocol_that_config_reads() {
    let workspace = create_workspace_with_run(ONE_SYSTEM);
    let protocol = read_protocol(&workspace);
    symlink("runs/p/protocol", workspace.path("link")).unwrap();
    for directory in ["runs/p/protocol", "link", "runs/p/protocol"] {
        run_config(&workspace, &format_config_reading(directory), 0);
        assert!(read_protocol(&workspace) == protocol);
    }
    // It is still known to be a run's, so a config that draws a protocol replaces it.
    assert_eq!(run_config(&workspace, &format!("{ONE_SYSTEM}seed = 1"), 0), "");
    assert!(read_protocol(&workspace) != protocol);
}

#[test]
fn run_rejects_replacing_input_before_starting() {
    let workspace = create_workspace_with_run(ONE_SYSTEM);
    let (protocol, results) = (read_protocol(&workspace), workspace.read("runs/p/results.json"));
    // The work would start by creating a staging directory in it.
    let directory = fs::File::open(workspace.path("runs/p")).unwrap();
    directory.set_modified(UNIX_EPOCH).unwrap();
    let config = "data.corpus = 'runs/p/protocol/test'\nsystems = ['formant']";
    assert_contains(&run_config(&workspace, config, 2), "is also an input");
    assert!(read_protocol(&workspace) == protocol);
    assert!(workspace.read("runs/p/results.json") == results);
    assert_eq!(directory.metadata().unwrap().modified().unwrap(), UNIX_EPOCH);
}

#[test]
fn resolved_config_reruns_in_place_but_cannot_modify_itself() {
    let workspace = create_workspace_with_run(ONE_SYSTEM);
    workspace.run("run runs/p/resolved.toml", 0);
    let config = workspace.read("runs/resolved/resolved.toml");
    workspace.run("run runs/resolved/resolved.toml", 0);
    workspace.run("run runs/resolved/resolved.toml --set seed=7", 2);
    assert!(workspace.read("runs/resolved/resolved.toml") == config);
}

#[test]
fn corpus_directory_can_be_output_directory() {
    let workspace = create_workspace_with_run(ONE_SYSTEM);
    workspace.write("vectors.toml", ONE_SYSTEM);
    for seed in 0..2 {
        assert_eq!(
            workspace.run(&format!("run vectors.toml --out . --set seed={seed}"), 0).stderr,
            ""
        );
    }
}

/// Version 0.1.0 writes the same layout, without the manifest.
fn remove_manifest(workspace: &Workspace) {
    _ = fs::remove_file(workspace.path("runs/p/.manifest.json"));
}

#[test]
fn run_backs_up_output_without_manifest_once() {
    let workspace = create_workspace_with_run(TWO_SYSTEMS);
    remove_manifest(&workspace);
    workspace.write("runs/p/table.csv", "edited");
    workspace.write("runs/p/plots/mine.svg", "mine");
    let scores = workspace.read(SECOND_SCORES);

    assert_contains(&run_config(&workspace, ONE_SYSTEM, 0), "runs/p/backup-1");
    assert_eq!(workspace.read("runs/p/backup-1/table.csv"), b"edited");
    assert!(workspace.read("runs/p/backup-1/scores/02-pass-phrase.txt") == scores);
    assert_eq!(workspace.list_directory("runs/p/scores"), ["01-formant.txt"]);
    assert_eq!(workspace.list_directory("runs/p/plots"), ["det.svg", "mine.svg", "scores.svg"]);
    assert_eq!(run_config(&workspace, ONE_SYSTEM, 0), "");
}

#[test]
fn run_keeps_input_protocol_without_manifest() {
    let workspace = create_workspace_with_run(ONE_SYSTEM);
    remove_manifest(&workspace);
    let protocol = read_protocol(&workspace);
    run_config(&workspace, &format_config_reading("runs/p/protocol"), 0);
    assert!(read_protocol(&workspace) == protocol);
}
