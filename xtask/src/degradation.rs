//! Random degradations. Every recording that passes through one shares its room, noise or codec.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use voxver::audio::Audio;
use voxver::dsp::augment::{self, Colour};

use crate::sounds::{self, SAMPLE_RATE, Sounds};
use crate::speech;

pub(crate) enum Degradation {
    /// The sound, and the SNR in dB.
    Background(Vec<f32>, f64),
    /// Each recording gets another of the sounds.
    ChangingNoise(Vec<Vec<f32>>, f64),
    /// The recordings get the impulse responses in turn.
    Rooms(Vec<Vec<f32>>),
    /// The depth in dB, and the seed.
    Equaliser(f64, u64),
    /// As a fraction of the peak.
    Clipping(f32),
    SampleRate(u32),
    Landline,
    Mobile,
    /// The file extension, and ffmpeg's arguments.
    Codec(&'static str, String),
}

impl Degradation {
    pub(crate) const KIND_COUNT: usize = 13;

    pub(crate) fn draw(kind: usize, sounds: &Sounds, rng: &mut ChaCha8Rng) -> Result<Self> {
        let draw_file = |paths: &[PathBuf], rng: &mut ChaCha8Rng| {
            sounds::read_trimmed_samples(paths.choose(rng).context("there are no sounds")?)
        };
        Ok(match kind {
            0 => Self::Background(draw_file(&sounds.noises, rng)?, rng.random_range(3.0..25.0)),
            1 => {
                let noises =
                    (0..16).map(|_| draw_file(&sounds.noises, rng)).collect::<Result<_>>()?;
                Self::ChangingNoise(noises, rng.random_range(0.0..20.0))
            }
            2 => Self::Background(sounds::synthesise_hum(rng), rng.random_range(5.0..25.0)),
            3 => Self::Background(sounds::synthesise_music(rng), rng.random_range(5.0..25.0)),
            4 => {
                let mut noise = sounds::synthesise_tones(&[200.0], 1, 0.0, 0.0, 5.0);
                augment::add_noise(&mut noise, SAMPLE_RATE, -60.0, Colour::Random, rng.random())?;
                Self::Background(noise, rng.random_range(3.0..25.0))
            }
            5 => Self::Rooms(vec![draw_file(&sounds.impulse_responses, rng)?]),
            6 => {
                let (seconds, direct_db) =
                    (rng.random_range(0.3..2.0), rng.random_range(-10.0..5.0));
                Self::Rooms(vec![sounds::synthesise_room(seconds, direct_db, rng)?])
            }
            7 => Self::Equaliser(rng.random_range(6.0..25.0), rng.random()),
            8 => Self::Clipping(rng.random_range(0.03..0.3)),
            9 => Self::SampleRate(
                *[6400, 7000, 8000, 11_025, 12_000].choose(rng).expect("there are rates"),
            ),
            10 => Self::Landline,
            11 => Self::Mobile,
            _ => {
                let codecs = [
                    ("mp3", 8000, 8),
                    ("mp3", 16_000, 16),
                    ("mp3", 8000, 16),
                    ("opus", 16_000, 6),
                    ("opus", 16_000, 10),
                    ("m4a", 16_000, 12),
                ];
                let &(extension, rate, kilobits) = codecs.choose(rng).expect("there are codecs");
                Self::Codec(extension, format!("-ar {rate} -b:a {kilobits}k"))
            }
        })
    }

    /// The recordings keep their lengths, at 16 kHz.
    pub(crate) fn apply(&self, recordings: &mut [Vec<f32>], rng: &mut ChaCha8Rng) -> Result<()> {
        if let Self::Codec(extension, arguments) = self {
            return transcode(recordings, extension, arguments);
        }
        for (index, samples) in recordings.iter_mut().enumerate() {
            let mut add_background = |sound: &[f32], snr_db, rng: &mut ChaCha8Rng| {
                let (head, tail) = sound.split_at(rng.random_range(0..=sound.len()));
                augment::add_recorded_noise(samples, SAMPLE_RATE, snr_db, &[tail, head].concat())
            };
            match self {
                Self::Background(sound, snr_db) => add_background(sound, *snr_db, rng)?,
                Self::ChangingNoise(sounds, snr_db) => {
                    add_background(sounds.choose(rng).expect("there are sounds"), *snr_db, rng)?;
                }
                Self::Rooms(responses) => {
                    augment::apply_impulse_response(samples, &responses[index % responses.len()])?;
                }
                Self::Equaliser(depth_db, seed) => {
                    augment::equalise(samples, SAMPLE_RATE, *depth_db, *seed)?;
                }
                Self::Clipping(fraction) => {
                    let limit =
                        fraction * samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak));
                    samples.iter_mut().for_each(|sample| *sample = sample.clamp(-limit, limit));
                }
                Self::SampleRate(rate) => process_at_rate(samples, *rate, |_| Ok(()))?,
                Self::Landline => {
                    process_at_rate(samples, 8000, |samples| augment::telephone(samples, 8000))?;
                }
                Self::Mobile => process_at_rate(samples, 8000, augment::transcode_gsm)?,
                Self::Codec(..) => {}
            }
        }
        Ok(())
    }
}

fn process_at_rate(
    samples: &mut Vec<f32>,
    rate: u32,
    process: impl Fn(&mut [f32]) -> Result<(), voxver::dsp::Error>,
) -> Result<()> {
    let mut resampled = Audio::new(samples.clone(), SAMPLE_RATE)?.resampled(rate)?.into_samples();
    process(&mut resampled)?;
    *samples = Audio::new(resampled, rate)?.resampled(SAMPLE_RATE)?.into_samples();
    Ok(())
}

/// The recordings are joined, since starting ffmpeg takes longer than coding one.
fn transcode(recordings: &mut [Vec<f32>], extension: &str, arguments: &str) -> Result<()> {
    let directory = tempfile::tempdir()?;
    let [input, output] = ["input.wav".to_owned(), format!("output.{extension}")]
        .map(|name| directory.path().join(name));
    let scaled = recordings.iter().flat_map(|samples| {
        let peak = samples.iter().fold(f32::MIN_POSITIVE, |peak, sample| sample.abs().max(peak));
        samples.iter().map(move |sample| sample / peak / 2.0)
    });
    speech::write_samples(&input, &Vec::from_iter(scaled), SAMPLE_RATE)?;
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg
        .args(["-nostdin", "-v", "error", "-i"])
        .arg(&input)
        .args(arguments.split(' '))
        .arg(&output);
    ensure!(
        ffmpeg.status().context("cannot run ffmpeg")?.success(),
        "ffmpeg cannot write {extension} with `{arguments}`"
    );
    let decoded = sounds::read_samples(&output)?;
    recordings.iter_mut().flatten().zip(decoded).for_each(|(sample, value)| *sample = value);
    Ok(())
}
