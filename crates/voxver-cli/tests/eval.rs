//! `voxver eval`, on cases small enough to compute by hand.

use std::fs;

use approx::assert_abs_diff_eq;
use assert_cmd::{Command, cargo::cargo_bin_cmd};
use serde_json::{Value, json};

/// A scratch directory in which the command runs.
struct TestDirectory(tempfile::TempDir);

impl TestDirectory {
    /// A `;` in a file's text ends a line.
    fn with_files(files: &[(&str, &str)]) -> Self {
        let directory = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            let path = directory.0.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text.replace(';', "\n")).unwrap();
        }
        directory
    }

    fn create_command(&self, arguments: &str) -> Command {
        let mut command = cargo_bin_cmd!("voxver");
        command.current_dir(self.0.path()).arg("eval").args(arguments.split_whitespace());
        command
    }

    fn run_json(&self, arguments: &str) -> Value {
        let output = self.create_command(arguments).arg("--json").assert().success();
        serde_json::from_slice(&output.get_output().stdout).unwrap()
    }

    /// The scores that `--out` writes, in a file that measures the same when it is read again.
    fn read_written_scores(&self, arguments: &str) -> Vec<f64> {
        let summary = self.run_json(&format!("{arguments} --out out"));
        assert_eq!(self.run_json("out")["cllr"], summary["cllr"]);
        let text = fs::read_to_string(self.0.path().join("out")).unwrap();
        text.lines().map(|line| line.rsplit(' ').nth(1).unwrap().parse().unwrap()).collect()
    }

    fn assert_errors(&self, cases: &[(&str, &str)]) {
        for (arguments, expected) in cases {
            let output = self.create_command(arguments).assert().code(2).stdout("");
            let message = String::from_utf8_lossy(&output.get_output().stderr);
            assert!(message.contains(expected), "{arguments}: {message}");
        }
    }
}

/// The published values have four decimals.
#[track_caller]
fn assert_values<const N: usize>(summary: &Value, names: [&str; N], expected: [f64; N]) {
    let actual = names.map(|name| summary[name].as_f64().unwrap());
    assert_abs_diff_eq!(actual[..], expected[..], epsilon = 5e-5);
}

#[test]
fn eval_matches_voxsrc_scorer_and_pyllr_in_every_layout() {
    let vectors: [(&[u8], &[u8], _); 5] = [
        (&[2, 3], &[0, 1], [0.0, 0.0, 0.0, 0.7870, 0.0]),
        (&[1, 3], &[0, 2], [0.5, 0.25, 0.5, 1.1476, 0.5]),
        (&[0; 4], &[0; 4], [0.5, 0.5, 1.0, 1.0, 1.0]),
        (&[0, 1], &[2, 3], [1.0, 0.5, 1.0, 2.2297, 1.0]),
        (&[1, 2, 2, 4], &[0, 0, 2, 3], [0.4167, 0.3, 0.75, 1.2889, 0.6068]),
    ];
    for (targets, non_targets, expected) in vectors {
        let classes = [(targets, "target 1 1 ann"), (non_targets, "nontarget 0 -1 bob")];
        let format_lines = |form: &str| -> Vec<String> {
            let trials = classes
                .iter()
                .flat_map(|(scores, words)| scores.iter().map(move |score| (score, words)));
            let format_line = |(index, (score, words)): (usize, (&u8, &&str))| {
                let line = form.replace("SCORE", &score.to_string());
                let line = line.replace("TEST", &format!("u{index}"));
                let placeholders =
                    ["WORD", "BIT", "SIGN", "REAL"].into_iter().zip(words.split(' '));
                placeholders.fold(line, |line, (slot, word)| line.replace(slot, word))
            };
            trials.enumerate().map(format_line).collect()
        };
        for (scores, trials) in [
            ("ann TEST SCORE", "ann TEST WORD"),
            ("ann TEST SCORE", "BIT ann TEST"),
            ("SCORE ann TEST", "BIT ann TEST"),
            ("ann TEST SCORE WORD", ""),
            ("SCORE WORD", ""),
            ("SIGN SCORE", ""),
            ("ann REAL TEST SCORE", ""),
        ] {
            let reversed_lines: Vec<_> = format_lines(trials).into_iter().rev().collect();
            let directory = TestDirectory::with_files(&[
                ("s", &format_lines(scores).join(";")),
                ("t", &reversed_lines.join(";")),
            ]);
            let summary = directory.run_json(if trials.is_empty() { "s" } else { "s --trials t" });
            assert_values(&summary, ["eer", "rocch_eer", "min_dcf", "cllr", "min_cllr"], expected);
        }
    }
}

const TIED_SCORES: &str = "1 1;1 2;1 2;1 4;-1 0;-1 0;-1 2;-1 3";

#[test]
fn eval_uses_and_reports_prior_costs_and_false_alarm_rate() {
    let directory = TestDirectory::with_files(&[("s", TIED_SCORES)]);
    assert_values(&directory.run_json("s"), ["p_target", "actual_dcf", "miss"], [0.01, 1.0, 0.75]);
    // The weights are 1 and 1.5, so the Bayes threshold is ln 1.5, which half the impostors pass.
    let summary = directory.run_json("s --p-target 0.25 --c-miss 4 --c-fa 2 --false-alarm 0.5");
    assert_values(&summary, ["min_dcf", "actual_dcf", "miss"], [0.75, 0.75, 0.0]);
    assert_values(&summary, ["p_target", "c_miss", "c_fa", "false_alarm"], [0.25, 4.0, 2.0, 0.5]);
}

#[test]
fn eval_prints_percent_table_for_standard_input() {
    let output = TestDirectory::with_files(&[])
        .create_command("-")
        .write_stdin(TIED_SCORES.replace(';', "\n"))
        .ok()
        .unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.lines().any(|line| line.split_whitespace().eq(["eer", "%", "41.67"])), "{text}");
    assert!(text.contains("p = 0.01") && text.contains("4 target and 4 non-target"), "{text}");
}

#[test]
fn eval_rejects_or_skips_nan_and_counts_it() {
    let directory = TestDirectory::with_files(&[("s", "1 2;1 nan;-1 0;-1 NaN;-1 nan")]);
    let names = ["eer", "targets", "non_targets", "nan_targets", "nan_non_targets"];
    assert_values(&directory.run_json("s"), names, [0.5, 2.0, 3.0, 1.0, 2.0]);
    assert_eq!(directory.run_json("s")["cllr"], Value::Null);
    assert_values(&directory.run_json("s --skip-nan"), names, [0.0, 1.0, 1.0, 1.0, 2.0]);
}

#[test]
fn threshold_is_given_or_chosen_on_development_trials() {
    let directory = TestDirectory::with_files(&[
        ("s", TIED_SCORES),
        ("d", "a w 0;a x 1;a y 2;a z 5"),
        ("dt", "0 a w;1 a x;0 a y;1 a z"),
    ]);
    for (options, expected) in [
        ("--threshold -1e-3", [-0.001, 1.0, 0.0, 0.5]),
        ("--threshold 2", [2.0, 0.25, 0.75, 0.5]),
        ("--dev d --dev-trials dt", [1.5, 0.5, 0.25, 0.375]),
        ("--dev d --dev-trials dt --threshold minDCF", [3.5, 0.0, 0.75, 0.375]),
        (
            "--dev d --dev-trials dt --threshold false-alarm --false-alarm 0.5",
            [0.5, 0.5, 0.0, 0.25],
        ),
    ] {
        let summary = directory.run_json(&format!("s {options}"));
        assert_values(&summary, ["threshold", "fa", "fr", "hter"], expected);
    }
}

/// Three enrolled speakers and an unenrolled one, `dan`, who alone is falsely accepted.
fn create_speaker_files() -> TestDirectory {
    let (mut scores, mut separable_scores, mut bob) = (String::new(), String::new(), String::new());
    for enrolled_speaker in ["ann", "bea", "cal"] {
        for actual in ["ann", "bea", "cal", "dan"] {
            let target = u8::from(enrolled_speaker == actual);
            let score = if actual == "dan" { 2 } else { target };
            let (test, label) =
                (format!("wav/{actual}/1"), ["nontarget", "target"][target as usize]);
            scores += &format!("{enrolled_speaker} {test} {score} {label};");
            separable_scores = format!("{enrolled_speaker} {test} {target};{separable_scores}");
            bob += &format!("{enrolled_speaker} {actual} {test} {score};");
        }
    }
    TestDirectory::with_files(&[
        ("s", &scores),
        ("perfect", &separable_scores),
        ("holed", &separable_scores.replace("ann wav/dan/1 0", "ann wav/dan/1 nan")),
        ("bob", &bob),
        ("data/utt2spk", "wav/ann/1 ann;wav/bea/1 bea;wav/cal/1 cal;wav/dan/1 dan"),
        ("data/spk2gender", "ann f\r\nbea f\rcal m;dan m"),
        ("swapped", "wav/ann/1 bea;wav/bea/1 ann;wav/cal/1 cal;wav/dan/1 dan"),
        ("empty", ""),
        ("partial", "wav/ann/1 ann"),
        ("pair", "a a x 1;a b y 0;b b y 1"),
    ])
}

#[test]
fn breakdown_is_equal_for_every_speaker_source() {
    let directory = create_speaker_files();
    for source in [
        "s --utt2spk data",
        "s --utt2spk partial --utt2spk data/utt2spk --spk2gender data/spk2gender",
        "s --speakers paths --spk2gender data/spk2gender",
        "bob --spk2gender data/spk2gender",
    ] {
        let summary = directory.run_json(&format!("{source} --breakdown --threshold 0.5"));
        let names = ["eer", "eer_closed", "eer_open", "eer_female", "eer_male"];
        assert_values(&summary, names, [1.0 / 3.0, 0.0, 1.0, 0.0, 1.0]);
        let groups = summary["breakdown"].as_array().unwrap();
        let cal_group = groups.iter().find(|group| group["name"] == "cal").unwrap();
        assert_values(
            cal_group,
            ["targets", "non_targets", "fa", "fr"],
            [1.0, 3.0, 1.0 / 3.0, 0.0],
        );
    }
    let summary = directory.run_json("s --speakers targets --breakdown");
    assert_values(&summary, ["eer_closed", "eer_open"], [0.0, 1.0]);
}

#[test]
fn breakdown_groups_enrollment_files_by_speaker() {
    let scores = "a/1 a/2 1 target;a/3 a/1 1 target;b/1 b/2 1 target;a/3 b/1 0 nontarget";
    let directory =
        TestDirectory::with_files(&[("s", scores), ("u", "a/1 a;a/2 a;a/3 a;b/1 b;b/2 b")]);
    for source in ["--speakers paths", "--speakers targets", "--utt2spk u"] {
        let summary = directory.run_json(&format!("s --breakdown {source}"));
        let groups = summary["breakdown"].as_array().unwrap();
        let speakers = groups.iter().filter(|group| group["by"] == "speaker");
        assert!(speakers.map(|group| &group["targets"]).eq(&[json!(2), json!(1)]), "{summary}");
    }
}

#[test]
fn bootstrap_resamples_speakers_and_pairs_differences() {
    // The unenrolled speaker has 3 of the 9 impostor trials, 3 of 7 if a speaker is drawn twice,
    // and all if one is drawn three times, as in a ninth of the draws.
    let directory = create_speaker_files();
    let summary = directory.run_json("bob --intervals --against perfect");
    assert_eq!(summary["intervals"]["eer"], json!([1.0 / 3.0, 1.0]));
    assert_eq!(summary["differences"]["eer"]["interval"], summary["intervals"]["eer"]);
    let self_comparison = directory.run_json("bob --against s");
    assert_eq!(
        self_comparison["differences"]["eer"],
        json!({ "value": 0.0, "interval": [0.0, 0.0] })
    );

    let summary = directory.run_json("bob --against holed --skip-nan");
    assert_values(&summary, ["eer"], [1.0 / 3.0]);
    assert_values(&summary["differences"]["eer"], ["value"], [2.0 / 8.0]);
}

#[test]
fn eval_rejects_unknown_or_inconsistent_speakers() {
    create_speaker_files().assert_errors(&[
        ("s --intervals", "s: speaker labels are missing; give --utt2spk"),
        ("s --breakdown --utt2spk partial", "s:2: `wav/bea/1` is in no --utt2spk list"),
        ("s --breakdown --utt2spk swapped", "s:1: `ann wav/ann/1` is labelled target, but"),
        ("s --breakdown --utt2spk data --utt2spk swapped", "has conflicting values in two lists"),
        ("s --breakdown --utt2spk absent", "absent: "),
        ("bob --breakdown --spk2gender empty", "empty: the list is empty"),
        ("s --utt2spk data", "require --breakdown"),
        ("pair --breakdown --speakers paths", "pair:1: `x` is in no speaker's directory"),
        ("pair --intervals", "needs 3 speakers with target trials, not 2"),
        ("bob --against pair", "pair: trials without a score: 12"),
    ]);
}

#[test]
fn normalisation_matches_closed_form_scores() {
    // Means and deviations: ann 3, 2; bob 1, 1; a 2, 2; b 0, 1; c1 0, 1; c2 2, 2.
    let (z, t) = ("bob x 0;bob y 2;ann x 1;ann y 5", "c1 b -1;c2 b 1;c1 a 0;c2 a 4");
    let directory = TestDirectory::with_files(&[
        ("s", "ann a 9 target;ann b 1 nontarget;bob a 2 nontarget;bob b 4 target"),
        ("z", z),
        ("t", t),
        ("zt", "c2 c1/x 0;c2 c2/x 99;c2 o 4;c1 c1/x 99;c1 c2/x -1;c1 o 1"),
        ("z3", &format!("{z};ann low -9;bob low -9")),
        ("t3", &format!("{t};low a -9;low b -9")),
        ("sparse", "a x 1;b y 1;c z 1"),
        ("numbered", "1 a 9 target;2 a 1 nontarget"),
        ("numbered-z", "1 x 1;1 y 5;2 x 0;2 y 2"),
        ("numbered-t", "7 a 0;8 a 4"),
        ("numbers", "1 2 3;2 1 4"),
    ]);
    for (options, expected) in [
        ("z --z-cohort z", [3.0, -1.0, 1.0, 3.0]),
        ("t --t-cohort t", [3.5, 1.0, 0.0, 4.0]),
        ("s --z-cohort z --t-cohort t", [3.25, 0.0, 0.5, 3.5]),
        ("as --top 2 --z-cohort z3 --t-cohort t3", [3.25, 0.0, 0.5, 3.5]),
        ("zt --z-cohort z --t-cohort t --zt-cohort zt", [5.0, -1.0, 1.0, 15.0]),
    ] {
        assert_eq!(
            directory.read_written_scores(&format!("s --norm {options}")),
            expected,
            "{options}"
        );
    }
    let numbered_arguments = "numbered --norm s --z-cohort numbered-z --t-cohort numbered-t";
    assert_eq!(directory.read_written_scores(numbered_arguments), [3.25, -0.25]);
    // Halfway between 1 and 3, so the development scores were normalised too.
    assert_values(&directory.run_json("s --norm z --z-cohort z --dev s"), ["threshold"], [2.0]);
    directory.assert_errors(&[
        ("s --norm s --z-cohort z", "S-norm needs --t-cohort"),
        ("s --norm z --z-cohort z --t-cohort t", "Z-norm does not use --t-cohort"),
        ("s --norm z --z-cohort t", "t: the model `ann` has no scores in this file"),
        ("s --norm z --z-cohort sparse", "sparse: 3 models and 3 recordings have only 3 scores"),
        ("numbered --norm z --z-cohort numbers", "with --cohort-layout"),
        ("s --norm z --z-cohort z --top 5", "--top is for"),
    ]);
}

#[test]
fn calibration_and_fusion_match_development_count_ratio() {
    let create_trials = |scores: [u8; 8]| {
        let get_label = |index| if index < 4 { "target" } else { "nontarget" };
        let lines =
            (0..8).map(|index| format!("m u{index} {} {}", scores[index], get_label(index)));
        lines.collect::<Vec<_>>()
    };
    let mut informative_trials = create_trials([1, 1, 1, 0, 1, 0, 0, 0]);
    informative_trials.reverse();
    let directory = TestDirectory::with_files(&[
        ("dev", &informative_trials.join(";")),
        ("flat-dev", &create_trials([5; 8]).join(";")),
        ("s", "n b 0 nontarget;n a 1 target"),
        ("flat", "n a 7 target;n b 9 nontarget"),
    ]);
    // With each class's extra trial, a score of 1 has 3 + 1/4 targets to 1 + 3/4 non-targets.
    let ratio = (13.0_f64 / 7.0).ln();
    let calibrated_scores = directory.read_written_scores("s --calibrate --dev dev");
    let fused_scores = directory.read_written_scores("flat --fuse s --dev flat-dev --dev dev");
    // The regression is iterative.
    assert_abs_diff_eq!(calibrated_scores[..], [-ratio, ratio][..], epsilon = 1e-6);
    assert_abs_diff_eq!(fused_scores[..], [ratio, -ratio][..], epsilon = 1e-6);
    directory.assert_errors(&[
        ("s --calibrate", "development scores; give them with --dev"),
        ("s --fuse flat --dev dev", "one for each --fuse"),
    ]);
}

#[test]
fn eval_errors_name_file_line_or_option() {
    let directory = TestDirectory::with_files(&[
        ("s", TIED_SCORES),
        ("typo", "1 0.5;;-1 0,5"),
        ("targets", "1 0.5"),
        ("numbers", "1 2 1;2 1 2"),
        ("t", "1 2 target;2 1 nontarget"),
        ("short", "1 2 0.5"),
        ("twice", "a b target;a b nontarget"),
        ("both", "1 7 target"),
    ]);
    directory.assert_errors(&[
        ("absent", "absent: "),
        ("-", "standard input: the file has no scores"),
        ("typo", "typo: line 3 has \"0,5\" for a score"),
        ("targets", "targets: there are no non-target trials"),
        ("numbers", "give the trial list too, with --trials"),
        ("s --dev numbers", "with --dev-trials"),
        ("numbers --trials t", "`kaldi` or `voxsrc`, with --layout"),
        ("numbers --trials both", "with --trials-layout"),
        ("numbers --trials twice", "twice: line 2 repeats"),
        ("short --trials t", "short: trials without a score: 1, first `2 1` on line 2"),
        ("s --against s", "s: these scores have no ids"),
        ("- --trials -", "only one file can be `-`"),
        ("s --out ./s", "would replace it"),
        ("s --p-target 1", "--p-target is 1"),
        ("s --c-fa 0", "--c-fa is 0"),
        ("s --false-alarm 5", "--false-alarm must be a fraction"),
        ("s --threshold eer", "with --dev"),
        ("s --threshold nan", "expected a number"),
    ]);
    assert_values(&directory.run_json("numbers --trials t --layout kaldi"), ["eer"], [1.0]);
    assert_values(&directory.run_json("numbers --trials t --layout voxsrc"), ["eer"], [0.0]);
}
