//! The audio that a command scores is the audio that was meant, and its length costs no memory.

use std::fs::File;

use ndarray::Array2;

use crate::workspace::{Workspace, assert_contains, run_command};

fn read_features(workspace: &Workspace, arguments: &str) -> (Array2<f32>, String) {
    let output = workspace.run(&format!("features {arguments} --kind mfcc --out out.npy"), 0);
    (ndarray_npy::read_npy(workspace.path("out.npy")).unwrap(), output.stderr)
}

/// A WAV file of 8-bit samples at 8 kHz and a constant value, which takes no space on the disk.
fn write_sparse_wav(workspace: &Workspace, name: &str, hours: u32) {
    let len = hours * 3_600 * 8_000;
    let format = b"WAVEfmt \x10\0\0\0\x01\0\x01\0\x40\x1f\0\0\x40\x1f\0\0\x01\0\x08\0data";
    let header = [b"RIFF".as_slice(), &(len + 36).to_le_bytes(), format, &len.to_le_bytes()];
    workspace.write(name, header.concat());
    let file = File::options().write(true).open(workspace.path(name)).unwrap();
    file.set_len(44 + u64::from(len)).unwrap();
}

#[test]
fn default_track_is_reported_and_track_option_overrides_it() {
    let workspace = Workspace::new();
    workspace.copy_fixture("audio/second-default.m4a", "call.m4a");
    let (default_features, warning) = read_features(&workspace, "call.m4a");
    assert_contains(&warning, "call.m4a: reading track 1 of its 2 audio tracks");
    assert_eq!(
        read_features(&workspace, "call.m4a --track 1"),
        (default_features.clone(), String::new())
    );
    assert_ne!(read_features(&workspace, "call.m4a --track 0").0, default_features);
    let output = workspace.run("verify John call.m4a --track 2 --json", 2);
    assert_contains(&output.stdout, r#""code":"unknown_track""#);
}

#[test]
fn score_reads_selected_track() {
    let workspace = Workspace::new();
    workspace.copy_fixture("voices/john-1.m4a", "john.m4a");
    workspace.copy_fixture("audio/second-default.m4a", "call.m4a");
    let run_score = |options: &str| {
        workspace
            .run(
                &format!("score --enroll john.m4a --test call.m4a --system conventional{options}"),
                0,
            )
            .stdout
    };
    assert_eq!(run_score(" --track 1"), run_score(""));
    assert_ne!(run_score(" --track 0"), run_score(""));
}

#[test]
fn segment_after_corruption_keeps_its_time_offset() {
    let workspace = Workspace::new();
    workspace.copy_fixture("voices/john-1.m4a", "john.m4a");
    workspace.copy_fixture("audio/long.flac", "clean.flac");
    let mut damaged = workspace.read("clean.flac");
    damaged[30_000..34_000].fill(0);
    workspace.write("damaged.flac", damaged);
    let run_score = |name: &str| {
        workspace.write(
            "test.csv",
            format!("path,speaker,utterance,start,end\n{name},a,turn,2.1,3.3\n"),
        );
        workspace.run("score --enroll john.m4a --test test.csv --system conventional", 0)
    };
    let (clean_output, damaged) = (run_score("clean.flac"), run_score("damaged.flac"));
    assert!(
        damaged.stdout == clean_output.stdout && !clean_output.stdout.contains("nan"),
        "{}",
        damaged.stdout
    );
    assert_contains(&damaged.stderr, "damaged.flac: the recording is damaged");
}

#[test]
fn features_restarts_if_another_channel_has_the_signal() {
    let workspace = Workspace::new();
    let write_wav = |name: &str, channels: u16| {
        let sample_format = hound::SampleFormat::Int;
        let spec =
            hound::WavSpec { channels, sample_rate: 16_000, bits_per_sample: 8, sample_format };
        let mut writer = hound::WavWriter::create(workspace.path(name), spec).unwrap();
        for index in 0..4_500_000_u32 {
            (1..channels).for_each(|_| writer.write_sample(0_i8).unwrap());
            let sample = if index < 4_300_000 { 0 } else { (index % 97) as i8 };
            writer.write_sample(sample).unwrap();
        }
    };
    write_wav("mono.wav", 1);
    write_wav("stereo.wav", 2);
    assert!(read_features(&workspace, "stereo.wav") == read_features(&workspace, "mono.wav"));
}

/// Two hours are 460 MB of samples at 16 kHz. The data limit, unlike the address-space limit, does
/// not count what the allocator reserves for each thread.
#[test]
#[cfg(target_os = "linux")]
fn long_recording_stays_within_memory_limit_or_fails_cleanly() {
    let workspace = Workspace::new();
    write_sparse_wav(&workspace, "long.wav", 2);
    let run_with_memory_limit = |arguments: &str, expected_status| {
        let script = format!("ulimit -d 250000; RAYON_NUM_THREADS=2 exec \"$0\" {arguments}");
        run_command(&mut workspace.create_script(&script), expected_status)
    };
    assert_contains(
        &run_with_memory_limit("verify John long.wav --store voices.db", 3).stdout,
        "undecided",
    );
    let output = run_with_memory_limit("features long.wav --kind mfcc --out out.npy --json", 0);
    assert_contains(&output.stdout, r#""frames":719998"#);

    for arguments in [
        "formants long.wav --json",
        "features long.wav --kind mfcc --set speech_detector=voicing --out out.npy --json",
        "features long.wav --kind fbank --set bands=80 --set normalisation=mean --out out.npy --json",
    ] {
        let output = run_with_memory_limit(arguments, 2);
        assert_contains(&output.stdout, r#""code":"limit_exceeded""#);
        assert_contains(&output.stderr, "out of memory");
    }
}
