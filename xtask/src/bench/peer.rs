//! Runs another tool on a job, through a Python script in `xtask/peers/`.
//!
//! A script takes the job's directory and the number of repeats. It writes its result to
//! `output.npy` there, as one row of `f64`, and prints the seconds of its fastest run. One that
//! only measures the machine writes nothing.

use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ndarray::Array1;
use ndarray_npy::read_npy;

const THREAD_LIMITS: [&str; 3] = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"];
/// These would restrict OpenBLAS to kernels other than the best for the machine.
const KERNEL_OVERRIDES: [&str; 2] = ["OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"];

/// Another tool, as it does one kind of job.
pub(super) struct Peer {
    pub(super) name: &'static str,
    /// The Python module, or else the program, whose absence means that the peer is not installed.
    module: &'static str,
    script: &'static str,
}

impl Peer {
    pub(super) const fn new(
        name: &'static str,
        module: &'static str,
        script: &'static str,
    ) -> Self {
        Self { name, module, script }
    }

    /// Its seconds and its output, or `None` if the peer is not installed.
    pub(super) fn measure(
        &self,
        python: &Path,
        directory: &Path,
        repeats: u32,
    ) -> Result<Option<(f64, Option<Array1<f64>>)>> {
        if !self.is_installed(python)? {
            return Ok(None);
        }
        let mut command = Command::new(python);
        command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("peers").join(self.script));
        command.arg(directory).arg(repeats.to_string());
        command.envs(THREAD_LIMITS.map(|name| (name, "1")));
        for name in KERNEL_OVERRIDES {
            command.env_remove(name);
        }
        let run = command.output()?;
        ensure!(
            run.status.success(),
            "{} failed:\n{}",
            self.script,
            String::from_utf8_lossy(&run.stderr)
        );
        let seconds = str::from_utf8(&run.stdout)?.trim().parse();
        let seconds = seconds
            .with_context(|| format!("{} did not print its elapsed seconds", self.script))?;
        let path = directory.join("output.npy");
        let output = path.exists().then(|| read_npy(&path)).transpose()?;
        // Otherwise the next peer might be checked against this one's result.
        let _ = std::fs::remove_file(path);
        Ok(Some((seconds, output)))
    }

    fn is_installed(&self, python: &Path) -> Result<bool> {
        let probe = "import importlib.util as modules, shutil, sys; name = sys.argv[1]; \
                     sys.exit(not (modules.find_spec(name) or shutil.which(name)))";
        match Command::new(python).args(["-c", probe, self.module]).output() {
            Ok(run) => Ok(run.status.success()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(error).with_context(|| format!("cannot run {}", python.display())),
        }
    }
}
