//! Scores stay those of version 0.1.0, which wrote the fixture from `trials.rs`.

mod trials;

use std::collections::BTreeMap;
use std::iter::zip;

/// Whether sums are rounded as they were for the fixture: by the AVX2 kernels and glibc.
fn has_fixture_arithmetic() -> bool {
    cfg_select! {
        all(target_arch = "x86_64", target_os = "linux", target_env = "gnu") => {
            is_x86_feature_detected!("avx2") && !is_x86_feature_detected!("avx512f")
        }
        _ => false,
    }
}

#[test]
fn built_in_systems_and_stores_give_the_released_scores() {
    // Under other rounding, EM can stop at another iteration and a frame can change its vowel.
    let is_exact = has_fixture_arithmetic();
    let compute_tolerance =
        |expected: f64| if is_exact { 1e-6 } else { 5.0 + 0.2 * expected.abs() };

    let fixture = include_str!("../../../../fixtures/scores/version-0.1.0.json");
    let expected: BTreeMap<String, Vec<Option<f64>>> = serde_json::from_str(fixture).unwrap();
    let actual = trials::compute_scores();
    assert!(actual.keys().eq(expected.keys()));
    for ((name, actual), expected) in zip(&actual, expected.values()) {
        assert_eq!(actual.len(), expected.len(), "{name}");
        // Each test has two claims' scores and thresholds, and five candidates. The thresholds of
        // `gmm-ubm` follow its policy, which is refitted.
        let is_pinned = |index: usize| name != "default store" || !matches!(index % 9, 1 | 3);
        for (index, scores) in
            zip(actual, expected).enumerate().filter(|&(index, _)| is_pinned(index))
        {
            let is_close = match scores {
                (Some(actual), &Some(expected)) => {
                    (actual - expected).abs() <= compute_tolerance(expected)
                }
                (actual, expected) => actual == expected,
            };
            assert!(is_close, "score {index} of {name}: (actual, expected) is {scores:?}");
        }
    }
}
