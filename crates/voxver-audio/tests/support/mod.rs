//! Fixtures and signals for the tests.
#![allow(dead_code, reason = "each test binary uses a part")]

use std::cell::RefCell;
use std::f64::consts::TAU;
use std::path::PathBuf;
use std::sync::Once;
use std::{fs, io};

use voxver_audio::{Audio, Error, Reader};

pub(crate) fn get_fixture_path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../../fixtures/audio", name].iter().collect()
}

pub(crate) fn read_fixture(name: &str) -> Vec<u8> {
    fs::read(get_fixture_path(name)).unwrap()
}

/// The clip that every fixture holds, at 16 kHz, read without the crate.
pub(crate) fn load_reference() -> Vec<f32> {
    let file = read_fixture("reference.wav");
    file[44..]
        .as_chunks()
        .0
        .iter()
        .map(|&pair| f32::from(i16::from_le_bytes(pair)) / 32768.0)
        .collect()
}

thread_local! {
    static LOG: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Writes to the current thread's [`LOG`].
struct ThreadLog;

impl io::Write for ThreadLog {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.with_borrow_mut(|log| log.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Audio, Error> {
    // `tracing` caches whether an event has a subscriber, so one for a single thread misses events.
    static SUBSCRIBER: Once = Once::new();
    // `init` would also collect what the codecs write to the `log` crate.
    let subscriber = tracing_subscriber::fmt().with_writer(|| ThreadLog).finish();
    SUBSCRIBER.call_once(|| tracing::subscriber::set_global_default(subscriber).unwrap());
    LOG.take();
    Reader::default().decode(bytes)
}

/// The audio, and what was logged while decoding it.
pub(crate) fn decode_logged(bytes: &[u8]) -> (Audio, String) {
    (decode(bytes).unwrap(), String::from_utf8(LOG.take()).unwrap())
}

/// `bytes` with `patch` written at `offset`.
pub(crate) fn patch_bytes(mut bytes: Vec<u8>, offset: usize, patch: &[u8]) -> Vec<u8> {
    bytes[offset..][..patch.len()].copy_from_slice(patch);
    bytes
}

/// A WAV file with the plain 44-byte header.
pub(crate) fn build_wav(
    tag: u16,
    channels: u16,
    rate: u32,
    sample_bytes: u16,
    data: &[u8],
) -> Vec<u8> {
    let (len, block) = (data.len() as u32, channels * sample_bytes);
    [
        b"RIFF".as_slice(),
        &(len + 36).to_le_bytes(),
        b"WAVEfmt \x10\0\0\0",
        &tag.to_le_bytes(),
        &channels.to_le_bytes(),
        &rate.to_le_bytes(),
        &(rate * u32::from(block)).to_le_bytes(),
        &block.to_le_bytes(),
        &(8 * sample_bytes).to_le_bytes(),
        b"data",
        &len.to_le_bytes(),
        data,
    ]
    .concat()
}

pub(crate) fn build_float_wav(rate: u32, channels: &[&[f32]]) -> Vec<u8> {
    let samples =
        (0..channels[0].len()).flat_map(|n| channels.iter().map(move |channel| channel[n]));
    build_wav(
        3,
        channels.len() as u16,
        rate,
        4,
        &samples.flat_map(f32::to_le_bytes).collect::<Vec<_>>(),
    )
}

pub(crate) fn generate_tone(frequency_hz: f64, rate: u32, len: usize) -> Vec<f32> {
    (0..len).map(|n| (TAU * frequency_hz * n as f64 / f64::from(rate)).sin() as f32).collect()
}

/// White noise within ±1, from a linear congruential generator.
pub(crate) fn generate_noise(mut seed: u64, len: usize) -> Vec<f32> {
    let generate_sample = || {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 40) as f32 / (1 << 23) as f32 - 1.0
    };
    std::iter::repeat_with(generate_sample).take(len).collect()
}

/// The signal-to-noise ratio in dB, over the samples that both have.
pub(crate) fn compute_snr(actual: &[f32], expected: &[f32]) -> f32 {
    let error: f32 = actual.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    10.0 * (expected.iter().map(|sample| sample * sample).sum::<f32>() / error).log10()
}
