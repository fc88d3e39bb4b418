//! `voxver embed`, `compare` and `model`, and what `default` stands for.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpListener;

use ndarray::{Array1, Array2};
use ndarray_npy::{NpzReader, read_npy};
use serde_json::Value;
use voxver::neural::{Embedder, Settings};
use voxver::weights::Weights;

use crate::scratch::{TestWorkspace, assert_contains_all};

const NETWORK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/embedding/pooling.onnx");
const PAIR: [&str; 3] = ["compare", "speech/a/day1/1.wav", "speech/a/day2/1.wav"];

/// Standard output and error, with the tiny network installed under the name of `campplus`.
fn run_with_installed_weights(scratch: &TestWorkspace, arguments: &[&str], status: i32) -> String {
    scratch.write(&format!("models/{}", Weights::CAMPPLUS.file_name), fs::read(NETWORK).unwrap());
    let assertion =
        scratch.create_command(arguments).env("VOXVER_MODELS", "models").assert().code(status);
    String::from_utf8([&assertion.get_output().stdout[..], &assertion.get_output().stderr].concat())
        .unwrap()
}

#[test]
fn embed_writes_row_for_each_input_in_order() {
    let scratch = TestWorkspace::with_speakers(&["a", "b"]);
    scratch.write_wav("silent.wav", &[0.0; 16_000]);
    scratch.write("list.csv", "path,speaker,id,start,end\nspeech/a/day1/1.wav,a,whole,,\nspeech/a/day1/1.wav,a,part,0.5,1.5");
    let run_embed = |out| {
        let inputs = ["speech/b/day1", "silent.wav", "list.csv"];
        scratch.run_command(
            &[&["embed", "--json", "--model", NETWORK, "--out", out], &inputs[..]].concat(),
            0,
        )
    };
    let (json, warnings) = run_embed("e.npy");
    assert_contains_all(
        &json,
        &[r#""dimensions":48,"utterances":["1.wav","2.wav","silent.wav","whole","part"]"#],
    );
    assert_contains_all(&warnings, &["`silent.wav` has no embedding"]);

    let embedder =
        Embedder::new(&Settings { model_file: Some(NETWORK.into()), ..Settings::default() })
            .unwrap();
    let embed =
        |file| embedder.embed(&voxver::audio::read(scratch.path(file)).unwrap()).unwrap().unwrap();
    let rows: Array2<f32> = read_npy(scratch.path("e.npy")).unwrap();
    assert_eq!(
        [rows.row(1), rows.row(3)],
        [embed("speech/b/day1/2.wav").view(), embed("speech/a/day1/1.wav").view()]
    );
    assert!(
        rows.nrows() == 5
            && rows.row(2).iter().all(|value| value.is_nan())
            && rows.row(4) != rows.row(3)
    );

    run_embed("e.NPZ");
    let mut archive = NpzReader::new(File::open(scratch.path("e.NPZ")).unwrap()).unwrap();
    let part: Array1<f32> = archive.by_name("part").unwrap();
    assert_eq!((archive.len(), part.view()), (5, rows.row(4)));
}

#[test]
fn embed_keeps_files_of_equal_names_apart() {
    let scratch = TestWorkspace::with_speakers(&["a"]);
    let inputs = ["speech/a/day1/1.wav", "speech/a/day2", "speech/a/day1/1.wav"];
    scratch
        .run_command(&[&["embed", "--model", NETWORK, "--out", "e.npz"], &inputs[..]].concat(), 0);
    let names =
        NpzReader::new(File::open(scratch.path("e.npz")).unwrap()).unwrap().names().unwrap();
    assert_eq!(names, ["speech/a/day1/1.wav", "speech/a/day2/1.wav", "speech/a/day2/2.wav"]);
}

#[test]
fn embed_explains_errors_and_writes_nothing() {
    let scratch = TestWorkspace::with_speakers(&["a"]);
    scratch.write_wav("silent.wav", &[0.0; 16_000]);
    scratch.write("broken.wav", "RIFF");
    for (arguments, expected) in [
        (&["speech", "--out", "e.txt"][..], "must end in .npy or .npz"),
        (&["speech", "--out", "e.npy"], "HF_HUB_OFFLINE is set"),
        (
            &["speech", "--out", "e.npy", "--model", "broken.wav"],
            "broken.wav: invalid ONNX network",
        ),
        (&["speech", "absent.wav", "--out", "e.npy", "--model", NETWORK], "absent.wav"),
        (&["silent.wav", "--out", "e.npy", "--model", NETWORK], "less than 0.1 s of sound"),
        (&["broken.wav", "--out", "e.npy", "--model", NETWORK], "broken.wav"),
    ] {
        assert_contains_all(
            &scratch.run_command(&[&["embed"], arguments].concat(), 2).1,
            &[expected],
        );
        assert!(!scratch.path("e.npy").exists());
    }
}

#[test]
fn compare_has_exit_status_of_verify() {
    let scratch = TestWorkspace::new();
    let clip = |name: &str| format!("{}/../../fixtures/voices/{name}", env!("CARGO_MANIFEST_DIR"));
    scratch.write_wav("silent.wav", &[0.0; 16_000]);
    for (first, decision, status) in [
        (clip("john-1.m4a"), "accept", 0),
        (clip("ljspeech-1.m4a"), "reject", 1),
        ("silent.wav".to_owned(), "undecided", 3),
    ] {
        let (json, _) =
            scratch.run_command(&["compare", &first, &clip("john-3.opus"), "--json"], status);
        let json: Value = serde_json::from_str(&json).unwrap();
        assert_eq!(json["decision"], decision);
        assert_eq!(json["score"].as_f64() > json["threshold"].as_f64(), status == 0);
    }
    for (options, expected) in [
        (&["-", "-"][..], "give `-` once"),
        (&["silent.wav", "silent.wav", "--system=pass-phrase"], "cannot compare"),
    ] {
        assert_contains_all(
            &scratch.run_command(&[&["compare"], options].concat(), 2).1,
            &[expected],
        );
    }
}

#[test]
fn default_without_weights_is_gmm_ubm_and_says_so_once() {
    let scratch = TestWorkspace::with_speakers(&["a", "b"]);
    scratch.write(
        "x.toml",
        "systems = ['default']\ndata.corpus = 'speech'\nsweep.protocol.enroll_files = [1, 2]",
    );
    let (table, notice) = scratch.run_command(&["run", "x.toml"], 0);
    assert_eq!(notice.lines().count(), 1, "{notice}");
    assert_contains_all(&notice, &["`default` is `gmm-ubm`", "voxver model download"]);
    assert_contains_all(&table, &["`default` is `gmm-ubm`."]);
    assert_contains_all(&scratch.read("runs/x/resolved.toml"), &["kind = \"adapted\""]);
    assert_eq!(scratch.run_command(&["run", "x.toml", "--set", "systems=gmm-ubm"], 0).1, "");

    let (json, _) = scratch.run_command(&[&PAIR[..], &["--system=campplus", "--json"]].concat(), 2);
    assert_contains_all(&json, &["download_failed", "VOXVER_MODELS"]);
    assert_contains_all(
        &scratch.run_command(&["model", "list"], 0).0,
        &["campplus  28 MB  Apache-2.0  not installed"],
    );
}

#[test]
fn installed_file_must_give_known_embedding() {
    let scratch = TestWorkspace::with_speakers(&["a"]);
    for arguments in [&PAIR[..], &["model", "download"]] {
        assert_contains_all(
            &run_with_installed_weights(&scratch, arguments, 2),
            &["does not give the known embedding"],
        );
    }
    let list = run_with_installed_weights(&scratch, &["model", "list", "--json"], 0);
    assert_contains_all(&list, &[r#""name":"campplus""#, r#""path":"models/3dspeaker"#]);
}

#[test]
fn gmm_ubm_store_and_settings_outlast_installation_of_weights() {
    let scratch = TestWorkspace::new();
    (0..2).for_each(|voice| scratch.write_speech(&format!("{voice}.wav"), voice, 0, 15.0));
    scratch.run_command(&["enroll", "a", "0.wav", "--store=db"], 0);
    let output = run_with_installed_weights(
        &scratch,
        &["enroll", "b", "1.wav", "--store=db", "--system=default"],
        0,
    );
    assert!(output.starts_with("enrolled b") && output.lines().count() == 1, "{output}");

    scratch.write("ours.toml", "base = 'default'\ncomparison.mismatch = 0.1");
    let message = run_with_installed_weights(
        &scratch,
        &["compare", "0.wav", "1.wav", "--system=ours.toml"],
        2,
    );
    assert_contains_all(&message, &["ours.toml:2", "set `base = \"gmm-ubm\"`"]);
}

#[test]
fn first_use_asks_endpoint_and_rejects_other_bytes() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            let mut request = [0; 4096];
            _ = stream.read(&mut request);
            let headers =
                format!("X-Repo-Commit: {}\r\nETag: \"tag\"\r\nContent-Length: 3", "a".repeat(40));
            let body = if request.starts_with(b"GET") { "abc" } else { "" };
            _ = write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\n{headers}\r\n\r\n{body}");
        }
    });
    let scratch = TestWorkspace::with_speakers(&["a", "b"]);
    let mut command = scratch.create_command(&["score", "--enroll=speech", "--test=speech/a/day1"]);
    command.envs([("HF_HUB_OFFLINE", "0"), ("HF_ENDPOINT", &endpoint), ("HF_HUB_CACHE", "cache")]);
    let stderr = String::from_utf8(command.assert().success().get_output().stderr.clone()).unwrap();
    assert_contains_all(
        &stderr,
        &["downloading the weights of `campplus`", "SHA-256 ba7816bf", "`default` is `gmm-ubm`"],
    );
    assert!(!scratch.path("cache").exists());
}

#[test]
fn trained_backend_lets_network_decide() {
    let scratch = TestWorkspace::with_speakers(&["a", "b"]);
    (10..50)
        .for_each(|voice| scratch.write_speech(&format!("training/{voice}/0.wav"), voice, 0, 3.0));
    scratch.write("network.toml", format!("base = 'campplus'\nmodel_file = '{NETWORK}'"));
    scratch.write(
        "fitted/system.toml",
        "base = '../network.toml'\nbackend_file = 'backend.safetensors'",
    );
    assert_contains_all(
        &scratch.run_command(&[&PAIR[..], &["--system=network.toml"]].concat(), 2).1,
        &["makes no decisions"],
    );
    for _ in 0..2 {
        scratch.run_command(
            &["train", "training", "--system=network.toml", "--out=fitted/backend.safetensors"],
            0,
        );
    }
    scratch.run_command(
        &["compare", PAIR[1], "speech/b/day1/1.wav", "--system=fitted/system.toml"],
        1,
    );

    let systems = "file.base = 'fitted/system.toml'\ninline = { base = 'network.toml', training = {}, data.background = 'training' }";
    scratch.write("x.toml", format!("data.corpus = 'speech'\n[systems]\n{systems}"));
    scratch.run_command(&["run", "x.toml"], 0);
    assert_eq!(
        scratch.read("runs/x/scores/01-file.txt"),
        scratch.read("runs/x/scores/02-inline.txt")
    );
    assert_contains_all(&scratch.read("runs/x/resolved.toml"), &["kind = \"neural\""]);
}
