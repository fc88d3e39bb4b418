//! Scores and decisions.

use voxver::{Decision, Enrollment, Probe, System, Verifier};

use super::*;

#[test]
fn store_scores_equal_a_verifiers() {
    let system =
        System::from_table(toml::toml! { base = "gmm-ubm" comparison.gallery = true }).unwrap();
    let extract_features = |audio: &Audio| system.features(audio.clone()).unwrap();
    let (temporary_store, mut verifier) = (create_store(&[]), Verifier::new(&system).unwrap());
    let mut ids = Vec::new();
    // More than a shortlist in each band, and some who have only the narrow one.
    for person in 0..14 {
        let sample = synthesise_speech(person, 0, 15.0);
        let sample = if person % 5 == 4 { simulate_telephone(sample) } else { sample };
        let enrollment =
            Enrollment { person: person as usize, samples: vec![extract_features(&sample)] };
        ids.push(verifier.enroll(&[enrollment]).unwrap().remove(0).unwrap());
        temporary_store.store.enroll(&person.to_string(), &[sample], FORCE).unwrap();
    }
    for test in [
        synthesise_speech(2, 1, 3.0),
        synthesise_speech(4, 1, 3.0),
        simulate_telephone(synthesise_speech(77, 1, 3.0)),
    ] {
        let mut probe = Probe::new(extract_features(&test));
        let expected: Vec<f64> =
            ids.iter().map(|&id| verifier.score(id, &mut probe).unwrap()).collect();
        for (person, &expected) in expected.iter().enumerate() {
            assert_eq!(compute_score(&temporary_store.store, &person.to_string(), &test), expected);
        }
        let mut expected_ranking: Vec<_> =
            (0..).map(|n: u32| n.to_string()).zip(expected).collect();
        expected_ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
        let collect_scores =
            |list: &[(String, f64)]| list.iter().map(|item| item.1).collect::<Vec<_>>();
        let actual_candidates = temporary_store.store.identify(&test, None).unwrap().candidates;
        assert_eq!(
            (&actual_candidates[0].0, collect_scores(&actual_candidates)),
            (&expected_ranking[0].0, collect_scores(&expected_ranking[..5]))
        );
    }
}

#[test]
fn threshold_rises_with_a_lower_rate_and_more_candidates() {
    let (single_store, pair_store) = (create_store(&["john"]), create_store(&["john", "ljspeech"]));
    let test = read_clip("john-3.opus");
    let get_verify_threshold =
        |item: &TemporaryStore, rate| item.store.verify("john", &test, rate).unwrap().threshold;
    let get_identify_threshold =
        |item: &TemporaryStore| item.store.identify(&test, None).unwrap().result.threshold;
    assert!(
        get_verify_threshold(&pair_store, Some(0.001)) > get_verify_threshold(&pair_store, None)
    );
    assert!(
        get_verify_threshold(&pair_store, Some(0.05)) < get_verify_threshold(&pair_store, None)
    );
    assert_eq!(get_identify_threshold(&single_store), get_verify_threshold(&single_store, None));
    assert!(get_identify_threshold(&pair_store) > get_verify_threshold(&pair_store, None));
    assert!(get_identify_threshold(&pair_store) > get_identify_threshold(&single_store));
    for rate in [0.0, 1.0, -0.1, f64::NAN] {
        assert!(pair_store.store.verify("john", &test, Some(rate)).is_err(), "{rate}");
    }
}

#[test]
fn short_speech_and_silence_are_undecided_and_update_nothing() {
    let TemporaryStore { store, directory: _directory, .. } = create_store(&["john"]);
    let (john, initial_listing) =
        (read_clip("john-3.opus").resampled(16_000).unwrap(), store.list().unwrap());
    for (samples, has_score) in [(&john.samples()[..8_000], true), (&[0.0; 48_000], false)] {
        let audio = Audio::new(samples.to_vec(), 16_000).unwrap();
        let (result, _) = store.verify_and_update("john", &audio, Some(0.2)).unwrap();
        assert!(matches!(result.decision, Decision::Undecided(_)), "{result:?}");
        assert_eq!(result.score.is_some(), has_score);
        let identification = store.identify(&audio, None).unwrap();
        assert!(matches!(identification.result.decision, Decision::Undecided(_)));
        assert_eq!(identification.candidates, []);
    }
    assert_eq!(store.list().unwrap(), initial_listing);
}

#[test]
fn threads_enroll_and_verify_on_one_store() {
    let temporary_store = create_store(&[]);
    std::thread::scope(|scope| {
        for person in 0..4 {
            let (store, name) = (&temporary_store.store, person.to_string());
            scope.spawn(move || {
                store.enroll(&name, &[synthesise_speech(person, 0, 15.0)], FORCE).unwrap();
                store.verify(&name, &synthesise_speech(person, 1, 2.0), None).unwrap();
            });
        }
    });
    assert_eq!(temporary_store.store.list().unwrap().len(), 4);
}

#[test]
fn verify_rejects_an_impostor_with_the_same_low_sample_rate() {
    let verify_at_sample_rate = |rate: u32| {
        let TemporaryStore { store, directory: _directory, .. } = create_store(&[]);
        let resample_audio = |audio: Audio| audio.resampled(rate).unwrap();
        store
            .enroll("linda", &read_samples("ljspeech").map(resample_audio), IfEnrolled::Refuse)
            .unwrap();
        store.verify("linda", &resample_audio(read_clip("cori-3.opus")), None).unwrap()
    };
    let narrowband_score = verify_at_sample_rate(8000).score.unwrap();
    for rate in [8000, 11_025, 12_000, 14_400] {
        let result = verify_at_sample_rate(rate);
        assert_eq!(result.decision, Decision::Reject);
        // Only the resamplers' slopes differ within the telephone band.
        assert!(
            rate > 12_000 || (result.score.unwrap() - narrowband_score).abs() < 0.5,
            "{result:?}"
        );
    }
}
