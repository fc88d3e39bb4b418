//! The Gaussian mixture jobs.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::iproduct;
use ndarray::{Array1, Array2, Array3, ArrayD, Axis, array};
use ndarray_npy::write_npy;
use serde::Serialize;
use voxver::dsp::FrontEnd;
use voxver::gmm::{Covariance, Mixture, Shape, Training};

use super::args::Args;
use super::frames;
use super::job::{Job, Measurement};
use super::peer::Peer;
use super::timing::time_fastest;
use super::tolerance::Tolerance;

const FRAME_COUNT: usize = 200_000;

const SKLEARN: Peer = Peer::new("scikit-learn f32", "sklearn", "sklearn_mixture.py");
const KALDI: Peer = Peer::new("Kaldi", "gmm-global-est", "kaldi_mixture.py");
const NUMPY: Peer = Peer::new("blocked NumPy f32", "numpy", "numpy_mixture.py");
const SGEMM: Peer = Peer::new("sgemm's rate", "numpy", "sgemm.py");

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Task {
    /// One E-step and one M-step from a given start. The output is the new weights, as multiples
    /// of the uniform weight, then the means and the covariances.
    Iteration,
    /// The output is the mean log-likelihood.
    Likelihood,
    /// From the frames alone, to convergence. The output is the mean log-likelihood.
    Fit,
}

pub(super) fn list_jobs(args: &Args) -> impl Iterator<Item = Job> {
    use Covariance::{Diagonal, Full};
    let standard_cases: [(_, _, _, &[Peer]); 5] = [
        (Task::Iteration, Diagonal, 64, &[SKLEARN, KALDI, NUMPY]),
        (Task::Iteration, Diagonal, 512, &[SKLEARN, KALDI, NUMPY, SGEMM]),
        (Task::Iteration, Full, 32, &[SKLEARN]),
        (Task::Likelihood, Diagonal, 512, &[KALDI, NUMPY]),
        (Task::Fit, Diagonal, 64, &[SKLEARN]),
    ];
    let dimension = FrontEnd::default().dimension();
    let sources = [None].into_iter().chain(args.speech.clone().map(Some));
    let standard_cases = iproduct!(sources, standard_cases).map(
        move |(speech, (task, covariance, components, peers))| {
            create_job(task, Shape { components, dimension, covariance }, speech, peers)
        },
    );
    let grid_cases = iproduct!([3, 100, 2048], [13, 39, 80]).map(|(components, dimension)| {
        create_job(
            Task::Iteration,
            Shape { components, dimension, covariance: Diagonal },
            None,
            &[NUMPY],
        )
    });
    standard_cases.chain(grid_cases)
}

/// On the recordings in the directory `speech`, or else on random frames.
fn create_job(task: Task, shape: Shape, speech: Option<PathBuf>, peers: &'static [Peer]) -> Job {
    let (name, tolerance) = match task {
        // Parameters are of order 1. Nearly all the difference is the peers', which sum in `f32`.
        Task::Iteration => ("EM iteration", Tolerance::Within(2e-3)),
        Task::Likelihood => ("Log-likelihood", Tolerance::Within(1e-3)),
        // In nats a frame: what a few iterations gain as either tool stops, or a better optimum.
        Task::Fit => ("Fit from scratch", Tolerance::Asymmetric(5e-3, 5e-2)),
    };
    let name = format!("{name}, {shape}{}", if speech.is_some() { ", on speech" } else { "" });
    let workload = Box::new(move |directory: &Path, repeats| {
        let (frames, initial) = match &speech {
            Some(speech) => {
                let frames = frames::extract_from_speech(speech, FRAME_COUNT)?;
                let initial =
                    Training { iterations: 5, ..create_training(shape) }.fit(&[frames.view()])?;
                (frames, initial.mixture)
            }
            None => {
                let frames = frames::generate_random(FRAME_COUNT, shape.dimension);
                let initial = create_overlapping_mixture(shape, &frames)?;
                (frames, initial)
            }
        };
        time_task(task, &frames, &initial, directory, repeats)
    });
    Job { name, workload, peers, tolerance }
}

fn create_training(Shape { components, covariance, .. }: Shape) -> Training {
    Training { components, covariance, ..Training::default() }
}

fn time_task(
    task: Task,
    frames: &Array2<f32>,
    initial: &Mixture,
    directory: &Path,
    repeats: u32,
) -> Result<Measurement> {
    let (recordings, training) = ([frames.view()], create_training(initial.shape()));
    std::fs::write(directory.join("settings.json"), serde_json::to_string(&task)?)?;
    write_npy(directory.join("frames.npy"), frames)?;
    write_npy(directory.join("weights.npy"), &initial.weights())?;
    write_npy(directory.join("means.npy"), &initial.means())?;
    write_npy(directory.join("covariances.npy"), &collect_covariances(initial))?;

    let compute_likelihood = |mixture: &Mixture| -> Result<Array1<f64>> {
        Ok(array![mixture.log_likelihood(frames.view())? / frames.nrows() as f64])
    };
    let (seconds, output) = match task {
        Task::Iteration => {
            let run_em_step =
                || Ok(training.reestimate(initial, &initial.statistics(&recordings)?)?.mixture);
            let (seconds, next_mixture) = time_fastest(repeats, run_em_step)?;
            let relative_weights = next_mixture.weights() * next_mixture.components() as f64;
            (
                seconds,
                relative_weights
                    .into_iter()
                    .chain(next_mixture.means())
                    .chain(collect_covariances(&next_mixture))
                    .collect(),
            )
        }
        Task::Likelihood => time_fastest(repeats, || compute_likelihood(initial))?,
        Task::Fit => {
            let (seconds, fit) = time_fastest(repeats, || Ok(training.fit(&recordings)?))?;
            (seconds, compute_likelihood(&fit.mixture)?)
        }
    };
    Ok(Measurement { seconds, output })
}

/// Components that overlap so much that none collapses, since no peer floors a variance as we do.
fn create_overlapping_mixture(shape: Shape, frames: &Array2<f32>) -> Result<Mixture> {
    let Shape { components, dimension, covariance } = shape;
    let weights = Array1::from_elem(components, 1.0 / components as f64);
    let means = frames.slice_axis(Axis(0), (..components).into()).mapv(|x| f64::from(x) / 3.0);
    let identities =
        Array3::from_shape_fn((components, dimension, dimension), |(_, i, j)| f64::from(i == j));
    Ok(match covariance {
        Covariance::Full => Mixture::full(weights.view(), means.view(), identities.view())?,
        _ => Mixture::diagonal(weights.view(), means.view(), Array2::ones(means.dim()).view())?,
    })
}

fn collect_covariances(mixture: &Mixture) -> ArrayD<f64> {
    match mixture.shape().covariance {
        Covariance::Full => mixture.covariances().into_dyn(),
        _ => mixture.variances().into_dyn(),
    }
}
