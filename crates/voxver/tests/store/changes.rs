//! Enrollment, update, undo and erasure.

use voxver::store::{Change, Error, Update};

use super::*;

#[test]
fn enroll_reports_another_speakers_sample_at_any_index() {
    let temporary_store = create_store(&[]);
    for index in 0..3 {
        let mut mixed_speaker_samples = read_samples("john").to_vec();
        mixed_speaker_samples.insert(index, read_clip("ljspeech-1.m4a"));
        let error = temporary_store
            .store
            .enroll("john", &mixed_speaker_samples, IfEnrolled::Refuse)
            .unwrap_err();
        assert!(
            matches!(&error, Error::Enrollment { failure: SpeakerMismatch(indices), .. } if *indices == [index]),
            "{error:?}"
        );
    }
    let pair = [read_clip("john-1.m4a"), read_clip("ljspeech-1.m4a")];
    let error = temporary_store.store.enroll("john", &pair, IfEnrolled::Refuse).unwrap_err();
    assert!(
        matches!(&error, Error::Enrollment { failure: SpeakerMismatch(indices), .. } if *indices == [0, 1]),
        "{error:?}"
    );
    assert_eq!(temporary_store.store.list().unwrap(), []);
}

#[test]
fn enroll_needs_ten_seconds_without_duplicates_or_silence() {
    let temporary_store = create_store(&[]);
    let silence = Audio::new(vec![0.0; 320_000], 16_000).unwrap();
    let padded_samples =
        [read_clip("john-1.m4a"), silence, read_clip("john-1.m4a").resampled(48_000).unwrap()];
    let error =
        temporary_store.store.enroll("john", &padded_samples, IfEnrolled::Refuse).unwrap_err();
    let Error::Enrollment { failure: InsufficientSpeech { .. }, rejections } = error else {
        panic!("{error:?}")
    };
    assert_eq!(rejections, [(1, SampleRejection::NoSpeech), (2, SampleRejection::Duplicate)]);

    let mut segments = Vec::new();
    for audio in read_samples("john") {
        let rate = audio.sample_rate();
        let seconds = audio.samples().chunks(rate as usize);
        segments.extend(seconds.map(|segment| Audio::new(segment.to_vec(), rate).unwrap()));
    }
    temporary_store.store.enroll("john", &segments, IfEnrolled::Refuse).unwrap();
}

#[test]
fn undo_restores_scores_exactly() {
    let TemporaryStore { store, directory: _directory, .. } = create_store(&["ljspeech"]);
    let impostor = read_clip("cori-3.opus");
    // The other's score depends on john through the global model.
    let compute_scores = || ["john", "ljspeech"].map(|name| compute_score(&store, name, &impostor));
    let [first, second] = read_samples("john");
    let enroll_john = |samples: &[Audio], if_enrolled| store.enroll("john", samples, if_enrolled);

    enroll_john(&[first.clone(), simulate_telephone(read_clip("john-3.opus"))], IfEnrolled::Refuse)
        .unwrap();
    let mut history = vec![compute_scores()];
    enroll_john(&[first, read_clip("john-3.opus")], IfEnrolled::Replace).unwrap();
    history.push(compute_scores());
    let error = enroll_john(&[read_clip("ljspeech-3.opus")], IfEnrolled::Add).unwrap_err();
    assert!(matches!(error, Error::Enrollment { failure: SpeakerMismatch(_), .. }), "{error:?}");
    let extract_half = |audio: Audio, part: usize| {
        let samples = audio.samples().chunks(audio.samples().len() / 2).nth(part).unwrap();
        Audio::new(samples.to_vec(), audio.sample_rate()).unwrap()
    };
    enroll_john(&[extract_half(second.clone(), 0)], IfEnrolled::Add).unwrap();
    history.push(compute_scores());
    assert_eq!(
        store.verify_and_update("john", &extract_half(second, 1), None).unwrap().1,
        Update::Applied
    );

    for change in [Change::Update, Change::Add, Change::Replace] {
        let earlier_scores = history.pop().unwrap();
        assert_ne!(compute_scores(), earlier_scores);
        assert_eq!(store.undo("john").unwrap(), change);
        assert_eq!(compute_scores(), earlier_scores);
    }
    assert!(matches!(store.undo("john"), Err(Error::NothingToUndo(_))));
}

#[test]
fn update_rejects_impostors_and_duplicates() {
    let TemporaryStore { store, directory: _directory, .. } = create_store(&["john"]);
    let update_john = |audio: Audio| store.verify_and_update("john", &audio, None).unwrap().1;
    assert_eq!(update_john(read_clip("cori-3.opus")), Update::NotAccepted);
    assert_eq!(update_john(read_clip("john-1.m4a")), Update::Duplicate);
    assert_eq!(update_john(read_clip("john-3.opus")), Update::Applied);
    assert_eq!(update_john(simulate_telephone(read_clip("john-3.opus"))), Update::Duplicate);
    store.undo("john").unwrap();
    assert_eq!(update_john(read_clip("john-3.opus")), Update::Duplicate);
}

#[test]
fn updates_never_outweigh_the_enrollment() {
    // A threshold that accepts every claim and every update.
    let permissive_system = voxver::System::from_table(toml::toml! {
        base = "gmm-ubm"
        comparison.threshold = -100
    });
    let directory = tempfile::tempdir().unwrap();
    let store = Store::open_or_create(
        directory.path().join("permissive.db"),
        Some(&permissive_system.unwrap()),
    )
    .unwrap();
    let enrolled_speaker =
        store.enroll("john", &read_samples("john"), IfEnrolled::Refuse).unwrap().speaker;
    let update_john =
        |voice| store.verify_and_update("john", &synthesise_speech(voice, 0, 2.5), None).unwrap();
    let applied_count = (0..24).filter(|&voice| update_john(voice).1 == Update::Applied).count();
    assert!(applied_count > 12, "{applied_count}");
    assert_eq!(store.list().unwrap()[0].speech_seconds, 2.0 * enrolled_speaker.speech_seconds);
    // The last ten go one by one, and then all the older ones at once.
    assert_eq!(std::iter::from_fn(|| store.undo("john").ok()).count(), 11);
    assert_eq!(store.list().unwrap(), [enrolled_speaker]);
}

#[test]
fn forget_erases_bytes_and_restores_scores() {
    let name = "Johnathan Quixote";
    let temporary_store = create_store(&["ljspeech"]);
    temporary_store.store.enroll(name, &read_samples("john"), IfEnrolled::Refuse).unwrap();
    temporary_store.store.verify_and_update(name, &read_clip("john-3.opus"), None).unwrap();

    let sql = rusqlite::Connection::open(&temporary_store.path).unwrap();
    let mut query = sql
        .prepare(
            "SELECT template FROM templates WHERE speaker = 2
             UNION SELECT fingerprint FROM fingerprints WHERE speaker = 2
             UNION SELECT key FROM index_keys WHERE speaker = 2
             UNION SELECT state FROM state",
        )
        .unwrap();
    let blobs = query.query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap();
    let mut excerpts: Vec<Vec<u8>> = blobs.map(|blob| blob.unwrap()[16..32].to_vec()).collect();
    excerpts.push(name.into());
    let search_store_file = || {
        let bytes = std::fs::read(&temporary_store.path).unwrap();
        excerpts
            .iter()
            .filter(|excerpt| bytes.windows(excerpt.len()).any(|item| item == *excerpt))
            .count()
    };
    // Two templates, three fingerprints, three keys, the state and the name.
    assert_eq!(search_store_file(), 10);
    temporary_store.store.forget(name).unwrap();
    assert_eq!(search_store_file(), 0);
    assert_eq!(temporary_store.directory.path().read_dir().unwrap().count(), 1);

    let (reference, test) = (create_store(&["ljspeech"]), read_clip("john-3.opus"));
    assert_eq!(
        compute_score(&temporary_store.store, "ljspeech", &test),
        compute_score(&reference.store, "ljspeech", &test)
    );
}

#[test]
fn undo_of_an_addition_restores_the_updates_before_it() {
    let store = Store::in_memory(&voxver::System::built_in("gmm-ubm").unwrap()).unwrap();
    let update_john =
        |take| store.verify_and_update("a", &synthesise_speech(0, take, 2.0), None).unwrap().1;
    store.enroll("a", &[synthesise_speech(0, 0, 15.0)], IfEnrolled::Refuse).unwrap();
    assert_eq!(update_john(1), Update::Applied);
    let (test, added_sample) = (synthesise_speech(0, 2, 3.0), synthesise_speech(0, 3, 4.0));
    let initial_score = compute_score(&store, "a", &test);

    store.enroll("a", &[added_sample], IfEnrolled::Add).unwrap();
    assert!((4..24).filter(|&take| update_john(take) == Update::Applied).count() > 11);
    while store.undo("a").unwrap() != Change::Add {}
    assert_eq!(compute_score(&store, "a", &test), initial_score);
}

#[test]
fn enroll_rejects_a_noisy_copy_as_a_duplicate() {
    let mut samples = read_clip("john-1.m4a").resampled(16_000).unwrap().into_samples();
    augment::add_noise(&mut samples, 16_000, 40.0, augment::Colour::Pink, 0).unwrap();
    let copies = [read_clip("john-1.m4a"), Audio::new(samples, 16_000).unwrap()];
    let error = create_store(&[]).store.enroll("john", &copies, IfEnrolled::Refuse).unwrap_err();
    let Error::Enrollment { failure: InsufficientSpeech { .. }, rejections } = error else {
        panic!("{error:?}")
    };
    assert_eq!(rejections, [(1, SampleRejection::Duplicate)]);
}
