//! `--store` and `forget`: what happens to the file's bytes.

use std::fs;
use std::process::Command;

use rusqlite::Connection;

use crate::workspace::{CommandOutput, Workspace, assert_contains, run_command};

const NAME: &str = "Erasable-Speaker";

fn create_enroll_command(workspace: &Workspace, store: &str) -> Command {
    workspace.copy_fixture("voices/john-1.m4a", "1.m4a");
    workspace.copy_fixture("voices/john-2.m4a", "2.m4a");
    workspace.create_command(&format!("enroll {NAME} 1.m4a 2.m4a --store {store}"))
}

#[test]
fn enroll_does_not_replace_foreign_file() {
    let workspace = Workspace::new();
    let empty_database = Connection::open(workspace.path("tableless.db")).unwrap();
    empty_database.execute_batch("CREATE TABLE dropped (x); DROP TABLE dropped; VACUUM").unwrap();
    let mut files = vec![b"S".to_vec(), b"SQLite format 3\0".to_vec()];
    for size in [1, 2, 99, 100, 511, 512, 4096, 16384] {
        files.extend([vec![b'\n'; size], vec![0; size]]);
    }
    files.push(workspace.read("tableless.db"));
    for contents in files {
        workspace.write("foreign", &contents);
        let output = run_command(&mut create_enroll_command(&workspace, "foreign"), 2);
        assert_contains(&output.stderr, "foreign is not a voxver store");
        assert!(workspace.read("foreign") == contents, "{} bytes", contents.len());
    }
}

#[test]
fn list_rejects_non_regular_file() {
    let workspace = Workspace::new();
    run_command(&mut workspace.create_script("mkdir directory && mkfifo fifo"), 0);
    for store in ["directory", "fifo"] {
        let output = workspace.run(&format!("list --store {store}"), 2);
        assert_contains(&output.stderr, "is not a voxver store");
    }
}

#[test]
fn enroll_initialises_empty_or_partly_created_file() {
    let workspace = Workspace::new();
    workspace.write("empty.db", "");
    let interrupted_connection = Connection::open(workspace.path("interrupted.db")).unwrap();
    interrupted_connection
        .execute_batch("PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL")
        .unwrap();
    assert_eq!(workspace.path("interrupted.db").metadata().unwrap().len(), 16384);
    for store in ["empty.db", "interrupted.db"] {
        run_command(&mut create_enroll_command(&workspace, store), 0);
    }
}

/// A store in WAL mode that stays open, with [`NAME`] in both the database file and the log.
struct WalStore {
    workspace: Workspace,
    connection: Connection,
    /// Parts of the speaker's data that occur nowhere else.
    markers: [Vec<u8>; 2],
}

impl WalStore {
    fn new() -> Self {
        let workspace = Workspace::new();
        run_command(&mut create_enroll_command(&workspace, "wal.db"), 0);
        let connection = Connection::open(workspace.path("wal.db")).unwrap();
        connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON").unwrap();
        connection.execute("UPDATE speakers SET name = name || '!'", []).unwrap();
        let query = "SELECT substr(template, 101, 32) FROM templates";
        let statistics = connection.query_row(query, [], |row| row.get(0)).unwrap();
        let store = Self { workspace, connection, markers: [NAME.into(), statistics] };
        assert_eq!(store.count_markers(), 2);
        store
    }

    /// How many of the markers are in any of the store's files.
    fn count_markers(&self) -> usize {
        // Another process reads them, because closing a file would release the connection's locks.
        let bytes = self.workspace.create_script("cat wal.db*").output().unwrap().stdout;
        let is_present = |marker: &&Vec<u8>| bytes.windows(marker.len()).any(|x| x == &marker[..]);
        self.markers.iter().filter(is_present).count()
    }

    fn forget(&self, expected_status: i32) -> CommandOutput {
        self.workspace.run(&format!("forget {NAME} --store wal.db --json"), expected_status)
    }
}

#[test]
fn forget_erases_data_with_open_wal_connection() {
    let store = WalStore::new();
    store.forget(0);
    assert_eq!(store.count_markers(), 0);
    assert_eq!(fs::metadata(store.workspace.path("wal.db-wal")).unwrap().len(), 0);
}

#[test]
fn forget_fails_during_wal_read_and_erases_on_retry() {
    let store = WalStore::new();
    store.connection.execute_batch("BEGIN").unwrap();
    store.connection.query_row("SELECT name FROM speakers", [], |_| Ok(())).unwrap();
    let output = store.forget(2);
    assert_contains(&output.stderr, "run `forget` again");
    assert_contains(&output.stdout, r#""code":"erasure_incomplete""#);
    assert_eq!(store.count_markers(), 2);

    store.connection.execute_batch("COMMIT").unwrap();
    assert_contains(&store.forget(2).stderr, "is not enrolled");
    assert_eq!(store.count_markers(), 0);
}
