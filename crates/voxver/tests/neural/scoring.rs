//! Scores in a verifier, and the back end's training.

use voxver::audio::Audio;
use voxver::backend::compute_cosine;
use voxver::neural::{BackendModel, Embedder, Settings};
use voxver::{Decision, Error, Pipeline, Probe, SpeakerId, System, Verifier};

use crate::*;

type Channel = fn(Audio) -> Audio;
const CHANNELS: [Channel; 2] = [|audio| audio, transmit_gsm];

fn enroll_voices(
    settings: &Settings,
    voices: std::ops::Range<u64>,
    transmit: Channel,
) -> (Verifier, Vec<SpeakerId>) {
    let mut verifier = Verifier::new(&System::Neural(settings.clone())).unwrap();
    let enrollments = Vec::from_iter(
        voices.map(|voice| create_enrollment(voice, transmit(synthesise_speech(voice, 0, 7.0)))),
    );
    let speakers = verifier.enroll(&enrollments).unwrap().into_iter().map(Result::unwrap).collect();
    (verifier, speakers)
}

fn create_probe(voice: u64, transmit: Channel) -> Probe {
    Probe::new(create_features(transmit(synthesise_speech(voice, 1, 3.5))))
}

#[test]
fn unknown_network_gives_cosines_and_no_decisions() {
    let settings = create_settings("campplus");
    let (verifier, speakers) = enroll_voices(&settings, 0..1, CHANNELS[0]);
    let embedder = Embedder::new(&settings).unwrap();
    let [enrollment, probe] = [synthesise_speech(0, 0, 7.0), synthesise_speech(1, 1, 3.5)]
        .map(|audio| embedder.embed(&audio).unwrap().unwrap());
    let score = verifier.score(speakers[0], &mut create_probe(1, CHANNELS[0])).unwrap();
    approx::assert_abs_diff_eq!(
        score,
        compute_cosine(enrollment.view(), probe.view()).unwrap(),
        epsilon = 1e-6
    );
    assert!(matches!(
        Pipeline::from_system(&System::Neural(settings), &[]),
        Err(Error::CannotDecide)
    ));
}

#[test]
fn fitted_threshold_holds_for_unseen_voices_in_every_pairing_of_bands() {
    for backend_bytes in [&*BACKEND_BYTES, &train_backend(transmit_gsm)] {
        let (settings, _directory) = create_trained_settings(backend_bytes);
        for enrollment_channel in CHANNELS {
            let (verifier, speakers) = enroll_voices(&settings, 0..16, enrollment_channel);
            for test_channel in CHANNELS {
                let (mut false_accept_count, mut target_sum, mut nontarget_sum) = (0, 0.0, 0.0);
                for voice in 0..16 {
                    let mut probe = create_probe(voice, test_channel);
                    for (claim, &speaker) in (0..).zip(&speakers) {
                        let result = verifier.verify(speaker, &mut probe, None).unwrap();
                        false_accept_count +=
                            usize::from(claim != voice && result.decision == Decision::Accept);
                        *if claim == voice { &mut target_sum } else { &mut nontarget_sum } +=
                            result.score.unwrap();
                    }
                }
                // 1% of the 240 non-target trials is 2.4, and trials of one pair are not independent.
                assert!(false_accept_count <= 10, "{false_accept_count}");
                assert!(
                    target_sum / 16.0 > nontarget_sum / 240.0 + 3.0,
                    "{target_sum} and {nontarget_sum}"
                );
            }
        }
    }
}

#[test]
fn score_is_independent_of_other_speakers_and_equals_comparison_of_pair() {
    let (settings, _directory) = create_trained_settings(&BACKEND_BYTES);
    let pipeline = Pipeline::from_system(&System::Neural(settings.clone()), &[]).unwrap();
    for enrollment_channel in CHANNELS {
        let (mut verifier, speakers) = enroll_voices(&settings, 0..1, enrollment_channel);
        let compute_scores = |verifier: &Verifier| {
            CHANNELS
                .map(|channel| verifier.score(speakers[0], &mut create_probe(0, channel)).unwrap())
        };
        let scores = compute_scores(&verifier);
        // A narrowband speaker changes how much of every probe is extracted.
        verifier
            .enroll(&[create_enrollment(1, transmit_gsm(synthesise_speech(1, 0, 4.0)))])
            .unwrap();
        assert_eq!(compute_scores(&verifier), scores);

        let enrollment = enrollment_channel(synthesise_speech(0, 0, 7.0));
        for (channel, score) in CHANNELS.into_iter().zip(scores) {
            let probe = channel(synthesise_speech(0, 1, 3.5));
            assert_eq!(pipeline.compare(&enrollment, &probe, None).unwrap().score, Some(score));
            assert_eq!(
                pipeline
                    .compare(&probe, &enrollment, None)
                    .unwrap()
                    .score
                    .map(|reversed| (reversed - score).abs() < 1e-9),
                Some(true)
            );
        }
    }
}

#[test]
fn training_is_identical_at_any_thread_count() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    assert!(pool.install(|| train_backend(CHANNELS[0])) == *BACKEND_BYTES);
}

#[test]
fn training_names_minimum_of_speakers() {
    let speakers = [create_enrollment(0, synthesise_speech(0, 0, 4.0))];
    let error = BackendModel::train(&create_settings("pooling"), &speakers).unwrap_err();
    assert_eq!(
        error.to_string(),
        "a back end requires 33 speakers with a second of speech, and the corpus has 1"
    );
}

#[test]
fn misplaced_foreign_or_truncated_backend_is_rejected() {
    let (settings, directory) = create_trained_settings(&BACKEND_BYTES);
    let truncated_path = directory.path().join("truncated");
    std::fs::write(&truncated_path, &BACKEND_BYTES[..BACKEND_BYTES.len() - 1]).unwrap();
    let ubm_path =
        Some([env!("CARGO_MANIFEST_DIR"), "models/default.safetensors"].iter().collect());
    for (settings, expected) in [
        (
            Settings { model_file: create_settings("campplus").model_file, ..settings.clone() },
            "another network",
        ),
        (
            Settings { model_file: settings.backend_file.clone(), ..Settings::default() },
            "as the `backend_file`",
        ),
        (Settings { backend_file: ubm_path, ..settings.clone() }, "the file is a GMM-UBM"),
        (
            Settings { backend_file: Some(truncated_path), ..settings.clone() },
            "not a whole safetensors file",
        ),
    ] {
        let error = Verifier::new(&System::Neural(settings)).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}
