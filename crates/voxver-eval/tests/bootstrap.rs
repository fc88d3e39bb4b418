//! Intervals from resampled speakers.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};
use voxver_eval::{Bootstrap, Error, Metric, Scores, SpeakerTrial};

const EER: Metric<'_> = &|scores| Ok(scores.eer());
const BOOTSTRAP: Bootstrap = Bootstrap { resamples: 200, seed: 1 };

/// Every speaker against four recordings of every speaker. A speaker's target scores share a
/// bias, so they are normal with a mean of 2 and a variance of 2. The rest are standard normal.
fn simulate_trials(speaker_count: usize, seed: u64) -> (Vec<SpeakerTrial>, Vec<f64>) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut sample_normal = || -> f64 { StandardNormal.sample(&mut rng) };
    let biases: Vec<f64> = (0..speaker_count).map(|_| 2.0 + sample_normal()).collect();
    let create_trial = |i: usize| {
        let (enrolled, test) = (i % speaker_count, i / speaker_count % speaker_count);
        let target = enrolled == test;
        let score = sample_normal() + if target { biases[test] } else { 0.0 };
        (SpeakerTrial { enrolled, test, target }, score)
    };
    (0..4 * speaker_count * speaker_count).map(create_trial).unzip()
}

#[test]
fn intervals_have_95_percent_coverage() {
    let miss: Metric<'_> = &|scores| Ok(scores.rates_at(2.0).miss);
    let is_covered = |&seed: &u64| {
        let (trials, scores) = simulate_trials(20, seed);
        let interval = BOOTSTRAP.intervals(&trials, &scores, &[miss]).unwrap()[0];
        (interval.low..=interval.high).contains(&0.5)
    };
    // Three binomial deviations from 190. Resampling trials would cover about 170.
    let covered_count = (0..200).filter(is_covered).count();
    assert!((181..=199).contains(&covered_count), "{covered_count}");
}

#[test]
fn bootstrap_resamples_both_sides_of_trials() {
    // Every model accepts one of ten unenrolled speakers, so only the test side makes the rate
    // vary.
    let targets =
        (0..3).map(|enrolled| (SpeakerTrial { enrolled, test: enrolled, target: true }, 1.0));
    let non_targets = (0..30).map(|i| {
        let trial = SpeakerTrial { enrolled: i % 3, test: usize::MAX - i / 3, target: false };
        (trial, if i < 3 { 1.0 } else { f64::NAN })
    });
    let (trials, scores): (Vec<_>, Vec<_>) = targets.chain(non_targets).unzip();
    let false_alarm: Metric<'_> = &|scores| Ok(scores.rates_at(0.0).false_alarm);
    let bootstrap = Bootstrap { resamples: 4000, seed: 0 };
    let interval = bootstrap.intervals(&trials, &scores, &[false_alarm]).unwrap()[0];
    // Of ten draws at one in ten, at most two succeed 93% of the time, and at most three 98.7%.
    assert_eq!((interval.low, interval.estimate, interval.high), (0.0, 0.1, 0.3));
}

#[test]
fn intervals_depend_only_on_seed() {
    let (trials, mut scores) = simulate_trials(10, 0);
    scores[..2].fill(-f64::NAN);
    let run_bootstrap = |threads, seed, metrics: &[Metric<'_>]| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Bootstrap { seed, ..BOOTSTRAP }.intervals(&trials, &scores, metrics))
    };
    let single_metric = run_bootstrap(1, 1, &[EER]).unwrap()[0];
    assert_eq!(
        run_bootstrap(3, 1, &[&|scores| Ok(scores.min_cllr()), EER]).unwrap()[1],
        single_metric
    );
    assert_ne!(run_bootstrap(1, 2, &[EER]).unwrap()[0], single_metric);
    let labelled_scores = scores.iter().zip(&trials).map(|(&score, trial)| (score, trial.target));
    assert_eq!(single_metric.estimate, Scores::from_labelled(labelled_scores).unwrap().eer());
}

#[test]
fn paired_differences_are_tighter_than_separate_intervals() {
    let (trials, baseline_scores) = simulate_trials(20, 0);
    let shifted_scores = baseline_scores
        .iter()
        .zip(&trials)
        .map(|(score, trial)| score + 0.3 * f64::from(trial.target));
    let improved_scores: Vec<f64> = shifted_scores.collect();
    let metrics: [Metric<'_>; 2] = [&|scores| Ok(scores.cllr()), EER];
    let [first, second] = [&improved_scores, &baseline_scores]
        .map(|scores| BOOTSTRAP.intervals(&trials, scores, &metrics).unwrap()[0]);
    assert!(first.high > second.low);
    let differences =
        BOOTSTRAP.differences(&trials, &improved_scores, &baseline_scores, &metrics).unwrap();
    assert_eq!(differences[0].estimate, first.estimate - second.estimate);
    assert!(differences[0].high < 0.0);
    // The EER moves in steps, so it ties in resamples where no target crosses the threshold.
    assert!(differences[1].low < 0.0 && differences[1].high == 0.0);
}

#[test]
fn invalid_bootstrap_input_is_an_error() {
    let get_error = |bootstrap: Bootstrap, speakers, missing: usize, metric| {
        let (trials, scores) = simulate_trials(speakers, 0);
        bootstrap.intervals(&trials, &scores[missing..], &[metric]).unwrap_err()
    };
    assert_eq!(get_error(BOOTSTRAP, 0, 0, EER), Error::NoTargets);
    assert_eq!(get_error(BOOTSTRAP, 2, 0, EER), Error::TooFewSpeakers { speakers: 2 });
    assert_eq!(get_error(BOOTSTRAP, 3, 0, &|_| Ok(f64::NAN)), Error::UndefinedMetric { index: 0 });
    assert!(matches!(get_error(BOOTSTRAP, 3, 1, EER), Error::Length { actual: 35, .. }));
    let too_few_resamples = Bootstrap { resamples: 39, seed: 0 };
    assert!(matches!(
        get_error(too_few_resamples, 3, 0, EER),
        Error::Setting { name: "resamples", .. }
    ));
}
