//! The equal error rate of ten million scores.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use ndarray::{array, aview1};
use ndarray_npy::write_npy;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use voxver::eval::Scores;

use super::job::{Job, Measurement};
use super::peer::Peer;
use super::process;
use super::timing::{time_fastest, time_fastest_on};
use super::tolerance::Tolerance;

const TRIAL_COUNT: usize = 10_000_000;
const BOB: &[Peer] = &[Peer::new("bob.measure", "bob", "bob_eer.py")];
const KALDI: &[Peer] = &[Peer::new("Kaldi", "compute-eer", "kaldi_eer.py")];

pub(super) fn list_jobs() -> impl Iterator<Item = Job> {
    // Kaldi prints four digits.
    let tolerance = Tolerance::Within(1e-4);
    [
        Job {
            name: "EER in memory".into(),
            workload: Box::new(time_in_memory),
            peers: BOB,
            tolerance,
        },
        Job {
            name: "EER from text".into(),
            workload: Box::new(time_from_text),
            peers: KALDI,
            tolerance,
        },
    ]
    .into_iter()
}

/// Each trial's score, and whether it is a target, as one in ten is.
pub(super) fn generate_trials(count: usize) -> impl Iterator<Item = (f64, bool)> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    (0..count).map(move |_| {
        let target = random.random_bool(0.1);
        (random.sample::<f64, _>(StandardNormal) + 3.0 * f64::from(target), target)
    })
}

/// The targets' scores and the others'.
pub(super) fn generate_classes(count: usize) -> [Vec<f64>; 2] {
    [true, false].map(|class| {
        generate_trials(count).filter(|trial| trial.1 == class).map(|trial| trial.0).collect()
    })
}

fn time_in_memory(directory: &Path, repeats: u32) -> Result<Measurement> {
    let classes = generate_classes(TRIAL_COUNT);
    write_npy(directory.join("targets.npy"), &aview1(&classes[0]))?;
    write_npy(directory.join("non_targets.npy"), &aview1(&classes[1]))?;
    let (seconds, eer) = time_fastest_on(&classes, repeats, |[targets, non_targets]| {
        Ok(Scores::new(targets, non_targets)?.eer())
    })?;
    Ok(Measurement { seconds, output: array![eer] })
}

fn time_from_text(directory: &Path, repeats: u32) -> Result<Measurement> {
    let mut file = BufWriter::new(File::create(directory.join("scores"))?);
    for (score, target) in generate_trials(TRIAL_COUNT) {
        writeln!(file, "{score:.6} {}", if target { "target" } else { "nontarget" })?;
    }
    file.flush()?;
    let (seconds, eer) = time_fastest(repeats, || process::compute_eer(directory, &["scores"]))?;
    Ok(Measurement { seconds, output: array![eer] })
}
