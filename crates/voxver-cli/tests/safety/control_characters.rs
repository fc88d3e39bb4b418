//! Control characters in paths and ids, at each destination of text.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use rustix::pty::{self, OpenptFlags};
use serde_json::Value;

use crate::workspace::{Workspace, assert_contains, run_command};

/// Escape, bell, delete, the C1 control sequence introducer, a right-to-left override and isolate.
const CONTROLS: &str = "\u{1b}\u{7}\u{7f}\u{9b}\u{202e}\u{2067}";
const ESCAPED_CONTROLS: &str = r"\u{1b}\u{7}\u{7f}\u{9b}\u{202e}\u{2067}";

#[track_caller]
fn assert_no_controls(text: &str) {
    assert!(!text.contains(|character| CONTROLS.contains(character)), "{text:?}");
}

#[test]
fn error_is_one_line_with_escaped_path() {
    let workspace = Workspace::new();
    for command in ["formants", "eval", "run", "list --store", "train --out model"] {
        let path = format!("a{CONTROLS}\r\n\tb");
        workspace.write(&path, [0xff; 9]);
        let output = workspace.run(&format!("{command} {path}"), 2);
        assert_contains(&output.stderr, &format!(r"a{ESCAPED_CONTROLS}\r\n\tb"));
        assert_eq!(output.stderr.lines().count(), 1, "{command}");
    }
}

#[test]
fn list_error_has_one_line_per_item() {
    let workspace = Workspace::new();
    workspace.write("list.csv", format!("path,speaker\n\"a\n{CONTROLS}.wav\",a\nb.wav,b\n"));
    let output = workspace.run("train list.csv --out model", 2);
    assert_contains(&output.stderr, &format!(r"a\n{ESCAPED_CONTROLS}.wav"));
    assert_eq!(output.stderr.lines().count(), 3);
}

#[test]
fn warning_is_one_line_with_escaped_path() {
    let output = Workspace::new().run(&format!("list --store a{CONTROLS}\r\nb"), 0);
    assert_no_controls(&output.stderr);
    assert_contains(&output.stderr, r"\u{202e}\u{2067}\r\nb");
    assert_eq!(output.stderr.lines().count(), 1);
}

#[test]
fn argument_error_and_help_are_escaped() {
    let workspace = Workspace::new();
    for arguments in ["", "list --", "list ", "features a.wav --out a.npy --kind "] {
        let mut command = workspace.create_command(&format!("{arguments}x{CONTROLS}\ny"));
        let output = run_command(&mut command, 2);
        assert_no_controls(&output.stderr);
        assert_contains(&output.stderr, &format!(r"x{ESCAPED_CONTROLS}\ny"));
    }
    let mut help = workspace.create_command("list --help");
    assert_no_controls(&run_command(help.env("VOXVER_STORE", CONTROLS), 0).stdout);
}

#[test]
fn speaker_names_are_escaped_in_text_and_preserved_in_json() {
    let workspace = Workspace::new();
    // Persian needs the zero-width non-joiner, and Hebrew the right-to-left mark.
    let name = format!("a{CONTROLS}\u{200c}\u{200f}");
    let connection = rusqlite::Connection::open(workspace.path("voices.db")).unwrap();
    connection.execute("UPDATE speakers SET name = ? WHERE name = 'John'", [&name]).unwrap();

    assert_contains(
        &workspace.run("list", 0).stdout,
        &format!("a{ESCAPED_CONTROLS}\u{200c}\u{200f}\t"),
    );
    let json = workspace.run("list --json", 0).stdout;
    assert_no_controls(&json);
    assert_eq!(serde_json::from_str::<Value>(&json).unwrap()[0]["name"], name);
}

#[test]
fn eval_table_is_escaped() {
    let workspace = Workspace::new();
    // C0 controls separate the fields of a score file.
    let speaker = "a\u{7f}\u{9b}\u{202e}";
    let scores = format!("{speaker} {speaker} 1 3\n{speaker} b 2 1\nb b 3 2\nb {speaker} 4 0\n");
    workspace.write("scores", scores);
    assert_contains(&workspace.run("eval scores --breakdown", 0).stdout, r"a\u{7f}\u{9b}\u{202e}");
    assert_no_controls(&workspace.run("eval scores --breakdown --json", 0).stdout);
}

#[test]
fn score_lines_are_escaped_on_terminal_and_exact_in_pipe() {
    let workspace = Workspace::new();
    workspace.write_vectors(&[&format!("a{CONTROLS}"), "b", "c"]);
    let arguments = "score --enroll vectors --test vectors --system formant";
    assert_contains(&workspace.run(arguments, 0).stdout, &format!("a{CONTROLS} "));

    let controller = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&controller).and_then(|()| pty::unlockpt(&controller)).unwrap();
    let name = pty::ptsname(&controller, []).unwrap().into_string().unwrap();
    let terminal = File::options().write(true).open(name).unwrap();
    let reader = std::thread::spawn(move || {
        let mut bytes = Vec::new();
        // Linux reports the end of a terminal's output as an error.
        _ = File::from(controller).read_to_end(&mut bytes);
        String::from_utf8(bytes).unwrap()
    });
    run_command(workspace.create_command(arguments).stdout(terminal), 0);
    let terminal_output = reader.join().unwrap();
    assert_no_controls(&terminal_output);
    assert_contains(&terminal_output, &format!("a{ESCAPED_CONTROLS} "));
}

#[test]
fn report_files_have_no_control_characters() {
    let workspace = Workspace::new();
    workspace.write_vectors(&[&format!("a{CONTROLS}"), "b", "c"]);
    let text = r"\u001b\u0007\u007f\u009b\u202e\u2067";
    let config = format!(
        "title = \"{text}\"
         data.corpus = 'vectors'
         report.name_column = \"name{text}\"
         systems.\"first{text}\".base = 'formant'
         systems.second.base = 'pass-phrase'"
    );
    workspace.write(&format!("p{CONTROLS}.toml"), config);
    let output = workspace.run(&format!("run p{CONTROLS}.toml"), 0);
    assert_no_controls(&output.stdout);
    assert_contains(&output.stdout, &format!("Written to runs/p{ESCAPED_CONTROLS}\n"));

    let directory = workspace.path(&format!("runs/p{CONTROLS}"));
    let read_text = |name: &Path| fs::read_to_string(directory.join(name)).unwrap();
    let mut paths = Vec::from(["report.html", "table.csv", "results.json"].map(Into::into));
    for subdirectory in ["tables", "plots"] {
        let entries = fs::read_dir(directory.join(subdirectory)).unwrap();
        paths.extend(entries.map(|entry| entry.unwrap().path()));
    }
    paths.iter().for_each(|path| assert_no_controls(&read_text(path)));
    assert_contains(&read_text("tables/breakdown.csv".as_ref()), &format!(",a{ESCAPED_CONTROLS},"));
    let results: Value = serde_json::from_str(&read_text("results.json".as_ref())).unwrap();
    assert_eq!(results["title"], CONTROLS);
}

#[test]
fn csv_cells_never_start_formula() {
    let workspace = Workspace::new();
    workspace.write_vectors(&["=1+1", "＝1+1", "a;=1+1", "b;\"@SUM(1)"]);
    let config = "data.corpus = 'vectors'\nsystems.\"\\t-1+1\\r+1\".base = 'formant'";
    workspace.write("p.toml", config);
    workspace.run("run p.toml", 0);
    let csv = String::from_utf8(workspace.read("runs/p/tables/breakdown.csv")).unwrap();
    for cell in csv.split([',', ';', '\t', '\r', '\n']).map(|cell| cell.trim_start_matches('"')) {
        assert!(!cell.starts_with(['=', '＝', '+', '-', '@']), "{cell}");
    }
    for expected in [",'=1+1,", ",'＝1+1,", ",a;'=1+1,", r"\t-1+1\r+1,"] {
        assert_contains(&csv, expected);
    }
}
