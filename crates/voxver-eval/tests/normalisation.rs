//! Each normalisation on a worked case, and on cohorts that give no scale.

use ndarray::{Array2, array, aview2};
use voxver_eval::{CohortScores, Error, Normalisation};

const NAN: f64 = f64::NAN;

fn normalise_trial(method: Normalisation, enrolled: &[f64], test: &[f64], score: f64) -> f64 {
    let to_row =
        |scores: &[f64]| Array2::from_shape_vec((1, scores.len()), scores.to_vec()).unwrap();
    let (enrolled, test) = (to_row(enrolled), to_row(test));
    let cohort =
        CohortScores { enrolled: Some(enrolled.view()), tests: Some(test.t()), within: None };
    method.fit(cohort).unwrap().score(0, 0, score).unwrap()
}

#[test]
fn each_method_matches_hand_computed_example() {
    // As (mean, deviation): the enrolled models have (3, 2) and (1, 1), the tests (6, 4) and
    // (8, 2), and the cohort models (0, 1) and (2, 1). Z-normed, the tests have (5, 3) and (7, 1).
    let cohort = CohortScores {
        enrolled: Some(aview2(&[[1., 5.], [0., 2.]])),
        tests: Some(aview2(&[[2., 6.], [10., 10.]])),
        within: Some(aview2(&[[-1., 1.], [1., 3.]])),
    };
    let scores = array![[19., 9.], [2., 12.]];
    for (method, expected) in [
        (Normalisation::None, scores.clone()),
        (Normalisation::Z, array![[8., 3.], [1., 11.]]),
        (Normalisation::T, array![[3.25, 0.5], [-1., 2.]]),
        (Normalisation::Zt, array![[1., -4.], [-4. / 3., 4.]]),
        (Normalisation::S, array![[5.625, 1.75], [0., 6.5]]),
        (Normalisation::AdaptiveS { top: 300 }, array![[5.625, 1.75], [0., 6.5]]),
    ] {
        assert_eq!(method.fit(cohort).unwrap().matrix(scores.view()), Ok(expected), "{method:?}");
    }
}

#[test]
fn adaptive_s_norm_uses_top_finite_scores_per_side() {
    let method = Normalisation::AdaptiveS { top: 2 };
    let (enrolled, test) = ([1., -7., NAN, 5.], [f64::INFINITY, 10., 0., 2.]);
    assert_eq!(normalise_trial(method, &enrolled, &test, 19.), 5.625);
}

#[test]
fn zero_variance_cohort_gives_nan() {
    for cohort in [[0.1; 3], [0.; 3], [NAN; 3], [1., NAN, NAN], [1., 1., 1_f64.next_up()]] {
        assert!(normalise_trial(Normalisation::S, &[1., 5.], &cohort, 2.).is_nan());
        assert_eq!(normalise_trial(Normalisation::Z, &[1., 5.], &cohort, 2.), -0.5);
    }
}

#[test]
fn missing_or_mismatched_cohort_is_an_error() {
    let matrix = Some(aview2(&[[1., 5.], [0., 2.]]));
    let cohort = CohortScores { enrolled: matrix, tests: matrix, within: None };
    let get_error = |method: Normalisation, cohort| method.fit(cohort).unwrap_err();
    assert_eq!(
        get_error(Normalisation::Zt, cohort),
        Error::Cohort { matrix: "within", members: 0 }
    );
    let mismatched_cohort = CohortScores { within: Some(aview2(&[[1., 5.]])), ..cohort };
    assert!(matches!(get_error(Normalisation::Zt, mismatched_cohort), Error::Length { .. }));
    let top_one = Normalisation::AdaptiveS { top: 1 };
    assert!(matches!(get_error(top_one, cohort), Error::Setting { name: "top", .. }));
    let out_of_range = Normalisation::S.fit(cohort).unwrap().score(0, 2, 1.);
    assert_eq!(out_of_range, Err(Error::NoCohortScores { side: "test recording", index: 2 }));
}
