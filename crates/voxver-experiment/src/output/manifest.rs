//! The record of which files in an experiment's directory a run wrote.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::text;

pub(super) const MANIFEST: &str = ".manifest.json";

pub(super) const RESOLVED_CONFIG_FILE: &str = "resolved.toml";
/// The files and directories that a run writes, `results.json` first.
pub(super) const ENTRIES: [&str; 10] = [
    "results.json",
    "report.html",
    "table.csv",
    "timings.csv",
    "tables",
    "plots",
    "scores",
    "protocol",
    "protocols",
    RESOLVED_CONFIG_FILE,
];

/// The files that every run writes, if it has their contents.
const FIXED_FILES: [&str; 11] = [
    "results.json",
    "report.html",
    "resolved.toml",
    "table.csv",
    "timings.csv",
    "tables/breakdown.csv",
    "tables/differences.csv",
    "tables/differences.md",
    "tables/differences.tex",
    "tables/table.md",
    "tables/table.tex",
];
/// The lists that make up a protocol.
const PROTOCOL_LISTS: [&str; 8] = [
    "trials",
    "wav.scp",
    "vectors.ark",
    "segments",
    "reco2file_and_channel",
    "utt2spk",
    "spk2utt",
    "spk2gender",
];

/// The BLAKE3 digest of each file, by its relative path with `/` between components.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub(super) blake3: BTreeMap<String, String>,
}

impl Manifest {
    pub(super) fn write(&self, directory: &Path) -> Result<(), Error> {
        text::write(&directory.join(MANIFEST), |file| {
            serde_json::to_writer_pretty(&mut *file, self)?;
            writeln!(file)
        })
    }
}

/// The origin of a file in an experiment's directory.
#[derive(Debug, PartialEq)]
pub(super) enum Origin {
    /// A run, and it still has this digest.
    Run(String),
    /// A run, and it has changed since.
    Edited,
    /// Probably a run, but there is no digest to show that it is unchanged.
    Unverified,
    User,
}

/// What is known about the files of the last run.
pub(super) enum PreviousRun {
    Recorded(Manifest),
    /// Version 0.1.0 writes no manifest. This is the text of `results.json` and `report.html`,
    /// which name the score files and the plots.
    Unrecorded(String),
}

impl PreviousRun {
    pub(super) fn read(directory: &Path) -> Self {
        let read_file = |name| fs::read_to_string(directory.join(name)).unwrap_or_default();
        match serde_json::from_str(&read_file(MANIFEST)) {
            Ok(manifest) => Self::Recorded(manifest),
            Err(_) => Self::Unrecorded(read_file("results.json") + &read_file("report.html")),
        }
    }

    /// `name` is the file's path relative to `directory`.
    pub(super) fn get_origin(&self, directory: &Path, name: &str) -> Origin {
        let path = directory.join(name);
        if !path.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
            return Origin::User;
        }
        match self {
            Self::Recorded(manifest) => match manifest.blake3.get(name) {
                Some(digest)
                    if compute_digest(&path)
                        .is_ok_and(|actual_digest| actual_digest == *digest) =>
                {
                    Origin::Run(digest.clone())
                }
                Some(_) => Origin::Edited,
                None => Origin::User,
            },
            Self::Unrecorded(text) => {
                let is_named =
                    text.contains(&format!("\"{name}\"")) || text.contains(&format!(">{name}<"));
                match FIXED_FILES.contains(&name) || is_protocol_list(Path::new(name)) || is_named {
                    true => Origin::Unverified,
                    false => Origin::User,
                }
            }
        }
    }
}

/// `name` is relative to the experiment's directory.
pub(super) fn is_protocol_list(name: &Path) -> bool {
    (name.starts_with("protocol") || name.starts_with("protocols"))
        && PROTOCOL_LISTS.iter().any(|list| name.ends_with(list))
}

pub(super) fn compute_digest(path: &Path) -> io::Result<String> {
    Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize().to_string())
}
