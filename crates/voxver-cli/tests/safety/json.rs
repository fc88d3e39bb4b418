//! `--json`: every command's result, and errors with their codes.

use serde_json::{Value, json};

use crate::workspace::{Workspace, assert_contains};

const MANUAL: &str = include_str!("../../../../docs/command-line.md");

#[track_caller]
fn run_json(workspace: &Workspace, arguments: &str) -> Value {
    serde_json::from_str(&workspace.run(&format!("{arguments} --json"), 0).stdout).unwrap()
}

#[track_caller]
fn assert_error_codes(workspace: &Workspace, cases: &[(&str, &str)]) {
    for (arguments, code) in cases {
        let output = workspace.run(&format!("{arguments} --json"), 2);
        let json: Value = serde_json::from_str(&output.stdout).expect(arguments);
        assert_eq!(json["error"]["code"], *code, "{arguments}: {json}");
        let message = json["error"]["message"].as_str().unwrap();
        assert_contains(&output.stderr, &format!("error: {message}\n"));
        assert_contains(MANUAL, &format!("| `{code}` |"));
    }
}

#[test]
fn argument_errors_are_json() {
    let workspace = Workspace::new();
    let cases = [
        "verify John",
        "verfy John a.wav",
        "list --unknown",
        "verify John a.wav --false-accept often",
        "enroll new - -",
        "features a.wav --kind mfcc --set kind=lpcc --out a.npy",
        "eval scores --top 3 --norm z",
        "eval scores --p-target 1",
    ];
    assert_error_codes(&workspace, &cases.map(|arguments| (arguments, "invalid_arguments")));
}

#[test]
fn json_output_requires_option_and_help_is_not_error() {
    let workspace = Workspace::new();
    for arguments in ["forget nobody", "verify John", "forget -- --json", "verify -- --json"] {
        assert_eq!(workspace.run(arguments, 2).stdout, "");
    }
    assert!(workspace.run("list --json --help", 0).stdout.starts_with("List"));
    for command in ["list", "eval scores"] {
        let output = workspace.run(&format!("--json {command}"), 0);
        assert_eq!(output.stdout, workspace.run(&format!("{command} --json"), 0).stdout);
    }
}

#[test]
fn store_errors_have_codes() {
    let workspace = Workspace::new();
    for clip in ["john-1.m4a", "john-2.m4a", "cori-3.opus"] {
        workspace.copy_fixture(&format!("voices/{clip}"), &format!("clips/{clip}"));
    }
    workspace.copy_fixture("store/version-1-phrase.db", "phrase.db");
    for (name, sql) in [
        ("newer.db", "PRAGMA user_version = 1000"),
        ("corrupt.db", "UPDATE system SET model = x'00'"),
        ("tableless.db", "DROP TABLE system"),
    ] {
        workspace.copy_fixture("store/version-1.db", name);
        rusqlite::Connection::open(workspace.path(name)).unwrap().execute_batch(sql).unwrap();
    }
    workspace.run("undo John", 0);
    let two_speakers = "enroll new clips/john-1.m4a clips/cori-3.opus clips/john-2.m4a --store new";
    assert_error_codes(
        &workspace,
        &[
            ("forget John --store missing.db", "store_not_found"),
            ("list --store a.wav", "not_a_store"),
            ("list --store newer.db", "unsupported_store_version"),
            ("list --store corrupt.db", "corrupt_store"),
            ("list --store tableless.db", "storage_error"),
            ("enroll new a.wav --system pass-phrase", "system_mismatch"),
            ("enroll new a.wav --system gsm --store new", "unsupported_system"),
            ("enroll  a.wav", "invalid_name"),
            ("verify nobody a.wav", "unknown_speaker"),
            ("enroll John a.wav", "speaker_exists"),
            ("enroll new a.wav", "insufficient_speech"),
            ("enroll new a.wav --store phrase.db", "insufficient_takes"),
            (two_speakers, "speaker_mismatch"),
            ("undo John", "nothing_to_undo"),
            ("calibrate clips", "insufficient_trials"),
            ("verify John a.wav --false-accept 0.9", "invalid_setting"),
        ],
    );
}

#[test]
fn file_errors_have_codes() {
    let workspace = Workspace::new();
    workspace.copy_fixture("audio/clip.amr-nb", "a.amr");
    workspace.write("list.csv", "path,speaker\nmissing.wav,a\n");
    workspace.write_vectors(&["a", "b"]);
    workspace.write("trials", "a nobody target\n");
    workspace.write(
        "leak.toml",
        "systems = ['formant']\ndata = { enroll = 'vectors', test = 'vectors' }",
    );
    assert_error_codes(
        &workspace,
        &[
            ("formants missing.wav", "io_error"),
            ("formants scores", "invalid_audio"),
            ("identify a.amr", "unsupported_audio"),
            ("formants a.wav --channel 5", "unknown_channel"),
            ("features a.wav --kind mfcc --out voices.db", "output_is_store"),
            ("features a.wav --kind mfcc --out a.wav", "output_is_input"),
            ("features a.wav --kind mfcc --out missing/a.npy", "io_error"),
            ("features a.wav --kind mfcc --out a.npy --set bnads=1", "invalid_setting"),
            ("train list.csv --out scores", "output_exists"),
            ("train list.csv --out model", "missing_audio"),
            ("eval list.csv", "invalid_file"),
            ("run leak.toml", "data_leak"),
            ("score --enroll vectors --test vectors", "invalid_protocol"),
            ("score --enroll vectors --test vectors --trials trials", "unknown_ids"),
        ],
    );
}

#[test]
fn features_json_describes_file_unless_standard_output() {
    let workspace = Workspace::new();
    let json = run_json(&workspace, "features a.wav --kind mfcc --out a.npy");
    let array: ndarray::Array2<f32> = ndarray_npy::read_npy(workspace.path("a.npy")).unwrap();
    assert_eq!(json, json!({ "file": "a.npy", "frames": array.nrows(), "dimensions": 13 }));
    let pipe_output =
        workspace.create_command("features a.wav --kind mfcc --out - --json").output();
    assert!(pipe_output.unwrap().stdout == workspace.read("a.npy"));
}

#[test]
fn formants_json_matches_csv() {
    let workspace = Workspace::new();
    workspace.copy_fixture("store/take.wav", "take.wav");
    let json = run_json(&workspace, "formants take.wav --bandwidths");
    let csv = workspace.run("formants take.wav --bandwidths", 0).stdout;
    let mut lines = csv.lines().map(|line| line.split(','));
    let columns = lines.next().unwrap();
    assert_eq!(json.as_array().unwrap().len(), lines.clone().count());
    for (index, cells) in lines.enumerate() {
        for (column, cell) in columns.clone().zip(cells) {
            assert_eq!(json[index][column].as_f64(), cell.parse().ok(), "{index} {column}");
        }
    }
    assert!(json.as_array().unwrap().iter().any(|row| row["b3"].is_u64()));
}

#[test]
fn score_json_matches_text() {
    let workspace = Workspace::new();
    workspace.write_vectors(&["a", "b", "c"]);
    let arguments = "score --enroll vectors --test vectors --system formant";
    let parse_line = |line: &str| {
        let fields: Vec<&str> = line.split(' ').collect();
        let score: f64 = fields[2].parse().unwrap();
        json!({ "speaker": fields[0], "utterance": fields[1], "score": score })
    };
    let expected: Vec<Value> = workspace.run(arguments, 0).stdout.lines().map(parse_line).collect();
    assert_eq!(expected.len(), 3 * 3 * 48);
    assert_eq!(run_json(&workspace, arguments), json!(expected));
}

#[test]
fn run_json_matches_results_files() {
    let workspace = Workspace::new();
    workspace.write_vectors(&["a", "b", "c"]);
    for name in ["p.toml", "q.toml"] {
        workspace.write(name, "data.corpus = 'vectors'\nsystems = ['formant']");
    }
    let json = run_json(&workspace, "run p.toml q.toml");
    let expected = ["runs/p", "runs/q"].map(|directory| {
        let results = workspace.read(&format!("{directory}/results.json"));
        let results: Value = serde_json::from_slice(&results).unwrap();
        json!({ "directory": directory, "results": results })
    });
    assert_eq!(json, json!(expected));
}

#[test]
fn schema_and_completions_accept_json_option() {
    let workspace = Workspace::new();
    assert_eq!(workspace.run("schema --json", 0).stdout, workspace.run("schema", 0).stdout);
    let script = workspace.run("completions bash", 0).stdout;
    assert_eq!(run_json(&workspace, "completions bash"), json!({ "script": script }));
}
