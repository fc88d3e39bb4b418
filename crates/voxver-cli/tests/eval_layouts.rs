//! `voxver eval` on other toolkits' files, and on files that a spreadsheet has saved.

use std::fs;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;

/// Each trial's enrolled id, test id, label and score. The EER is 5/12 in the VoxSRC scorer.
const TRIALS: [(&str, &str, bool, &str); 8] = [
    ("ann", "a1", true, "1.5"),
    ("ann", "a2", true, "2.5"),
    ("ann", "b1", false, "0.5"),
    ("ann", "b2", false, "0.5"),
    ("bob", "a1", false, "2.5"),
    ("bob", "a2", false, "3.5"),
    ("bob", "b1", true, "2.5"),
    ("bob", "b2", true, "4.5"),
];

/// A line for each trial. In `template`, `E`, `T` and `S` stand for the ids and the score, `C` for
/// the score with a decimal comma, and `L` and `N` for the label as a word and as a number.
fn format_trials(template: &str) -> String {
    let format_trial = |(enrolled, test, target, score): (&str, &str, bool, &str)| {
        let (word, number) = if target { ("target", "1") } else { ("nontarget", "0") };
        let line = template.replace('E', enrolled).replace('T', test).replace('S', score);
        line.replace('C', &score.replace('.', ",")).replace('L', word).replace('N', number) + "\n"
    };
    TRIALS.map(format_trial).concat()
}

/// The JSON summary and the file of `--out`, or the error message.
fn run_eval(
    scores: &str,
    trials: Option<&str>,
    options: &[&str],
) -> Result<(Value, String), String> {
    let directory = tempfile::tempdir().unwrap();
    let mut command = cargo_bin_cmd!("voxver");
    command
        .current_dir(&directory)
        .args(["eval", "scores", "--json", "--out", "out"])
        .args(options);
    fs::write(directory.path().join("scores"), scores).unwrap();
    if let Some(trials) = trials {
        fs::write(directory.path().join("trials"), trials).unwrap();
        command.args(["--trials", "trials"]);
    }
    let output = command.output().unwrap();
    if !output.status.success() {
        assert_eq!(output.status.code(), Some(2));
        return Err(String::from_utf8([output.stdout, output.stderr].concat()).unwrap());
    }
    let output_text = fs::read_to_string(directory.path().join("out")).unwrap();
    Ok((serde_json::from_slice(&output.stdout).unwrap(), output_text))
}

#[track_caller]
fn assert_reads_all_trials(scores: &str, trials: Option<&str>) {
    let (summary, output_text) = run_eval(scores, trials, &[]).unwrap();
    assert_eq!(output_text, format_trials("E T S L"), "{scores}");
    approx::assert_abs_diff_eq!(summary["eer"].as_f64().unwrap(), 5.0 / 12.0, epsilon = 1e-12);
}

#[track_caller]
fn assert_error(scores: &str, trials: Option<&str>, expected: &[&str]) {
    let message = run_eval(scores, trials, &[]).unwrap_err();
    assert!(expected.iter().all(|part| message.contains(part)), "{expected:?}: {message}");
}

#[test]
fn eval_reads_speechbrain_scores() {
    assert_reads_all_trials(&format_trials("E T N S"), None);
    assert_reads_all_trials(&format_trials("E T N S"), Some(&format_trials("N E T")));
    // A recording may be tried against itself, which in bob's layout would be the only target.
    let (summary, _) = run_eval("a a 1 9\na b 1 2\na c 0 1\n", None, &[]).unwrap();
    assert_eq!((&summary["targets"], &summary["non_targets"]), (&2.into(), &1.into()));
    assert_error(&(format_trials("E T N S") + "cy c1 2 0.5"), None, &["line 9", "invalid label"]);
}

#[test]
fn eval_reads_cnceleb_trials() {
    assert_reads_all_trials(&format_trials("E T S"), Some(&format_trials("E T N")));
}

#[test]
fn eval_reads_nist_keys_and_scores_by_header() {
    let with_header = |header: &str, template| format!("{header}\n{}", format_trials(template));
    let scores = [
        format_trials("E T S"),
        with_header("modelid\tsegmentid\tside\tLLR", "E\tT\ta\tS"),
        with_header("LLR,segmentid,modelid", "S,T,E"),
    ];
    let keys = [
        with_header("modelid\tsegment\tside\ttargettype", "E\tT\ta\tL"),
        with_header("modelid\tsegmentid\tsource\tnote\ttargettype\tgender", "E\tT\t\tx y\tL\tmale"),
    ];
    for scores in &scores {
        keys.iter().for_each(|key| assert_reads_all_trials(scores, Some(key)));
    }
    assert_reads_all_trials(&with_header("modelid segmentid targettype LLR", "E T L S"), None);
}

#[test]
fn eval_treats_nist_sides_as_different_trials() {
    let key = "modelid\tsegmentid\tside\ttargettype\nm\ts\ta\ttarget\nm\ts\tb\tnontarget\n";
    let scores = "modelid\tsegmentid\tside\tLLR\nm\ts\tB\t-1\nm\ts\tA\t2\n";
    assert_eq!(
        run_eval(scores, Some(key), &[]).unwrap().1,
        "m s 2.0 target\nm s:b -1.0 nontarget\n"
    );
    assert_error(&scores.replace('B', "c"), Some(key), &["line 2", "invalid side"]);
    assert_error(&scores.replace("-1", ""), Some(key), &["line 2", "no value", "LLR"]);
    assert_error(key, Some(key), &["line 1", "`LLR`"]);
    assert_error(scores, Some(scores), &["line 1", "`targettype`"]);
}

#[test]
fn eval_reads_decimal_commas_unless_ambiguous() {
    for template in ["E\tT\tC\tL", "E T C L", "E;T;C;L"] {
        assert_reads_all_trials(&format_trials(template), None);
    }
    assert!(run_eval("1,234 target\n0,500 nontarget", None, &[]).unwrap().1.starts_with("1.234 "));
    assert_error("1,234 target\n987 nontarget", None, &["line 1", "thousands"]);
    assert_error("1.234 target\n0,5 nontarget", None, &["line 1", "line 2", "thousands"]);
}

#[test]
fn eval_reads_quoted_fields() {
    assert_reads_all_trials(&format_trials(r#""E" "T" S"#), Some(&format_trials("E T L")));
    assert_reads_all_trials(&format_trials(r#""E","T","C""#), Some(&format_trials(r#"E T "L""#)));
    let scores = r#""ann lee" "a ""1""" 1 target
        "ann lee" b"2 0 nontarget"#;
    let expected = "ann%20lee a%20\"1\" 1.0 target\nann%20lee b\"2 0.0 nontarget\n";
    assert_eq!(run_eval(scores, None, &[]).unwrap().1, expected);
    let expected = "ann%20lee a 1.0 target\nbob a 0.0 nontarget\n";
    assert_eq!(run_eval("ann lee,a,1,target\nbob,a,0,nontarget", None, &[]).unwrap().1, expected);
    // Where white space separates the fields, a comma is part of an id.
    let scores = "lee,ann a,1;2 1.0 target\nlee,ann b;1 0.0 nontarget\n";
    assert_eq!(run_eval(scores, None, &[]).unwrap().1, scores);
}

#[test]
fn eval_requires_layout_option_for_ambiguous_file() {
    let scores = "7 7 1 0.5\n7 8 0 0.25\n8 9 1 0.75\n";
    assert_error(scores, None, &["`bob-four` or `speechbrain`", "--layout"]);
    for (layout, target_count) in [("bob-four", 1), ("speechbrain", 2)] {
        assert_eq!(
            run_eval(scores, None, &["--layout", layout]).unwrap().0["targets"],
            target_count
        );
    }
    // One other test id shows that the third field is not a label.
    assert_eq!(run_eval(&format!("{scores}9 7 2 0"), None, &[]).unwrap().0["targets"], 1);

    let (scores, trials) = ("1 a 0.5\n0 b 0.25", "1 a 0\n0 b 1");
    assert_error(scores, Some(trials), &["`voxceleb` or `cnceleb`", "--trials-layout"]);
    assert_eq!(
        run_eval(scores, Some(trials), &["--trials-layout", "cnceleb"]).unwrap().0["eer"],
        1.0
    );
}

#[test]
fn rate_options_accept_percentages() {
    let scores = format_trials("E T S L");
    let run_at_operating_point = |false_alarm, p_target| {
        run_eval(&scores, None, &["--false-alarm", false_alarm, "--p-target", p_target]).unwrap().0
    };
    assert_eq!(run_at_operating_point("1%", "5 %"), run_at_operating_point("0.01", "0.05"));
    // 0.7 / 100 is not the same number as 0.007.
    assert_eq!(run_at_operating_point("0,7%", "0,05"), run_at_operating_point("0.007", "0.05"));
    assert_eq!(run_at_operating_point("50%", "0.01")["miss"], 0.0);
}
