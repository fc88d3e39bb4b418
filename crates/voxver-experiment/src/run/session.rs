//! Enrolling a protocol's speakers in a verifier, and scoring its trials.

use std::fmt::Display;
use std::iter::zip;
use std::ops::Range;
use std::time::Instant;

use itertools::Itertools;
use rayon::prelude::*;
use voxver::{Enrollment, FrontEnd, Probe, ScoringError, SpeakerId, Spool, Verifier};
use voxver_corpus::Utterance;

use super::extract::{Extracted, Extractor};
use super::job::Job;
use super::result::{Cost, Stage};
use crate::degrader::Degrader;
use crate::error::Error;
use crate::protocol::definition::{Protocol, Test};

/// How many single verifications are counted and timed.
const TIMED_VERIFICATION_COUNT: usize = 200;

/// How many tests are analysed together. More would not stay in the cache.
const TEST_BATCH_LEN: usize = 16;

/// How many speakers' audio is held at once.
const AUDIO_BATCH_LEN: usize = 16;

/// A test that is ready to be scored, or why it cannot be.
pub(super) type PreparedProbe = Result<Probe, String>;

pub(super) struct Session<'a> {
    job: &'a Job<'a>,
    protocol: &'a Protocol,
    enrollment_extractor: Extractor<'a>,
    test_extractor: Extractor<'a>,
    pub(super) verifier: Verifier,
    /// For each of the protocol's enrollments so far, its id unless it failed.
    pub(super) speakers: Vec<Option<SpeakerId>>,
    /// The recordings and speakers that could not be used, with the reasons.
    problems: Vec<String>,
    /// Of the latest call to `enroll`, per speaker.
    enrollment_cost: Cost,
}

/// The scores of one test's trials.
pub(super) struct TestScores {
    /// Each trial's index and score.
    pub(super) scores: Vec<(usize, f64)>,
    problem: Option<String>,
}

impl<'a> Session<'a> {
    pub(super) fn start(job: &'a Job<'a>) -> Result<Self, Error> {
        Self::start_with(job, |background| Verifier::with_background(job.system, background))
    }

    /// `create_verifier` is given the background speakers.
    pub(super) fn start_with(
        job: &'a Job<'a>,
        create_verifier: impl FnOnce(&[Enrollment]) -> Result<Verifier, voxver::Error>,
    ) -> Result<Self, Error> {
        let mut problems = Vec::new();
        let is_needed = job.system.needs_background();
        let background = if is_needed { read_background(job, &mut problems)? } else { Vec::new() };
        let verifier = create_verifier(&background)?;
        let [shares_enrollments, shares_tests] = job.shares_extractions;
        Ok(Self {
            job,
            protocol: job.protocol,
            enrollment_extractor: Extractor::for_verifier(
                job,
                &job.degraders.enroll,
                &verifier,
                shares_enrollments,
            ),
            test_extractor: Extractor::for_verifier(
                job,
                &job.degraders.test,
                &verifier,
                shares_tests,
            ),
            verifier,
            speakers: Vec::new(),
            problems,
            enrollment_cost: Cost::default(),
        })
    }

    pub(super) fn enroll_all(mut self) -> Result<Self, Error> {
        // A verifier that takes audio gives the same templates for any batching.
        let count = self.protocol.enrolled.len();
        let batch_len =
            if self.verifier.front_end() == FrontEnd::Audio { AUDIO_BATCH_LEN } else { count };
        for first in (0..count).step_by(batch_len.max(1)) {
            self.enroll(first..count.min(first + batch_len), batch_len)?;
        }
        match self.speakers.iter().any(Option::is_some) {
            true => Ok(self),
            false => Err(Error::NoSpeakerEnrolled(self.into_problems())),
        }
    }

    /// Enrolls the protocol's next speakers, `batch_len` at a time.
    pub(super) fn enroll(&mut self, range: Range<usize>, batch_len: usize) -> Result<(), Error> {
        let enrolled = &self.protocol.enrolled[range];
        let speakers = enrolled
            .iter()
            .map(|enrolled| (enrolled.listed_speaker_index, &enrolled.samples[..]))
            .collect();
        let enrollments = extract_enrollments(
            self.job,
            &self.enrollment_extractor,
            speakers,
            &mut self.problems,
        )?;

        let (previous_counters, start_time) = (self.verifier.training_counters(), Instant::now());
        let mut results = Vec::new();
        for batch in enrollments.chunks(batch_len) {
            results.extend(self.verifier.enroll(batch)?);
        }
        let frames = self.verifier.training_counters().global_model_frames
            - previous_counters.global_model_frames;
        self.enrollment_cost = Cost {
            enroll_frames: frames as f64 / enrollments.len() as f64,
            enroll_ms: 1e3 * start_time.elapsed().as_secs_f64() / enrollments.len() as f64,
            ..Cost::default()
        };
        for (enrollment, result) in enrolled.iter().zip(results) {
            if let Err(failure) = &result {
                self.problems.push(format!("`{}` is not enrolled: {failure}", enrollment.id));
            }
            self.speakers.push(result.ok());
        }
        Ok(())
    }

    /// Runs `process` on each test and its features, on all cores.
    pub(super) fn map_tests<T: Send>(
        &self,
        process: impl Fn(&Test, Extracted) -> T + Sync,
    ) -> Vec<T> {
        self.map_test_batches(1, |batch| {
            batch.into_iter().map(|(test, features)| process(test, features)).collect()
        })
    }

    /// Reads and [scores](Self::score) every test, on all cores.
    pub(super) fn score_tests(&self) -> Vec<Result<TestScores, Error>> {
        self.map_test_batches(TEST_BATCH_LEN, |batch| {
            let probes = batch.into_iter().map(|(test, features)| (test, features.map(Probe::new)));
            let mut batch = probes.collect_vec();
            self.prepare(&mut batch);
            batch.into_iter().map(|(test, mut probe)| self.score(test, &mut probe)).collect()
        })
    }

    /// Passes `process` up to `max_batch_len` tests at a time, and takes a result for each.
    fn map_test_batches<T: Send>(
        &self,
        max_batch_len: usize,
        process: impl Fn(Vec<(&Test, Extracted)>) -> Vec<T> + Sync,
    ) -> Vec<T> {
        let tests = &self.protocol.tests;
        let progress = self.job.start_progress("scoring", tests.len());
        let utterances: Vec<&Utterance> = tests.iter().map(|test| &test.utterance).collect();
        self.test_extractor.map_batches(&utterances, max_batch_len, |batch| {
            let results = process(
                batch.into_iter().map(|(index, features)| (&tests[index], features)).collect(),
            );
            results.iter().for_each(|_| progress.advance());
            results
        })
    }

    fn prepare(&self, batch: &mut [(&Test, PreparedProbe)]) {
        // A single test gains nothing, and listing its claims would slow the scoring of vectors.
        if batch.len() == 1 {
            return;
        }
        let list_claimed = |test| self.list_claims(test).map(|(_, id)| id).collect_vec();
        let claimed_speakers = batch.iter().map(|&(test, _)| list_claimed(test)).collect_vec();
        let claims = zip(batch, &claimed_speakers)
            .filter_map(|((_, probe), ids)| Some((probe.as_mut().ok()?, &ids[..])));
        // Scoring gets any error again, and knows which test it belongs to.
        let _ = self.verifier.prepare(&mut claims.collect_vec());
    }

    /// Each of a test's trials whose speaker is enrolled so far, and that speaker.
    fn list_claims(&self, test: &Test) -> impl Iterator<Item = (usize, SpeakerId)> {
        test.trials.iter().map(|&trial| trial as usize).filter_map(|trial| {
            Some((trial, self.get_speaker_id(self.protocol.trials[trial].enrolled as usize)?))
        })
    }

    fn get_speaker_id(&self, enrolled: usize) -> Option<SpeakerId> {
        *self.speakers.get(enrolled)?
    }

    /// Each test's features, for use after they have all been read.
    pub(super) fn spool_tests(&self) -> Result<Vec<Extracted>, Error> {
        let spool = Spool::default();
        self.map_tests(|_, features| spool_features(&spool, features)).into_iter().collect()
    }

    /// Scores a test against those of its trials' speakers who are enrolled so far.
    pub(super) fn score(
        &self,
        test: &Test,
        probe: &mut PreparedProbe,
    ) -> Result<TestScores, Error> {
        let mut scored =
            TestScores { scores: Vec::with_capacity(test.trials.len()), problem: None };
        let probe = match probe {
            Ok(probe) => probe,
            Err(reason) => {
                return Ok(TestScores {
                    problem: Some(describe_missing_score(test, reason)),
                    ..scored
                });
            }
        };
        test.overlapping_enrollments
            .iter()
            .filter_map(|&index| self.get_speaker_id(index))
            .for_each(|id| probe.exclude(id));
        let mut speakers = Vec::with_capacity(test.trials.len());
        speakers.extend(self.list_claims(test).map(|(_, speaker)| speaker));
        if speakers.is_empty() {
            return Ok(scored);
        }
        let results =
            self.verifier.score_claims(&speakers, probe).unwrap_or_else(|error| vec![Err(error)]);
        for ((trial, _), result) in zip(self.list_claims(test), results) {
            match result {
                Ok(comparison) => scored.scores.push((trial, comparison.score)),
                Err(ScoringError::Invalid(error)) => return Err(error.into()),
                Err(reason) => scored.problem = Some(describe_missing_score(test, &reason)),
            }
        }
        Ok(scored)
    }

    /// Gathers the tests' scores, and measures the cost if `includes_cost`.
    pub(super) fn finish_stage(
        &mut self,
        tests: Vec<Result<TestScores, Error>>,
        includes_cost: bool,
    ) -> Result<Stage, Error> {
        let mut trial_scores = vec![f64::NAN; self.protocol.trials.len()];
        for scored in tests {
            let TestScores { scores, problem } = scored?;
            scores.into_iter().for_each(|(trial, score)| trial_scores[trial] = score);
            self.problems.extend(problem);
        }
        Ok(Stage {
            enrolled: self.speakers.len(),
            store: None,
            scores: trial_scores,
            cost: includes_cost.then(|| self.measure_cost()),
        })
    }

    /// Counts and times verifications one at a time, each from features that no model has seen.
    fn measure_cost(&self) -> Cost {
        let claims = self.protocol.trials.iter().filter_map(|trial| {
            let speaker = self.get_speaker_id(trial.enrolled as usize)?;
            Some((speaker, &self.protocol.tests[trial.test as usize].utterance))
        });
        let stride = claims.clone().count().div_ceil(TIMED_VERIFICATION_COUNT).max(1);
        let (speakers, utterances): (Vec<_>, Vec<_>) = claims.step_by(stride).unzip();
        let verify_claim = |(speaker, features): (SpeakerId, Extracted)| {
            let mut probe = Probe::new(features.ok()?);
            let start_time = Instant::now();
            self.verifier.score(speaker, &mut probe).ok()?;
            Some((1e3 * start_time.elapsed().as_secs_f64(), probe.evaluation_count() as f64))
        };
        let features = self.test_extractor.map(&utterances, |_, features| features);
        let (times, counts): (Vec<f64>, Vec<f64>) =
            speakers.into_iter().zip(features).filter_map(verify_claim).unzip();
        let compute_mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
        Cost {
            models_trained: self.verifier.training_counters().models_trained as f64,
            likelihoods: compute_mean(&counts),
            verify_ms: compute_mean(&times),
            ..self.enrollment_cost
        }
    }

    pub(super) fn into_problems(self) -> Vec<String> {
        self.problems.into_iter().unique().collect()
    }
}

pub(super) fn describe_missing_score(test: &Test, reason: &dyn Display) -> String {
    format!("`{}` has no score: {reason}", test.utterance.id)
}

/// The background speakers' samples, as they were recorded.
pub(super) fn read_background(
    job: &Job<'_>,
    problems: &mut Vec<String>,
) -> Result<Vec<Enrollment>, Error> {
    let max_seconds = job.system.background_seconds();
    let speakers = job.protocol.background.par_iter().enumerate();
    let speakers = speakers.map(|(speaker_index, utterances)| {
        (
            speaker_index,
            max_seconds.map_or(&utterances[..], |seconds| take_seconds(utterances, seconds)),
        )
    });
    extract_enrollments(
        job,
        &Extractor::new(job, &Degrader::default(), job.system.front_end()),
        speakers.collect(),
        problems,
    )
}

/// The shortest prefix of `utterances` that lasts `seconds`, or else all of them.
fn take_seconds(utterances: &[Utterance], mut seconds: f64) -> &[Utterance] {
    let prefix = utterances.iter().take_while_inclusive(|utterance| {
        seconds -= utterance.read_duration().unwrap_or(0.0);
        seconds > 0.0
    });
    &utterances[..prefix.count()]
}

/// Each speaker's samples as features. Those that cannot be read become `problems`.
fn extract_enrollments(
    job: &Job<'_>,
    extractor: &Extractor<'_>,
    speakers: Vec<(usize, &[Utterance])>,
    problems: &mut Vec<String>,
) -> Result<Vec<Enrollment>, Error> {
    let utterances: Vec<&Utterance> = speakers.iter().flat_map(|&(_, samples)| samples).collect();
    let progress = job.start_progress("reading", utterances.len());
    let spool = Spool::default();
    let extractions = extractor.map(&utterances, |_, features| {
        progress.advance();
        spool_features(&spool, features)
    });
    let mut extractions = extractions.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter();
    let create_enrollment = |(speaker_index, samples): (usize, &[Utterance])| {
        let retain_usable = |(sample, features): (&Utterance, Extracted)| {
            let record_problem =
                |reason: &String| problems.push(format!("skipping `{}`: {reason}", sample.id));
            features.inspect_err(record_problem).ok()
        };
        Enrollment {
            person: speaker_index,
            samples: samples.iter().zip(&mut extractions).filter_map(retain_usable).collect(),
        }
    };
    Ok(speakers.into_iter().map(create_enrollment).collect())
}

/// A full disk stops the run, where a bad recording does not.
fn spool_features(spool: &Spool, features: Extracted) -> Result<Extracted, Error> {
    features.map_or_else(|reason| Ok(Err(reason)), |features| Ok(Ok(spool.keep(features)?)))
}
