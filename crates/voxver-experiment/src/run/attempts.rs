//! Attempts in time order, with updating between them.

use itertools::Itertools;
use voxver::Probe;

use super::job::Job;
use super::result::JobResult;
use super::session::Session;
use crate::config::modes::Attempts;
use crate::error::Error;
use crate::protocol::definition::Protocol;

/// Each test's index and its attempt index: how many of the same speaker's tests come before it.
pub(crate) fn sort_tests_by_time(protocol: &Protocol) -> Vec<(usize, usize)> {
    let mut attempt_indices = vec![0; protocol.speakers.len()];
    let take_next_index = |speaker_index: usize| {
        attempt_indices[speaker_index] += 1;
        attempt_indices[speaker_index] - 1
    };
    let attempt_indices = protocol.tests.iter().map(|test| test.speaker_index).map(take_next_index);
    attempt_indices.enumerate().sorted_by_key(|&(_, attempt_index)| attempt_index).collect()
}

impl Attempts {
    pub(super) fn run(&self, job: &Job<'_>, includes_cost: bool) -> Result<JobResult, Error> {
        let protocol = job.protocol;
        let mut session = Session::start(job)?.enroll_all()?;
        let features = session.spool_tests()?;

        let mut scored_tests = Vec::with_capacity(features.len());
        for (test, _) in sort_tests_by_time(protocol) {
            let test_scores = session
                .score(&protocol.tests[test], &mut features[test].clone().map(Probe::new))?;
            for &(trial, score) in &test_scores.scores {
                let trial = protocol.trials[trial];
                if score > job.system.threshold()
                    && self.updates.allow(trial.target)
                    && let Some(speaker) = session.speakers[trial.enrolled as usize]
                    && let Ok(features) = &features[test]
                {
                    session.verifier.update(speaker, features)?;
                }
            }
            scored_tests.push(Ok(test_scores));
        }
        let stage = session.finish_stage(scored_tests, includes_cost)?;
        Ok(JobResult { stages: vec![stage], problems: session.into_problems() })
    }
}
