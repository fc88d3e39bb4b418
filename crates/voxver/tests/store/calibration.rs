//! Setting the threshold from labelled recordings.

use voxver::Decision;
use voxver::store::{Error, ErrorCount};

use super::*;

fn create_recordings(
    speakers: std::ops::Range<u64>,
    takes: u64,
) -> impl Iterator<Item = (String, Audio)> {
    speakers.flat_map(move |speaker| {
        (1..=takes).map(move |item| (speaker.to_string(), synthesise_speech(speaker, item, 3.0)))
    })
}

#[test]
fn calibrate_stores_the_rates_that_verify_gives() {
    let temporary_store = create_store(&[]);
    temporary_store
        .store
        .enroll("0", &[synthesise_speech(0, 0, 15.0)], IfEnrolled::Refuse)
        .unwrap();
    let error = temporary_store.store.calibrate(create_recordings(0..4, 2), 0.1).unwrap_err();
    assert!(
        matches!(
            error,
            Error::InsufficientTrials { min_nontarget_count: 30, nontarget_count: 6, .. }
        ),
        "{error}"
    );
    assert_eq!(temporary_store.store.calibration().unwrap(), None);

    let calibration = temporary_store.store.calibrate(create_recordings(0..11, 4), 0.2).unwrap();
    let reopened_store = Store::open(&temporary_store.path).unwrap();
    let mut stored_calibration = reopened_store.calibration().unwrap().unwrap();
    stored_calibration.identification_errors = calibration.identification_errors;
    assert_eq!(stored_calibration, calibration);
    // With one speaker enrolled, identification is verification.
    let [false_positives, false_negatives] = calibration.identification_errors.unwrap();
    assert_eq!(
        (false_positives.errors, false_negatives),
        (calibration.false_accepts.errors, calibration.false_rejects)
    );
    let count_accepts = |speakers| {
        let get_decision = |(_, audio)| reopened_store.verify("0", &audio, None).unwrap().decision;
        create_recordings(speakers, 4)
            .map(get_decision)
            .filter(|&item| item == Decision::Accept)
            .count() as u32
    };
    // Eight are expected at that rate, less 1.645 √8 for confidence.
    assert_eq!(calibration.false_accepts, ErrorCount { errors: 3, trials: 40 });
    assert_eq!(count_accepts(1..11), 3);
    assert_eq!(
        calibration.false_rejects,
        ErrorCount { errors: 4 - count_accepts(0..1), trials: 4 }
    );
}

#[test]
fn calibrate_on_unenrolled_speakers_does_not_enroll_them() {
    let temporary_store = create_store(&[]);
    let calibration = temporary_store.store.calibrate(create_recordings(0..4, 8), 0.1).unwrap();
    assert_eq!(calibration.false_accepts.trials, 3 * calibration.false_rejects.trials);
    assert_eq!(temporary_store.store.list().unwrap(), []);
}
