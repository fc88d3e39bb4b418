//! The bytes of a recording, made seekable wherever they come from.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use symphonia::core::io::MediaSource;
use tempfile::{SpooledData, SpooledTempFile};

use crate::{ErrorKind, limits, validation};

/// The bytes of a stream buffered in memory before it spills to an unnamed temporary file.
const SPOOL_BYTES: usize = 32 << 20;

#[derive(Clone)]
enum Storage {
    File(Arc<File>),
    Memory(Arc<[u8]>),
}

impl Storage {
    /// Does not depend on a file's cursor, which clones on other threads share.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            #[cfg(unix)]
            Self::File(file) => std::os::unix::fs::FileExt::read_at(&**file, buffer, offset),
            #[cfg(windows)]
            Self::File(file) => std::os::windows::fs::FileExt::seek_read(&**file, buffer, offset),
            #[cfg(not(any(unix, windows)))]
            Self::File(file) => (&**file).seek(SeekFrom::Start(offset)).and((&**file).read(buffer)),
            Self::Memory(bytes) => (&bytes[offset as usize..]).read(buffer),
        }
    }
}

/// A view of bytes of a known length. A clone is cheap, and has its own position.
///
/// Seeking is needed even for a pipe: an M4A file may keep its index at its end, and a WAV
/// header is only checked by what follows the audio.
#[derive(Clone)]
pub(crate) struct Input {
    storage: Storage,
    /// Where the view starts in the storage.
    start: u64,
    /// Bytes that override the stored ones, each with its offset in the storage.
    patches: Arc<[(u64, u8)]>,
    len: u64,
    position: u64,
}

impl Input {
    fn new(storage: Storage, len: u64) -> Self {
        Self { storage, start: 0, patches: Arc::default(), len, position: 0 }
    }

    pub(crate) fn open(path: &Path) -> Result<Self, ErrorKind> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() {
            Ok(Self::new(Storage::File(file.into()), metadata.len()))
        } else {
            Self::spool(file)
        }
    }

    pub(crate) fn spool(stream: impl Read) -> Result<Self, ErrorKind> {
        let mut spool = SpooledTempFile::new(SPOOL_BYTES);
        let mut stream = stream.take(limits::MAX_STREAM_BYTES + 1);
        let len = io::copy(&mut stream, &mut spool).map_err(ErrorKind::Io)?;
        validation::check_stream_bytes(len)?;
        let storage = match spool.into_inner() {
            SpooledData::InMemory(bytes) => Storage::Memory(bytes.into_inner().into()),
            SpooledData::OnDisk(file) => Storage::File(file.into()),
        };
        Ok(Self::new(storage, len))
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    /// Removes the bytes from `len` on from the view.
    pub(crate) fn truncate(&mut self, len: u64) {
        self.len = self.len.min(len);
    }

    /// Removes the first `count` bytes from the view.
    pub(crate) fn skip(&mut self, count: u64) {
        let count = count.min(self.len);
        (self.start, self.len) = (self.start + count, self.len - count);
    }

    /// The bytes from `position` on.
    pub(crate) fn slice_from(&self, position: u64) -> Self {
        let mut suffix = self.clone();
        suffix.skip(position);
        suffix
    }

    /// Overlays `bytes` at `position`. The file itself is never written.
    pub(crate) fn patch(&mut self, position: u64, bytes: &[u8]) {
        let added_patches = (self.start + position..).zip(bytes.iter().copied());
        self.patches = self.patches.iter().copied().chain(added_patches).collect();
    }

    /// Up to `max_len` bytes from `start`; fewer at the end of the input.
    pub(crate) fn read_up_to(&self, start: u64, max_len: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; max_len.min(self.len.saturating_sub(start)) as usize];
        self.read_exact_at(start, &mut bytes)?;
        Ok(bytes)
    }

    pub(crate) fn read_exact_at(&self, start: u64, buffer: &mut [u8]) -> io::Result<()> {
        Self { position: start, ..self.clone() }.read_exact(buffer)
    }

    /// Exactly `N` bytes from `start`.
    pub(crate) fn read_array<const N: usize>(&self, start: u64) -> io::Result<[u8; N]> {
        let bytes = self.read_up_to(start, N as u64)?;
        bytes.try_into().map_err(|_| io::ErrorKind::UnexpectedEof.into())
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let position = self.position.min(self.len);
        let offset = self.start + position;
        let len = (buffer.len() as u64).min(self.len - position) as usize;
        let count = self.storage.read_at(offset, &mut buffer[..len])?;
        for &(patch_offset, byte) in self.patches.iter() {
            if (offset..offset + count as u64).contains(&patch_offset) {
                buffer[(patch_offset - offset) as usize] = byte;
            }
        }
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Input {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.position = match target {
            SeekFrom::Start(position) => position,
            SeekFrom::Current(offset) => self.position.saturating_add_signed(offset),
            SeekFrom::End(offset) => self.len.saturating_add_signed(offset),
        };
        Ok(self.position)
    }
}

impl MediaSource for Input {
    fn is_seekable(&self) -> bool {
        true
    }

    fn byte_len(&self) -> Option<u64> {
        Some(self.len)
    }
}
