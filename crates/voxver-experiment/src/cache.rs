//! Results of earlier runs, under a hash of everything that they depend on.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use blake3::{Hash, Hasher};
use serde::Serialize;

use crate::error::Error;
use crate::output_file::OutputFile;

/// A directory that may be deleted at any time.
#[derive(Clone, Debug)]
pub(crate) struct Cache {
    directory: PathBuf,
}

impl Cache {
    /// The part of the cache in `directory` that belongs to this version of the code.
    pub(crate) fn open(directory: &Path) -> Self {
        Self { directory: directory.join(env!("SOURCE_DIGEST")) }
    }

    /// The bytes stored under `key`, if their checksum matches.
    pub(crate) fn get(&self, key: Hash) -> Option<Vec<u8>> {
        let mut bytes = fs::read(self.directory.join(key.to_string())).ok()?;
        let checksum = bytes.split_off(bytes.len().checked_sub(blake3::OUT_LEN)?);
        (blake3::hash(&bytes) == checksum[..]).then_some(bytes)
    }

    /// Stores the bytes. A failure costs only time, so it is no error.
    pub(crate) fn insert(&self, key: Hash, bytes: &[u8]) {
        let write_entry = || -> Result<(), Error> {
            // Features are biometric data, so only their owner can read them.
            let mut builder = fs::DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            let parent = self.directory.parent().map_or(Ok(()), fs::create_dir_all);
            parent
                .and_then(|()| builder.recursive(true).create(&self.directory))
                .map_err(Error::from_io(&self.directory))?;
            OutputFile::create(&self.directory.join(key.to_string()), &[])?.write_with(|file| {
                file.write_all(bytes)?;
                file.write_all(blake3::hash(bytes).as_bytes())
            })
        };
        if let Err(error) = write_entry() {
            tracing::debug!("not cached in {}: {error}", self.directory.display());
        }
    }
}

/// The prefix of a key: a hash of settings, to which content can be added.
pub(crate) fn hash_settings(settings: &impl Serialize) -> Hasher {
    let mut hasher = Hasher::new();
    serde_json::to_writer(&mut hasher, settings).expect("settings have a JSON form");
    hasher
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn get_ignores_corrupt_entry() {
        let directory = tempfile::tempdir().unwrap();
        let cache = Cache::open(directory.path());
        let key = hash_settings(&"settings").finalize();
        cache.insert(key, b"features");
        assert_eq!(cache.get(key).unwrap(), b"features");

        let path = cache.directory.join(key.to_string());
        let intact_bytes = fs::read(&path).unwrap();
        for corrupt_bytes in [
            &intact_bytes[..intact_bytes.len() - 1],
            &intact_bytes[..3],
            &vec![0; intact_bytes.len()],
        ] {
            fs::write(&path, corrupt_bytes).unwrap();
            assert_eq!(cache.get(key), None);
        }
    }
}
