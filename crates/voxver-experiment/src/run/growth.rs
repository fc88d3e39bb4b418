//! Enrollment that grows one speaker at a time.

use rayon::prelude::*;
use voxver::Probe;

use super::job::Job;
use super::result::JobResult;
use super::session::Session;
use crate::config::modes::Growth;
use crate::error::Error;

impl Growth {
    pub(super) fn run(&self, job: &Job<'_>, includes_cost: bool) -> Result<JobResult, Error> {
        let total_count = job.protocol.enrolled.len();
        let mut session = Session::start(job)?;
        // The probes live through all the stages, so each is scored against a speaker's model only
        // once.
        let mut probes = session.map_tests(|_, features| features.map(Probe::new));

        let mut stages = Vec::new();
        let counts = (self.start.get()..total_count).step_by(self.measure_every.get());
        for enrolled in counts.chain([total_count]) {
            let previous_count = session.speakers.len();
            session
                .enroll(previous_count..enrolled, if previous_count == 0 { enrolled } else { 1 })?;
            let tests = job.protocol.tests.par_iter().zip(&mut probes);
            let scored_tests = tests.map(|(test, probe)| session.score(test, probe)).collect();
            stages.push(session.finish_stage(scored_tests, includes_cost)?);
        }
        Ok(JobResult { stages, problems: session.into_problems() })
    }
}
