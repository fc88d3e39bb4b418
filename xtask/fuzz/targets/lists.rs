//! Trial lists, score files, manifests, Kaldi directories, text archives and configs.
#![no_main]

#[path = "../../../crates/voxver-experiment/tests/mutations/lists.rs"]
mod lists;

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use lists::{FILES, FixtureDirectory};
use voxver_fuzz::{Edit, apply_edits};

static DIRECTORY: LazyLock<FixtureDirectory> = LazyLock::new(FixtureDirectory::new);

fuzz_target!(|input: (u8, Vec<Edit>)| {
    let file = usize::from(input.0) % FILES.len();
    DIRECTORY.accepts(file, apply_edits(FILES[file].1.as_bytes(), &input.1));
});
