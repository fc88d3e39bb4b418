//! The file: erasure, corruption, and files that are not stores.

use std::collections::BTreeSet;
use std::fs;

use rusqlite::Connection;
use voxver::store::Error;

use super::*;

#[test]
fn open_rejects_foreign_and_newer_files_without_modifying_them() {
    let TemporaryStore { path, directory, .. } = create_store(&[]);
    let (text, foreign_database) =
        (directory.path().join("notes.txt"), directory.path().join("other.db"));
    fs::write(&text, "These are somebody's notes, and no database.\n".repeat(9)).unwrap();
    Connection::open(&foreign_database).unwrap().execute_batch("CREATE TABLE theirs (x)").unwrap();
    Connection::open(&path).unwrap().execute_batch("PRAGMA user_version = 3").unwrap();
    for (path, cause) in
        [(text, "not a voxver"), (foreign_database, "not a voxver"), (path, "version 3")]
    {
        let original_bytes = fs::read(&path).unwrap();
        let message = Store::open_or_create(&path, None).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
        assert!(fs::read(&path).unwrap() == original_bytes);
    }
}

#[test]
fn forget_erases_rows_that_moved_between_pages() {
    const SPEAKER_COUNT: usize = 40;
    let TemporaryStore { store, path, directory: _directory } = create_store(&[]);
    // Names so long, and so out of order, that their pages keep splitting and merging.
    let format_name = |person: usize| format!("<who {person:02}>").repeat(100 + person * 97 % 400);
    let permute_speakers =
        |stride: usize| (0..SPEAKER_COUNT).map(move |step| step * stride % SPEAKER_COUNT);
    let find_names_in_file = || -> BTreeSet<usize> {
        let bytes = fs::read(&path).unwrap();
        let markers =
            bytes.split(|&byte| byte == b'<').filter_map(|item| item.strip_prefix(b"who "));
        markers.filter_map(|marker| str::from_utf8(marker.get(..2)?).ok()?.parse().ok()).collect()
    };
    let sample = [synthesise_speech(0, 0, 15.0)];
    for person in permute_speakers(17) {
        store.enroll(&format_name(person), &sample, FORCE).unwrap();
    }

    let (sql, mut enrolled_indices) =
        (Connection::open(&path).unwrap(), BTreeSet::from_iter(0..SPEAKER_COUNT));
    for person in permute_speakers(23) {
        store.forget(&format_name(person)).unwrap();
        enrolled_indices.remove(&person);
        assert_eq!(find_names_in_file(), enrolled_indices);
        let free_page_count =
            sql.query_row("PRAGMA freelist_count", [], |row| row.get::<_, u32>(0));
        assert_eq!(free_page_count, Ok(0), "an interrupted write leaves its data in free pages");
    }
}

#[test]
fn forget_rebuilds_global_models_that_were_rounded_differently() {
    let read_state = |path: &PathBuf| -> Vec<u8> {
        Connection::open(path)
            .unwrap()
            .query_row("SELECT state FROM state", [], |row| row.get(0))
            .unwrap()
    };
    let (single_store, pair_store) =
        (create_store(&["ljspeech"]), create_store(&["ljspeech", "john"]));
    let copy = pair_store.directory.path().join("copy.db");
    for (digest_change, is_rebuilt) in [
        ("UPDATE index_keys SET key = x'00' WHERE speaker = 2 AND index_id = 2", true),
        ("DELETE FROM index_keys WHERE index_id = 2", true),
        // If the digest matches, no other template is read.
        ("", false),
    ] {
        fs::copy(&pair_store.path, &copy).unwrap();
        // A low bit of the first sum, which follows the three bytes of their number.
        let mut state = read_state(&copy);
        state[3] ^= 2;
        let sql = Connection::open(&copy).unwrap();
        sql.execute("UPDATE state SET state = ?", [state]).unwrap();
        sql.execute_batch(digest_change).unwrap();
        Store::open(&copy).unwrap().forget("john").unwrap();
        assert_eq!(
            read_state(&copy) == read_state(&single_store.path),
            is_rebuilt,
            "{digest_change}"
        );
    }
}

#[test]
fn verify_reports_corrupt_rows() {
    let TemporaryStore { store, path, directory } = create_store(&["john"]);
    drop(store);
    let (copy, test) = (directory.path().join("copy.db"), read_clip("john-3.opus"));
    for corruption in [
        "UPDATE templates SET template = substr(template, 1, 999)",
        "UPDATE templates SET template = x'0000'",
        "DELETE FROM templates",
        "DELETE FROM index_keys",
        "DELETE FROM state",
        "UPDATE state SET state = x'00'",
        "UPDATE state SET state = x'010001010001'",
        "UPDATE system SET model = x'00'",
    ] {
        fs::copy(&path, &copy).unwrap();
        Connection::open(&copy).unwrap().execute_batch(corruption).unwrap();
        let result = Store::open(&copy).and_then(|store| store.verify("john", &test, None));
        assert!(matches!(result, Err(Error::Corrupt(_))), "{corruption}: {result:?}");
    }
}

#[test]
fn forget_succeeds_with_a_corrupt_template_or_state() {
    let (single_store, pair_store) =
        (create_store(&["ljspeech"]), create_store(&["ljspeech", "john"]));
    let (copy, test) = (pair_store.directory.path().join("copy.db"), read_clip("cori-3.opus"));
    for corruption in [
        "UPDATE templates SET template = x'07' WHERE speaker = 2",
        "UPDATE state SET state = x'07'",
    ] {
        fs::copy(&pair_store.path, &copy).unwrap();
        Connection::open(&copy).unwrap().execute_batch(corruption).unwrap();
        let store = Store::open(&copy).unwrap();
        store.forget("john").unwrap();
        assert_eq!(
            store.identify(&test, None).unwrap(),
            single_store.store.identify(&test, None).unwrap()
        );
    }
}
