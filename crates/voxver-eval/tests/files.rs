//! Trial lists and score files, in every supported dialect and encoding.

use voxver_eval::{Error, PairList, ScoreFile, ScoreLayout, TrialLayout, TrialList};

const KALDI: &str = "007 a target\n007 b nontarget\n7 a nontarget\n";
const VOXCELEB: &str = "1 007 a\n0 007 b\n0 7 a\n";
const CNCELEB: &str = "007 a 1\n007 b 0\n7 a 0\n";
const NIST_KEY: &str = "modelid segmentid side targettype gender\n\
    007 a a target male\n007 b a nontarget male\n7 a a nontarget female\n";

const SCORES: [(ScoreLayout, &str); 7] = [
    (ScoreLayout::SpeechBrain, "007 a 1 1.5\n007 b 0 -2\n7 a 0 -inf\n"),
    (ScoreLayout::Kaldi, "7 a -inf\n007 a 1.5\n007 b -2e0\n"),
    (ScoreLayout::VoxSrc, "1.5 007 a\n-inf 7 a\n-2 007 b\n"),
    (ScoreLayout::WeSpeaker, "007 a 1.5 target\n007 b -2 nontarget\n7 a -inf nontarget\n"),
    (ScoreLayout::BobFour, "007 007 a +1.5\n007 7 b -2\n7 007 a -Inf\n"),
    (ScoreLayout::ComputeEer, "1.5 target\n-2 nontarget\n-inf nontarget\n"),
    (ScoreLayout::BobTwo, "1 1.5\n-1 -2\n-1.000e+00 -inf\n"),
];

fn quote_fields(text: &str, delimiter: &str) -> String {
    let quote_line =
        |line: &str| format!("\"{}\"\n", line.replace(' ', &format!("\"{delimiter}\"")));
    text.lines().map(quote_line).collect()
}

/// The same text as editors and shells may save it.
fn generate_variants(text: &str) -> Vec<Vec<u8>> {
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        text.to_owned(),
        text.trim_end().to_owned(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.replace('\n', "\r"),
        text.replace('\n', "\n\u{feff}"),
        format!("\n{}", text.replace('\n', " \n\t\n  ")),
        text.replace(' ', "\t"),
        text.replace(' ', ","),
        text.replace(' ', ", "),
        text.replace('.', ","),
        text.replace('.', ",").replace("-2", "\u{2212}2"),
        text.replace('.', ",").replace(' ', ";").replace('\n', ";;\r\n;;;\r\n"),
        quote_fields(text, " "),
        quote_fields(&text.replace('.', ","), "\t"),
        quote_fields(&text.replace('.', ","), ","),
        text.replace(' ', "\u{a0} "),
        text.replace("nontarget", "Non-Target").replace("target", "TARGET"),
    ];
    texts.into_iter().map(String::into_bytes).chain([utf16]).collect()
}

fn read_scores(scores: &str, trials: Option<&str>) -> Result<ScoreFile, Error> {
    let trials = trials.map(|trials| TrialList::parse(trials).unwrap());
    ScoreFile::read(scores.as_bytes(), trials.as_ref(), None)
}

fn get_error_message(scores: &str, trials: Option<&str>) -> String {
    read_scores(scores, trials).unwrap_err().to_string()
}

#[test]
fn trial_list_variants_parse_identically() {
    for (layout, text) in [
        (TrialLayout::Kaldi, KALDI),
        (TrialLayout::VoxCeleb, VOXCELEB),
        (TrialLayout::CnCeleb, CNCELEB),
        (TrialLayout::Nist, NIST_KEY),
    ] {
        for bytes in generate_variants(text) {
            let list = TrialList::read(&bytes[..], None).unwrap();
            let trials: Vec<_> =
                list.iter().map(|trial| (trial.enrolled, trial.test, trial.target)).collect();
            assert_eq!(trials, [("007", "a", true), ("007", "b", false), ("7", "a", false)]);
            assert_eq!(list.layout(), layout);
        }
    }
}

#[test]
fn pair_list_reads_labelled_and_unlabelled_files() {
    for bytes in [
        KALDI,
        VOXCELEB,
        CNCELEB,
        NIST_KEY,
        "modelid segmentid\n007 a\n007 b\n7 a\n",
        "007 a\n007 b\n7 a\n",
    ]
    .into_iter()
    .flat_map(generate_variants)
    {
        let list = PairList::read(&bytes[..], None).unwrap();
        let pairs: Vec<_> = list.iter().map(|pair| (pair.enrolled, pair.test)).collect();
        assert_eq!(pairs, [("007", "a"), ("007", "b"), ("7", "a")]);
    }
    let get_error = |text: &str| PairList::read(text.as_bytes(), None).unwrap_err();
    assert_eq!(get_error("a b\nc\n"), Error::FieldCount { line: 2, expected: 2, actual: 1 });
    assert!(matches!(get_error("a b\na b"), Error::Duplicates { line: 2, .. }));
    assert_eq!(get_error(""), Error::NoTrials);
}

#[test]
fn score_file_variants_parse_identically() {
    let list = TrialList::parse(VOXCELEB).unwrap();
    for (layout, text) in SCORES {
        let has_ids = !matches!(layout, ScoreLayout::ComputeEer | ScoreLayout::BobTwo);
        let has_labels = !matches!(layout, ScoreLayout::Kaldi | ScoreLayout::VoxSrc);
        for bytes in generate_variants(text) {
            for trials in [None, Some(&list)] {
                let file = ScoreFile::read(&bytes[..], trials, None);
                match trials {
                    None if !has_labels => assert_eq!(file.unwrap_err(), Error::NoLabels),
                    Some(_) if !has_ids => assert_eq!(file.unwrap_err(), Error::NoIds { layout }),
                    _ => assert_fixture_trials(&file.unwrap(), layout, has_ids),
                }
            }
        }
    }
}

fn assert_fixture_trials(file: &ScoreFile, layout: ScoreLayout, has_ids: bool) {
    assert_eq!(file.layout(), layout);
    let scores = file.scores().unwrap();
    assert_eq!(scores.targets(), [1.5]);
    assert_eq!(scores.non_targets(), [f64::NEG_INFINITY, -2.0]);
    let ids: Vec<_> =
        file.iter().map(|trial| trial.pair.map(|pair| (pair.enrolled, pair.test))).collect();
    assert_eq!(ids, [("007", "a"), ("007", "b"), ("7", "a")].map(|ids| has_ids.then_some(ids)));
}

#[test]
fn nan_score_is_counted_as_unscored() {
    let file = read_scores("1 NaN\n1 2\n-1 -nan\n", None).unwrap();
    let unscored_counts = file.scores().unwrap().unscored();
    assert_eq!((unscored_counts.targets, unscored_counts.non_targets), (1, 1));
}

#[test]
fn numeric_ids_select_layout_that_joins() {
    let trials = "1 2 target\n2 3 nontarget\n";
    for (text, layout, values) in [
        ("1 2 3\n2 3 9\n", ScoreLayout::Kaldi, [3.0, 9.0]),
        ("1 2 3\n9 1 2\n", ScoreLayout::VoxSrc, [9.0, 1.0]),
    ] {
        let file = read_scores(text, Some(trials)).unwrap();
        assert_eq!((file.layout(), file.values()), (layout, &values[..]));
    }
}

#[test]
fn ambiguous_layout_must_be_named() {
    let (trials, scores) = ("1 2 target\n2 1 nontarget\n", "1 2 1\n2 1 2\n");
    assert_eq!(
        read_scores(scores, Some(trials)).unwrap_err(),
        Error::AmbiguousScoreLayout { layouts: [ScoreLayout::Kaldi, ScoreLayout::VoxSrc] }
    );
    let list = TrialList::parse(trials).unwrap();
    for (name, values) in [("kaldi", [1.0, 2.0]), ("VoxSRC", [2.0, 1.0])] {
        let file = ScoreFile::read(scores.as_bytes(), Some(&list), Some(name.parse().unwrap()));
        assert_eq!(file.unwrap().values(), values);
    }

    assert_eq!(
        TrialList::parse("1 7 target").unwrap_err(),
        Error::AmbiguousLayout { layouts: [TrialLayout::Kaldi, TrialLayout::VoxCeleb] }
    );
    let named_layout_list = TrialList::parse_as("1 7 target", "voxceleb".parse().unwrap()).unwrap();
    assert_eq!(named_layout_list.iter().next().unwrap().test, "target");
    assert!(matches!("csv".parse::<TrialLayout>(), Err(Error::LayoutName { .. })));
}

#[test]
fn long_score_file_joins_in_any_order() {
    let format_pair = |i: u32| format!("s{} u{}", i % 50, i / 50);
    let trials: String = (0..5000).map(|i| format!("{} target\n", format_pair(i))).collect();
    let order = (0..10).chain((10..5000).rev());
    let scores: String = order.map(|i| format!("{} {i}\n", format_pair(i))).collect();
    let file = read_scores(&scores, Some(&trials)).unwrap();
    assert!(file.values().iter().copied().eq((0..5000).map(f64::from)));
}

#[test]
fn join_errors_report_count_and_first_line() {
    assert_eq!(
        get_error_message("007 a 1 nontarget\n\n7 b 1 target\nx y 1 target\n", Some(KALDI)),
        "trials without a score: 2, first `007 b` on line 2 of the trial list; \
         scores without a trial: 2, first `7 b` on line 3 of the score file; \
         labels that contradict the trial list: 1, first `007 a` on line 1 of the score file"
    );
    assert!(get_error_message("8 9 1\n", Some(KALDI)).contains("scores without a trial: 1"));
}

#[test]
fn duplicate_pair_is_reported_in_any_file() {
    let expected = "line 3 repeats the trial `7 a` of line 2 (repeated lines in all: 3)";
    let format_file =
        |end: &str| ["007 a", "7 a", "7 a", "007 a", "7 a"].map(|pair| format!("{pair} {end}\n"));
    assert_eq!(
        TrialList::parse(&format_file("target").concat()).unwrap_err().to_string(),
        expected
    );
    assert_eq!(get_error_message(&format_file("1 target").concat(), None), expected);
    assert_eq!(get_error_message(&format_file("1").concat(), Some(KALDI)), expected);
}

#[test]
fn invalid_line_is_reported_with_its_number() {
    for (text, expected) in [
        (&b"1 0.5\n-1 0,5\n"[..], "line 2 has \"0,5\" for a score"),
        (b"1 0.5\n\r\n2 0.5\n", "line 3 has the invalid label \"2\""),
        (b"0.5 target\n0.5 tarket\n", "line 2 has the invalid label \"tarket\""),
        (b"1 0.5\n1 0.5 a b c d\n", "line 2 should have 2 fields"),
        (b"label score\n1 0.5\n", "line 1 is not a score"),
        (b"a b 1 target\r\n\xe9 b 1 target\n", "line 2 is not UTF-8"),
        (b"1 0.5\n1 0.\0\0\0", "line 2 is not UTF-8"),
        (&[b'1'; 1 << 20], "line 1 is over 256 KiB"),
        (b" \n", "the file has no scores"),
    ] {
        let message = ScoreFile::read(text, None, None).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
    let get_error = |text| TrialList::parse(text).unwrap_err();
    assert_eq!(get_error("a b\n"), Error::Unlabelled { line: 1 });
    assert_eq!(get_error("a b c\n"), Error::UnknownLayout { line: 1 });
    assert!(matches!(get_error("a b target\n1 a c\n"), Error::Label { line: 2, .. }));
}
