//! Stores of a pass-phrase, on synthetic voices.

use std::collections::BTreeSet;
use std::fs;

use rusqlite::Connection;
use voxver::dsp::synth::Vowel::{self, *};
use voxver::store::{Change, Error, Update};
use voxver::{Decision, Enrollment, Probe, System, UndecidedReason, Verifier};

use super::*;

pub(super) const PHRASE: [Vowel; 9] = [Head, Hawed, Heed, Hut, Hid, Hod, Heed, Hawed, Hid];
const OTHER_PHRASE: [Vowel; 9] = [Hoot, Had, Heard, Hood, Hoot, Heard, Had, Hood, Heard];
/// The fewest speakers with which the store decides.
const MIN_SPEAKER_COUNT: u64 = 5;

pub(super) fn synthesise_take(person: u64, vowels: &[Vowel], take: u64) -> Audio {
    let sex = [Sex::Female, Sex::Male][person as usize % 2];
    Audio::new(Voice::new(person, sex).say(vowels, take, 16_000), 16_000).unwrap()
}

fn synthesise_takes(person: u64, takes: std::ops::Range<u64>) -> Vec<Audio> {
    takes.map(|take| synthesise_take(person, &PHRASE, take)).collect()
}

fn create_system() -> System {
    System::built_in("pass-phrase").unwrap()
}

/// A new store of these speakers, each named by their number and enrolled on so many takes.
fn create_phrase_store(speakers: impl IntoIterator<Item = u64>, count: u64) -> TemporaryStore {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("phrases.db");
    let store = Store::open_or_create(&path, Some(&create_system())).unwrap();
    for person in speakers {
        store.enroll(&person.to_string(), &synthesise_takes(person, 0..count), FORCE).unwrap();
    }
    TemporaryStore { store, path, directory }
}

fn get_undecided_reason(store: &Store, audio: &Audio) -> UndecidedReason {
    let (result, update) = store.verify_and_update("0", audio, None).unwrap();
    assert_eq!(update, Update::NotAccepted);
    assert_eq!(store.identify(audio, None).unwrap().result.decision, result.decision);
    let Decision::Undecided(reason) = result.decision else { panic!("{result:?}") };
    reason
}

#[test]
fn store_scores_equal_the_papers_verifier_before_and_after_an_update() {
    let TemporaryStore { store, directory: _directory, .. } = create_phrase_store(0..6, 8);
    let extract_features = |audio: Audio| create_system().features(audio).unwrap();
    let create_enrollment = |person: u64| Enrollment {
        person: person as usize,
        samples: synthesise_takes(person, 0..8).into_iter().map(extract_features).collect(),
    };
    let mut verifier = Verifier::new(&create_system()).unwrap();
    let ids = verifier.enroll(&(0..6).map(create_enrollment).collect::<Vec<_>>()).unwrap();
    let ids: Vec<_> = ids.into_iter().map(Result::unwrap).collect();

    let test = synthesise_take(2, &PHRASE, 100);
    let assert_same_scores = |verifier: &Verifier| {
        let mut probe = Probe::new(extract_features(test.clone()));
        let expected: Vec<f64> =
            ids.iter().map(|&id| verifier.score(id, &mut probe).unwrap()).collect();
        let store_scores: Vec<f64> =
            (0..6).map(|person| compute_score(&store, &person.to_string(), &test)).collect();
        assert_eq!(store_scores, expected);
        assert_eq!(store.identify(&test, None).unwrap().candidates[0], ("2".into(), expected[2]));
        expected
    };
    let (initial_scores, update_take) =
        (assert_same_scores(&verifier), synthesise_take(2, &PHRASE, 101));
    assert_eq!(store.verify_and_update("2", &update_take, None).unwrap().1, Update::Applied);
    verifier.update(ids[2], &extract_features(update_take)).unwrap();
    assert_ne!(assert_same_scores(&verifier), initial_scores);
}

#[test]
fn verify_is_undecided_for_a_phrase_with_a_word_dropped_or_replaced() {
    let TemporaryStore { store, directory: _directory, .. } =
        create_phrase_store(0..MIN_SPEAKER_COUNT, 8);
    let replaced = [&PHRASE[..7], &OTHER_PHRASE[2..4]].concat();
    for vowels in [&PHRASE[..7], &PHRASE[2..], &replaced] {
        assert_eq!(
            get_undecided_reason(&store, &synthesise_take(0, vowels, 100)),
            UndecidedReason::IncompletePhrase,
            "{vowels:?}"
        );
    }
}

#[test]
fn verify_is_undecided_for_few_speakers_other_text_and_non_speech() {
    let TemporaryStore { store, directory: _directory, .. } =
        create_phrase_store(0..MIN_SPEAKER_COUNT - 1, 8);
    let (test, min_count) = (synthesise_take(0, &PHRASE, 100), MIN_SPEAKER_COUNT as usize);
    assert_eq!(
        get_undecided_reason(&store, &test),
        UndecidedReason::InsufficientSpeakers {
            speaker_count: min_count - 1,
            min_speaker_count: min_count
        }
    );
    store.enroll("last", &synthesise_takes(MIN_SPEAKER_COUNT, 0..8), IfEnrolled::Refuse).unwrap();
    let verify_claim = |audio, rate| store.verify("0", audio, rate).unwrap();
    assert_eq!(verify_claim(&test, None).decision, Decision::Accept);
    assert!(verify_claim(&test, Some(0.001)).threshold > verify_claim(&test, None).threshold);
    assert_eq!(verify_claim(&synthesise_take(22, &PHRASE, 0), None).decision, Decision::Reject);

    assert!(matches!(
        get_undecided_reason(&store, &synthesise_take(0, &OTHER_PHRASE, 0)),
        UndecidedReason::Alignment(_)
    ));
    // It has a pitch and formants, and is no speech.
    let sustained_vowel =
        Audio::new(Voice::new(0, Sex::Female).sustain(Hod, 3.0, 16_000), 16_000).unwrap();
    assert!(matches!(
        get_undecided_reason(&store, &sustained_vowel),
        UndecidedReason::InsufficientSpeech { seconds: 0.0, .. }
    ));
    let error = create_phrase_store([], 0)
        .store
        .enroll("drone", &[sustained_vowel], IfEnrolled::Refuse)
        .unwrap_err();
    let Error::Enrollment { failure: InsufficientTakes { .. }, rejections } = error else {
        panic!("{error:?}")
    };
    assert_eq!(rejections, [(0, SampleRejection::NoSpeech)]);
}

#[test]
fn enroll_needs_distinct_takes_of_the_phrase_by_one_speaker() {
    let TemporaryStore { store, directory: _directory, .. } = create_phrase_store([], 0);
    let mut mixed_takes = synthesise_takes(0, 0..8);
    mixed_takes.insert(3, synthesise_take(1, &PHRASE, 0));
    let error = store.enroll("0", &mixed_takes, IfEnrolled::Refuse).unwrap_err();
    assert!(
        matches!(&error, Error::Enrollment { failure: SpeakerMismatch(indices), .. } if *indices == [3]),
        "{error:?}"
    );
    store.enroll("0", &synthesise_takes(0, 0..8), IfEnrolled::Refuse).unwrap();
    let error = store.enroll("0", &synthesise_takes(1, 0..8), IfEnrolled::Add).unwrap_err();
    assert!(matches!(error, Error::Enrollment { failure: SpeakerMismatch(_), .. }), "{error:?}");

    let mut short_takes = synthesise_takes(2, 0..4);
    short_takes.extend([
        synthesise_take(2, &OTHER_PHRASE, 4),
        short_takes[0].clone().resampled(48_000).unwrap(),
    ]);
    let error = store.enroll("2", &short_takes, IfEnrolled::Refuse).unwrap_err();
    let Error::Enrollment {
        failure: InsufficientTakes { take_count: 4, min_take_count: 5 },
        rejections,
    } = error
    else {
        panic!("{error:?}")
    };
    assert!(matches!(
        rejections[..],
        [(4, SampleRejection::InvalidTake(_)), (5, SampleRejection::Duplicate)]
    ));

    let other = |person| {
        (0..8).map(|take| synthesise_take(person, &OTHER_PHRASE, take)).collect::<Vec<_>>()
    };
    for person in [2, 3] {
        let error = store.enroll("new", &other(person), IfEnrolled::Refuse).unwrap_err();
        assert!(
            matches!(error, Error::Enrollment { failure: InsufficientTakes { .. }, .. }),
            "{error:?}"
        );
    }
    store
        .enroll("0", &other(0), IfEnrolled::Replace)
        .expect("the only speaker may change the phrase");
}

#[test]
fn undo_restores_scores_and_keeps_the_fingerprints_of_updates() {
    let TemporaryStore { store, directory: _directory, .. } =
        create_phrase_store(0..MIN_SPEAKER_COUNT, 12);
    let (test, update_take) = (synthesise_take(0, &PHRASE, 100), synthesise_take(0, &PHRASE, 101));
    let compute_scores = || ["0", "1"].map(|name| compute_score(&store, name, &test));
    let update_speaker = |audio: &Audio| store.verify_and_update("0", audio, None).unwrap().1;

    let mut history = vec![compute_scores()];
    let error = store.enroll("0", &synthesise_takes(2, 50..56), IfEnrolled::Add).unwrap_err();
    assert!(
        matches!(&error, Error::Enrollment { failure: SpeakerMismatch(indices), .. } if indices.len() == 6),
        "{error:?}"
    );
    store.enroll("0", &synthesise_takes(0, 12..24), IfEnrolled::Replace).unwrap();
    history.push(compute_scores());
    store.enroll("0", &synthesise_takes(0, 24..26), IfEnrolled::Add).unwrap();
    history.push(compute_scores());
    assert_eq!(update_speaker(&synthesise_take(0, &PHRASE, 24)), Update::Duplicate);
    assert_eq!(update_speaker(&update_take), Update::Applied);
    for change in [Change::Update, Change::Add, Change::Replace] {
        let earlier_scores = history.pop().unwrap();
        assert_ne!(compute_scores(), earlier_scores);
        assert_eq!(store.undo("0").unwrap(), change);
        assert_eq!(compute_scores(), earlier_scores);
    }

    let attenuated_samples = update_take.samples().iter().map(|sample| sample / 3.0);
    let delayed_copy =
        Audio::new([0.0; 1234].into_iter().chain(attenuated_samples).collect(), 16_000).unwrap();
    assert_eq!(update_speaker(&delayed_copy.resampled(44_100).unwrap()), Update::Duplicate);
}

#[test]
fn only_the_last_eight_updates_count() {
    let [(long_history_store, _one), (short_history_store, _other)] = [100, 103].map(|first| {
        let TemporaryStore { store, directory, .. } = create_phrase_store(0..MIN_SPEAKER_COUNT, 12);
        let update_speaker = |take: &Audio| store.verify_and_update("0", take, None).unwrap().1;
        let applied_count = synthesise_takes(0, first..112)
            .iter()
            .filter(|take| update_speaker(take) == Update::Applied)
            .count();
        assert!(applied_count >= 8, "{applied_count}");
        (store, directory)
    });
    let test = synthesise_take(0, &PHRASE, 200);
    assert_eq!(
        compute_score(&long_history_store, "0", &test),
        compute_score(&short_history_store, "0", &test)
    );
}

#[test]
fn forget_of_the_first_speaker_erases_bytes_and_retrains_the_phrase() {
    let (TemporaryStore { store, path, directory: _directory }, reference) = (
        create_phrase_store(0..=MIN_SPEAKER_COUNT, 8),
        create_phrase_store(1..=MIN_SPEAKER_COUNT, 8),
    );
    let sql = Connection::open(&path).unwrap();
    let blob_query = "SELECT template FROM templates WHERE speaker = 1
                  UNION SELECT key FROM index_keys WHERE speaker = 1
                  UNION SELECT fingerprint FROM fingerprints WHERE speaker = 1
                  UNION SELECT state FROM state";
    let mut query = sql.prepare(blob_query).unwrap();
    let blobs = query.query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap();
    // Pauses are the same for everyone.
    let is_varied = |segment: &&[u8]| BTreeSet::from_iter(*segment).len() > 16;
    let find_excerpt = |blob: Vec<u8>| blob.chunks(24).find(is_varied).unwrap().to_vec();
    let excerpts: Vec<Vec<u8>> = blobs.map(|blob| find_excerpt(blob.unwrap())).collect();
    let search_store_file = || {
        let bytes = fs::read(&path).unwrap();
        excerpts
            .iter()
            .filter(|excerpt| bytes.windows(excerpt.len()).any(|item| item == *excerpt))
            .count()
    };
    assert_eq!(search_store_file(), 11);
    store.forget("0").unwrap();
    assert_eq!(search_store_file(), 0);
    let test = synthesise_take(0, &PHRASE, 100);
    assert_eq!(
        store.identify(&test, None).unwrap(),
        reference.store.identify(&test, None).unwrap()
    );
}

#[test]
fn speaker_outside_the_cohort_is_identified_and_changes_no_other_score() {
    let TemporaryStore { store, path, directory: _directory } =
        create_phrase_store(0..MIN_SPEAKER_COUNT, 5);
    // Copies fill the cohort, and more.
    let copy = "INSERT INTO speakers VALUES (?1, ?1, ?1);
                INSERT INTO templates SELECT ?1, ?1, change, time, seconds, template
                    FROM templates WHERE speaker = ?1 % 5 + 1;
                INSERT INTO index_keys SELECT ?1, index_id, key FROM index_keys WHERE speaker = ?1 % 5 + 1;";
    let copies: String = (100..190).map(|id| copy.replace("?1", &id.to_string())).collect();
    Connection::open(&path).unwrap().execute_batch(&format!("BEGIN; {copies} COMMIT")).unwrap();

    let test = synthesise_take(7, &PHRASE, 100);
    let initial_scores = compute_score(&store, "0", &test);
    store.enroll("late", &synthesise_takes(7, 0..12), IfEnrolled::Refuse).unwrap();
    assert_eq!(compute_score(&store, "0", &test), initial_scores);
    assert_eq!(store.verify("late", &test, None).unwrap().decision, Decision::Accept);
    assert_eq!(store.identify(&test, None).unwrap().candidates[0].0, "late");
    store.forget("0").unwrap();
    assert_eq!(store.verify("late", &test, None).unwrap().decision, Decision::Accept);
}

#[test]
fn calibrate_stores_the_rates_that_verify_gives() {
    let TemporaryStore { store, directory: _directory, .. } =
        create_phrase_store(0..MIN_SPEAKER_COUNT, 8);
    let create_labelled_takes =
        |speakers: &[u64], range: std::ops::Range<u64>| -> Vec<(String, Audio)> {
            let label_takes = |&speaker: &u64| {
                synthesise_takes(speaker, range.clone())
                    .into_iter()
                    .map(move |item| (speaker.to_string(), item))
            };
            speakers.iter().flat_map(label_takes).collect()
        };
    let calibration =
        store.calibrate(create_labelled_takes(&[0, 20, 21, 22], 100..104), 0.2).unwrap();
    let count_accepts = |audio: &Audio| {
        let verify_claim = |name: u64| store.verify(&name.to_string(), audio, None).unwrap();
        (0..MIN_SPEAKER_COUNT)
            .filter(|&name| verify_claim(name).decision == Decision::Accept)
            .count() as u32
    };
    let accept_count: u32 = create_labelled_takes(&[20, 21, 22], 100..104)
        .iter()
        .map(|item| count_accepts(&item.1))
        .sum();
    assert!(accept_count > 0);
    assert_eq!(
        (calibration.false_accepts.errors, calibration.false_accepts.trials),
        (accept_count, 60)
    );

    let unenrolled_result = create_phrase_store([], 0)
        .store
        .calibrate(create_labelled_takes(&[0, 1, 2, 3, 4, 5], 0..7), 0.2)
        .unwrap();
    assert_eq!(
        (unenrolled_result.false_rejects.trials, unenrolled_result.false_accepts.trials),
        (12, 60)
    );
}
