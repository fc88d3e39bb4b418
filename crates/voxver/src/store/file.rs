//! Opening a store's file, and creating a new one.

use std::fmt::Display;
use std::fs::{DirBuilder, File};
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use super::error::Error;
use super::schema::{self, APPLICATION_ID, VERSION};
use crate::pipeline::Pipeline;

/// How long to wait for other processes.
pub(super) const BUSY_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a checkpoint waits for readers. It is short because writers are blocked meanwhile.
const CHECKPOINT_TIMEOUT: Duration = Duration::from_secs(5);
const CHECKPOINT_RETRY_INTERVAL: Duration = Duration::from_millis(20);
/// SQLite's smallest page.
const MIN_DATABASE_BYTES: u64 = 512;

/// Connects to a file that exists.
pub(super) fn connect(path: &Path) -> Result<Connection, Error> {
    if !path.try_exists()? {
        return Err(Error::NotFound(path.to_owned()));
    }
    // SQLite takes a device or a 1-byte file for an empty database, and would write to it.
    let metadata = path.metadata()?;
    if !metadata.is_file() || (1..MIN_DATABASE_BYTES).contains(&metadata.len()) {
        return Err(Error::NotAStore(path.to_owned()));
    }
    // Absolute, since SQLite gives relative names such as `:memory:` and `file:…` other meanings.
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(std::path::absolute(path)?, flags)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    // The journal is the default one, which is deleted at each commit: a write-ahead log would keep
    // old pages. EXTRA makes that deletion durable. A page holds several index keys.
    // In the SQLite that is bundled, secure deletion also zeroes what a row leaves when it moves.
    let pragma_result = connection.execute_batch(
        "PRAGMA page_size = 16384; PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON;
         PRAGMA foreign_keys = ON;",
    );
    match pragma_result {
        Err(error) if error.sqlite_error_code() == Some(ErrorCode::NotADatabase) => {
            Err(Error::NotAStore(path.to_owned()))
        }
        result => Ok(result.map(|()| connection)?),
    }
}

/// Checks that the database is a store of a format that this release reads.
pub(super) fn check_header(connection: &Connection, path: &Path) -> Result<(), Error> {
    // `create` starts from an empty file, and first writes one page that sets `auto_vacuum`. Any
    // other database without tables is another program's.
    let header = "SELECT application_id, user_version,
                      page_count = 0 OR (page_count = 1 AND auto_vacuum = 1)
                  FROM pragma_application_id, pragma_user_version, pragma_page_count,
                      pragma_auto_vacuum";
    match connection.query_row(header, [], |row| <(i32, i32, bool)>::try_from(row))? {
        (APPLICATION_ID, 1..=VERSION, _) => Ok(()),
        (APPLICATION_ID, version, _) if version > VERSION => {
            Err(Error::NewerFormat { version, max_version: VERSION })
        }
        // Its creation is in progress, or was interrupted.
        (0, 0, true) => Err(Error::NotFound(path.to_owned())),
        _ => Err(Error::NotAStore(path.to_owned())),
    }
}

/// Passes the stored system's settings and model to `parse`.
pub(super) fn read_system<T>(
    connection: &Connection,
    parse: impl FnOnce(toml::Table, &[u8]) -> Result<T, Error>,
) -> Result<T, Error> {
    connection.query_row_and_then("SELECT settings, model FROM system", [], |row| {
        let settings = row.get::<_, String>(0)?.parse().map_err(create_system_error)?;
        // Borrowed, since every command would otherwise copy its megabytes.
        parse(settings, row.get_ref(1)?.as_blob().map_err(create_system_error)?)
    })
}

pub(super) fn create_system_error(cause: impl Display) -> Error {
    Error::Corrupt(format!("invalid system settings or model: {cause}"))
}

/// Creates a store at `path`, unless another thread or process does so first.
pub(super) fn create(path: &Path, pipeline: &Pipeline) -> Result<(), Error> {
    create_private(path)?;
    let mut connection = connect(path)?;
    // The file then has no free pages. Those are reused without a journal, so an interrupted
    // write would leave a template in them, where forgetting its speaker would not find it.
    connection.execute_batch("PRAGMA auto_vacuum = FULL")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    if let Err(Error::NotFound(_)) = check_header(&transaction, path) {
        // The empty file may have been there before.
        #[cfg(unix)]
        std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        schema::create_tables(&transaction)?;
        schema::write_system(&transaction, pipeline)?;
    }
    Ok(transaction.commit()?)
}

/// If the store is in WAL mode, copies the write-ahead log into the database file and truncates the
/// log. Until then, both hold the old versions of the pages that a deletion has zeroed.
pub(super) fn truncate_wal(connection: &Connection) -> Result<(), Error> {
    let deadline = Instant::now() + CHECKPOINT_TIMEOUT;
    // The busy handler does not wait for another connection's checkpoint, so this retries.
    let run_checkpoint = || loop {
        let is_busy: bool =
            connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        match is_busy {
            false => return Ok(()),
            true if Instant::now() >= deadline => return Err(Error::ErasureIncomplete),
            true => std::thread::sleep(CHECKPOINT_RETRY_INTERVAL),
        }
    };
    connection.busy_timeout(CHECKPOINT_TIMEOUT)?;
    let result = run_checkpoint();
    connection.busy_timeout(BUSY_TIMEOUT)?;
    result
}

/// Creates an empty file, and the directories above it, that only their owner can read.
fn create_private(path: &Path) -> std::io::Result<()> {
    // Closing a file drops the whole process's locks on it, so no other thread may have any yet.
    static CREATION_LOCK: Mutex<()> = Mutex::new(());
    let _guard = CREATION_LOCK.lock();

    let (mut directories, mut file) = (DirBuilder::new(), File::options());
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
        directories.mode(0o700);
        file.mode(0o600);
    }
    path.parent().map_or(Ok(()), |parent| directories.recursive(true).create(parent))?;
    match file.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}
