//! The feature jobs.

use std::path::Path;

use anyhow::Result;
use ndarray::aview1;
use ndarray_npy::write_npy;
use voxver::dsp::synth::{Sex, Voice};
use voxver::dsp::{C0, FrontEnd, Kind};

use super::job::{Job, Measurement};
use super::peer::Peer;
use super::timing::time_fastest;
use super::tolerance::Tolerance;

const SECONDS: f64 = 60.0;

const MEL_PEERS: &[Peer] = &[
    Peer::new("librosa", "librosa", "librosa_mel.py"),
    Peer::new("kaldi-native-fbank", "kaldi_native_fbank", "native_fbank.py"),
    Peer::new("Kaldi", "compute-mfcc-feats", "kaldi_mel.py"),
];
const LPCC_PEERS: &[Peer] = &[Peer::new("SPTK", "sptk", "sptk_lpcc.py")];

pub(super) fn list_jobs() -> impl Iterator<Item = Job> {
    // Settings that every peer has. librosa has neither Kaldi's energy nor its lifter, and SPTK
    // does not pre-emphasise within a frame.
    let mfcc = FrontEnd { c0: C0::Cepstrum, lifter: 0.0, ..FrontEnd::plain(Kind::Mfcc) };
    let lpcc = FrontEnd { pre_emphasis: 0.0, ..FrontEnd::plain(Kind::Lpcc) };
    let jobs = [
        ("MFCC, 23 bands, 13 cepstra", mfcc, MEL_PEERS),
        ("Filter banks, 23 bands", FrontEnd::plain(Kind::Fbank), MEL_PEERS),
        ("LPCC, order 16", lpcc, LPCC_PEERS),
    ];
    jobs.into_iter().map(|(name, front_end, peers)| Job {
        name: name.to_owned(),
        workload: Box::new(move |directory, repeats| time_features(&front_end, directory, repeats)),
        peers,
        // An `f32` FFT resolves the weakest band of a frame no better.
        tolerance: Tolerance::Within(5e-3),
    })
}

fn time_features(front_end: &FrontEnd, directory: &Path, repeats: u32) -> Result<Measurement> {
    let samples = synthesise_speech();
    write_npy(directory.join("samples.npy"), &aview1(&samples))?;
    std::fs::write(directory.join("settings.json"), serde_json::to_string(front_end)?)?;
    let (seconds, features) = time_fastest(repeats, || Ok(front_end.features(&samples)?))?;
    Ok(Measurement { seconds, output: features.into_iter().map(f64::from).collect() })
}

/// It fits in 16 bits, and no frame of it has a mean, so peers that read only those or do not
/// remove one give the same values.
fn synthesise_speech() -> Vec<f32> {
    /// Divides both the length of a frame and the step.
    const BLOCK: usize = 80;
    let mut samples = Voice::new(0, Sex::Female).speak(0, SECONDS, 16_000);
    for block in samples.chunks_mut(BLOCK) {
        let mean = block.iter().sum::<f32>() / BLOCK as f32;
        block
            .iter_mut()
            .for_each(|sample| *sample = ((*sample - mean) * 32768.0).round() / 32768.0);
        block[0] -= block.iter().sum::<f32>();
    }
    samples
}
