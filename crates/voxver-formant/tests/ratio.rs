//! The likelihood ratio and method 6: worked cases, and properties on seeded voices.

use approx::assert_relative_eq;
use ndarray::{Array2, array, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use voxver_formant::{
    Construction, Enrollment, EnrollmentFailure, Error, Scoring, Settings, Updating, Verifier,
};

const NAN: f64 = f64::NAN;
/// A few thousand roundings.
const TOLERANCE: f64 = 1e-11;

fn create_settings(updating: Updating) -> Settings {
    let (scoring, construction) = (Some(Scoring::LikelihoodRatio), Construction::Plain);
    Settings { initial_samples: 3, scoring, construction, updating, ..Settings::default() }
}

fn create_enrollments(speakers: &[Array2<f64>]) -> Vec<Enrollment<'_>> {
    (0..).zip(speakers).map(|(person, rows)| Enrollment { person, samples: rows.view() }).collect()
}

fn enroll(updating: Updating, speakers: &[Array2<f64>]) -> Verifier {
    let mut verifier = Verifier::new(create_settings(updating)).unwrap();
    assert!(verifier.enroll(&create_enrollments(speakers)).unwrap().iter().all(Result::is_ok));
    verifier
}

/// Means of 10 and 50. Each predicts with a variance of 80/3 · 5/4, and their mean with 800 · 3/2.
fn create_two_speakers() -> [Array2<f64>; 2] {
    [array![[4.], [8.], [12.], [16.]], array![[44.], [48.], [52.], [56.]]]
}

const WITHIN_VARIANCE: f64 = 100.0 / 3.0;

/// The ratio against `create_two_speakers`, from the textbook density of Student's t with four
/// degrees of freedom.
fn compute_expected_ratio(x: f64, mean: f64, variance: f64) -> f64 {
    let compute_density = |mean: f64, variance: f64| {
        let scale = (0.65 * variance).sqrt();
        0.375 * (1.0 + ((x - mean) / scale).powi(2) / 4.0).powf(-2.5) / scale
    };
    (compute_density(mean, variance) / compute_density(30.0, 1200.0 + WITHIN_VARIANCE)).ln()
}

/// Simulated speakers whose between-speaker deviation is twice the within-speaker deviation.
struct SpeakerSimulator {
    means: Array2<f64>,
    rng: ChaCha8Rng,
}

impl SpeakerSimulator {
    fn new(seed: u64, speaker_count: usize, dimension: usize) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let sample_mean = || 2.0 * rng.sample::<f64, _>(StandardNormal);
        Self { means: Array2::from_shape_simple_fn((speaker_count, dimension), sample_mean), rng }
    }

    fn sample_utterance(&mut self, speaker: usize) -> Vec<f64> {
        let add_noise = |mean: &f64| mean + self.rng.sample::<f64, _>(StandardNormal);
        self.means.row(speaker).iter().map(add_noise).collect()
    }

    fn sample_enrollments(&mut self, speaker_count: usize) -> Vec<Array2<f64>> {
        let shape = (12, self.means.ncols());
        let sample_rows = |speaker| (0..12).flat_map(|_| self.sample_utterance(speaker)).collect();
        (0..speaker_count)
            .map(sample_rows)
            .map(|rows| Array2::from_shape_vec(shape, rows).unwrap())
            .collect()
    }
}

#[test]
fn score_is_ratio_of_student_densities() {
    let verifier = enroll(Updating::None, &create_two_speakers());
    for x in [-1e9, 10.0, 17.0, 50.0] {
        let expected = compute_expected_ratio(x, 10.0, WITHIN_VARIANCE);
        assert_relative_eq!(verifier.score(0, &[x]).unwrap(), expected, max_relative = TOLERANCE);
    }
}

#[test]
fn score_is_additive_over_thousands_of_parameters() {
    let replicated_speakers =
        create_two_speakers().map(|rows| rows.broadcast((4, 3000)).unwrap().to_owned());
    let verifier = enroll(Updating::None, &replicated_speakers);
    for x in [10.0, 50.0] {
        let (score, per_parameter) = (
            verifier.score(0, &[x; 3000]).unwrap(),
            compute_expected_ratio(x, 10.0, WITHIN_VARIANCE),
        );
        assert_relative_eq!(score, 3000.0 * per_parameter, max_relative = TOLERANCE);
    }
}

#[test]
fn method_6_updates_with_weight_one_twelfth() {
    let mut verifier = enroll(Updating::Guarded, &create_two_speakers());
    verifier.update(0, &[16.0]).unwrap();
    // A quarter of the speaker's own variance counts.
    let expected =
        compute_expected_ratio(7.0, 10.5, WITHIN_VARIANCE + (36.0 - WITHIN_VARIANCE) / 12.0 / 4.0);
    assert_relative_eq!(verifier.score(0, &[7.0]).unwrap(), expected, max_relative = TOLERANCE);
}

#[test]
fn method_6_skips_marginal_acceptance() {
    for (updating, is_updated) in [(Updating::Guarded, false), (Updating::Recursive, true)] {
        let mut verifier = enroll(updating, &create_two_speakers());
        let initial_score = verifier.score(0, &[19.0]).unwrap();
        assert!(initial_score > 0.0);
        verifier.update(0, &[19.0]).unwrap();
        assert_eq!(verifier.score(0, &[19.0]).unwrap() > initial_score, is_updated);
    }
}

#[test]
fn method_6_bounds_step_of_outlying_parameter() {
    let replicated_speakers =
        create_two_speakers().map(|rows| rows.broadcast((4, 20)).unwrap().to_owned());
    let mut verifier = enroll(Updating::Guarded, &replicated_speakers);
    let mut vector = [10.0; 20];
    vector[0] = 1e6;
    verifier.update(0, &vector).unwrap();
    vector.fill(NAN);
    vector[0] = 7.0;
    let (mean, variance) =
        (10.0 + 3.0 * WITHIN_VARIANCE.sqrt() / 12.0, WITHIN_VARIANCE * (1.0 + 8.0 / 12.0 / 4.0));
    let expected = compute_expected_ratio(7.0, mean, variance);
    assert_relative_eq!(verifier.score(0, &vector).unwrap(), expected, max_relative = TOLERANCE);
}

#[test]
fn missing_and_constant_parameters_are_ignored() {
    let mut simulator = SpeakerSimulator::new(100, 5, 9);
    let mut speakers = simulator.sample_enrollments(5);
    let truncated_speakers: Vec<_> =
        speakers.iter().map(|rows| rows.slice(s![.., 3..]).to_owned()).collect();
    speakers.iter_mut().for_each(|rows| rows.column_mut(0).fill(0.1));
    speakers[0].column_mut(1).fill(NAN);
    for updating in [Updating::SlidingWindow, Updating::Guarded] {
        let (mut high_dimension_verifier, mut low_dimension_verifier) =
            (enroll(updating, &speakers), enroll(updating, &truncated_speakers));
        for _ in 0..30 {
            let mut vector = simulator.sample_utterance(0);
            vector[..3].copy_from_slice(&[0.1, NAN, NAN]);
            high_dimension_verifier.update(0, &vector).unwrap();
            low_dimension_verifier.update(0, &vector[3..]).unwrap();
            vector[..2].copy_from_slice(&[7.0, 7.0]);
            assert_eq!(
                high_dimension_verifier.score(0, &vector).unwrap(),
                low_dimension_verifier.score(0, &vector[3..]).unwrap()
            );
        }
        assert_eq!(high_dimension_verifier.score(0, &[NAN; 9]), Err(Error::NoCommonParameters));
    }
}

#[test]
fn score_is_invariant_to_units() {
    let mut simulator = SpeakerSimulator::new(101, 6, 18);
    let (speakers, vector) = (simulator.sample_enrollments(6), simulator.sample_utterance(1));
    let compute_scores = |factor: f64| {
        let speakers: Vec<_> = speakers.iter().map(|rows| (rows + 5.0) * factor).collect();
        let vector: Vec<f64> = vector.iter().map(|x| (x + 5.0) * factor).collect();
        let mut verifier = enroll(Updating::Guarded, &speakers);
        verifier.update(1, &vector).unwrap();
        [0, 1].map(|reference| verifier.score(reference, &vector).unwrap())
    };
    for factor in [1e-20, -3.0, 1e25] {
        assert_relative_eq!(
            compute_scores(factor)[..],
            compute_scores(1.0),
            max_relative = TOLERANCE
        );
    }
}

#[test]
fn non_targets_are_rejected_despite_missing_values_and_outliers() {
    for (speaker_count, dimension) in [(2, 40), (3, 512), (30, 40)] {
        let mut simulator = SpeakerSimulator::new(102, speaker_count + 100, dimension);
        let mut rng = ChaCha8Rng::seed_from_u64(103);
        let mut corrupt_value = |x: &mut f64| match rng.random_range(0..50) {
            0 => *x += 30.0,
            1..5 => *x = NAN,
            _ => {}
        };
        let mut samples = simulator.sample_enrollments(speaker_count);
        samples.iter_mut().flatten().for_each(&mut corrupt_value);
        let verifier = enroll(Updating::None, &samples);
        let mut is_accepted = |claimed_reference: usize, speaker: usize| {
            let mut vector = simulator.sample_utterance(speaker);
            vector.iter_mut().for_each(&mut corrupt_value);
            verifier.score(claimed_reference, &vector).unwrap() > 0.0
        };
        let is_error = |&trial: &usize| {
            !is_accepted(trial % speaker_count, trial % speaker_count)
                || is_accepted(trial % speaker_count, speaker_count + trial)
        };
        // The voices are far enough apart for an error in a few hundred.
        assert!(
            (0..100).filter(is_error).count() <= 2,
            "{speaker_count} speakers, {dimension} parameters"
        );
    }
}

#[test]
fn construction_rejects_non_target_samples() {
    let mut speakers = SpeakerSimulator::new(104, 9, 30).sample_enrollments(9);
    let unenrolled_speaker = speakers.pop().unwrap();
    for row in [1, 8] {
        speakers[0].row_mut(row).assign(&unenrolled_speaker.row(row));
    }
    let settings = Settings { updating: Updating::Guarded, ..Settings::default() };
    let results = Verifier::new(settings).unwrap().enroll(&create_enrollments(&speakers)).unwrap();
    assert_eq!(results[0].as_ref().unwrap().selected_rows, [0, 2, 3, 4, 5, 6, 7, 9, 10, 11]);
}

#[test]
fn single_speaker_enrollment_fails() {
    let mut verifier = Verifier::new(create_settings(Updating::Guarded)).unwrap();
    assert_eq!(
        verifier.enroll(&create_enrollments(&create_two_speakers()[..1])),
        Ok(vec![Err(EnrollmentFailure::NoImpostors)])
    );
}

#[test]
fn infinite_value_and_method_6_with_distance_are_errors() {
    let mut verifier = enroll(Updating::Guarded, &create_two_speakers());
    assert!(matches!(verifier.score(0, &[f64::INFINITY]), Err(Error::Value { .. })));
    assert!(matches!(verifier.update(0, &[-1e300]), Err(Error::Value { .. })));
    let settings =
        Settings { scoring: Some(Scoring::Distance), ..create_settings(Updating::Guarded) };
    assert_eq!(settings.check(), Err(Error::Method6WithDistance));
}

#[cfg(feature = "serde")]
#[test]
fn updating_method_parses_with_or_without_quotes() {
    let parse_updating = |value: String| toml::from_str::<Settings>(&format!("updating = {value}"));
    for method in 1..=6 {
        let settings = parse_updating(format!("{method}")).unwrap();
        assert!(toml::to_string(&settings).unwrap().contains(&format!("updating = \"{method}\"")));
        assert_eq!(parse_updating(format!("'{method}'")), Ok(settings));
    }
    assert!(["0", "7", "-1", "5.0"].iter().all(|&value| parse_updating(value.into()).is_err()));
}
