//! Frames to train mixtures on.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use ndarray::{Array2, Axis};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use voxver::dsp::FrontEnd;
use voxver_corpus::ReadOptions;
use voxver_experiment::read_labelled_audio;

/// Clusters that overlap so much that no posterior is tiny. Tiny ones slow the peers, and not us,
/// so this is their best case.
pub(super) fn generate_random(count: usize, dimension: usize) -> Array2<f32> {
    const CLUSTER_COUNT: usize = 100;
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut sample_normal = |rows| {
        Array2::from_shape_simple_fn((rows, dimension), || rng.sample::<f32, _>(StandardNormal))
    };
    let centres = sample_normal(CLUSTER_COUNT) * 0.5;
    let mut frames = sample_normal(count);
    for mut frame in frames.outer_iter_mut() {
        frame += &centres.row(rng.random_range(0..CLUSTER_COUNT));
    }
    frames
}

/// Zhang and Zhu's features of a corpus, with little more than a thirtieth from each speaker. The
/// columns are standardised, so that one tolerance serves them all.
pub(super) fn extract_from_speech(directory: &Path, count: usize) -> Result<Array2<f32>> {
    let front_end = FrontEnd::default();
    let mut frame_counts = HashMap::<String, usize>::new();
    let mut frames = Array2::zeros((0, front_end.dimension()));
    let mut recordings = read_labelled_audio(directory, &ReadOptions::default(), &|_| {})?;
    while frames.nrows() < count {
        let describe_shortage =
            || format!("{} has too few speakers, or too little speech", directory.display());
        let (speaker, audio) = recordings.next().with_context(describe_shortage)?;
        let frame_count = frame_counts.entry(speaker).or_default();
        if *frame_count < count / 30 {
            let features = front_end.features(audio.resampled(front_end.sample_rate)?.samples())?;
            *frame_count += features.nrows();
            frames.append(Axis(0), features.view())?;
        }
    }
    frames.slice_axis_inplace(Axis(0), (..count).into());
    let mean = frames.sum_axis(Axis(0)) / count as f32;
    Ok((&frames - mean) / frames.std_axis(Axis(0), 0.0))
}
