//! The files that a command reads, recognised under any of their names.

use std::fs;
use std::path::{Path, PathBuf};

use same_file::Handle;

/// Input files, compared by file identity: device and inode, or their Windows equivalents.
#[derive(Debug)]
pub(crate) struct InputFiles {
    /// Each regular file with its size. Comparing identities opens both files, which is slow for a
    /// corpus and blocks on a FIFO, so only regular files of equal size are compared.
    files: Vec<(PathBuf, u64)>,
    includes_stdin: bool,
}

impl InputFiles {
    /// The path `-` stands for the file that standard input is redirected from.
    pub(crate) fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut inputs = Self { files: Vec::new(), includes_stdin: false };
        for path in paths {
            let path = path.as_ref();
            if path == "-" {
                inputs.includes_stdin = true;
            } else if let Some(size) = get_regular_file_size(path) {
                inputs.files.push((path.to_owned(), size));
            }
        }
        inputs
    }

    /// The name under which the regular file at `path` is read, if it is an input.
    pub(crate) fn find(&self, path: &Path) -> Option<&Path> {
        let size = get_regular_file_size(path)?;
        let handle = Handle::from_path(path).ok()?;
        if self.includes_stdin && Handle::stdin().is_ok_and(|stdin| stdin == handle) {
            return Some(Path::new("standard input"));
        }
        let candidates = self.files.iter().filter(|(_, input_size)| *input_size == size);
        candidates
            .map(|(input, _)| input.as_path())
            .find(|input| Handle::from_path(input).is_ok_and(|input| input == handle))
    }
}

fn get_regular_file_size(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|metadata| metadata.len())
}
