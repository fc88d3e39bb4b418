//! Recognising a database's files without changing them or the locks on them.

use std::path::Path;

use rusqlite::{Connection, ErrorCode, OpenFlags};

/// What SQLite appends to a database's name for its rollback journal, write-ahead log and WAL index.
const SIDECAR_SUFFIXES: [&str; 3] = ["-journal", "-wal", "-shm"];

pub(super) fn is_database_file(path: &Path) -> bool {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let mut database_names = SIDECAR_SUFFIXES.iter().filter_map(|suffix| name.strip_suffix(suffix));
    is_database(&path) || database_names.any(|name| is_database(&path.with_file_name(name)))
}

/// SQLite reads the header, because it defers closing a file on which another connection of this
/// process holds a lock.
fn is_database(path: &Path) -> bool {
    // SQLite takes a file of 0 or 1 bytes for an empty database.
    if !path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 1) {
        return false;
    }
    // With `immutable`, it takes no lock and neither creates nor recovers a journal.
    let bytes = path.as_os_str().as_encoded_bytes();
    let encoded_path: String = bytes.iter().map(|byte| format!("%{byte:02X}")).collect();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Connection::open_with_flags(format!("file:{encoded_path}?immutable=1"), flags).is_ok_and(
        |connection| {
            // A damaged store gives another error, and may still be recovered.
            let error = connection.execute_batch("PRAGMA schema_version").err();
            error.and_then(|error| error.sqlite_error_code()) != Some(ErrorCode::NotADatabase)
        },
    )
}
