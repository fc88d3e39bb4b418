//! The vector systems on recordings of a synthetic phrase.

use voxver::dsp::synth::Vowel::{self, *};
use voxver::dsp::synth::{Sex, Voice};

use crate::scratch::{TestWorkspace, assert_contains_all, parse_column};

const PHRASE: [Vowel; 6] = [Had, Hoot, Heed, Hod, Hid, Hawed];
/// The minimum number of speakers in a pass-phrase store.
const MIN_SPEAKER_COUNT: u64 = 5;

fn synthesise_take(name: &str, vowels: &[Vowel], take: u64) -> Vec<f32> {
    let sex = if name == "ann" { Sex::Female } else { Sex::Male };
    Voice::new(1, sex).say(vowels, take, 16_000)
}

/// Each speaker has twelve takes to enroll and one to test. Ann has four more that are irregular.
fn create_recordings() -> TestWorkspace {
    let scratch = TestWorkspace::new();
    for (name, take) in
        ["ann", "bob"].into_iter().flat_map(|name| (0..13).map(move |take| (name, take)))
    {
        let set = if take < 12 { "enroll" } else { "test" };
        scratch.write_wav(
            &format!("{set}/{name}/{take:02}.wav"),
            &synthesise_take(name, &PHRASE, take),
        );
    }
    scratch.write_wav(
        "test/ann/dropped.wav",
        &synthesise_take("ann", &[Had, Hoot, Hod, Hid, Hawed], 13),
    );
    scratch.write_wav(
        "test/ann/extra.wav",
        &synthesise_take("ann", &[&[Heard], &PHRASE[..]].concat(), 14),
    );
    scratch.write_wav(
        "test/ann/other.wav",
        &synthesise_take("ann", &[Heard, Head, Hut, Hood, Heard], 15),
    );
    scratch.write_wav("test/ann/silence.wav", &[0.0; 16_000]);
    scratch
}

#[test]
fn score_and_run_agree_on_irregular_takes() {
    let scratch = create_recordings();
    for system in ["formant", "pass-phrase"] {
        let arguments = ["score", "--system", system, "--enroll", "enroll", "--test", "test"];
        let (lines, warnings) = scratch.run_command(&arguments, 0);
        let other = "other.wav` has no score: the recording is not the enrolled phrase";
        assert_contains_all(
            &warnings,
            &[other, "silence.wav` has no score: the probe has no speech"],
        );
        let lines: Vec<Vec<&str>> = lines.lines().map(|line| line.split(' ').collect()).collect();
        assert_eq!(lines.len(), 2 * 6);
        for line in &lines {
            let score: f64 = line[2].parse().unwrap();
            let is_unscored = line[1].ends_with("other.wav") || line[1].ends_with("silence.wav");
            assert_eq!(score.is_nan(), is_unscored, "{system}: {line:?}");
            assert_eq!(
                score > 0.0,
                !is_unscored && line[1].starts_with(line[0]),
                "{system}: {line:?}"
            );
        }

        // The second system finds the takes that the first left in the cache.
        let data = "data = { enroll = 'enroll', test = 'test' }\nreport.metrics = ['fr']";
        scratch.write("x.toml", format!("systems = '{system}'\n{data}"));
        scratch.run_command(&["run", "x.toml"], 0);
        let scores: Vec<&str> = lines.iter().map(|line| line[2]).collect();
        assert_eq!(scores, scratch.read_column(&format!("runs/x/scores/01-{system}.txt"), 2));
        let false_rejection_rate = parse_column(&scratch.read_table("runs/x/table.csv"), "fr")[0];
        assert_eq!(
            false_rejection_rate.round(),
            33.0,
            "two of the six target trials have no score"
        );
    }
}

#[test]
fn invalid_vowel_count_is_reported() {
    let scratch = create_recordings();
    let config = "systems = 'formant'\ndata.corpus = 'enroll'\nvowels.count = 0";
    assert_contains_all(&scratch.run_expecting_error(config), &["x.toml:3", "vowels.count"]);

    scratch.write("many.toml", "base = 'formant'\nvowels.count = 40");
    let arguments = ["score", "--system", "many.toml", "--enroll", "enroll", "--test", "test"];
    assert_contains_all(
        &scratch.run_command(&arguments, 2).1,
        &["`ann` is not enrolled", "40 vowels"],
    );
}

#[test]
fn score_rejects_vectors_against_audio() {
    let scratch = create_recordings();
    scratch.write("x.ark", "embedding [ 1 2 3 ]");
    let arguments = ["score", "--system", "formant", "--enroll", "enroll", "--test", "x.ark"];
    assert_contains_all(
        &scratch.run_command(&arguments, 2).1,
        &["the vector `embedding` with the audio"],
    );
}

#[test]
fn pass_phrase_stores_experiment_matches_verify() {
    let scratch = TestWorkspace::new();
    let run_verify = |name: &str, file: &str, status| {
        let arguments = ["verify", name, file, "--store", "door.db", "--json"];
        serde_json::from_str::<serde_json::Value>(&scratch.run_command(&arguments, status).0)
            .unwrap()
    };
    // The last speaker is not enrolled in the store of the others.
    for speaker in 0..=MIN_SPEAKER_COUNT {
        let voice = Voice::new(speaker, [Sex::Female, Sex::Male][speaker as usize % 2]);
        let files: Vec<String> = (0..9).map(|take| format!("all/p{speaker}/{take}.wav")).collect();
        for (take, file) in (0..).zip(&files) {
            scratch
                .write_wav(file, &voice.say(&[&PHRASE[..], &PHRASE[..3]].concat(), take, 16_000));
        }
        if speaker < MIN_SPEAKER_COUNT {
            let name = format!("p{speaker}");
            let mut enroll = vec!["enroll", &name, "--system", "pass-phrase", "--store", "door.db"];
            enroll.extend(files[..8].iter().map(String::as_str));
            scratch.run_command(&enroll, 0);
        }
        if speaker == 0 {
            let reason =
                format!("this system needs {MIN_SPEAKER_COUNT} speakers enrolled, and has 1");
            assert_eq!(run_verify("p0", &files[8], 3)["reason"], reason);
        }
    }
    let config = "systems = ['pass-phrase']\ndata.corpus = 'all'
                  protocol = { enroll_files = 8, shuffle = false }";
    scratch.write("x.toml", format!("{config}\nstores.sizes = [{MIN_SPEAKER_COUNT}]"));
    scratch.run_command(&["run", "x.toml"], 0);
    let files =
        scratch.path("runs/x/scores").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let scores = std::fs::read_to_string(files.min().unwrap()).unwrap();

    for (speaker, status) in [(1, 0), (MIN_SPEAKER_COUNT, 1)] {
        let result = run_verify("p1", &format!("all/p{speaker}/8.wav"), status);
        let margin = result["score"].as_f64().unwrap() - result["threshold"].as_f64().unwrap();
        let trial = format!("p1 p{speaker}/8");
        let line = scores.lines().find(|line| line.starts_with(&trial)).expect(&scores);
        // The file has fewer digits.
        let score: f64 = line.split(' ').nth(2).unwrap().parse().unwrap();
        approx::assert_abs_diff_eq!(score, margin, epsilon = 1e-4);
    }
}
