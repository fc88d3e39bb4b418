//! One EM step against scikit-learn's, from `fixtures/gmm/generate.py`.

use approx::assert_abs_diff_eq;
use ndarray::{Array1, ArrayView1, ArrayView2};
use serde::Deserialize;
use voxver_gmm::{Mixture, Training};

const COMPONENTS: usize = 3;
const DIMENSION: usize = 5;

#[derive(Deserialize)]
struct Step {
    frames: Vec<f32>,
    before: Parameters,
    log_likelihood_before: f64,
    after: Parameters,
    log_likelihood_after: f64,
}

#[derive(Deserialize)]
struct Parameters {
    weights: Vec<f64>,
    means: Vec<f64>,
    covariances: Vec<f64>,
}

fn view_rows<T>(values: &[T]) -> ArrayView2<'_, T> {
    ArrayView2::from_shape((values.len() / DIMENSION, DIMENSION), values).unwrap()
}

fn assert_matches_fixture(
    name: &str,
    build: impl Fn(&Parameters) -> Mixture,
    covariances: impl Fn(&Mixture) -> Array1<f64>,
) {
    let path = format!("{}/../../fixtures/gmm/{name}.json", env!("CARGO_MANIFEST_DIR"));
    let step: Step = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let (frames, initial_mixture) = (view_rows(&step.frames), build(&step.before));
    assert_eq!(initial_mixture.components(), COMPONENTS);
    let statistics = initial_mixture.statistics(&[frames]).unwrap();
    let updated_mixture =
        Training::default().reestimate(&initial_mixture, &statistics).unwrap().mixture;

    // Ten roundings in `f32`, of parameters near 1 and of log-likelihoods near 1,300.
    let (tolerance, total_tolerance) = (1.2e-6, 1.6e-3);
    assert_abs_diff_eq!(
        updated_mixture.weights(),
        ArrayView1::from(&step.after.weights),
        epsilon = tolerance
    );
    assert_abs_diff_eq!(updated_mixture.means(), view_rows(&step.after.means), epsilon = tolerance);
    assert_abs_diff_eq!(
        covariances(&updated_mixture),
        ArrayView1::from(&step.after.covariances),
        epsilon = tolerance
    );
    assert_abs_diff_eq!(
        statistics.log_likelihood(),
        step.log_likelihood_before,
        epsilon = total_tolerance
    );
    assert_abs_diff_eq!(
        updated_mixture.log_likelihood(frames).unwrap(),
        step.log_likelihood_after,
        epsilon = total_tolerance
    );
}

#[test]
fn diagonal_em_step_matches_scikit_learn() {
    let build_from_parameters = |parameters: &Parameters| {
        Mixture::diagonal(
            ArrayView1::from(&parameters.weights),
            view_rows(&parameters.means),
            view_rows(&parameters.covariances),
        )
        .unwrap()
    };
    assert_matches_fixture("diagonal", build_from_parameters, |mixture| {
        mixture.variances().into_flat()
    });
}

#[cfg(feature = "linalg")]
#[test]
fn full_em_step_matches_scikit_learn() {
    let build_from_parameters = |parameters: &Parameters| {
        let matrices = ndarray::ArrayView3::from_shape(
            (COMPONENTS, DIMENSION, DIMENSION),
            &parameters.covariances,
        );
        Mixture::full(
            ArrayView1::from(&parameters.weights),
            view_rows(&parameters.means),
            matrices.unwrap(),
        )
        .unwrap()
    };
    assert_matches_fixture("full", build_from_parameters, |mixture| {
        mixture.covariances().into_flat()
    });
}
