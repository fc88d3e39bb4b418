//! Replacing the last run's files by a new run's, without losing any other file.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::WalkDir;

use super::manifest::{ENTRIES, Manifest, Origin, PreviousRun, compute_digest, is_protocol_list};
use crate::error::Error;
use crate::input_files::InputFiles;

/// The changes to an experiment's directory. Files are named by their relative paths.
pub(super) struct Replacement<'a> {
    directory: &'a Path,
    staging: &'a Path,
    /// The last run's files that are unchanged.
    removals: Vec<String>,
    /// Files that conflict with the new ones or are stale, and may hold a user's work.
    backups: Vec<String>,
    additions: Vec<String>,
    manifest: Manifest,
}

impl<'a> Replacement<'a> {
    /// Decides what happens to each file, and changes nothing.
    pub(super) fn plan(
        directory: &'a Path,
        staging: &'a Path,
        inputs: &InputFiles,
    ) -> Result<Self, Error> {
        let additions = list_files(staging)?;
        let mut manifest = Manifest::default();
        for name in &additions {
            let path = staging.join(name);
            manifest
                .blake3
                .insert(name.clone(), compute_digest(&path).map_err(Error::from_io(&path))?);
        }
        let new_files: BTreeSet<&Path> = additions.iter().map(Path::new).collect();
        let new_paths: BTreeSet<&Path> = new_files.iter().flat_map(|new| new.ancestors()).collect();
        let is_conflicting = |name: &Path| {
            // An old `segments` beside a new `wav.scp` would be read as part of the new protocol.
            let joins_protocol = is_protocol_list(name)
                && name.parent().is_some_and(|parent| new_paths.contains(parent));
            // A file also conflicts with a new directory, and a directory with a new file.
            joins_protocol
                || new_paths.contains(name)
                || name.ancestors().any(|parent| new_files.contains(parent))
        };

        let previous_run = PreviousRun::read(directory);
        let (mut removals, mut backups) = (Vec::new(), Vec::new());
        for name in list_files(directory)? {
            let path = directory.join(&name);
            let is_identical = || {
                let new_digest = manifest.blake3.get(&name).filter(|_| path.is_file());
                new_digest.is_some_and(|new| compute_digest(&path).is_ok_and(|old| old == *new))
            };
            let origin = previous_run.get_origin(directory, &name);
            match (inputs.find(&path), origin, is_conflicting(Path::new(&name))) {
                // The rename replaces it with the same bytes.
                (Some(_), _, true) if is_identical() => {}
                (Some(input), _, true) => {
                    return Err(Error::OutputIsInput { output: path, input: input.to_owned() });
                }
                (Some(_), Origin::Run(digest), false) => _ = manifest.blake3.insert(name, digest),
                (Some(_), _, false) | (None, Origin::User, false) => {}
                (None, Origin::Run(_), _) => removals.push(name),
                (None, Origin::Edited, false) => tracing::warn!(
                    "{} was edited after an earlier run wrote it, so it is kept; it is not from \
                     this run",
                    path.display()
                ),
                (None, Origin::Unverified, _) | (None, _, true) => backups.push(name),
            }
        }
        Ok(Self { directory, staging, removals, backups, additions, manifest })
    }

    /// `results.json` leaves first and arrives last, so that it exists only with the other files of
    /// its run. After a kill at any point, the manifest covers every file that a run has added.
    pub(super) fn apply(self) -> Result<(), Error> {
        for name in &self.removals {
            let path = self.directory.join(name);
            fs::remove_file(&path).map_err(Error::from_io(&path))?;
        }
        let one_per_directory = self.removals.iter().unique_by(|&name| Path::new(name).parent());
        one_per_directory.for_each(|name| self.remove_empty_parents(name));
        if let Some(first) = self.backups.first() {
            let backup_directory = self.choose_backup_directory();
            for name in &self.backups {
                move_file(name, self.directory, &backup_directory)?;
                self.remove_empty_parents(name);
            }
            tracing::warn!(
                "{} now holds the files that this run would have replaced and that may have been \
                 edited: {first} and {} more",
                backup_directory.display(),
                self.backups.len() - 1
            );
        }
        self.manifest.write(self.directory)?;
        let mut additions = self.additions.iter().rev();
        additions.try_for_each(|name| move_file(name, self.staging, self.directory))
    }

    fn remove_empty_parents(&self, name: &str) {
        let mut parents = Path::new(name).ancestors().skip(1).filter(|parent| !parent.is_empty());
        // It stops at the first directory that is not empty.
        _ = parents.try_for_each(|parent| fs::remove_dir(self.directory.join(parent)));
    }

    fn choose_backup_directory(&self) -> PathBuf {
        let mut candidates = (1..).map(|number| self.directory.join(format!("backup-{number}")));
        candidates.find(|path| path.symlink_metadata().is_err()).expect("the range is unbounded")
    }
}

/// The relative path of everything but directories under [`ENTRIES`], in their order. Symbolic
/// links are listed and not followed. A run writes no name that is not UTF-8, so those are omitted.
pub(super) fn list_files(directory: &Path) -> Result<Vec<String>, Error> {
    let mut names = Vec::new();
    let roots = ENTRIES.iter().map(|name| directory.join(name));
    for root in roots.filter(|root| root.symlink_metadata().is_ok()) {
        for entry in WalkDir::new(&root).follow_root_links(false).sort_by_file_name() {
            let entry = entry.map_err(Error::from_io(&root))?;
            let name =
                entry.path().strip_prefix(directory).ok().filter(|name| name.to_str().is_some());
            if let Some(name) = name.filter(|_| !entry.file_type().is_dir()) {
                names.push(name.iter().map(|component| component.display()).join("/"));
            }
        }
    }
    Ok(names)
}

fn move_file(name: &str, from: &Path, to: &Path) -> Result<(), Error> {
    let (source, target) = (from.join(name), to.join(name));
    if fs::rename(&source, &target).is_ok() {
        return Ok(());
    }
    // An empty directory is not among the listed files, and a rename cannot replace it.
    _ = fs::remove_dir(&target);
    let parent = target.parent().map_or(Ok(()), fs::create_dir_all);
    parent.and_then(|()| fs::rename(source, &target)).map_err(Error::from_write(&target))
}
