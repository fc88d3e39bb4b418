//! `voxver train`, trained models in experiments, and `[conditions]`.

use crate::scratch::{TestWorkspace, assert_contains_all};

const SMALL_TRAINING: &str = "[training]
    wideband = []
    telephone = [{ components = 4, front_end = { sample_rate = 8000 } }]
    session.rank = 2
    augmentations = 1
    calibration_speakers = 0\n";

fn run_and_read_scores(scratch: &TestWorkspace, config: &str) -> Vec<String> {
    scratch.write("x.toml", format!("data.corpus = 'speech'\n{config}"));
    scratch.run_command(&["run", "x.toml"], 0);
    let file = std::fs::read_dir(scratch.path("runs/x/scores")).unwrap().next().unwrap().unwrap();
    scratch.read_column(file.path().to_str().unwrap(), 2)
}

#[test]
fn model_file_matches_in_experiment_training_and_invalidates_cache() {
    let scratch = TestWorkspace::with_speakers(&["a", "b", "c"]);
    for (voice, take) in (10..15).flat_map(|voice| [(voice, 0), (voice, 1)]) {
        scratch.write_speech(&format!("others/{voice}/{take}.wav"), voice, take, 2.0);
    }
    let run_training = |extra_settings: &str| {
        scratch
            .write("training.toml", format!("base = 'gmm-ubm'\n{SMALL_TRAINING}{extra_settings}"));
        let out = "models/m.safetensors";
        let arguments = ["train", "others", "--system", "training.toml", "--out", out, "--json"];
        assert_eq!(scratch.run_command(&arguments, 0).0, format!("{{\"file\":\"{out}\"}}\n"));
        run_and_read_scores(&scratch, "systems = ['models/ours.toml']")
    };
    scratch.write("models/ours.toml", "base = 'gmm-ubm'\nmodel_file = 'm.safetensors'");
    let from_file = run_training("");
    assert_eq!(
        from_file,
        run_and_read_scores(
            &scratch,
            &format!("systems = ['default']\ndata.background = 'others'\n{SMALL_TRAINING}")
        )
    );
    assert_ne!(from_file, run_training("seed = 1"));

    scratch.write("models/m.safetensors", "half a download");
    let message =
        scratch.run_expecting_error("data.corpus = 'speech'\nsystems = ['models/ours.toml']");
    assert_contains_all(&message, &["ours.toml:2", "m.safetensors"]);
}

#[test]
fn conditions_change_scores_reproducibly() {
    let scratch = TestWorkspace::with_speakers(&["a", "b", "c"]);
    let score_condition = |condition: &str| {
        run_and_read_scores(
            &scratch,
            &format!("systems = ['gsm']\nmodel.components = 4\n[conditions]\n{condition}"),
        )
    };
    let mut previous_scores = vec![score_condition("")];
    for condition in [
        "test.seconds = 1",
        "test.add.snr_db = 10",
        "enroll.add.snr_db = 10",
        "test.add.telephone = true",
    ] {
        let scores = score_condition(condition);
        assert!(!previous_scores.contains(&scores), "{condition}");
        std::fs::remove_dir_all(scratch.path("runs")).unwrap();
        assert_eq!(score_condition(condition), scores);
        previous_scores.push(scores);
    }
    assert_eq!(score_condition("test.seconds = 5"), previous_scores[0]);
}

#[test]
fn train_replaces_only_model_files() {
    let scratch = TestWorkspace::with_speakers(&["a"]);
    scratch.write("training.toml", "base = 'gmm-ubm'");
    let arguments = ["train", "speech", "--system", "training.toml", "--out", "training.toml"];
    assert_contains_all(&scratch.run_command(&arguments, 2).1, &["training.toml", "not a model"]);
    assert_eq!(scratch.read("training.toml"), "base = 'gmm-ubm'");
}
