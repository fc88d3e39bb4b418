//! The store's commands, through the real binary, on the synthesised clips.

#[path = "support/offline.rs"]
mod offline;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use assert_cmd::assert::OutputAssertExt;
use rusqlite::Connection;
use serde_json::Value;
use tempfile::TempDir;

use self::offline::OFFLINE_VARIABLES;

const VOICES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/voices");

const FORMAT_1_STORE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/store/version-1.db");

/// A user with a data directory of their own.
struct StoreFixture(TempDir);

impl StoreFixture {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn create_command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_voxver"));
        command.current_dir(VOICES).args(arguments).envs(OFFLINE_VARIABLES);
        command.env("VOXVER_STORE", self.0.path().join("data/voices.db"));
        command
    }

    /// Standard output and then standard error, of a command that must end with `status`.
    fn run(&self, arguments: &[&str], status: i32) -> String {
        let assertion = self.create_command(arguments).assert().code(status);
        let output = assertion.get_output();
        String::from_utf8([&output.stdout[..], &output.stderr].concat()).unwrap()
    }

    fn run_json(&self, arguments: &[&str], status: i32) -> Value {
        serde_json::from_str(&self.run(&[arguments, &["--json"]].concat(), status)).unwrap()
    }

    fn enroll_john(&self, name: &str) -> Command {
        let mut command =
            self.create_command(&["enroll", "--force", "--", name, "john-1.m4a", "john-2.m4a"]);
        command.stdout(Stdio::null());
        command
    }

    fn list_names(&self) -> Vec<String> {
        let list = self.run_json(&["list"], 0);
        list.as_array()
            .unwrap()
            .iter()
            .map(|speaker| speaker["name"].as_str().unwrap().into())
            .collect()
    }
}

#[test]
fn readme_quick_start_matches_its_comments() {
    let (_, section) = include_str!("../../../README.md").split_once("## Quick start").unwrap();
    let block = section.split("```").nth(1).unwrap();
    let fixture = StoreFixture::new();
    for line in block.lines().filter_map(|line| line.strip_prefix("voxver ")) {
        let (command, comment) = line.split_once("# ").unwrap_or((line, ""));
        let arguments: Vec<&str> = command.split_whitespace().collect();
        let output = fixture.run(&arguments, i32::from(comment == "reject"));
        assert!(output.lines().next().unwrap().contains(comment), "{line}: {output}");
    }
    assert_eq!(fixture.list_names(), ["linda"]);
}

#[test]
fn store_commands_report_status_and_scores() {
    let fixture = StoreFixture::new();
    assert!(fixture.run(&["verify", "john", "john-3.opus"], 2).contains("no store"));
    fixture.enroll_john("john").assert().success();

    let accept_result = fixture.run_json(&["verify", "john", "john-3.opus"], 0);
    assert_eq!(accept_result["decision"], "accept");
    assert!(
        accept_result["score"].as_f64().unwrap() > accept_result["threshold"].as_f64().unwrap()
    );
    assert!(accept_result["speech_seconds"].as_f64().unwrap() > 3.0);
    assert_eq!(fixture.run_json(&["verify", "john", "cori-3.opus"], 1)["decision"], "reject");
    assert!(fixture.run(&["verify", "john", "../audio/clip.flac"], 3).contains("0.5 s needed"));
    assert!(fixture.run(&["verify", "jon", "john-3.opus"], 2).contains("`jon` is not enrolled"));
    assert_eq!(fixture.run_json(&["identify", "john-3.opus"], 0)["name"], "john");
    assert!(fixture.run(&["identify", "cori-3.opus"], 1).starts_with("unknown"));

    let verify_at_rate =
        |rate| fixture.run_json(&["verify", "john", "john-3.opus", "--false-accept", rate], 0);
    assert_eq!(verify_at_rate("1%"), accept_result);
    assert!(verify_at_rate("0.001")["threshold"].as_f64() > accept_result["threshold"].as_f64());

    let mut stdin_command = fixture.create_command(&["verify", "john", "-"]);
    let clip = std::fs::File::open(Path::new(VOICES).join("john-3.opus")).unwrap();
    stdin_command.stdin(clip).assert().success();

    assert_eq!(
        fixture.run_json(&["verify", "john", "john-3.opus", "--update"], 0)["updated"],
        true
    );
    assert_eq!(fixture.run_json(&["undo", "john"], 0)["undone"], "update");
    assert_eq!(fixture.run_json(&["verify", "john", "john-3.opus"], 0), accept_result);
    fixture.run(&["forget", "john"], 0);
    fixture.run(&["forget", "john"], 2);
    fixture.run(&["identify", "john-3.opus"], 1);
}

#[test]
fn rules_and_reasons_are_reported() {
    let fixture = StoreFixture::new();
    fixture.enroll_john("john").assert().success();
    assert_eq!(fixture.run_json(&["identify", "cori-3.opus", "--closed-set"], 0)["name"], "john");
    let result = fixture.run_json(&["verify", "john", "john-3.opus", "--threshold", "900"], 1);
    assert_eq!(
        (&result["threshold"], &result["reason_code"]),
        (&900.0.into(), &"low_score".into())
    );
    assert!(
        result["quality"]["snr_db"].is_f64()
            && result["enrollment_quality"]["bandwidth_hz"].is_f64()
    );
    assert_eq!(
        fixture.run_json(&["verify", "john", "john-1.m4a"], 1)["reason_code"],
        "known_audio"
    );
    assert!(fixture.run(&["verify", "john", "john-1.m4a"], 1).contains("make a new recording"));
}

#[test]
fn stores_experiment_matches_verify() {
    let fixture = StoreFixture::new();
    let write_file =
        |name: &str, text: &str| std::fs::write(fixture.0.path().join(name), text).unwrap();
    let rows = ["john", "ljspeech"]
        .map(|name| format!("{name}-1.m4a,{name}\n{name}-2.m4a,{name}\n{name}-3.opus,{name}\n"));
    write_file("some.csv", &format!("path,speaker\n{}", rows[0]));
    write_file("more.csv", &format!("path,speaker\n{}cori-3.opus,cori\n", rows[1]));
    write_file("seen.csv", "path,speaker\ncori-3.opus,cori\n");
    let config = format!(
        "systems = ['default']
         data = {{ corpus = 'some.csv', plus = 'more.csv', except = 'seen.csv', root = '{VOICES}' }}
         protocol = {{ enroll_files = 2, shuffle = false }}
         stores.sizes = [1]"
    );
    write_file("x.toml", &config);
    fixture
        .create_command(&["run", "x.toml", "--out", "."])
        .current_dir(&fixture.0)
        .assert()
        .success();
    let files = fixture.0.path().join("x/scores").read_dir().unwrap();
    let scores =
        std::fs::read_to_string(files.map(|entry| entry.unwrap().path()).min().unwrap()).unwrap();

    fixture.enroll_john("john").assert().success();
    let system_threshold = voxver::System::built_in("gmm-ubm").unwrap().threshold();
    for (clip, status) in [("john-3.opus", 0), ("ljspeech-3.opus", 1)] {
        let result = fixture.run_json(&["verify", "john", clip], status);
        let margin = result["score"].as_f64().unwrap() - result["threshold"].as_f64().unwrap();
        let trial = format!("john {}", &clip[..clip.len() - ".opus".len()]);
        let line = scores.lines().find(|line| line.starts_with(&trial)).expect(&scores);
        let score: f64 = line.split(' ').nth(2).unwrap().parse().unwrap();
        // The other speaker is subtracted from the global model, which leaves `f32` rounding.
        approx::assert_abs_diff_eq!(score - system_threshold, margin, epsilon = 1e-3);
    }
}

#[test]
fn verify_keeps_reject_status_on_closed_pipe() {
    let fixture = StoreFixture::new();
    fixture.enroll_john("john").assert().success();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    fixture.create_command(&["verify", "john", "cori-3.opus"]).stdout(writer).assert().code(1);
}

#[test]
fn store_errors_include_hints() {
    let fixture = StoreFixture::new();
    fixture.enroll_john("john").assert().success();
    for (arguments, hint) in [
        (&["enroll", "john", "john-1.m4a"][..], "--add to add these recordings, or --replace"),
        (&["enroll", "a", "john-3.opus"], "s more"),
        (&["enroll", "a", "john-1.m4a", "john-3.opus"], "already enrolled as `john`; use --force"),
        (
            &["enroll", "a", "john-1.m4a", "cori-3.opus", "john-2.m4a"],
            "in cori-3.opus does not match",
        ),
        (&["enroll", "", "john-1.m4a", "john-2.m4a"], "a name must have"),
        (&["enroll", "a", "john-1.m4a", "--system", "formant"], "makes no decisions"),
        (&["enroll", "a", "john-1.m4a", "--system", "pass-phrase"], "omit the system"),
        (&["calibrate", "."], "needs 300 impostor trials"),
    ] {
        let message = fixture.run(arguments, 2);
        assert!(message.contains(hint), "{message}");
    }
    assert_eq!(fixture.list_names(), ["john"]);
}

#[test]
fn speaker_names_are_stored_verbatim_and_escaped() {
    let fixture = StoreFixture::new();
    let names = ["'); DROP TABLE speakers; --", "../a\n\u{1b}[2J", "007", "7", "Zoe\u{308} 李"];
    for name in names {
        fixture.enroll_john(name).assert().success();
    }
    assert_eq!(fixture.list_names(), names);
    let list_output = fixture.run(&["list"], 0);
    assert!(
        list_output.lines().count() == names.len() && !list_output.contains('\u{1b}'),
        "{list_output}"
    );
    fixture.run(&["forget", "Zo\u{eb} 李"], 0);
}

#[cfg(target_os = "linux")]
#[test]
fn default_store_is_private_and_in_data_directory() {
    use std::os::unix::fs::MetadataExt;

    let fixture = StoreFixture::new();
    let mut enroll = fixture.enroll_john("john");
    enroll.env_remove("VOXVER_STORE").env("XDG_DATA_HOME", fixture.0.path()).assert().success();
    let get_file_mode = |path| fixture.0.path().join(path).metadata().unwrap().mode() & 0o777;
    assert_eq!(["voxver", "voxver/voices.db"].map(get_file_mode), [0o700, 0o600]);
}

#[test]
fn concurrent_enrollments_share_one_new_store() {
    let fixture = StoreFixture::new();
    let names = ["0", "1", "2", "3", "4", "5", "6", "7"];
    for mut child in names.map(|name| fixture.enroll_john(name).spawn().unwrap()) {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(fixture.list_names(), names);
}

#[test]
fn killed_enrollment_preserves_committed_speakers() {
    let fixture = StoreFixture::new();
    fixture.enroll_john("first").assert().success();
    let journal = fixture.0.path().join("data/voices.db-journal");
    let mut committed_names = vec!["first".to_owned()];
    for attempt in 0..6 {
        let mut child = fixture.enroll_john(&attempt.to_string()).spawn().unwrap();
        let start_time = Instant::now();
        while !journal.exists() && start_time.elapsed() < Duration::from_secs(2) {
            std::thread::sleep(Duration::from_micros(200));
        }
        std::thread::sleep(Duration::from_millis(attempt * 8));
        child.kill().unwrap();
        committed_names.extend(child.wait().unwrap().success().then(|| attempt.to_string()));
        let names = fixture.list_names();
        assert!(committed_names.iter().all(|name| names.contains(name)), "{names:?}");
    }
    assert!(fixture.run(&["identify", "cori-3.opus"], 1).contains("first"));
}

/// A format 1 store whose speaker John also has `copy_count` copies, so that migrating it takes a
/// while.
fn create_large_format_1_store(path: &Path, copy_count: u32) {
    std::fs::copy(FORMAT_1_STORE, path).unwrap();
    let sql = format!(
        "BEGIN;
         CREATE TEMP TABLE copies AS
             WITH RECURSIVE numbers (number) AS
                 (SELECT 1 UNION ALL SELECT number + 1 FROM numbers WHERE number < {copy_count})
             SELECT 1000 + number AS new_id, id AS original_id FROM numbers, speakers WHERE name = 'John';
         INSERT INTO speakers SELECT new_id, 'copy ' || new_id, 'copy ' || new_id FROM copies;
         INSERT INTO revisions (speaker, change, time, seconds, enrolled, learnt)
             SELECT new_id, change, time, seconds, enrolled, learnt
             FROM copies JOIN revisions ON speaker = original_id ORDER BY new_id, revisions.id;
         INSERT INTO shortlist SELECT new_id, band, signs FROM copies JOIN shortlist ON speaker = original_id;
         UPDATE global_models
             SET speakers = (SELECT count(*) FROM shortlist WHERE band = global_models.band);
         COMMIT;"
    );
    Connection::open(path).unwrap().execute_batch(&sql).unwrap();
}

/// Opening the store rolls back any interrupted transaction.
fn read_format_version(path: &Path) -> i32 {
    Connection::open(path)
        .unwrap()
        .pragma_query_value(None, "user_version", |row| row.get(0))
        .unwrap()
}

#[test]
fn killed_migration_preserves_speakers_and_scores() {
    let fixture = StoreFixture::new();
    let [original_path, store, journal, snapshot, snapshot_journal] = [
        "original.db",
        "data/voices.db",
        "data/voices.db-journal",
        "snapshot.db",
        "snapshot.db-journal",
    ]
    .map(|name| fixture.0.path().join(name));
    create_large_format_1_store(&original_path, 3000);
    std::fs::create_dir(fixture.0.path().join("data")).unwrap();
    let query_store = || {
        let verification =
            fixture.create_command(&["verify", "John", "john-3.opus", "--json"]).output();
        let verification: Value = serde_json::from_slice(&verification.unwrap().stdout).unwrap();
        (fixture.run_json(&["list"], 0), verification)
    };
    std::fs::copy(&original_path, &store).unwrap();
    let expected = query_store();
    assert!(
        expected.0.as_array().unwrap().len() > 3000 && expected.1["score"].is_f64(),
        "{}",
        expected.1
    );

    let mut interrupted_count = 0;
    for delay_ms in [0, 10, 40, 160] {
        std::fs::copy(&original_path, &store).unwrap();
        let mut child = fixture.create_command(&["list"]).stdout(Stdio::null()).spawn().unwrap();
        while !journal.exists() && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(200));
        }
        std::thread::sleep(Duration::from_millis(delay_ms));
        child.kill().unwrap();
        child.wait().unwrap();
        // A commit deletes the journal.
        if journal.exists() {
            interrupted_count += 1;
            // A copy is inspected, so that voxver itself has to recover the store.
            std::fs::copy(&store, &snapshot).unwrap();
            std::fs::copy(&journal, &snapshot_journal).unwrap();
            assert_eq!(read_format_version(&snapshot), 1, "{delay_ms} ms");
        }
        assert!(query_store() == expected, "{delay_ms} ms");
        assert_eq!(read_format_version(&store), 2, "{delay_ms} ms");
    }
    assert!(interrupted_count > 0, "no kill was during the transaction");
}

#[test]
fn gmm_ubm_and_default_open_the_same_store() {
    let results = [["default", "gmm-ubm"], ["gmm-ubm", "default"]].map(|systems| {
        let fixture = StoreFixture::new();
        // The first system creates the store, and the second must match it.
        for (name, system) in ["john", "ljspeech"].into_iter().zip(systems) {
            let [first_clip, second_clip] = [1, 2].map(|number| format!("{name}-{number}.m4a"));
            fixture.run(&["enroll", name, &first_clip, &second_clip, "--system", system], 0);
        }
        fixture.run_json(&["verify", "john", "john-3.opus"], 0)
    });
    assert_eq!(results[0], results[1]);
}

#[test]
fn every_command_has_example_and_completion() {
    let fixture = StoreFixture::new();
    let (help, script) = (fixture.run(&["--help"], 0), fixture.run(&["completions", "bash"], 0));
    let command_lines = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let commands = command_lines.map_while(|line| line.split_whitespace().next());
    let commands: Vec<&str> = commands.filter(|&command| command != "help").collect();
    assert!(commands.contains(&"calibrate"), "{help}");
    for command in commands {
        assert!(fixture.run(&[command, "--help"], 0).contains(&format!("voxver {command} ")));
        assert!(fixture.run(&[command, "--help"], 0).contains("Example"), "{command}");
        assert!(script.contains(&format!("voxver,{command})")), "{command}");
    }
}

#[test]
fn failed_first_enrollment_creates_no_store() {
    let fixture = StoreFixture::new();
    let store = fixture.0.path().join("new.db");
    fixture.run(&["enroll", "john", "john-3.opus", "--store", store.to_str().unwrap()], 2);
    assert!(!store.exists());
}
