//! Stores of every released format open whole, with their history and scores.

use std::fs;
use std::path::Path;

use approx::assert_abs_diff_eq;
use rusqlite::Connection;
use voxver::System;
use voxver::store::{Change, Error};

use super::*;

/// Never change the fixtures, or the scores that the release which wrote version 1 gave.
const VERSIONS: [i32; 2] = [1, 2];
/// `john-3.opus` as each speaker, and as the first after an undo.
const GMM_UBM_SCORES: [f64; 3] = [-1.7432, -2.9968, -2.7359];
/// `take.wav` as the first two speakers, as the first after an undo, and after the third is forgotten.
const PASS_PHRASE_SCORES: [f64; 4] = [134.16, -690.29, 132.78, 135.79];

fn copy_fixture(name: &str, sql: &str) -> (TempDir, PathBuf) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("voices.db");
    fs::copy(get_fixture_path("store").join(name), &path).unwrap();
    Connection::open(&path).unwrap().execute_batch(sql).unwrap();
    (directory, path)
}

fn read_version(path: &Path) -> i32 {
    Connection::open(path)
        .unwrap()
        .pragma_query_value(None, "user_version", |row| row.get(0))
        .unwrap()
}

fn read_take() -> Audio {
    voxver::audio::read(get_fixture_path("store/take.wav")).unwrap()
}

#[test]
fn gmm_ubm_store_of_each_version_keeps_its_history_and_scores() {
    for version in VERSIONS {
        let (_directory, path) = copy_fixture(&format!("version-{version}.db"), "");
        assert_eq!(read_version(&path), version);
        let store = Store::open(&path).unwrap();
        assert_eq!(read_version(&path), 2);

        let speakers =
            store.list().unwrap().into_iter().map(|speaker| (speaker.name, speaker.change));
        assert_eq!(
            Vec::from_iter(speakers),
            [("John".into(), Change::Update), ("Zoë 李".into(), Change::Enroll)]
        );
        assert_eq!(store.calibration().unwrap().unwrap().point.false_accept, 0.2);
        let test = read_clip("john-3.opus");
        let mut scores =
            vec![compute_score(&store, "John", &test), compute_score(&store, "Zoë 李", &test)];
        store.undo("John").unwrap();
        scores.push(compute_score(&store, "John", &test));
        // Processors round the mixtures' sums differently.
        assert_abs_diff_eq!(scores[..], GMM_UBM_SCORES[..], epsilon = 0.01);
        let Err(Error::Enrollment { rejections, .. }) =
            store.enroll("John", &[test], IfEnrolled::Add)
        else {
            panic!("the update's fingerprint is lost");
        };
        assert_eq!(rejections, [(0, SampleRejection::Duplicate)]);
        store.forget("John").unwrap();
        // The fixture's model is too small to compare windows, and this sample has too few.
        let samples = read_samples("john").map(|audio| simulate_telephone(audio).into_samples());
        let sample = Audio::new(samples.concat()[..95_000].to_vec(), 8000).unwrap();
        store.enroll("new", &[sample], FORCE).unwrap();

        let other = Store::open_or_create(&path, Some(&System::built_in("default").unwrap()));
        assert!(matches!(other, Err(Error::SystemMismatch)));
    }
}

#[test]
fn pass_phrase_store_of_each_version_keeps_its_history_and_scores() {
    for version in VERSIONS {
        let (_directory, path) = copy_fixture(&format!("version-{version}-phrase.db"), "");
        let store =
            Store::open_or_create(path, Some(&System::built_in("pass-phrase").unwrap())).unwrap();
        let test = read_take();
        let mut scores = vec![compute_score(&store, "0", &test), compute_score(&store, "1", &test)];
        assert_eq!(store.undo("0").unwrap(), Change::Update);
        scores.push(compute_score(&store, "0", &test));
        // The phrase is learnt again, from the stored takes.
        store.forget("2").unwrap();
        scores.push(compute_score(&store, "0", &test));
        // Processors round the formant tracker's sums differently, and a frame may change its vowel.
        assert_abs_diff_eq!(scores[..], PASS_PHRASE_SCORES[..], epsilon = 0.5);
    }
}

#[test]
fn migration_raises_only_a_gmm_ubm_threshold_that_is_below_the_policys() {
    let migrate_threshold = |name, threshold: f64| {
        let sql = format!(
            "DELETE FROM calibration; INSERT INTO calibration VALUES ({threshold}, 0.01, 300, 0, 9, 0)"
        );
        let (_directory, path) = copy_fixture(name, &sql);
        Store::open(path).unwrap().calibration().unwrap().unwrap().threshold()
    };
    // The first is raised to the fixture's own `comparison.threshold`.
    assert_eq!(
        [-999.0, 7.0].map(|threshold| migrate_threshold("version-1.db", threshold)),
        [-100.0, 7.0]
    );
    assert_eq!(migrate_threshold("version-1-phrase.db", -1.0), -1.0);
}

#[test]
fn migration_gives_the_tables_of_a_new_store() {
    let read_schema = |path: &Path| -> Vec<(String, Option<String>)> {
        let sql = Connection::open(path).unwrap();
        // The tables that both formats have differ in their comments.
        let query = "SELECT name, iif(tbl_name IN ('system', 'calibration', 'speakers'), NULL, sql)
                     FROM sqlite_schema ORDER BY name";
        sql.prepare(query)
            .unwrap()
            .query_map([], |row| row.try_into())
            .unwrap()
            .map(Result::unwrap)
            .collect()
    };
    let expected = read_schema(&create_store(&[]).path);
    for name in ["version-1.db", "version-1-phrase.db"] {
        let (_directory, path) = copy_fixture(name, "");
        Store::open(&path).unwrap();
        assert_eq!(read_schema(&path), expected, "{name}");
    }
}

/// A write version above 2 in its header makes SQLite treat a file as read-only, even for root.
fn make_read_only(path: &Path) -> Vec<u8> {
    let mut bytes = fs::read(path).unwrap();
    bytes[18] = 3;
    fs::write(path, &bytes).unwrap();
    bytes
}

#[test]
fn read_only_version_1_store_gives_the_results_of_a_migrated_one() {
    for (name, speaker, test) in [
        ("version-1.db", "John", read_clip("john-3.opus")),
        ("version-1-phrase.db", "0", read_take()),
    ] {
        let [(_first, writable_path), (_second, read_only)] =
            [(); 2].map(|()| copy_fixture(name, ""));
        let bytes = make_read_only(&read_only);
        let [expected, actual] = [&writable_path, &read_only].map(|path| {
            let store = Store::open(path).unwrap();
            let results =
                (store.verify(speaker, &test, None).unwrap(), store.identify(&test, None).unwrap());
            (results, store.list().unwrap(), store.calibration().unwrap())
        });
        assert_eq!(actual, expected, "{name}");
        assert_eq!(
            Store::open(&read_only).unwrap().undo(speaker).unwrap_err().code(),
            "storage_error"
        );
        assert!(fs::read(&read_only).unwrap() == bytes);
    }
}

#[test]
fn store_that_is_busy_at_open_is_read_and_then_migrated_by_any_connection() {
    let (_directory, path) = copy_fixture("version-1.db", "");
    let other_program = Connection::open(&path).unwrap();
    other_program.execute_batch("BEGIN; SELECT * FROM speakers").unwrap();
    let (store, test) = (Store::open(&path).unwrap(), read_clip("john-3.opus"));
    let expected = compute_score(&store, "John", &test);
    other_program.execute_batch("COMMIT").unwrap();
    assert_eq!(read_version(&path), 1);

    Store::open(&path).unwrap();
    assert_eq!(read_version(&path), 2);
    assert_eq!(compute_score(&store, "John", &test), expected);
    assert_eq!(store.undo("John").unwrap(), Change::Update);
}

#[test]
fn corrupt_version_1_rows_are_reported_after_the_migration() {
    for corruption in [
        "UPDATE phrase SET template = substr(template, 9)",
        "UPDATE vectors SET enrolled = substr(enrolled, 9)",
        "DELETE FROM vectors",
        "UPDATE revisions SET enrolled = substr(enrolled, 1, 999)",
    ] {
        let (_directory, path) = copy_fixture("version-1-phrase.db", corruption);
        let store = Store::open(path).unwrap();
        let result = store.verify("0", &read_take(), None).and_then(|_| store.forget("2"));
        assert!(matches!(result, Err(Error::Corrupt(_))), "{corruption}: {result:?}");
    }
    for corruption in [
        "UPDATE revisions SET enrolled = substr(enrolled, 1, 999)",
        "UPDATE revisions SET enrolled = x''",
        "DELETE FROM global_models",
        "UPDATE global_models SET sum = x'00'",
    ] {
        let (_directory, path) = copy_fixture("version-1.db", corruption);
        let result = Store::open(path).unwrap().verify("John", &read_clip("john-3.opus"), None);
        assert!(matches!(result, Err(Error::Corrupt(_))), "{corruption}: {result:?}");
    }
}

#[test]
fn version_1_store_without_digests_migrates() {
    let (_directory, path) = copy_fixture("version-1.db", "DROP TABLE IF EXISTS digests");
    let store = Store::open(&path).unwrap();
    store.undo("John").unwrap();
    assert_abs_diff_eq!(
        compute_score(&store, "John", &read_clip("john-3.opus")),
        GMM_UBM_SCORES[2],
        epsilon = 0.01
    );
}

#[test]
fn migration_keeps_the_bytes_of_a_corrupt_template_until_it_is_forgotten() {
    let corruption = "UPDATE revisions SET learnt = substr(learnt, 2) WHERE speaker = 2";
    let (_directory, path) = copy_fixture("version-1.db", corruption);
    let read_blob = |query: &str| -> Vec<u8> {
        Connection::open(&path).unwrap().query_row(query, [], |row| row.get(0)).unwrap()
    };
    let enrollment = read_blob("SELECT enrolled FROM revisions WHERE speaker = 2");
    let (store, test) = (Store::open(&path).unwrap(), read_clip("john-3.opus"));
    let template = read_blob("SELECT template FROM templates WHERE speaker = 2");
    assert!(template.windows(enrollment.len()).any(|window| window == enrollment));
    assert_eq!(store.verify("Zoë 李", &test, None).unwrap_err().code(), "corrupt_store");

    store.undo("John").unwrap();
    store.forget("Zoë 李").unwrap();
    assert_eq!(store.list().unwrap().len(), 1);
    assert!(store.verify("John", &test, None).unwrap().score.is_some());
}

#[test]
fn version_1_store_with_orphaned_rows_migrates() {
    let (_directory, path) = copy_fixture(
        "version-1.db",
        "PRAGMA foreign_keys = OFF; DELETE FROM speakers WHERE id = 2",
    );
    let store = Store::open(&path).unwrap();
    assert_eq!(read_version(&path), 2);
    store.forget("John").unwrap();
    let fingerprint_count = Connection::open(&path).unwrap().query_row(
        "SELECT count(*) FROM fingerprints WHERE speaker = 1",
        [],
        |row| row.get(0),
    );
    assert_eq!(fingerprint_count, Ok(0));
}
