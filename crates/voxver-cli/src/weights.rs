//! Downloading pretrained weights on first use.

use std::path::PathBuf;

use voxver::System;
use voxver::weights::{Hub, Weights};
use voxver_experiment::Progress;

use crate::failure::Failure;
use crate::terminal::Terminal;

/// The built-in system of this name, or the system in this file, with the weights that it needs.
pub(crate) fn load_system(name_or_file: &str, terminal: &Terminal) -> anyhow::Result<System> {
    let system = System::load(name_or_file)?;
    let is_stale = install_weights([&system], terminal)?;
    Ok(if is_stale { System::load(name_or_file)? } else { system })
}

/// Downloads the weights that `systems` lack, and returns whether there were any. The systems must
/// then be loaded again, since `default` has changed.
///
/// A failure is an error only for a system that names those weights. `default` stays offline.
pub(crate) fn install_weights<'a>(
    systems: impl IntoIterator<Item = &'a System>,
    terminal: &Terminal,
) -> anyhow::Result<bool> {
    let missing = systems
        .into_iter()
        .filter_map(|system| Some((system.find_missing_weights()?, system.resolved_default())));
    let Some((weights, fallback)) = missing.min_by_key(|(_, fallback)| fallback.is_some()) else {
        return Ok(false);
    };
    let Err(error) = download_weights(&weights, terminal) else { return Ok(true) };
    let Some(fallback) = fallback else {
        let hint = format!("or put {} in the directory $VOXVER_MODELS", weights.file_name);
        anyhow::bail!(Failure::new(
            error.code(),
            format!("{error}; try `voxver model download` again, {hint}")
        ));
    };
    tracing::warn!(
        "`default` is `{fallback}` here, and a new store keeps it; for the more accurate `{}`, run `voxver model download` ({error})",
        weights.name
    );
    Ok(false)
}

pub(crate) fn download_weights(
    weights: &Weights,
    terminal: &Terminal,
) -> Result<PathBuf, voxver::Error> {
    let (task, total) = (format!("downloading {}", weights.name), weights.size as usize);
    let mut is_started = false;
    let path = Hub::from_env().download(weights, |byte_count| {
        // Announced at the first byte, so that a failure to connect prints one line and not two.
        if !std::mem::replace(&mut is_started, true) {
            let Weights { name, repository, licence, .. } = weights;
            let megabytes = total / 1_000_000;
            terminal.print_notice(&format!(
                "downloading the weights of `{name}` ({megabytes} MB, {licence}) from {repository}"
            ));
            terminal.show_progress(Progress { task: &task, done: 0, total });
        }
        terminal.show_progress(Progress { task: &task, done: byte_count as usize, total });
    });
    terminal.hide_progress();
    path
}
