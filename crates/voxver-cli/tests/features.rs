//! `voxver features` through the real binary.

use std::fs;

use assert_cmd::Command;
use assert_cmd::cargo::cargo_bin_cmd;
use hound::{SampleFormat, WavSpec, WavWriter};
use ndarray::Array2;
use tempfile::TempDir;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/dsp");

/// A directory that holds `a.wav`, whose first channel is the fixtures' signal, and any other
/// silent.
struct TestWorkspace(TempDir);

impl TestWorkspace {
    fn new(channels: u16, sample_rate: u32) -> Self {
        let directory = TempDir::new().unwrap();
        let spec = WavSpec {
            channels,
            sample_rate,
            bits_per_sample: 16,
            sample_format: SampleFormat::Int,
        };
        let mut wav = WavWriter::create(directory.path().join("a.wav"), spec).unwrap();
        for &bytes in fs::read(format!("{FIXTURES}/signal.s16")).unwrap().as_chunks().0 {
            wav.write_sample(i16::from_le_bytes(bytes)).unwrap();
            (1..channels).for_each(|_| wav.write_sample(0).unwrap());
        }
        wav.finalize().unwrap();
        Self(directory)
    }

    fn create_command(&self, arguments: &str) -> Command {
        let mut command = cargo_bin_cmd!("voxver");
        command.current_dir(self.0.path()).arg("features").args(arguments.split(' '));
        command.write_stdin(self.read("a.wav"));
        command
    }

    fn extract_features(&self, arguments: &str) -> Array2<f32> {
        self.create_command(arguments).args(["--out", "a.npy"]).assert().success().stdout("");
        ndarray_npy::read_npy(self.0.path().join("a.npy")).unwrap()
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }
}

#[test]
fn features_match_sptk_and_kaldi() {
    let wideband_options =
        "--kind fbank --set sample_rate=22050 --set bands=80 --set front_end.window=hann";
    for (options, rate, fixture, shape) in [
        ("--kind lpcc", 16_000, "lpcc-default", (21, 16)),
        ("--kind mfcc", 16_000, "mfcc-default", (21, 13)),
        ("--kind fbank", 16_000, "fbank-default", (21, 23)),
        (wideband_options, 22_050, "fbank-wide", (14, 80)),
    ] {
        let actual = TestWorkspace::new(1, rate).extract_features(&format!("a.wav {options}"));
        assert_eq!(actual.dim(), shape);
        let expected = fs::read_to_string(format!("{FIXTURES}/{fixture}.txt")).unwrap();
        for (actual, expected) in actual.iter().zip(expected.split_whitespace()) {
            // Kaldi works in f32 throughout.
            assert!((actual - expected.parse::<f32>().unwrap()).abs() < 1e-3, "{fixture}");
        }
    }
}

#[test]
fn features_reads_standard_input_and_selected_channel() {
    let (mono, stereo) = (TestWorkspace::new(1, 16_000), TestWorkspace::new(2, 16_000));
    assert_eq!(
        stereo.extract_features("- --kind lpcc"),
        mono.extract_features("a.wav --kind lpcc")
    );
    assert_eq!(
        stereo.extract_features("a.wav --kind lpcc --channel 1"),
        Array2::<f32>::zeros((21, 16))
    );
}

#[test]
fn features_writes_dash_to_standard_output() {
    let scratch = TestWorkspace::new(1, 16_000);
    scratch.extract_features("a.wav --kind lpcc");
    scratch.create_command("a.wav --kind lpcc --out -").assert().stdout(scratch.read("a.npy"));
}

#[test]
fn features_resamples_other_rates() {
    let options = "a.wav --kind mfcc --set deltas=true --set second_deltas=true";
    assert_eq!(TestWorkspace::new(1, 8000).extract_features(options).dim(), (43, 39));
}

#[test]
fn features_error_names_cause_and_preserves_files() {
    let scratch = TestWorkspace::new(1, 16_000);
    scratch.extract_features("a.wav --kind mfcc");
    let original_contents = ["a.wav", "a.npy"].map(|name| scratch.read(name));
    for (arguments, cause) in [
        ("a.wav --out a.npy --set bnads=40", "did you mean `bands`"),
        ("a.wav --out a.npy --set bands=200", "every band has a bin"),
        ("a.wav --out a.npy --set fft_size=256", "400 samples in a frame"),
        ("a.wav --out a.npy --set kind=lpcc", "conflicts with --kind"),
        ("b.wav --out a.npy", "b.wav"),
        ("a.wav --out ./a.wav", "is also an input (a.wav)"),
        ("a.wav --out missing/a.npy", "cannot write missing/a.npy"),
    ] {
        let run = scratch.create_command(arguments).args(["--kind", "mfcc"]).assert().code(2);
        let message = String::from_utf8_lossy(&run.get_output().stderr);
        assert!(message.contains(cause), "{message}");
        assert_eq!(["a.wav", "a.npy"].map(|name| scratch.read(name)), original_contents);
    }
}
