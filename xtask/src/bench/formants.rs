//! The formant tracking jobs.

use std::path::Path;

use anyhow::Result;
use ndarray::{Array1, arr0, aview1};
use ndarray_npy::write_npy;
use voxver::dsp::FormantTracker;
use voxver::dsp::synth::{Sex, Voice};

use super::job::{Job, Measurement};
use super::peer::Peer;
use super::timing::time_fastest;
use super::tolerance::Tolerance;

const PEERS: &[Peer] = &[Peer::new("Praat Burg", "parselmouth", "praat_formants.py")];

pub(super) fn list_jobs() -> impl Iterator<Item = Job> {
    [(60.0, 16_000), (60.0, 44_100), (2.0, 16_000)].into_iter().map(|(seconds, rate)| Job {
        name: format!("Formant tracks, {seconds} s at {rate} Hz"),
        workload: Box::new(move |directory, repeats| {
            time_tracking(seconds, rate, directory, repeats)
        }),
        peers: PEERS,
        // The methods differ, so they agree only as far as two correct results do: within 10%.
        tolerance: Tolerance::Within(0.1),
    })
}

/// Tracks a female synthetic voice, which suits the peer's default ceiling. The output is the log
/// of the median of each of F1 to F3, over the frames where we find all three.
fn time_tracking(seconds: f64, rate: u32, directory: &Path, repeats: u32) -> Result<Measurement> {
    let samples = Voice::new(0, Sex::Female).speak(0, seconds, rate);
    let tracker = FormantTracker::default();
    let (seconds, mut frames) = time_fastest(repeats, || Ok(tracker.track(&samples, rate)?))?;
    frames.retain(|frame| frame.formants[..3].iter().all(Option::is_some));

    write_npy(directory.join("samples.npy"), &aview1(&samples))?;
    write_npy(directory.join("rate.npy"), &arr0(rate))?;
    write_npy(
        directory.join("times.npy"),
        &Array1::from_iter(frames.iter().map(|frame| frame.time)),
    )?;

    let log_median = |number: usize| {
        let track = frames.iter().filter_map(|frame| frame.formants[number]);
        let mut track: Vec<f64> = track.map(|formant| formant.frequency.into()).collect();
        track.sort_by(f64::total_cmp);
        track.get(track.len() / 2).map_or(f64::NAN, |median| median.ln())
    };
    Ok(Measurement { seconds, output: (0..3).map(log_median).collect() })
}
