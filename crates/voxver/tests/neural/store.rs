//! A store of embeddings.

use std::path::PathBuf;

use tempfile::TempDir;
use voxver::audio::Audio;
use voxver::neural::Settings;
use voxver::store::{EnrollmentOptions, Error, IfEnrolled, Update};
use voxver::{Decision, EnrollmentFailure, SampleRejection, Store, System};

use crate::*;

/// At a low threshold, every voice is taken for an enrolled one.
const FORCE: EnrollmentOptions =
    EnrollmentOptions { if_enrolled: IfEnrolled::Refuse, allows_known_voice: true };

/// With voice 0 enrolled as `a`. The files of its network and back end have been deleted.
fn create_store(threshold: f64) -> (Store, PathBuf, TempDir) {
    let (mut settings, models) = create_trained_settings(&BACKEND_BYTES);
    let network = models.path().join("network.onnx");
    std::fs::copy(settings.model_file.unwrap(), &network).unwrap();
    settings.comparison.threshold = threshold;
    let system = System::Neural(Settings { model_file: Some(network), ..settings });

    let directory = TempDir::new().unwrap();
    let path = directory.path().join("voices.db");
    Store::enroll_first(&path, &system, "a", &[synthesise_speech(0, 0, 15.0)], IfEnrolled::Refuse)
        .unwrap();
    models.close().unwrap();
    (Store::open(&path).unwrap(), path, directory)
}

fn compute_scores(store: &Store) -> [f64; 2] {
    let probe = synthesise_speech(0, 1, 3.0);
    [probe.clone(), transmit_gsm(probe)]
        .map(|audio| store.verify("a", &audio, None).unwrap().score.unwrap())
}

#[test]
fn store_decides_with_its_own_weights_at_any_level() {
    // The tiny network rejects most target trials at the default threshold.
    let (store, ..) = &create_store(-11.0);
    for (voice, expected) in [(0, Decision::Accept), (1, Decision::Reject)] {
        let probe = synthesise_speech(voice, 1, 5.0);
        for audio in [scale_audio(&probe, 0.01), probe] {
            assert_eq!(store.verify("a", &audio, None).unwrap().decision, expected);
        }
    }
    let hum = (0..48_000).map(|index| (index % 160) as f32 / 160.0 - 0.5);
    for samples in [vec![0.0; 48_000], hum.collect()] {
        let result = store.verify("a", &Audio::new(samples, 16_000).unwrap(), None).unwrap();
        assert_eq!(result.decision.reason().unwrap().to_string(), "0.0 s of speech, 0.5 s needed");
    }
}

#[test]
fn undo_and_forget_are_exact() {
    let (store, path, _directory) = &create_store(-100.0);
    let initial_scores = compute_scores(store);
    assert_eq!(
        store.verify_and_update("a", &synthesise_speech(0, 2, 3.0), None).unwrap().1,
        Update::Applied
    );
    let updated_scores = compute_scores(store);
    assert!(updated_scores[0] != initial_scores[0] && updated_scores[1] != initial_scores[1]);

    // A call updates the telephone template alone.
    store.verify_and_update("a", &transmit_gsm(synthesise_speech(0, 3, 3.0)), None).unwrap();
    let [wideband_score, narrowband_score] = compute_scores(store);
    assert!(wideband_score == updated_scores[0] && narrowband_score != updated_scores[1]);

    let name = "a caller with a recognisable name";
    store.enroll(name, &[transmit_gsm(synthesise_speech(1, 0, 15.0))], FORCE).unwrap();
    let identification = store.identify(&synthesise_speech(1, 1, 4.0), None).unwrap();
    assert_eq!(identification.name(), Some(name));
    store.forget(name).unwrap();
    assert!(
        !std::fs::read(path).unwrap().windows(name.len()).any(|window| window == name.as_bytes())
    );

    for expected in [updated_scores, initial_scores] {
        store.undo("a").unwrap();
        assert_eq!(compute_scores(store), expected);
    }
}

#[test]
fn copies_are_duplicates_and_other_recordings_are_not() {
    let (store, ..) = &create_store(-100.0);
    let read_clip =
        |name: &str| voxver::audio::read(get_fixture_path("voices").join(name)).unwrap();
    let clip = read_clip("john-1.m4a");
    let delayed = Audio::new([&[0.0; 3333], clip.samples()].concat(), clip.sample_rate()).unwrap();
    let samples = [
        clip.clone(),
        scale_audio(&clip, 0.1).resampled(11_025).unwrap(),
        read_clip("john-2.m4a"),
        delayed,
    ];
    let rejections = store.enroll("john", &samples, FORCE).unwrap().rejections;
    assert_eq!(rejections, [1, 3].map(|index| (index, SampleRejection::Duplicate)));

    let update = |audio: Audio| store.verify_and_update("john", &audio, None).unwrap().1;
    assert_eq!(
        [transmit_gsm(clip), read_clip("john-3.opus")].map(update),
        [Update::Duplicate, Update::Applied]
    );
}

#[test]
fn enrollment_names_sample_of_another_voice() {
    let (store, ..) = &create_store(-100.0);
    let samples =
        [(2, 0), (2, 1), (3, 0), (2, 2)].map(|(voice, take)| synthesise_speech(voice, take, 6.0));
    let error = store.enroll("b", &samples, IfEnrolled::Refuse).unwrap_err();
    assert!(
        matches!(&error, Error::Enrollment { failure, .. } if *failure == EnrollmentFailure::SpeakerMismatch(vec![2])),
        "{error}"
    );
}

#[test]
fn store_of_another_network_opens_only_as_its_own_system() {
    let (settings, directory) = create_trained_settings(&BACKEND_BYTES);
    let path = &directory.path().join("voices.db");
    let system = System::Neural(settings);
    for _ in 0..2 {
        Store::open_or_create(path, Some(&system)).unwrap();
    }
    let open = |name| Store::open_or_create(path, Some(&System::built_in(name).unwrap()));
    for name in ["default", "campplus", "gmm-ubm"] {
        assert!(matches!(open(name), Err(Error::SystemMismatch)), "{name}");
    }
}

#[test]
fn corrupt_weights_are_reported() {
    for change in
        ["substr(model, 1, 5)", "substr(model, 1, 9000)", "substr(model, 1, length(model) - 1)"]
    {
        let (_, path, _directory) = &create_store(-100.0);
        let connection = rusqlite::Connection::open(path).unwrap();
        connection.execute(&format!("UPDATE system SET model = {change}"), []).unwrap();
        assert!(matches!(Store::open(path), Err(Error::Corrupt(_))), "{change}");
    }
}
