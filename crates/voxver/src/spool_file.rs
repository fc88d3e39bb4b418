//! The temporary file of a spool.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::Pod;

use crate::error::Error;

/// An unnamed temporary file, which is created at the first write. Clones share it.
#[derive(Clone, Debug, Default)]
pub(crate) struct SpoolFile(Arc<Mutex<Option<File>>>);

impl SpoolFile {
    /// Appends `values`, and returns their offset in bytes.
    pub(crate) fn append<T: Pod>(&self, values: &[T]) -> Result<u64, Error> {
        self.with_file(|file| {
            let offset = file.seek(SeekFrom::End(0))?;
            file.write_all(bytemuck::cast_slice(values)).map(|()| offset)
        })
    }

    pub(crate) fn read<T: Pod>(&self, offset: u64, len: usize) -> Result<Vec<T>, Error> {
        let mut values = vec![T::zeroed(); len];
        self.with_file(|file| {
            file.seek(SeekFrom::Start(offset))?;
            file.read_exact(bytemuck::cast_slice_mut(&mut values))
        })?;
        Ok(values)
    }

    fn with_file<T>(&self, access: impl FnOnce(&mut File) -> io::Result<T>) -> Result<T, Error> {
        // Every access seeks first, so a panic in another leaves no inconsistent state.
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let file = slot.take().map_or_else(tempfile::tempfile, Ok).map_err(Error::Spool)?;
        access(slot.insert(file)).map_err(Error::Spool)
    }
}

/// Equal if they are the same file.
impl PartialEq for SpoolFile {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
