//! Running a job as its setup's kind of experiment, or reading its result from the cache.

use blake3::Hash;
use voxver::Enrollment;

use super::job::Job;
use super::result::JobResult;
use super::session;
use super::session::Session;
use crate::cache;
use crate::config::setup::Setup;
use crate::error::Error;

impl Job<'_> {
    /// Runs the setup's kind of experiment, unless the cache has its result.
    pub(crate) fn run(&self, setup: &Setup, inputs: Hash) -> Result<JobResult, Error> {
        let includes_cost = setup.report.includes_cost();
        let run_mode = || match (&setup.growth, &setup.attempts, &setup.stores) {
            (Some(growth), ..) => growth.run(self, includes_cost),
            (_, Some(attempts), _) => attempts.run(self, includes_cost),
            (.., Some(stores)) => stores.run(self),
            (None, None, None) => self.run_trials(includes_cost),
        };
        // Scoring a vector takes less time than reading its score back.
        let Some(cache) = self.cache.filter(|_| self.protocol.has_audio()) else {
            return run_mode();
        };

        let mut key =
            cache::hash_settings(&(self.system, &setup.growth, &setup.attempts, &setup.stores));
        for degrader in [&self.degraders.enroll, &self.degraders.test] {
            key.update(degrader.compute_digest().as_bytes());
        }
        for path in self.system.list_model_files() {
            key.update(&std::fs::read(&path).map_err(Error::from_io(&path))?);
        }
        let key = key.update(inputs.as_bytes()).finalize();
        let cached_result = cache.get(key).and_then(|bytes| postcard::from_bytes(&bytes).ok());
        if let Some(result) = cached_result.filter(|_| !includes_cost) {
            return Ok(result);
        }
        let result = run_mode()?;
        // A recording that failed may work next time, after a change that its bytes do not show.
        if let (Ok(bytes), []) = (postcard::to_vec(&result), &result.problems[..]) {
            cache.insert(key, &bytes);
        }
        Ok(result)
    }

    /// Enrolls all speakers, then scores every trial.
    pub(crate) fn run_trials(&self, includes_cost: bool) -> Result<JobResult, Error> {
        let mut session = Session::start(self)?.enroll_all()?;
        let stage = session.finish_stage(session.score_tests(), includes_cost)?;
        Ok(JobResult { stages: vec![stage], problems: session.into_problems() })
    }

    /// The background speakers' samples. Those that cannot be read are logged.
    pub(crate) fn read_background(&self) -> Result<Vec<Enrollment>, Error> {
        let mut problems = Vec::new();
        let speakers = session::read_background(self, &mut problems);
        problems.iter().for_each(|problem| tracing::warn!("{problem}"));
        speakers
    }
}
