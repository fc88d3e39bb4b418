//! An experiment's output directory. A run writes to a staging directory inside it, and moves the
//! files into place when all are complete.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use itertools::chain;
use tempfile::TempDir;

use super::manifest::{ENTRIES, MANIFEST, RESOLVED_CONFIG_FILE};
use super::replacement::{Replacement, list_files};
use crate::config::loader::Config;
use crate::error::Error;
use crate::input_files::InputFiles;
use crate::protocol::definition::Protocol;
use crate::report::sanitise::to_file_name;
use crate::report::writer::write_report;
use crate::results::{Results, Row};
use crate::run::result::Stage;
use crate::text;

/// The start of [`RESOLVED_CONFIG_FILE`], which identifies a run's directory that has no manifest.
const RESOLVED_HEADER: &str = "# Written by voxver";
const STAGING_PREFIX: &str = ".unfinished-";
const LOCK_FILE: &str = "lock";

pub(crate) struct Output {
    directory: PathBuf,
    /// Held while the run lives, which distinguishes its staging directory from a killed run's.
    _lock: File,
    staging: TempDir,
}

impl Output {
    /// Rejects a directory that has a run's file names but is not a run's, or in which a run that
    /// writes `protocol_count` protocols would replace what `config` reads.
    pub(crate) fn check_replaceable(
        directory: &Path,
        config: &Config,
        protocol_count: usize,
    ) -> Result<(), Error> {
        let Some(entry) = ENTRIES.iter().find(|name| directory.join(name).exists()) else {
            return Ok(());
        };
        let resolved_config =
            fs::read_to_string(directory.join(RESOLVED_CONFIG_FILE)).unwrap_or_default();
        if !directory.join(MANIFEST).exists() && !resolved_config.starts_with(RESOLVED_HEADER) {
            return Err(Error::NotARunDirectory(directory.join(entry)));
        }

        // The names of the score files, plots and tables are known only after the work.
        let protocol_directories = list_protocol_directories(protocol_count);
        let is_replaced = |name: &String| match name.as_str() {
            RESOLVED_CONFIG_FILE => resolved_config != format_resolved(config),
            name if ENTRIES.contains(&name) => true,
            name => protocol_directories.iter().any(|parent| Path::new(name).starts_with(parent)),
        };
        let inputs = find_inputs(config);
        for name in list_files(directory)?.into_iter().filter(is_replaced) {
            let output = directory.join(name);
            if let Some(input) = inputs.find(&output) {
                return Err(Error::OutputIsInput { output, input: input.to_owned() });
            }
        }
        Ok(())
    }

    pub(crate) fn begin(directory: &Path) -> Result<Self, Error> {
        fs::create_dir_all(directory).map_err(Error::from_write(directory))?;
        remove_abandoned(directory);
        let staging = TempDir::with_prefix_in(STAGING_PREFIX, directory);
        let staging = staging.map_err(Error::from_write(directory))?;
        let lock =
            File::create(staging.path().join(LOCK_FILE)).map_err(Error::from_write(directory))?;
        // Where the file system has no locks, nothing is taken for abandoned either.
        _ = lock.lock();
        Ok(Self { directory: directory.to_owned(), _lock: lock, staging })
    }

    /// Writes the scores of the table's row `number`, and returns the file's relative path.
    pub(crate) fn write_scores(
        &self,
        number: usize,
        row: &Row,
        protocol: &Protocol,
        stage: &Stage,
    ) -> Result<String, Error> {
        let name = format!("scores/{number:02}-{}.txt", to_file_name(&row.system));
        let path = self.staging.path().join(&name);
        text::write_staged(&path, |file| {
            protocol.write_scores(file, stage.list_scored_trials(protocol), true)
        })?;
        Ok(name)
    }

    pub(crate) fn finish(
        self,
        results: &Results,
        config: &Config,
        protocols: &[&Protocol],
    ) -> Result<(), Error> {
        let staging = self.staging.path();
        for (protocol, name) in protocols.iter().zip(list_protocol_directories(protocols.len())) {
            protocol.write(&staging.join(name))?;
        }
        write_report(results, &config.resolved, staging)?;
        let resolved_config = format_resolved(config);
        text::write_staged(&staging.join(RESOLVED_CONFIG_FILE), |file| {
            file.write_all(resolved_config.as_bytes())
        })?;

        // Two runs that finish together must not mix their files. Not every system can lock a
        // directory.
        let _lock = File::open(&self.directory).inspect(|directory| _ = directory.lock());
        Replacement::plan(&self.directory, staging, &find_inputs(config))?.apply()
    }
}

fn list_protocol_directories(protocol_count: usize) -> Vec<String> {
    match protocol_count {
        1 => vec!["protocol".to_owned()],
        _ => (1..=protocol_count).map(|number| format!("protocols/{number}")).collect(),
    }
}

fn format_resolved(config: &Config) -> String {
    let version = env!("CARGO_PKG_VERSION");
    format!("{RESOLVED_HEADER} {version}: every setting of the run.\n\n{}\n", config.resolved)
}

/// The files that `config` names, and those directly in the directories that it names, such as a
/// Kaldi data directory's lists. A run never writes a recording, so those need not all be listed.
fn find_inputs(config: &Config) -> InputFiles {
    let paths = config.list_input_paths();
    let entries = paths.iter().filter_map(|path| fs::read_dir(path).ok()).flatten().flatten();
    // A corpus directory can be the output directory too, and the report in it is not read.
    let entries = entries.filter(|entry| !ENTRIES.iter().any(|name| entry.file_name() == *name));
    InputFiles::new(chain(paths.iter().map(PathBuf::from), entries.map(|entry| entry.path())))
}

/// Removes the staging directories of killed runs. A failure costs only space, so it is no error.
fn remove_abandoned(directory: &Path) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let is_unlocked =
            || File::open(entry.path().join(LOCK_FILE)).is_ok_and(|lock| lock.try_lock().is_ok());
        if entry.file_name().to_string_lossy().starts_with(STAGING_PREFIX) && is_unlocked() {
            _ = fs::remove_dir_all(entry.path());
        }
    }
}
