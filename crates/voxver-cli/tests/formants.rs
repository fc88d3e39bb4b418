//! `voxver formants`, through the real binary.

use std::io::Cursor;

use assert_cmd::assert::Assert;
use assert_cmd::cargo::cargo_bin_cmd;
use hound::{SampleFormat, WavSpec, WavWriter};
use voxver::dsp::synth::{Sex, Voice, Vowel};

const RATE: u32 = 22_050;

fn create_voice() -> Voice {
    Voice::new(0, Sex::Male)
}

/// One second: `vowel` from `start` tenths of a second for four more, and otherwise silence.
fn synthesise_word(vowel: Vowel, start: usize) -> Vec<f32> {
    let mut samples = vec![0.0; start * RATE as usize / 10];
    samples.extend(create_voice().sustain(vowel, 0.4, RATE));
    samples.resize(RATE as usize, 0.0);
    samples
}

fn encode_wav(channels: &[Vec<f32>]) -> Vec<u8> {
    let spec = WavSpec {
        channels: channels.len() as u16,
        sample_rate: RATE,
        bits_per_sample: 32,
        sample_format: SampleFormat::Float,
    };
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = WavWriter::new(&mut bytes, spec).unwrap();
    for index in 0..channels[0].len() {
        channels.iter().for_each(|channel| writer.write_sample(channel[index]).unwrap());
    }
    writer.finalize().unwrap();
    bytes.into_inner()
}

fn run_formants(arguments: &[&str], input: Vec<u8>) -> Assert {
    cargo_bin_cmd!("voxver").arg("formants").args(arguments).write_stdin(input).assert()
}

fn read_stdout(run: Assert) -> String {
    String::from_utf8(run.success().stderr("").get_output().stdout.clone()).unwrap()
}

/// Checks that the row at `time` holds `vowel`, and returns the numbers after F3.
fn check_row(csv: &str, time: &str, vowel: Vowel) -> Vec<f64> {
    let row = csv.lines().find(|row| row.starts_with(time)).unwrap();
    let mut cells: Vec<f64> = row.split(',').skip(1).map(|cell| cell.parse().unwrap()).collect();
    for (actual, expected) in cells.iter().zip(create_voice().formants(vowel)) {
        // Half a man's pitch: the furthest that a formant is from a harmonic.
        assert!((actual - expected).abs() < 60.0, "{row} lacks {expected:.0}");
    }
    cells.split_off(3)
}

#[test]
fn formants_reads_file_or_standard_input_and_leaves_silence_empty() {
    let bytes = encode_wav(&[synthesise_word(Vowel::Had, 3)]);
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("had.wav");
    std::fs::write(&path, &bytes).unwrap();

    let csv = read_stdout(run_formants(&[path.to_str().unwrap()], Vec::new()));
    assert!(csv.starts_with("time,f1,f2,f3\n0.020,,,\n0.030,,,\n") && csv.ends_with("0.980,,,\n"));
    assert!(check_row(&csv, "0.500", Vowel::Had).is_empty());
    assert_eq!(read_stdout(run_formants(&["-"], bytes)), csv);
}

#[test]
fn bandwidths_option_adds_three_columns() {
    let csv = read_stdout(run_formants(
        &["-", "--bandwidths"],
        encode_wav(&[synthesise_word(Vowel::Hut, 3)]),
    ));
    assert!(csv.starts_with("time,f1,f2,f3,b1,b2,b3\n0.020,,,,,,\n"));
    let widths = check_row(&csv, "0.500", Vowel::Hut);
    assert!(widths.len() == 3 && widths.iter().all(|width| (30.0..300.0).contains(width)));
}

#[test]
fn formants_requires_channel_for_two_sided_call() {
    let call = encode_wav(&[synthesise_word(Vowel::Hid, 0), synthesise_word(Vowel::Hod, 5)]);
    let failure = run_formants(&["-"], call.clone()).code(2).stdout("");
    assert!(String::from_utf8_lossy(&failure.get_output().stderr).contains("--channel"));
    check_row(
        &read_stdout(run_formants(&["-", "--channel", "0"], call.clone())),
        "0.200",
        Vowel::Hid,
    );
    check_row(&read_stdout(run_formants(&["-", "--channel", "1"], call)), "0.700", Vowel::Hod);
}

#[test]
fn formants_prints_only_header_for_less_than_one_frame() {
    assert_eq!(read_stdout(run_formants(&["-"], encode_wav(&[vec![0.1; 100]]))), "time,f1,f2,f3\n");
}

#[test]
fn formants_rejects_invalid_audio() {
    run_formants(&["-"], b"time,f1,f2,f3\n".to_vec()).code(2).stdout("");
    run_formants(&["-"], encode_wav(&[vec![f32::NAN; 1000]])).code(2).stdout("");
}
