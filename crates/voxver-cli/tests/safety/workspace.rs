//! A temporary directory to run the binary in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use tempfile::TempDir;

use crate::offline::OFFLINE_VARIABLES;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");

pub(crate) struct Workspace(TempDir);

/// What a command printed.
pub(crate) struct CommandOutput {
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Workspace {
    /// It holds a short recording `a.wav`, labelled scores `scores`, and the store `voices.db` in
    /// which `John` is enrolled.
    pub(crate) fn new() -> Self {
        let workspace = Self(TempDir::new().unwrap());
        workspace.copy_fixture("audio/reference.wav", "a.wav");
        workspace.copy_fixture("store/version-1.db", "voices.db");
        workspace.write("scores", "3 target\n1 target\n2 nontarget\n0 nontarget\n");
        workspace
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn copy_fixture(&self, fixture: &str, name: &str) {
        self.write(name, fs::read(Path::new(FIXTURES).join(fixture)).unwrap());
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Writes the Kaldi directory `vectors`, with 48 vectors for each speaker.
    pub(crate) fn write_vectors(&self, speakers: &[&str]) {
        let (mut archive, mut utt2spk) = (String::new(), String::new());
        for index in 0..48 * speakers.len() {
            let (speaker, mean) = (speakers[index / 48], (index / 48 + 2) as f64);
            let [x, y] = [1.0, 2.3].map(|step| mean + (step * index as f64).sin() / 9.0);
            archive += &format!("{speaker}-{index:03} [ {x} {y} ]\n");
            utt2spk += &format!("{speaker}-{index:03} {speaker}\n");
        }
        self.write("vectors/vectors.ark", archive);
        self.write("vectors/utt2spk", utt2spk);
    }

    #[track_caller]
    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).expect(name)
    }

    /// The names in a directory, sorted.
    pub(crate) fn list_directory(&self, name: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(name)).unwrap();
        let mut names: Vec<String> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `arguments` are separated by spaces.
    pub(crate) fn create_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_voxver"));
        command.current_dir(&self.0).args(arguments.split(' ')).env("VOXVER_STORE", "voices.db");
        command.envs(OFFLINE_VARIABLES);
        command
    }

    /// A shell script in which `$0` is the binary.
    pub(crate) fn create_script(&self, script: &str) -> Command {
        let mut command = Command::new("sh");
        command.current_dir(&self.0).args(["-c", script, env!("CARGO_BIN_EXE_voxver")]);
        command.envs(OFFLINE_VARIABLES);
        command
    }

    #[track_caller]
    pub(crate) fn run(&self, arguments: &str, expected_status: i32) -> CommandOutput {
        run_command(&mut self.create_command(arguments), expected_status)
    }
}

#[track_caller]
pub(crate) fn run_command(command: &mut Command, expected_status: i32) -> CommandOutput {
    let output = command.assert().code(expected_status).get_output().clone();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    CommandOutput { stdout, stderr }
}

#[track_caller]
pub(crate) fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "{expected:?} is not in {text:?}");
}
