//! Fitting a decision policy, on scores whose distributions are known.

use voxver::policy::{CalibrationTrial, ScoredClaim};
use voxver::{DecisionPolicy, OperatingPoint};

const TRIAL_COUNT: u32 = 6000;

/// Non-target scores are logistic, so the threshold for the rate r is their mean plus ln(1/r − 1).
fn create_trials(narrowband: bool, mean: f64) -> impl Iterator<Item = CalibrationTrial> {
    (0..TRIAL_COUNT + 500).map(move |index| {
        let (is_target, mut claim) = (index >= TRIAL_COUNT, ScoredClaim::default());
        let (count, rank, offset) =
            if is_target { (500, index - TRIAL_COUNT, 7.0) } else { (TRIAL_COUNT, index, 0.0) };
        let quantile = (f64::from(rank) + 0.5) / f64::from(count);
        (claim.score, claim.narrowband) =
            (mean + offset + (quantile / (1.0 - quantile)).ln(), narrowband);
        CalibrationTrial { claim, is_target, group: narrowband.into() }
    })
}

#[test]
fn fit_holds_the_rate_in_each_condition_and_other_rates_overall() {
    let trials = Vec::from_iter(create_trials(false, -4.0).chain(create_trials(true, 1.0)));
    let policy = DecisionPolicy::from_threshold(2.0).fit(&trials, 0.03).unwrap();
    let measure_rate = |rate: f64, groups: &[usize]| {
        let point = OperatingPoint::from(policy).with_rule(Some(rate)).unwrap();
        let nontargets =
            trials.iter().filter(|trial| !trial.is_target && groups.contains(&trial.group));
        let accepted_count = nontargets
            .filter(|trial| trial.claim.score > point.compute_threshold(&trial.claim))
            .count();
        accepted_count as f64 / f64::from(TRIAL_COUNT) / groups.len() as f64
    };
    for (rate, groups) in [(0.01, &[0][..]), (0.01, &[1]), (0.05, &[0, 1]), (0.001, &[0, 1])] {
        let actual = measure_rate(rate, groups);
        assert!((0.5 * rate..1.5 * rate).contains(&actual), "{actual} for {rate} in {groups:?}");
    }
    assert_eq!(toml::from_str(&toml::to_string(&policy).unwrap()), Ok(policy));
    assert!(
        DecisionPolicy::from_threshold(2.0).fit(&trials[..TRIAL_COUNT as usize], 0.03).is_err()
    );
}
