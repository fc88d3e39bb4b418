//! Synthetic recordings for benchmarks and checks.

use std::path::Path;

use anyhow::Result;
use voxver::dsp::synth::{Sex, Voice};

const RATE: u32 = 16_000;

/// Writes a synthetic voice's take as a 16-bit WAV file, and its directory if necessary.
pub(crate) fn write(path: &Path, voice: u64, take: u64, seconds: f64) -> Result<()> {
    let sex = if voice.is_multiple_of(2) { Sex::Female } else { Sex::Male };
    write_samples(path, &Voice::new(voice, sex).speak(take, seconds, RATE), RATE)
}

/// Writes a 16-bit WAV file, and its directory if necessary.
pub(crate) fn write_samples(path: &Path, samples: &[f32], sample_rate: u32) -> Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    let sample_format = hound::SampleFormat::Int;
    let spec = hound::WavSpec { channels: 1, sample_rate, bits_per_sample: 16, sample_format };
    let mut writer = hound::WavWriter::create(path, spec)?;
    for sample in samples {
        writer.write_sample((sample * 32768.0) as i16)?;
    }
    Ok(writer.finalize()?)
}
