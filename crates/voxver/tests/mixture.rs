//! Zhang and Zhu's methods on one-dimensional, one-component speakers, whose scores can be worked
//! out on paper: frames at m ± 1 give a mean of m and a variance of 1.

use std::f64::consts::TAU;

use approx::assert_abs_diff_eq;
use ndarray::Array2;
use voxver::{
    Enrollment, EnrollmentFailure, Error, Features, Probe, ScoringError, SpeakerId, System,
    Verifier,
};

/// The kernel works in `f32`.
const TOLERANCE: f64 = 1e-4;

fn create_frames(values: &[f32]) -> Features {
    Array2::from_shape_vec((values.len(), 1), values.to_vec()).unwrap().into()
}

fn create_enrollment(person: usize, mean: f32) -> Enrollment {
    Enrollment { person, samples: vec![create_frames(&[mean - 1.0, mean + 1.0])] }
}

fn create_system(settings: &str) -> System {
    System::from_table(format!("model.components = 1\n{settings}").parse().unwrap()).unwrap()
}

fn enroll_speakers(verifier: &mut Verifier, speakers: &[Enrollment]) -> Vec<SpeakerId> {
    verifier.enroll(speakers).unwrap().into_iter().map(Result::unwrap).collect()
}

/// The first speaker's score for two frames at 0, and how many mixtures it took.
fn score_at_zero(settings: &str, speakers: &[Enrollment]) -> (f64, usize) {
    let mut verifier = Verifier::new(&create_system(settings)).unwrap();
    let ids = enroll_speakers(&mut verifier, speakers);
    let mut probe = Probe::new(create_frames(&[0.0, 0.0]));
    (verifier.score(ids[0], &mut probe).unwrap(), probe.evaluation_count())
}

/// log N(0; 0, 1) − log N(0; mean, variance).
fn compute_log_ratio(mean: f64, variance: f64) -> f64 {
    0.5 * variance.ln() + mean * mean / (2.0 * variance)
}

#[test]
fn conventional_score_is_the_log_likelihood_per_frame() {
    let (score, evaluations) = score_at_zero("base = 'conventional'", &[create_enrollment(0, 0.0)]);
    assert_abs_diff_eq!(score, -0.5 * TAU.ln(), epsilon = TOLERANCE);
    assert_eq!(evaluations, 1);
}

#[test]
fn global_model_is_trained_on_all_speakers() {
    let (score, evaluations) =
        score_at_zero("base = 'gsm'", &[create_enrollment(0, 0.0), create_enrollment(1, 4.0)]);
    assert_abs_diff_eq!(score, compute_log_ratio(2.0, 5.0), epsilon = TOLERANCE);
    assert_eq!(evaluations, 2);
}

#[test]
fn anti_speakers_are_the_nearest_other_persons() {
    let speakers = [
        create_enrollment(0, 0.0),
        create_enrollment(1, 4.0),
        create_enrollment(0, 0.5),
        create_enrollment(2, -2.0),
    ];
    let one_anti_speaker_config = "base = 'anti-speaker'\nscoring.anti_speakers = 1";
    let (score, evaluations) = score_at_zero(one_anti_speaker_config, &speakers);
    assert_abs_diff_eq!(score, 2.0, epsilon = TOLERANCE);
    assert_eq!(evaluations, 2);

    let (score, evaluations) = score_at_zero("base = 'anti-speaker'", &speakers);
    let expected = -(((-8f64).exp() + (-2f64).exp()) / 2.0).ln();
    assert_abs_diff_eq!(score, expected, epsilon = TOLERANCE);
    assert_eq!(evaluations, 3);
}

#[test]
fn excluded_speaker_is_not_an_anti_speaker() {
    let mut verifier = Verifier::new(&create_system("base = 'anti-speaker'")).unwrap();
    let ids = enroll_speakers(
        &mut verifier,
        &[create_enrollment(0, 0.0), create_enrollment(1, 4.0), create_enrollment(2, 0.1)],
    );
    let mut probe = Probe::new(create_frames(&[0.0]));
    probe.exclude(ids[2]);
    assert_abs_diff_eq!(verifier.score(ids[0], &mut probe).unwrap(), 8.0, epsilon = TOLERANCE);
}

#[test]
fn global_model_updates_match_their_closed_forms() {
    // At ρ = 0.5 the frames −1, 1, −1, 1 weigh 0.5 each and the new speaker's 5, 7 weigh 1.
    for (update, mean, variance, frames_read) in [
        ("never", 0.0, 1.0, Some(0)),
        ("retrain", 2.0, 9.0, None),
        ("real-time", 3.0, 10.0, Some(6)),
        ("kept-statistics", 3.0, 10.0, Some(2)),
    ] {
        let settings = format!("base = 'gsm'\nglobal_model = {{ update = '{update}', rho = 0.5 }}");
        let mut verifier = Verifier::new(&create_system(&settings)).unwrap();
        let ids =
            enroll_speakers(&mut verifier, &[create_enrollment(0, 0.0), create_enrollment(1, 0.0)]);
        // Scored once before, so that a cached likelihood of the old model would show.
        let mut probe = Probe::new(create_frames(&[0.0]));
        verifier.score(ids[0], &mut probe).unwrap();

        let initial_frame_count = verifier.training_counters().global_model_frames;
        enroll_speakers(&mut verifier, &[create_enrollment(2, 6.0)]);
        let score = verifier.score(ids[0], &mut probe).unwrap();
        assert_abs_diff_eq!(score, compute_log_ratio(mean, variance), epsilon = TOLERANCE);
        if let Some(expected) = frames_read {
            assert_eq!(
                verifier.training_counters().global_model_frames - initial_frame_count,
                expected,
                "{update}"
            );
        }
    }
}

#[test]
fn background_population_replaces_the_enrolled_speakers() {
    for (base, expected) in [("gsm", compute_log_ratio(3.0, 1.0)), ("anti-speaker", 4.5)] {
        let system = create_system(&format!("base = '{base}'\nscoring.population = 'background'"));
        assert!(matches!(Verifier::new(&system), Err(Error::NoBackground)));
        let mut verifier =
            Verifier::with_background(&system, &[create_enrollment(0, 3.0)]).unwrap();
        let ids = enroll_speakers(&mut verifier, &[create_enrollment(0, 0.0)]);
        let score = verifier.score(ids[0], &mut Probe::new(create_frames(&[0.0]))).unwrap();
        assert_abs_diff_eq!(score, expected, epsilon = TOLERANCE);
    }
}

#[test]
fn update_pools_the_utterance_with_the_enrollment() {
    let mut verifier = Verifier::new(&create_system("base = 'conventional'")).unwrap();
    let ids = enroll_speakers(&mut verifier, &[create_enrollment(0, 0.0)]);
    verifier.update(ids[0], &create_frames(&[3.0, 5.0])).unwrap();
    let score = verifier.score(ids[0], &mut Probe::new(create_frames(&[2.0]))).unwrap();
    assert_abs_diff_eq!(score, -0.5 * (TAU * 5.0).ln(), epsilon = TOLERANCE);
}

#[test]
fn score_reports_why_a_claim_has_no_score() {
    for base in ["gsm", "anti-speaker"] {
        let mut verifier = Verifier::new(&create_system(&format!("base = '{base}'"))).unwrap();
        let empty_enrollment = Enrollment { person: 1, samples: vec![create_frames(&[])] };
        let results = verifier.enroll(&[create_enrollment(0, 0.0), empty_enrollment]).unwrap();
        assert_eq!(
            results[1],
            Err(EnrollmentFailure::InsufficientFrames { frame_count: 0, min_frame_count: 1 })
        );

        let score_features =
            |features| verifier.score(results[0].clone().unwrap(), &mut Probe::new(features));
        assert!(matches!(score_features(create_frames(&[])), Err(ScoringError::NoSpeech)));
        assert!(matches!(score_features(create_frames(&[0.0])), Err(ScoringError::NoCompetitors)));
        assert!(matches!(
            score_features(vec![0.0].into()),
            Err(ScoringError::Invalid(Error::InputKindMismatch { .. }))
        ));
    }
}

#[test]
fn enroll_changes_nothing_after_an_error() {
    let mut verifier = Verifier::new(&create_system("base = 'gsm'")).unwrap();
    let ids =
        enroll_speakers(&mut verifier, &[create_enrollment(0, 0.0), create_enrollment(1, 4.0)]);
    let wrong_dimension_enrollment = Enrollment { person: 2, samples: vec![Array2::eye(2).into()] };
    assert!(verifier.enroll(&[create_enrollment(3, 9.0), wrong_dimension_enrollment]).is_err());
    assert_eq!(verifier.training_counters().models_trained, 3);
    let score = verifier.score(ids[0], &mut Probe::new(create_frames(&[0.0]))).unwrap();
    assert_abs_diff_eq!(score, compute_log_ratio(2.0, 5.0), epsilon = TOLERANCE);
}
