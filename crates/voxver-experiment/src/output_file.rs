//! The one way in which a file is written: completely or not at all, and never over a store or an
//! input.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, SpooledTempFile};
use voxver::Store;

use crate::error::Error;
use crate::input_files::InputFiles;

/// How much of a stream's contents is buffered in memory. The rest goes to a file in `TMPDIR`.
const MAX_MEMORY_BUFFER_BYTES: usize = 64 << 20;

/// A file being written. Its target is unchanged until [`commit`](Self::commit), so dropping it
/// discards what was written.
///
/// | Target | `commit` |
/// |---|---|
/// | A regular file, or none | Renames a temporary file in the same directory over it. A replaced file's permissions are kept |
/// | A symbolic link | The same, for the file that it points to |
/// | `-` (standard output), `/dev/fd/N`, a device or a FIFO | Copies the contents to it |
///
/// It can seek whatever the target is, so a header can be completed after the data.
///
/// ```
/// use std::io::Write;
/// use voxver_experiment::OutputFile;
///
/// let directory = tempfile::tempdir()?;
/// let (input, output) = (directory.path().join("input"), directory.path().join("output"));
/// std::fs::write(&input, "1")?;
/// assert!(OutputFile::create(&input, &[&input]).is_err());
///
/// OutputFile::create(&output, &[&input])?.write_with(|file| file.write_all(b"2"))?;
/// assert_eq!(std::fs::read(&output)?, b"2");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct OutputFile {
    /// As the caller gave it.
    path: PathBuf,
    buffer: BufWriter<Staging>,
}

/// Where the contents are until they are committed.
#[derive(Debug)]
enum Staging {
    /// `destination` is the target with its symbolic links resolved.
    Rename {
        file: NamedTempFile,
        destination: PathBuf,
    },
    Copy(SpooledTempFile),
}

impl OutputFile {
    /// Starts a file at `path`. Call it before the work, so that an error costs no time.
    ///
    /// `inputs` are the files that the command reads, with `-` for standard input.
    ///
    /// # Errors
    ///
    /// [`Error::OutputIsStore`], [`Error::OutputIsInput`], or [`Error::Write`] if the file or its
    /// directory is not writable.
    pub fn create(path: &Path, inputs: &[&Path]) -> Result<Self, Error> {
        Self::check_target(path, inputs)?;
        let staging = Staging::create(path).map_err(Error::from_write(path))?;
        Ok(Self { path: path.to_owned(), buffer: BufWriter::new(staging) })
    }

    /// Rejects a `path` that is a store or one of the `inputs`, without creating anything.
    pub(crate) fn check_target(path: &Path, inputs: &[&Path]) -> Result<(), Error> {
        let target = if path == "-" { Path::new("/dev/stdout") } else { path };
        // First, because the comparison opens and closes the target, which would release the locks
        // that this process holds on a store.
        if Store::is_database_file(target) {
            return Err(Error::OutputIsStore(path.to_owned()));
        }
        match InputFiles::new(inputs).find(target) {
            Some(input) => {
                Err(Error::OutputIsInput { output: path.to_owned(), input: input.to_owned() })
            }
            None => Ok(()),
        }
    }

    /// Whether the contents go to standard output, which then cannot carry other results.
    pub fn is_stdout(&self) -> bool {
        matches!(self.buffer.get_ref(), Staging::Copy(_)) && is_stdout(&self.path)
    }

    /// Lets `write_contents` write, and commits.
    ///
    /// # Errors
    ///
    /// Those of [`commit`](Self::commit), or [`Error::Write`] with the error of `write_contents`.
    pub fn write_with(
        mut self,
        write_contents: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> Result<(), Error> {
        write_contents(&mut self).map_err(Error::from_write(&self.path))?;
        self.commit()
    }

    /// Makes what was written the contents of the target.
    ///
    /// # Errors
    ///
    /// [`Error::Write`], or [`Error::OutputIsStore`] if a store was created there in the meantime.
    pub fn commit(self) -> Result<(), Error> {
        let Self { path, buffer } = self;
        Self::check_target(&path, &[])?;
        let staging = buffer.into_inner().map_err(io::IntoInnerError::into_error);
        staging.and_then(|staging| staging.commit(&path)).map_err(Error::from_write(&path))
    }
}

impl Staging {
    fn create(path: &Path) -> io::Result<Self> {
        let stream = Self::Copy(SpooledTempFile::new(MAX_MEMORY_BUFFER_BYTES));
        if path == "-" {
            return Ok(stream);
        }
        let existing_metadata = match fs::metadata(path) {
            Ok(metadata) if !metadata.is_file() && !metadata.is_dir() => return Ok(stream),
            Ok(metadata) => Some(metadata),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let Some(destination) = resolve_links(path)? else { return Ok(stream) };
        if existing_metadata.is_some() {
            // A rename ignores the file's permissions. One that cannot be read may be a store.
            File::options().read(true).write(true).open(&destination)?;
        }
        let file = create_temporary_file(get_directory(&destination), existing_metadata.as_ref())?;
        Ok(Self::Rename { file, destination })
    }

    fn commit(self, path: &Path) -> io::Result<()> {
        match self {
            Self::Rename { file, destination } => {
                if destination.exists() {
                    // Otherwise a power failure could leave neither the old contents nor the new.
                    file.as_file().sync_data()?;
                }
                file.persist(destination)?;
                Ok(())
            }
            Self::Copy(mut contents) => {
                // Reopening standard output would truncate a file that it appends to.
                let mut stream: Box<dyn Write> = match is_stdout(path) {
                    true => Box::new(io::stdout().lock()),
                    false => Box::new(File::create(path)?),
                };
                contents.rewind()?;
                io::copy(&mut contents, &mut stream)?;
                stream.flush()
            }
        }
    }
}

fn is_stdout(path: &Path) -> bool {
    path == "-" || path == "/dev/stdout" || path == "/dev/fd/1" || path == "/proc/self/fd/1"
}

fn get_directory(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.is_empty()).unwrap_or(Path::new("."))
}

/// Follows symbolic links to a file that need not exist. `None` if they lead to an open file
/// descriptor, whose holder would not see a file that was renamed into place.
///
/// The caller has ruled out a loop of links.
fn resolve_links(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = path.to_owned();
    loop {
        let directory = get_directory(&path).canonicalize()?;
        if directory == Path::new("/dev/fd")
            || directory.starts_with("/proc") && directory.ends_with("fd")
        {
            return Ok(None);
        }
        if !path.is_symlink() {
            return Ok(Some(path));
        }
        path = directory.join(path.read_link()?);
    }
}

/// The file has the permissions of the one that it replaces, or else the umask's default.
fn create_temporary_file(
    directory: &Path,
    replaced_file: Option<&Metadata>,
) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".voxver-").suffix(".tmp");
    let Some(replaced_file) = replaced_file else {
        return builder.make_in(directory, |path| File::create_new(path));
    };
    let file = builder.tempfile_in(directory)?;
    // Only root can set the owner, and some file systems have no permissions. After a failure the
    // file is still private, as it was created.
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        _ = fchown(file.as_file(), None, Some(replaced_file.gid()));
        _ = fchown(file.as_file(), Some(replaced_file.uid()), None);
    }
    _ = file.as_file().set_permissions(replaced_file.permissions());
    Ok(file)
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.buffer.write(bytes)
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.buffer.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.buffer.flush()
    }
}

impl Seek for OutputFile {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.buffer.seek(position)
    }
}

// These go to the `File`, whose errors do not name the temporary path.
impl Write for Staging {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Rename { file, .. } => file.as_file_mut().write(bytes),
            Self::Copy(contents) => contents.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Staging {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        match self {
            Self::Rename { file, .. } => file.as_file_mut().seek(position),
            Self::Copy(contents) => contents.seek(position),
        }
    }
}
