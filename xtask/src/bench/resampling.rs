//! The resampling jobs.

use std::f64::consts::TAU;
use std::path::Path;

use anyhow::Result;
use ndarray::{arr0, aview1};
use ndarray_npy::write_npy;
use voxver::audio::Audio;

use super::job::{Job, Measurement};
use super::peer::Peer;
use super::timing::time_fastest_on;
use super::tolerance::Tolerance;

const SECONDS: u32 = 60;
const PEERS: &[Peer] = &[Peer::new("soxr HQ", "soxr", "soxr_resample.py")];

pub(super) fn list_jobs() -> impl Iterator<Item = Job> {
    [44_100, 48_000].into_iter().map(|rate| Job {
        name: format!("Resampling {SECONDS} s, {rate} to 16000 Hz"),
        workload: Box::new(move |directory, repeats| time_resampling(rate, directory, repeats)),
        peers: PEERS,
        // The filters differ only near the band's edge, where the input has nothing.
        tolerance: Tolerance::Within(1e-4),
    })
}

fn time_resampling(rate: u32, directory: &Path, repeats: u32) -> Result<Measurement> {
    // A sweep up to 6 kHz, which fades in and out.
    let compute_sample = |index: u32| {
        let time = f64::from(index) / f64::from(rate);
        let progress = time / f64::from(SECONDS);
        ((TAU * 3000.0 * progress * time).sin() * (TAU / 2.0 * progress).sin()) as f32
    };
    let audio = Audio::new((0..SECONDS * rate).map(compute_sample).collect(), rate)?;
    write_npy(directory.join("samples.npy"), &aview1(audio.samples()))?;
    write_npy(directory.join("rate.npy"), &arr0(rate))?;
    let (seconds, audio) = time_fastest_on(&audio, repeats, |audio| Ok(audio.resampled(16_000)?))?;
    Ok(Measurement { seconds, output: audio.samples().iter().map(|&x| x.into()).collect() })
}
