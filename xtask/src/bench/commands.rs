//! Whole commands, from the start of the process to its exit.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ndarray::array;
use rayon::prelude::*;

use super::args::Args;
use super::job::{Job, Measurement};
use super::peer::Peer;
use super::process;
use super::process::run_voxver;
use super::timing::time_fastest;
use super::tolerance::Tolerance;
use crate::speech;

const MAP_PEERS: &[Peer] = &[
    Peer::new("librosa + scikit-learn MAP", "librosa", "sklearn_map.py"),
    Peer::new("the same on the best five", "librosa", "sklearn_map_best.py"),
];

pub(super) fn list_jobs(args: &Args) -> Result<Vec<Job>> {
    let mut jobs = vec![
        Job::without_peers("Command: verify 3.5 s", |directory, repeats| {
            speech::write(&directory.join("enroll.wav"), 0, 0, 20.0)?;
            speech::write(&directory.join("test.wav"), 0, 1, 3.5)?;
            run_voxver(
                directory,
                &["enroll", "--store=db", "--system=gmm-ubm", "me", "enroll.wav"],
            )?;
            time_command(
                directory,
                repeats,
                &["verify", "--store=db", "--false-accept=0.2", "me", "test.wav"],
            )
        }),
        Job::without_peers("Command: score 10,000 files of 0.5 s", |directory, repeats| {
            time_scoring(directory, repeats, 10_000, 0.5)
        }),
        Job::without_peers("Command: score 1 file of 5,000 s", |directory, repeats| {
            time_scoring(directory, repeats, 1, 5000.0)
        }),
    ];
    if let Some(protocol) = &args.protocol {
        let paths = [protocol.canonicalize()?, args.root.canonicalize()?];
        jobs.push(Job {
            name: "Command: enroll and score a protocol".into(),
            workload: Box::new(move |directory, repeats| {
                score_protocol(&paths, directory, repeats)
            }),
            peers: MAP_PEERS,
            // The systems differ, so all that they share is an EER of a few percent.
            tolerance: Tolerance::Within(0.05),
        });
    }
    Ok(jobs)
}

fn time_command(directory: &Path, repeats: u32, arguments: &[&str]) -> Result<f64> {
    Ok(time_fastest(repeats, || run_voxver(directory, arguments))?.0)
}

/// Scores `test_count` files of `seconds` each against ten speakers.
fn time_scoring(directory: &Path, repeats: u32, test_count: u64, seconds: f64) -> Result<f64> {
    (0..10).try_for_each(|voice| {
        speech::write(&directory.join(format!("enroll/{voice}/0.wav")), voice, 0, 10.0)
    })?;
    let write_test = |take| {
        speech::write(&directory.join(format!("test/{take}.wav")), take % 10, take + 1, seconds)
    };
    (0..test_count).into_par_iter().try_for_each(write_test)?;
    time_command(
        directory,
        repeats,
        &["score", "--system=gmm-ubm", "--enroll=enroll", "--test=test"],
    )
}

fn score_protocol(paths: &[PathBuf; 2], directory: &Path, repeats: u32) -> Result<Measurement> {
    fs::write(directory.join("settings.json"), serde_json::to_string(paths)?)?;
    let [protocol, root] = paths;
    let root = format!("--root={}", root.display());
    let arguments =
        ["score", "--system=gmm-ubm", "--enroll=enroll", "--test=test", "--trials=trials", &root];
    let (seconds, scores) = time_fastest(repeats, || run_voxver(protocol, &arguments))?;
    fs::write(directory.join("scores"), scores)?;
    let trials = format!("--trials={}", protocol.join("trials").display());
    Ok(Measurement {
        seconds,
        output: array![process::compute_eer(directory, &["scores", &trials])?],
    })
}
