//! Precomputed vectors, and attempts by impostors.

use std::collections::{HashMap, HashSet};

use crate::scratch::{Row, TestWorkspace, assert_contains_all, parse_column};

const SPEAKERS: [&str; 3] = ["ann", "bob", "cy"];

/// Each take's speaker, id and vector. The values are exact in single precision.
fn list_takes() -> impl Iterator<Item = (&'static str, String, Vec<f64>)> {
    (0..36_u32).map(|number| {
        let (speaker, take) = (number / 12, number % 12);
        let compute_value = |k: u32| f64::from((speaker + k) % 3 * 40 + take * (k + 2) % 13) / 4.0;
        let name = SPEAKERS[speaker as usize];
        (name, format!("{name}/{take:02}.npy"), (0..6).map(compute_value).collect())
    })
}

/// Version 1.0 of NumPy's format.
fn encode_npy(kind: &str, shape: &str, values: &[f64]) -> Vec<u8> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': {shape}, }}");
    let mut bytes = b"\x93NUMPY\x01\x00\x76\x00".to_vec();
    bytes.extend(format!("{header:117}\n").bytes());
    for &value in values {
        match kind {
            "<f4" => bytes.extend((value as f32).to_le_bytes()),
            _ => bytes.extend(value.to_le_bytes()),
        }
    }
    bytes
}

/// The same vectors as `npy/`, `list.csv`, `scp/` and `kaldi/xvector.txt`.
fn create_all_formats() -> TestWorkspace {
    let scratch = TestWorkspace::new();
    let mut lists = ["path,speaker\n", "", "", ""].map(String::from);
    let layouts = [("<f4", "(6,)"), ("<f8", "(1, 6)")].into_iter().cycle();
    for ((speaker, id, vector), (kind, shape)) in list_takes().zip(layouts) {
        scratch.write(&format!("npy/{id}"), encode_npy(kind, shape, &vector));
        let numbers: Vec<String> = vector.iter().map(f64::to_string).collect();
        let separator = if kind == "<f4" { " " } else { "\r\n  " };
        lists[0] += &format!("npy/{id},{speaker}\n");
        lists[1] += &format!("{id} npy/{id}\n");
        lists[2] += &format!("{id}  [{separator}{} ]\n", numbers.join(" "));
        lists[3] += &format!("{id} {speaker}\n");
    }
    for (name, list) in
        ["list.csv", "scp/wav.scp", "kaldi/xvector.txt", "kaldi/utt2spk"].iter().zip(&lists)
    {
        scratch.write(name, list);
    }
    scratch.write("scp/utt2spk", &lists[3]);
    scratch
}

fn run_score(
    scratch: &TestWorkspace,
    system: &str,
    sets: [&str; 2],
    status: i32,
) -> (String, String) {
    scratch
        .run_command(&["score", "--system", system, "--enroll", sets[0], "--test", sets[1]], status)
}

fn run_experiment(scratch: &TestWorkspace, config: &str) -> Vec<Row> {
    scratch.write("x.toml", config);
    scratch.run_command(&["run", "x.toml"], 0);
    scratch.read_table("runs/x/table.csv")
}

#[test]
fn every_vector_format_gives_equal_scores() {
    let scratch = create_all_formats();
    for system in ["formant", "pass-phrase"] {
        let score_corpus =
            |corpus| run_score(&scratch, system, [corpus, corpus], 0).0.replace("npy/", "");
        let expected = score_corpus("npy");
        assert_eq!(expected.lines().count(), 3 * 36);
        for line in expected.lines() {
            let fields: Vec<&str> = line.split(' ').collect();
            let is_accepted = fields[2].parse::<f64>().unwrap() > 0.0;
            assert_eq!(is_accepted, fields[1].starts_with(fields[0]), "{system}: {line}");
        }
        for corpus in ["list.csv", "scp", "kaldi", "kaldi/xvector.txt"] {
            assert_eq!(score_corpus(corpus), expected, "{system}, {corpus}");
        }
    }
}

#[test]
fn written_vector_protocol_reproduces_scores() {
    let scratch = create_all_formats();
    let table = run_experiment(&scratch, "systems = 'pass-phrase'\ndata.corpus = 'npy'");
    assert_eq!(parse_column(&table, "eer"), [0.0]);
    let (scores, _) =
        run_score(&scratch, "pass-phrase", ["runs/x/protocol/enroll", "runs/x/protocol/test"], 0);
    let scores: Vec<&str> = scores.lines().map(|line| line.rsplit(' ').next().unwrap()).collect();
    assert_eq!(scores, scratch.read_column("runs/x/scores/01-pass-phrase.txt", 2));
}

#[test]
fn system_reads_preferred_content_from_mixed_directory() {
    let scratch = create_all_formats();
    for (voice, name) in (0..).zip(SPEAKERS) {
        (0..2).for_each(|take| {
            scratch.write_speech(&format!("npy/{name}/{take:02}.wav"), voice, take, 2.0);
        });
    }
    run_experiment(
        &scratch,
        "systems = ['gsm', 'formant']\nmodel.components = 4\ndata.corpus = 'npy'",
    );
    for (file, extension, trials) in [("01-gsm", ".wav", 9), ("02-formant", ".npy", 54)] {
        let tests = scratch.read_column(&format!("runs/x/scores/{file}.txt"), 1);
        assert_eq!(tests.len(), trials);
        assert!(tests.iter().all(|test| test.ends_with(extension)), "{tests:?}");
    }
}

#[test]
fn missing_parameter_is_unscored_only_by_distance() {
    let scratch = create_all_formats();
    scratch.write("gaps.ark", "gap [ nan 11 21 1 11 21 ]\rvoid [ nan nan nan nan nan nan ]");
    for (system, unscored_count) in [("pass-phrase", 3), ("formant", 6)] {
        let (scores, warnings) = run_score(&scratch, system, ["kaldi", "gaps.ark"], 0);
        assert_eq!(scores.matches(" nan").count(), unscored_count, "{scores}");
        assert_contains_all(&warnings, &["`void` has no score", "no non-NaN parameter in common"]);
    }
}

#[test]
fn invalid_vector_is_reported_with_file_and_line() {
    let scratch = create_all_formats();
    for (contents, parts) in [
        (&b"a [ 1 2 3 4 5 6 ]\n\nb [ 1 2 ]"[..], ["x.ark:3 has 2", "has 6"]),
        (b"a [ 1 2,5 ]", ["x.ark:1", "`2,5`"]),
        (b"a [ 1 ]\na [ 2 ]", ["x.ark:2", "twice"]),
        (b"a [\n 1 2\n 3 4 ]", ["x.ark:1", "one row"]),
        (b"a 1 2", ["x.ark:1", "expected"]),
        (b"a \0BFV \x04\x01\0\0\0\0\0\x80\x3f", ["x.ark", "copy-vector"]),
    ] {
        scratch.write("x.ark", contents);
        assert_contains_all(&run_score(&scratch, "formant", ["npy", "x.ark"], 2).1, &parts);
    }
    for (contents, expected_message) in [
        (encode_npy("<f8", "(5,)", &[1.0; 5]), "has 5"),
        (encode_npy("<f4", "(2, 3)", &[1.0; 6]), "[2, 3]"),
        (encode_npy("<i8", "(6,)", &[1.0; 6]), "float32"),
        (encode_npy("<f8", "(6,)", &[1.0; 2]), "NumPy"),
        (encode_npy("<f8", "(100000000000000,)", &[1.0; 2]), "NumPy"),
    ] {
        scratch.write("npy/ann/00.npy", contents);
        let message = scratch.run_expecting_error("systems = 'pass-phrase'\ndata.corpus = 'npy'");
        assert_contains_all(&message, &["00.npy", expected_message]);
    }
}

#[test]
fn attempts_follow_impostor_fraction_and_persistence() {
    let scratch = TestWorkspace::new();
    let config = "systems = 'formant'\nreference.updating = 5\nprotocol.enroll_files = 12\n\
                  data.simulation = { speakers = 8, patterns = 212 }\n";
    for (settings, persistent_attempts) in
        [("", 1), ("attempts.persistent = 3\nprotocol.outsiders = 1", 3)]
    {
        run_experiment(&scratch, &format!("{config}attempts.impostors = 0.25\n{settings}"));
        let [claimed_speakers, tests] =
            [0, 1].map(|field| scratch.read_column("runs/x/protocol/trials", field));
        assert_eq!(tests.iter().collect::<HashSet<_>>().len(), tests.len());
        let mut claims_by_impostor = HashMap::<&str, Vec<&String>>::new();
        for (claimed_speaker, test) in claimed_speakers
            .iter()
            .zip(&tests)
            .filter(|(claimed_speaker, test)| !test.starts_with(*claimed_speaker))
        {
            claims_by_impostor
                .entry(test.split('-').next().unwrap())
                .or_default()
                .push(claimed_speaker);
        }
        assert_eq!(4 * claims_by_impostor.values().flatten().count(), tests.len());
        let is_persistent = |claims: &&Vec<&String>| claims.iter().all(|&claim| claim == claims[0]);
        assert_eq!(claims_by_impostor.values().filter(is_persistent).count(), persistent_attempts);
    }
    for settings in ["attempts.impostors = 20", "attempts.impostors = 0.2\nprotocol.outsiders = 4"]
    {
        assert_contains_all(
            &scratch.run_expecting_error(&format!("{config}{settings}")),
            &["attempts.impostors"],
        );
    }
}

#[test]
fn method_6_meets_hter_targets() {
    for (name, target) in [("steady-drift", 0.1), ("attack", 0.3)] {
        let scratch = TestWorkspace::new();
        let config = format!("{}/../../configs/formant/{name}.toml", env!("CARGO_MANIFEST_DIR"));
        scratch.run_command(&["run", &config, "--set", "systems=pass-phrase"], 0);
        let table = scratch.read_table(&format!("runs/{name}/table.csv"));
        assert!(parse_column(&table, "hter")[0] <= target, "{table:?}");
        assert!(
            parse_column(&table, "hter_last100") <= parse_column(&table, "hter_first100"),
            "{table:?}"
        );
    }
}
