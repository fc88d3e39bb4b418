//! The `voxver` command as a process of its own.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Runs it in `directory`, on as many threads as the caller's pool has, and returns what it prints.
pub(super) fn run_voxver(directory: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("voxver").args(arguments).current_dir(directory);
    let run =
        command.env("RAYON_NUM_THREADS", rayon::current_num_threads().to_string()).output()?;
    ensure!(
        run.status.success(),
        "`voxver` failed with the arguments {arguments:?}: {}",
        String::from_utf8_lossy(&run.stderr)
    );
    Ok(run.stdout)
}

/// The EER that `voxver eval` gives with these arguments.
pub(super) fn compute_eer(directory: &Path, arguments: &[&str]) -> Result<f64> {
    let json = run_voxver(directory, &[&["eval", "--json"], arguments].concat())?;
    serde_json::from_slice::<serde_json::Value>(&json)?["eer"]
        .as_f64()
        .context("the output of `voxver eval` has no `eer`")
}
