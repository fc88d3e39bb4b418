//! Recorded and synthetic noises and rooms.

use std::f64::consts::TAU;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use voxver_corpus::list_audio_files;

pub(crate) const SAMPLE_RATE: u32 = 16_000;
/// ESC-50's categories from this one to the next ten are human sounds.
const FIRST_HUMAN_CATEGORY: u32 = 20;

/// For calibration: none is among those that the field protocols test on.
pub(crate) struct Sounds {
    pub(crate) noises: Vec<PathBuf>,
    pub(crate) impulse_responses: Vec<PathBuf>,
}

impl Sounds {
    /// The clips of ESC-50's first three folds whose sources are CC0 or CC BY, and the third and
    /// fourth of every four rooms.
    pub(crate) fn list(data: &Path) -> Result<Self> {
        let licence_path = data.join("esc-50/LICENSE");
        let licences = fs::read_to_string(&licence_path)
            .with_context(|| licence_path.display().to_string())?;
        let is_usable = |path: &PathBuf| {
            let name = path.file_stem().and_then(|stem| stem.to_str()?.rsplit_once('-'));
            name.is_some_and(|(clip, category)| {
                let line = licences.lines().find(|line| line.starts_with(&format!("- [{clip}.")));
                clip.starts_with(['1', '2', '3'])
                    && category
                        .parse::<u32>()
                        .is_ok_and(|category| category / 10 != FIRST_HUMAN_CATEGORY / 10)
                    && line.is_some_and(|line| line.ends_with("[CC0]") || line.ends_with("[CC-BY]"))
            })
        };
        let rooms =
            list_audio_files(&data.join("impulse-responses"))?.into_iter().sorted().enumerate();
        Ok(Self {
            noises: list_audio_files(&data.join("esc-50/audio"))?
                .into_iter()
                .filter(is_usable)
                .collect(),
            impulse_responses: rooms
                .filter(|(index, _)| index % 4 >= 2)
                .map(|(_, path)| path)
                .collect(),
        })
    }
}

pub(crate) fn read_samples(path: &Path) -> Result<Vec<f32>> {
    Ok(voxver::audio::read(path)?.resampled(SAMPLE_RATE)?.into_samples())
}

/// Without the digital silence that pads a short clip.
pub(crate) fn read_trimmed_samples(path: &Path) -> Result<Vec<f32>> {
    let mut samples = read_samples(path)?;
    samples.truncate(
        samples.iter().rposition(|sample| sample.abs() > 1e-4).map_or(0, |index| index + 1),
    );
    Ok(samples)
}

/// An impulse response with an RT60 of `seconds`, whose direct sound is `direct_db` above the rest.
pub(crate) fn synthesise_room(
    seconds: f64,
    direct_db: f64,
    rng: &mut ChaCha8Rng,
) -> Result<Vec<f32>> {
    let mut response = vec![0.0; 2 * SAMPLE_RATE as usize];
    response[0] = 1.0;
    voxver::dsp::augment::reverberate(
        &mut response,
        SAMPLE_RATE,
        seconds,
        direct_db,
        rng.random(),
    )?;
    Ok(response)
}

/// A second of hum or buzz, with a random fundamental and spectral slope.
pub(crate) fn synthesise_hum(rng: &mut ChaCha8Rng) -> Vec<f32> {
    let fundamental_hz = f64::from(rng.random_range(40..400_u32));
    synthesise_tones(
        &[fundamental_hz],
        rng.random_range(3..30),
        rng.random_range(0.5..1.5),
        0.0,
        1.0,
    )
}

/// A tune of chords, with a random tempo, timbre and decay.
pub(crate) fn synthesise_music(rng: &mut ChaCha8Rng) -> Vec<f32> {
    let (seconds, voice_count) = (rng.random_range(0.15..0.8), rng.random_range(1..5));
    let (harmonic_count, slope) = (rng.random_range(3..14), rng.random_range(0.6..1.8));
    let decay = if rng.random() { 0.0 } else { rng.random_range(1.0..6.0) };
    let synthesise_chord = |_| {
        let notes = Vec::from_iter(
            (0..voice_count).map(|_| 98.0 * (f64::from(rng.random_range(0..36)) / 12.0).exp2()),
        );
        synthesise_tones(&notes, harmonic_count, slope, decay, seconds)
    };
    (0..20).flat_map(synthesise_chord).collect()
}

/// Each harmonic has the amplitude 1 / order^`slope`, and falls by `decay` nepers a second.
pub(crate) fn synthesise_tones(
    fundamentals_hz: &[f64],
    harmonic_count: u32,
    slope: f64,
    decay: f64,
    seconds: f64,
) -> Vec<f32> {
    let rate = f64::from(SAMPLE_RATE);
    let partials = fundamentals_hz.iter().cartesian_product((1..=harmonic_count).map(f64::from));
    let partials = partials.map(|(fundamental, order)| (fundamental * order, order.powf(-slope)));
    let partials = partials.filter(|&(frequency, _)| frequency < rate / 2.0).collect_vec();
    let compute_sample = |index: u32| {
        let time = f64::from(index) / rate;
        let sum: f64 = partials
            .iter()
            .map(|(frequency, amplitude)| amplitude * (TAU * frequency * time).sin())
            .sum();
        (0.05 * sum * (-decay * time).exp()) as f32
    };
    (0..(seconds * rate) as u32).map(compute_sample).collect()
}
