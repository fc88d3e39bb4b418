//! The conditions that decisions are measured in. Policies are fitted on none of their speakers,
//! noises or rooms.

use std::path::Path;

use anyhow::{Result, bail};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use voxver::audio::Audio;
use voxver_corpus::{Content, ReadOptions};

use super::protocol::Protocol;
use crate::degradation::Degradation;
use crate::sounds::{self, SAMPLE_RATE};

pub(super) const NAMES: [&str; 19] = [
    "clean",
    "short",
    "noise",
    "room",
    "mobile",
    "calls",
    "shared-hum",
    "shared-music",
    "shared-noise",
    "shared-hall",
    "shared-lowpass",
    "shared-mp3",
    "shared-6khz",
    "an4-2",
    "an4-8",
    "an4-36",
    "speechocean762-2",
    "speechocean762-8",
    "speechocean762-60",
];

/// `name` is one of [`NAMES`]. A corpus's name is followed by the seconds of a test.
pub(super) fn create_protocol(name: &str, data: &Path) -> Result<Protocol> {
    let (field, rng) = (data.join("field"), &mut ChaCha8Rng::seed_from_u64(0));
    if name == "calls" {
        return Protocol::read(&field.join(name), &ReadOptions::default());
    } else if let Some((corpus @ ("an4" | "speechocean762"), seconds)) = name.split_once('-') {
        return Protocol::cut_joined_files(&data.join(corpus), seconds.parse()?);
    }
    let mut protocol = Protocol::read(&field.join("dev-clean"), &ReadOptions::default())?;
    for degradation in list_degradations(name, &field, rng)? {
        if name.starts_with("shared-") {
            protocol.degrade_enrollments(&degradation, rng)?;
        }
        protocol.degrade_tests(&degradation, rng)?;
    }
    for test in protocol.tests.iter_mut().filter(|_| name == "short") {
        let samples = test.audio.samples();
        test.audio = Audio::new(samples[..samples.len() / 2].to_vec(), SAMPLE_RATE)?;
    }
    Ok(protocol)
}

pub(super) fn list_degradations(
    name: &str,
    field: &Path,
    rng: &mut ChaCha8Rng,
) -> Result<Vec<Degradation>> {
    let read_sounds = |list: &str| -> Result<Vec<Vec<f32>>> {
        let files = ReadOptions::default().read(&field.join(list), Content::Audio)?;
        files
            .iter()
            .filter_map(|file| file.recording.path())
            .map(sounds::read_trimmed_samples)
            .try_collect()
    };
    Ok(match name {
        "clean" | "short" => Vec::new(),
        "noise" => vec![Degradation::ChangingNoise(read_sounds("noises.csv")?, 5.0)],
        "room" => vec![
            Degradation::Rooms(read_sounds("rooms.csv")?),
            Degradation::ChangingNoise(read_sounds("noises.csv")?, 15.0),
        ],
        "mobile" => vec![Degradation::Mobile],
        "shared-hum" => {
            vec![Degradation::Background(sounds::synthesise_tones(&[50.0], 8, 1.0, 0.0, 1.0), 15.0)]
        }
        "shared-music" => {
            let synthesise_chord = |_| {
                let notes =
                    [(); 3].map(|()| 110.0 * (f64::from(rng.random_range(0..30)) / 12.0).exp2());
                sounds::synthesise_tones(&notes, 8, 1.0, 0.0, 0.375)
            };
            vec![Degradation::Background((0..16).flat_map(synthesise_chord).collect(), 10.0)]
        }
        "shared-noise" => {
            let measure_steadiness = |noise: &Vec<f32>| {
                let levels =
                    noise.iter().map(|sample| sample.abs()).sorted_by(f32::total_cmp).collect_vec();
                levels[levels.len() / 4] / levels[levels.len() - 1]
            };
            let noises = read_sounds("noises.csv")?.into_iter();
            let machine = noises.max_by(|left, right| {
                measure_steadiness(left).total_cmp(&measure_steadiness(right))
            });
            Vec::from_iter(machine.map(|noise| Degradation::Background(noise, 10.0)))
        }
        "shared-hall" => vec![Degradation::Rooms(vec![sounds::synthesise_room(1.2, -3.5, rng)?])],
        "shared-lowpass" => vec![Degradation::SampleRate(4000)],
        "shared-mp3" => vec![Degradation::Codec("mp3", "-b:a 8k".to_owned())],
        "shared-6khz" => vec![Degradation::SampleRate(6000)],
        _ => bail!("unknown condition `{name}`"),
    })
}
