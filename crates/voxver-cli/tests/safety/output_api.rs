//! `OutputFile`, as a program that has a store open uses it.

use std::io::{Seek, Write};

use rusqlite::Connection;
use voxver_experiment::{Error, OutputFile};

use crate::workspace::{Workspace, run_command};

#[cfg(target_os = "linux")]
#[test]
fn create_rejects_store_and_keeps_process_lock() {
    use std::os::unix::fs::MetadataExt;

    let workspace = Workspace::new();
    let path = workspace.path("voices.db");
    let inode = format!(":{} ", path.metadata().unwrap().ino());
    let is_locked = || std::fs::read_to_string("/proc/locks").unwrap().contains(&inode);
    let connection = Connection::open(&path).unwrap();
    connection.execute_batch("BEGIN EXCLUSIVE").unwrap();

    assert!(matches!(OutputFile::create(&path, &[&path]), Err(Error::OutputIsStore(_))));
    assert!(is_locked());
    // Reading the file directly does release it.
    workspace.read("voices.db");
    assert!(!is_locked());
}

#[test]
fn commit_rejects_store_created_after_create() {
    let workspace = Workspace::new();
    let output = OutputFile::create(&workspace.path("new.db"), &[]).unwrap();
    workspace.copy_fixture("store/version-1.db", "new.db");
    assert!(matches!(output.commit(), Err(Error::OutputIsStore(_))));
    assert!(workspace.read("new.db") == workspace.read("voices.db"));
}

#[test]
fn output_file_seeks_even_for_fifo() {
    let workspace = Workspace::new();
    let write_output = |name: &str| {
        let mut output = OutputFile::create(&workspace.path(name), &[]).unwrap();
        output.write_all(b"? data").unwrap();
        output.rewind().unwrap();
        output.write_all(b"4").unwrap();
        output.commit().unwrap();
    };
    write_output("regular");
    assert_eq!(workspace.read("regular"), b"4 data");

    run_command(&mut workspace.create_script("mkfifo fifo"), 0);
    let fifo = workspace.path("fifo");
    let reader = std::thread::spawn(move || std::fs::read(fifo).unwrap());
    write_output("fifo");
    assert_eq!(reader.join().unwrap(), b"4 data");
}
