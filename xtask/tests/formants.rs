//! `cargo xtask formants`, on references whose errors are known.

use std::fs;
use std::path::Path;

use assert_cmd::cargo::cargo_bin_cmd;
use hound::{SampleFormat, WavSpec, WavWriter};
use serde_json::{Value, json};
use voxver::dsp::synth::{Sex, Voice, Vowel};

const CONFIG: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../configs/formant/vowels.toml");

fn write_wav(path: &Path, samples: &[f32]) {
    let sample_format = SampleFormat::Float;
    let spec = WavSpec { channels: 1, sample_rate: 16_000, bits_per_sample: 32, sample_format };
    let mut writer = WavWriter::create(path, spec).unwrap();
    samples.iter().for_each(|&sample| writer.write_sample(sample).unwrap());
}

#[test]
fn formants_skips_blank_reference_and_counts_missing_formant_as_error() {
    let directory = tempfile::tempdir().unwrap();
    let voice = Voice::new(0, Sex::Male);
    write_wav(&directory.path().join("m01.wav"), &voice.sustain(Vowel::Head, 0.3, 16_000));
    write_wav(&directory.path().join("silent.wav"), &[0.0; 4800]);
    let [f1, f2, f3] = voice.formants(Vowel::Head);
    let (f2, f3) = (f2 / 1.15, f3 / 1.5);
    let csv = directory.path().join("formants.csv");
    let rows = format!("m01.wav,man,0.15,{f1},{f2},{f3}\nsilent.wav,girl,0.15,500,,");
    fs::write(&csv, format!("\u{feff}File,Group,Time,F1,F2,F3\r\n \n{rows}\n,,,,,")).unwrap();

    let mut xtask = cargo_bin_cmd!("xtask");
    let run =
        xtask.args(["formants", CONFIG, "--json", "--references"]).arg(csv).assert().success();
    let report: Value = serde_json::from_slice(&run.get_output().stdout).unwrap();
    let man_errors =
        json!({"values": 3, "over_10_percent": 2.0 / 3.0, "over_20_percent": 1.0 / 3.0});
    let girl_errors = json!({"values": 1, "over_10_percent": 1.0, "over_20_percent": 1.0});
    let expected = json!({
        "all": {"values": 4, "over_10_percent": 0.75, "over_20_percent": 0.5},
        "parts": {"development": man_errors, "held back": girl_errors},
        "groups": {"man": man_errors, "girl": girl_errors},
    });
    assert_eq!(report, expected);
}
