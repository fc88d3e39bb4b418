//! `cargo xtask outside`: the last commit, used as a downstream project would use it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use voxver::dsp::{FrontEnd, Kind};

use crate::speech;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const NDARRAY: &str = r#"ndarray = "0.17""#;
const NDARRAY_NPY: &str = r#"ndarray-npy = { version = "0.11", default-features = false }"#;

/// A package of one source file, which depends on one of our crates.
struct Program {
    source: &'static str,
    /// The crate, and its features.
    dependency: (&'static str, &'static [&'static str]),
    other_dependencies: &'static [&'static str],
    arguments: &'static str,
    expected_output: &'static str,
}

const PROGRAMS: [Program; 8] = [
    Program {
        source: "crates/voxver-audio/examples/inspect.rs",
        dependency: ("voxver-audio", &[]),
        other_dependencies: &[],
        arguments: "0-0.wav",
        expected_output: "16000 Hz, 10.00 s",
    },
    Program {
        source: "crates/voxver-dsp/examples/vowel.rs",
        dependency: ("voxver-dsp", &[]),
        other_dependencies: &[r#"hound = "3""#],
        arguments: "0-0.wav",
        expected_output: "F3:",
    },
    Program {
        source: "crates/voxver-gmm/examples/choose_size.rs",
        dependency: ("voxver-gmm", &[]),
        other_dependencies: &[NDARRAY, NDARRAY_NPY],
        arguments: "frames.npy",
        expected_output: "The best is",
    },
    Program {
        source: "crates/voxver-formant/examples/follow.rs",
        dependency: ("voxver-formant", &[]),
        other_dependencies: &[NDARRAY],
        arguments: "vectors",
        expected_output: "of 8 accepted",
    },
    Program {
        source: "crates/voxver-embedding/examples/embed_frames.rs",
        dependency: ("voxver-embedding", &[]),
        other_dependencies: &[NDARRAY, NDARRAY_NPY],
        arguments: "network.onnx filter-banks.npy",
        expected_output: "Fused engine",
    },
    Program {
        source: "crates/voxver-backend/examples/remove_channel.rs",
        dependency: ("voxver-backend", &[]),
        other_dependencies: &[NDARRAY],
        arguments: "",
        expected_output: "projected 1.00",
    },
    Program {
        source: "crates/voxver-eval/examples/calibrate.rs",
        dependency: ("voxver-eval", &[]),
        other_dependencies: &[],
        arguments: "scores scores",
        expected_output: "EER 50.00%",
    },
    Program {
        source: "crates/voxver/examples/own_parts.rs",
        dependency: ("voxver", &[]),
        other_dependencies: &[NDARRAY],
        arguments: "0-0.wav 0-1.wav 1-0.wav 1-1.wav",
        expected_output: "speaker model: 0.0%",
    },
];

const WITH_OPENBLAS: Program = Program {
    source: "xtask/outside/openblas.rs",
    dependency: ("voxver-gmm", &["linalg"]),
    other_dependencies: &[
        NDARRAY,
        r#"ndarray-linalg = { version = "0.18", features = ["openblas-system"] }"#,
    ],
    arguments: "",
    expected_output: "singular values",
};

struct Downstream {
    repository: PathBuf,
    /// Outside the repository, so that nothing of it is found by chance.
    home: tempfile::TempDir,
}

pub(crate) fn run() -> Result<()> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .context("the xtask directory has no parent directory")?;
    let downstream = Downstream { repository: repository.to_owned(), home: tempfile::tempdir()? };
    downstream.write_inputs()?;
    PROGRAMS.iter().try_for_each(|program| downstream.build_and_run(program))?;
    if capture_stdout(Command::new("pkg-config").args(["--exists", "openblas"])).is_ok() {
        downstream.build_and_run(&WITH_OPENBLAS)?;
    } else {
        writeln!(io::stdout(), "{}: skipped, since OpenBLAS is missing", WITH_OPENBLAS.source)?;
    }
    downstream.install_and_run(
        "git",
        &["--locked", "--git", &downstream.get_repository_url(), "voxver-cli"].map(String::from),
    )?;
    downstream.install_and_run("packages", &downstream.package_crates()?)
}

impl Downstream {
    fn get_repository_url(&self) -> String {
        format!("file://{}", self.repository.display())
    }

    fn create_cargo_command(&self, directory: &Path) -> Command {
        let mut cargo = Command::new("cargo");
        // Third-party crates are built once, and kept for the next run.
        cargo
            .current_dir(directory)
            .env("CARGO_TARGET_DIR", self.repository.join("target/outside"));
        cargo
    }

    fn list_crates(&self) -> Result<Vec<String>> {
        let entries = fs::read_dir(self.repository.join("crates"))?;
        entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    }

    fn write_inputs(&self) -> Result<()> {
        let home = self.home.path();
        for (voice, take) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            speech::write(&home.join(format!("{voice}-{take}.wav")), voice, take, 10.0)?;
        }
        let audio = voxver::audio::read(home.join("0-0.wav"))?;
        let frames = FrontEnd::plain(Kind::Mfcc).features(audio.samples())?;
        ndarray_npy::write_npy(home.join("frames.npy"), &frames)?;
        let filter_banks =
            FrontEnd { bands: 80, ..FrontEnd::plain(Kind::Fbank) }.features(audio.samples())?;
        ndarray_npy::write_npy(home.join("filter-banks.npy"), &filter_banks)?;
        fs::copy(
            self.repository.join("fixtures/embedding/campplus.onnx"),
            home.join("network.onnx"),
        )?;
        let format_line =
            |n: u32| format!("{} {} {}\n", n % 2, n % 2 * 50 + n % 7, n % 2 * 50 + n % 5);
        fs::write(home.join("vectors"), (0..40).map(format_line).collect::<String>())?;
        Ok(fs::write(home.join("scores"), "1 target\n3 target\n0 nontarget\n2 nontarget\n")?)
    }

    fn build_and_run(&self, program: &Program) -> Result<()> {
        let Program { source, dependency: (name, features), other_dependencies, .. } = program;
        let directory = tempfile::tempdir()?;
        let manifest = directory.path().join("Cargo.toml");
        fs::create_dir(directory.path().join("src"))?;
        fs::write(directory.path().join("src/main.rs"), fs::read(self.repository.join(source))?)?;
        let package = "[package]\nname = 'downstream'\nedition = '2024'\n[features]\nlinalg = []\n[dependencies]";
        let dependency = format!(
            "{name} = {{ git = {:?}, features = {features:?} }}",
            self.get_repository_url()
        );
        fs::write(&manifest, [&[package, &dependency], *other_dependencies].concat().join("\n"))?;

        let mut cargo = self.create_cargo_command(self.home.path());
        cargo.args(["run", "--quiet", "--manifest-path"]).arg(manifest);
        let stdout = capture_stdout(cargo.args(program.arguments.split_whitespace()))?;
        ensure!(stdout.contains(program.expected_output), "{source} printed:\n{stdout}");
        Ok(writeln!(io::stdout(), "{source}: works")?)
    }

    /// Packages every crate, and gives the arguments that install the command from those alone.
    fn package_crates(&self) -> Result<Vec<String>> {
        // Cargo unpacks a version once for each target directory, so a kept one would verify the
        // packages against an earlier commit's sources.
        let target = self.home.path().join("target");
        let mut cargo = self.create_cargo_command(&self.repository);
        capture_stdout(
            cargo.args(["package", "--workspace", "--quiet", "--target-dir"]).arg(&target),
        )?;
        let mut arguments = Vec::new();
        for name in self.list_crates()? {
            let archive = target.join(format!("package/{name}-{VERSION}.crate"));
            capture_stdout(
                Command::new("tar").arg("xzf").arg(archive).current_dir(self.home.path()),
            )?;
            let path = self.home.path().join(format!("{name}-{VERSION}"));
            arguments.push(match &*name {
                "voxver-cli" => format!("--path={}", path.display()),
                _ => format!("--config=patch.crates-io.{name}.path={path:?}"),
            });
        }
        Ok(arguments)
    }

    /// Installs the command, and uses it in a directory that has only recordings and a config.
    fn install_and_run(&self, source_name: &str, arguments: &[String]) -> Result<()> {
        let (root, directory) = (self.home.path().join(source_name), tempfile::tempdir()?);
        // Cargo would take an earlier commit's builds of our crates for this one's.
        let workspace_crates =
            self.list_crates()?.into_iter().map(|name| format!("--package={name}"));
        capture_stdout(
            self.create_cargo_command(&self.repository)
                .args(["clean", "--quiet", "--release"])
                .args(workspace_crates),
        )?;
        let mut cargo = self.create_cargo_command(self.home.path());
        capture_stdout(cargo.args(["install", "--quiet", "--root"]).arg(&root).args(arguments))?;

        for file in ["john-1.m4a", "john-2.m4a", "john-3.opus"] {
            fs::copy(
                self.repository.join("fixtures/voices").join(file),
                directory.path().join(file),
            )?;
        }
        let config = self.repository.join("configs/papers/zhang-table2.toml");
        fs::copy(config, directory.path().join("table.toml"))?;
        for line in
            ["enroll john john-1.m4a john-2.m4a", "verify john john-3.opus", "run table.toml"]
        {
            let mut voxver = Command::new(root.join("bin/voxver"));
            capture_stdout(
                voxver
                    .args(line.split(' '))
                    .current_dir(&directory)
                    .envs([("VOXVER_STORE", "voices.db"), ("HF_HUB_OFFLINE", "1")]),
            )?;
        }
        ensure!(
            directory.path().join("runs/table/report.html").is_file(),
            "`voxver run` wrote no report.html"
        );
        Ok(writeln!(io::stdout(), "cargo install from {source_name}: works")?)
    }
}

/// The standard output of a command, if it succeeds.
fn capture_stdout(command: &mut Command) -> Result<String> {
    let run = command.stderr(Stdio::inherit()).output().with_context(|| format!("{command:?}"))?;
    ensure!(run.status.success(), "{command:?} failed");
    Ok(String::from_utf8(run.stdout)?)
}
