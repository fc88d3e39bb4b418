//! The components that no peer has in the same form, each on a tiny input and on a large one.

use anyhow::Result;
use itertools::iproduct;
use ndarray::Axis;
use voxver::eval::{Bootstrap, Calibration, SpeakerTrial};
use voxver::gmm::{SessionTraining, Training};

use super::evaluation::{generate_classes, generate_trials};
use super::frames;
use super::job::Job;
use super::process::run_voxver;
use super::timing::time_fastest;

/// Takes a size and the repeats, and gives seconds.
type TimeComponent = fn(usize, u32) -> Result<f64>;

pub(super) fn list_jobs() -> impl Iterator<Item = Job> {
    let components: [(&str, [usize; 2], TimeComponent); 6] = [
        ("frames: k-means, 100 centres", [1000, 1_000_000], time_k_means),
        ("frames: MAP, 512 components", [1000, 1_000_000], time_adaptation),
        ("recordings: session subspace, 256 components", [40, 4000], time_subspace),
        ("trials: bootstrap of the EER", [1000, 1_000_000], time_bootstrap),
        ("trials: calibration", [1000, 1_000_000], time_calibration),
        ("simulated patterns each: experiment and report", [20, 2000], time_simulation),
    ];
    iproduct!(components, 0..2).map(|((name, sizes, time_component), size_index)| {
        let size = sizes[size_index];
        Job::without_peers(&format!("Part: {size} {name}"), move |_, repeats| {
            time_component(size, repeats)
        })
    })
}

fn create_training(components: usize) -> Training {
    Training { components, iterations: 0, ..Training::default() }
}

fn time_k_means(count: usize, repeats: u32) -> Result<f64> {
    let frames = frames::generate_random(count, 39);
    Ok(time_fastest(repeats, || Ok(create_training(100).fit(&[frames.view()])?))?.0)
}

fn time_adaptation(count: usize, repeats: u32) -> Result<f64> {
    let ubm = create_training(512).fit(&[frames::generate_random(20_000, 39).view()])?.mixture;
    let frames = frames::generate_random(count, 39);
    let adapt_model = || Ok(ubm.adapt_means(&ubm.statistics(&[frames.view()])?, 16.0)?);
    Ok(time_fastest(repeats, adapt_model)?.0)
}

fn time_subspace(recordings: usize, repeats: u32) -> Result<f64> {
    let ubm = create_training(256).fit(&[frames::generate_random(20_000, 39).view()])?.mixture;
    let compute_centred_statistics = |frames| ubm.centred_statistics(&[frames]);
    let frames = frames::generate_random(recordings * 300, 39);
    let statistics = frames
        .axis_chunks_iter(Axis(0), 300)
        .map(compute_centred_statistics)
        .collect::<Result<Vec<_>, _>>()?;
    let speakers: Vec<_> = statistics.chunks(10).map(<[_]>::to_vec).collect();
    Ok(time_fastest(repeats, || Ok(SessionTraining::default().fit(&speakers, 6.0)?))?.0)
}

fn time_bootstrap(count: usize, repeats: u32) -> Result<f64> {
    let create_trial = |(index, (score, target)): (usize, (f64, bool))| {
        let enrolled_index = index % 50;
        let test = if target { enrolled_index } else { (enrolled_index + 1 + index % 49) % 50 };
        (score, SpeakerTrial { enrolled: enrolled_index, test, target })
    };
    let (scores, trials): (Vec<_>, Vec<_>) =
        generate_trials(count).enumerate().map(create_trial).unzip();
    let compute_intervals =
        || Ok(Bootstrap::default().intervals(&trials, &scores, &[&|scores| Ok(scores.eer())])?);
    Ok(time_fastest(repeats, compute_intervals)?.0)
}

fn time_calibration(count: usize, repeats: u32) -> Result<f64> {
    let [targets, non_targets] = generate_classes(count);
    Ok(time_fastest(repeats, || Ok(Calibration::fit(&targets, &non_targets, 0.5)?))?.0)
}

fn time_simulation(patterns: usize, repeats: u32) -> Result<f64> {
    let directory = tempfile::tempdir()?;
    let config =
        format!("data.simulation.patterns = {patterns}\nprotocol.enroll_files = 12\n[attempts]");
    std::fs::write(directory.path().join("x.toml"), config)?;
    Ok(time_fastest(repeats, || run_voxver(directory.path(), &["run", "x.toml"]))?.0)
}
