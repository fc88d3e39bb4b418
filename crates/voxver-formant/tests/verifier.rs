//! Enrolling, scoring and updating through the public interface.

use approx::assert_relative_eq;
use ndarray::{Array2, array};
use voxver_formant::{
    Construction, EnrolledReference, Enrollment, EnrollmentFailure, Error, Settings, Threshold,
    Updating, Verifier,
};

/// A few dozen roundings of numbers below 100.
const TOLERANCE: f64 = 1e-12;

type Outcomes = Vec<Result<EnrolledReference, EnrollmentFailure>>;

fn enroll(settings: Settings, speakers: &[Array2<f64>]) -> Result<(Verifier, Outcomes), Error> {
    let enrollments = speakers.iter().enumerate();
    let enrollments: Vec<_> = enrollments
        .map(|(person, samples)| Enrollment { person, samples: samples.view() })
        .collect();
    let mut verifier = Verifier::new(settings)?;
    let results = verifier.enroll(&enrollments)?;
    Ok((verifier, results))
}

fn create_settings(updating: Updating) -> Settings {
    let construction = Construction::Plain;
    Settings { samples: 4, initial_samples: 3, construction, updating, ..Settings::default() }
}

/// Means of 10 and 50, and variances of 20.
fn create_two_speakers() -> [Array2<f64>; 2] {
    [array![[4.], [8.], [12.], [16.]], array![[44.], [48.], [52.], [56.]]]
}

/// The first reference's mean, pooled variance and threshold in the parameter's own units, read
/// from the slope and the zeros of its score.
fn infer_state(verifier: &Verifier) -> [f64; 3] {
    let score_value = |x: f64| verifier.score(0, &[x]).unwrap();
    let deviation = 100.0 / (score_value(100.0) - score_value(200.0));
    let lower_bound = -100.0 - score_value(-100.0) * deviation;
    let upper_bound = 100.0 + score_value(100.0) * deviation;
    [(lower_bound + upper_bound) / 2.0, deviation * deviation, (upper_bound - lower_bound) / 2.0]
}

fn infer_state_after(updating: Updating, utterances: &[f64]) -> [f64; 3] {
    let (mut verifier, _) = enroll(create_settings(updating), &create_two_speakers()).unwrap();
    for &utterance in utterances {
        verifier.update(0, &[utterance]).unwrap();
    }
    infer_state(&verifier)
}

#[track_caller]
fn assert_state(actual: [f64; 3], expected: [f64; 3]) {
    assert_relative_eq!(actual[..], expected, max_relative = TOLERANCE);
}

/// The equal-error threshold for the speaker's own distances, given the speaker's mean.
fn compute_threshold(mean: f64, intra_mean: f64, intra_variance: f64) -> f64 {
    let (intra_std, inter_std) = (intra_variance.sqrt(), 20_f64.sqrt());
    (intra_mean * inter_std + (50.0 - mean) * intra_std) / (intra_std + inter_std)
}

/// The distances are 6, 2, 2 and 6.
fn get_initial_state() -> [f64; 3] {
    [10.0, 20.0, compute_threshold(10.0, 4.0, 4.0)]
}

#[test]
fn reference_is_constant_without_updating() {
    assert_state(infer_state_after(Updating::None, &[20.0; 9]), get_initial_state());
}

#[test]
fn method_1_updates_template_but_not_threshold() {
    // Eq. 5 gives a variance of (3·20 + 6²) / 4 − 2² = 20, and then (3·20 + 12²) / 4 − 4² = 35.
    let radius = get_initial_state()[2] * (27.5_f64 / 20.0).sqrt();
    assert_state(infer_state_after(Updating::Recursive, &[18.0, 28.0]), [16.0, 27.5, radius]);
}

#[test]
fn methods_2_to_4_reestimate_at_their_periods() {
    // Each utterance moves the window up by 4 and leaves its shape.
    let utterances = [20.0, 24.0, 28.0, 32.0];
    for (updating, means) in [
        (Updating::SlidingWindow, [14.0, 18.0, 22.0, 26.0]),
        (Updating::HalfWindow, [10.0, 18.0, 18.0, 26.0]),
        (Updating::WholeWindow, [10.0, 10.0, 10.0, 26.0]),
    ] {
        for (last_index, mean) in means.into_iter().enumerate() {
            let expected = [mean, 20.0, compute_threshold(mean, 4.0, 4.0)];
            assert_state(infer_state_after(updating, &utterances[..=last_index]), expected);
        }
    }
}

#[test]
fn method_5_refits_threshold_about_recursive_mean() {
    // The window is 8, 12, 16 and 18, which lie 4, 0, 4 and 6 from the mean of 12.
    let expected = [12.0, 20.0, compute_threshold(12.0, 3.5, 4.75)];
    assert_state(infer_state_after(Updating::RecursiveWithThreshold, &[18.0]), expected);
}

#[test]
fn minimum_error_threshold_is_density_crossing() {
    let settings =
        Settings { threshold: Threshold::MinimumError, ..create_settings(Updating::None) };
    let [_, _, threshold_value] = infer_state(&enroll(settings, &create_two_speakers()).unwrap().0);
    let compute_log_density =
        |mean: f64, variance: f64| -(threshold_value - mean).powi(2) / variance - variance.ln();
    assert_relative_eq!(
        compute_log_density(4.0, 4.0),
        compute_log_density(40.0, 20.0),
        max_relative = TOLERANCE
    );
}

#[test]
fn construction_rejects_non_target_sample() {
    let target = array![[4.], [8.], [12.], [16.], [10.], [50.], [9.]];
    let non_target = array![[44.], [48.], [52.], [56.], [50.]];
    let (_, results) = enroll(Settings::default(), &[target, non_target]).unwrap();
    assert_eq!(
        results[0],
        Ok(EnrolledReference { reference: 0, selected_rows: vec![0, 1, 2, 3, 4, 6] })
    );
}

#[test]
fn constant_parameter_does_not_affect_score() {
    let padded = create_two_speakers().map(|samples| {
        Array2::from_shape_fn((4, 2), |(row, column)| [samples[[row, 0]], 0.1][column])
    });
    let settings = create_settings(Updating::default());
    let (mut plain_verifier, _) = enroll(settings.clone(), &create_two_speakers()).unwrap();
    let (mut padded, _) = enroll(settings, &padded).unwrap();
    plain_verifier.update(0, &[18.0]).unwrap();
    padded.update(0, &[18.0, 0.1]).unwrap();
    assert_eq!(padded.score(0, &[11.0, 7.0]), plain_verifier.score(0, &[11.0]));
}

#[test]
fn single_speaker_and_identical_samples_fail() {
    let settings = create_settings(Updating::None);
    let [first_speaker, _] = create_two_speakers();
    let (verifier, results) = enroll(settings, &[first_speaker, Array2::ones((4, 1))]).unwrap();
    assert_eq!(
        results,
        [Err(EnrollmentFailure::NoImpostors), Err(EnrollmentFailure::IdenticalSamples)]
    );
    let unknown_reference_error = Error::UnknownReference { reference: 0, enrolled: 0 };
    assert_eq!(verifier.score(0, &[1.0]), Err(unknown_reference_error));
}

#[test]
fn invalid_vectors_are_errors_and_leave_state_unchanged() {
    let settings = create_settings(Updating::default());
    let (mut verifier, _) = enroll(settings.clone(), &create_two_speakers()).unwrap();
    for value in [f64::NAN, f64::INFINITY, -1e300] {
        assert!(matches!(verifier.score(0, &[value]), Err(Error::Value { parameter: 0, .. })));
        assert!(matches!(verifier.update(0, &[value]), Err(Error::Value { parameter: 0, .. })));
        let mut speakers = create_two_speakers();
        speakers[1][[2, 0]] = value;
        let result = enroll(settings.clone(), &speakers);
        assert!(matches!(result, Err(Error::Sample { enrollment: 1, sample: 2, .. })));
    }
    assert_eq!(verifier.update(0, &[1.0, 2.0]), Err(Error::Dimension { expected: 1, actual: 2 }));
    assert_state(infer_state(&verifier), get_initial_state());
}

#[test]
fn out_of_range_settings_are_named() {
    for (samples, initial_samples, field) in
        [(2, 2, "samples"), (12, 2, "initial_samples"), (4, 5, "initial_samples")]
    {
        let result = Verifier::new(Settings { samples, initial_samples, ..Settings::default() });
        assert!(matches!(result, Err(Error::Setting { name, .. }) if name == field));
    }
}

#[cfg(feature = "serde")]
#[test]
fn settings_parse_from_toml() {
    let parse_settings = toml::from_str::<Settings>;
    let (threshold, updating) = (Threshold::MinimumError, Updating::HalfWindow);
    let expected = Settings { threshold, updating, ..Settings::default() };
    assert_eq!(parse_settings("threshold = 'minimum-error'\nupdating = '3'"), Ok(expected));
    assert!(parse_settings("sample = 3").is_err());
}
