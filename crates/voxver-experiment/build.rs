//! Computes `SOURCE_DIGEST`, which keys the cache, so that no result outlives a change to the code.
//!
//! A published crate has no sibling directories, and its version is enough.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// The crates whose code an experiment's scores depend on.
const CRATES: [&str; 11] = [
    "voxver",
    "voxver-audio",
    "voxver-backend",
    "voxver-corpus",
    "voxver-dsp",
    "voxver-embedding",
    "voxver-eval",
    "voxver-experiment",
    "voxver-formant",
    "voxver-gmm",
    "voxver-lapack",
];

fn main() -> std::io::Result<()> {
    let mut hasher = DefaultHasher::new();
    env!("CARGO_PKG_VERSION").hash(&mut hasher);
    println!("cargo::rerun-if-changed=build.rs");
    let directories = CRATES.iter().flat_map(|name| {
        ["src", "models", "policies"].map(|part| Path::new("..").join(name).join(part))
    });
    for directory in directories.filter(|directory| directory.is_dir()) {
        println!("cargo::rerun-if-changed={}", directory.display());
        for entry in walkdir::WalkDir::new(directory).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                (entry.path(), std::fs::read(entry.path())?).hash(&mut hasher);
            }
        }
    }
    println!("cargo::rustc-env=SOURCE_DIGEST={:016x}", hasher.finish());
    Ok(())
}
