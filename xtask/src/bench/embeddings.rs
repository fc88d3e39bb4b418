//! The `campplus` jobs. They are listed only if its weights are installed.

use std::fs;
use std::path::Path;

use anyhow::Result;
use ndarray::Array1;
use rayon::prelude::*;
use serde_json::json;
use voxver::weights::{Hub, Weights};

use super::job::{Job, Measurement};
use super::peer::Peer;
use super::process::run_voxver;
use super::timing::time_fastest;
use super::tolerance::Tolerance;
use crate::speech;

const CLIP_SECONDS: f64 = 3.0;
const CLIP_COUNT: u64 = 300;
const PEERS: &[Peer] = &[Peer::new("sherpa-onnx", "sherpa_onnx", "sherpa_embedding.py")];

pub(super) fn list_jobs() -> Vec<Job> {
    let Some(network) = Hub::from_env().find(&Weights::CAMPPLUS) else { return Vec::new() };
    let create_job =
        |name: String, clip_count: u64, includes_loading: bool, command: &'static str| {
            let settings = json!({ "network": network, "includes_loading": includes_loading });
            let workload = move |directory: &Path, repeats| {
                fs::write(directory.join("settings.json"), settings.to_string())?;
                write_inputs(directory, clip_count)?;
                let arguments = Vec::from_iter(command.split(' '));
                let (seconds, _) = time_fastest(repeats, || run_voxver(directory, &arguments))?;
                Ok(Measurement { seconds, output: Array1::zeros(0) })
            };
            // The peer's front end differs, so its embeddings are not compared.
            Job {
                name: format!("CAM++: {name}"),
                workload: Box::new(workload),
                peers: PEERS,
                tolerance: Tolerance::Within(0.0),
            }
        };
    let many_clips = format!("embed {CLIP_COUNT} clips of {CLIP_SECONDS} s");
    vec![
        create_job(
            format!("verify {CLIP_SECONDS} s, from start to exit"),
            1,
            true,
            "verify --store=db me clips/0.wav",
        ),
        create_job("compare two such clips".to_owned(), 2, true, "compare clips/0.wav clips/1.wav"),
        create_job(many_clips.clone(), CLIP_COUNT, false, "embed clips --out=embeddings.npy"),
        create_job(
            format!("{many_clips}, without VAD"),
            CLIP_COUNT,
            false,
            "embed clips --out=embeddings.npy --vad=off",
        ),
    ]
}

/// One voice's clips, and a store in which it is enrolled.
fn write_inputs(directory: &Path, clip_count: u64) -> Result<()> {
    let write_clip = |take| {
        speech::write(&directory.join(format!("clips/{take}.wav")), 0, take + 1, CLIP_SECONDS)
    };
    (0..clip_count).into_par_iter().try_for_each(write_clip)?;
    speech::write(&directory.join("enroll.wav"), 0, 0, 20.0)?;
    run_voxver(directory, &["enroll", "--store=db", "--system=campplus", "me", "enroll.wav"])
        .map(drop)
}
