//! Running a config: its protocols, then each case, then the report.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use blake3::{Hash, Hasher};
use itertools::{Itertools, izip};
use rayon::prelude::*;
use voxver_corpus::Content;

use crate::cache::Cache;
use crate::config::case::Case;
use crate::config::conditions::Conditions;
use crate::config::data::get_preferred_content;
use crate::config::loader::Config;
use crate::config::setup::Setup;
use crate::degrader::Degraders;
use crate::error::Error;
use crate::measure::metric::Subset;
use crate::output::directory::Output;
use crate::progress::Observer;
use crate::protocol::definition::Protocol;
use crate::results::{Results, Row};
use crate::rows::RepeatMetrics;
use crate::run::job::Job;
use crate::run::result::JobResult;
use crate::{cache, rows, unused_settings};

/// A protocol, and the hash of its inputs.
struct HashedProtocol {
    protocol: Protocol,
    inputs: Hash,
}

/// A config whose data has been read and checked, ready to run.
pub struct Experiment {
    config: Config,
    /// For each case, the protocol of each repeat. Cases share those that are the same.
    protocols: Vec<Arc<[HashedProtocol]>>,
    /// For each case.
    degraders: Vec<Degraders>,
    directory: PathBuf,
    cache: Cache,
}

impl Experiment {
    /// Generates the protocols and checks them, without yet decoding or training.
    ///
    /// The results will go to `out/<the config's name>/`, and reusable work to `out/.cache/`.
    ///
    /// # Errors
    ///
    /// If a list is malformed, audio is missing, tested speech is not held out, the output
    /// directory is not an earlier run's, or the run would replace a file that the config reads.
    pub fn prepare(config: Config, out: &Path) -> Result<Self, Error> {
        let directory = out.join(config.name());
        let mut by_key: HashMap<Hash, Arc<[HashedProtocol]>> = HashMap::new();
        let mut protocols = Vec::new();
        for Case { name, system, setup, .. } in &config.cases {
            let Setup { data, protocol, seed, repeats, attempts, .. } = setup;
            let content = get_preferred_content(system);
            let key = cache::hash_settings(&(data, protocol, seed, repeats, attempts, content))
                .finalize();
            let repeat_protocols =
                by_key.get(&key).cloned().map_or_else(|| build_protocols(setup, content), Ok)?;
            repeat_protocols[0]
                .protocol
                .check_compatibility(&format!("system `{name}`"), system)?;
            by_key.insert(key, Arc::clone(&repeat_protocols));
            protocols.push(repeat_protocols);
        }
        let degraders = config.cases.iter().map(|case| Degraders::load(&case.setup.conditions));
        let degraders = degraders.try_collect()?;
        let experiment = Self {
            config,
            protocols,
            degraders,
            directory,
            cache: Cache::open(&out.join(".cache")),
        };
        let protocol_count = experiment.list_generated_protocols().len();
        Output::check_replaceable(&experiment.directory, &experiment.config, protocol_count)?;
        Ok(experiment)
    }

    /// The directory that the results go to.
    pub fn folder(&self) -> &Path {
        &self.directory
    }

    /// Runs every case and writes the results. Those of an earlier run stay until it has finished.
    /// No other file is removed: one that conflicts with a new file moves to a `backup-N`
    /// subdirectory.
    ///
    /// # Errors
    ///
    /// If a system fails, or the results cannot be written.
    pub fn run(&self, observer: Observer<'_>) -> Result<Results, Error> {
        let output = Output::begin(&self.directory)?;
        let mut rows: Vec<Row> = Vec::new();
        let mut problems = Vec::new();
        let mut score_hashes = Vec::new();
        let mut baselines: Vec<(&Case, &HashedProtocol, JobResult)> = Vec::new();
        for (case, repeat_protocols, degraders) in
            izip!(&self.config.cases, &self.protocols, &self.degraders)
        {
            let (first, repeats) = self.run_repeats(case, repeat_protocols, degraders, observer)?;
            let protocol = &repeat_protocols[0].protocol;
            let baseline = baselines.iter().find(|(other, other_protocol, _)| {
                let is_same_point = other.swept.iter().all(|setting| case.swept.contains(setting));
                other.name != case.name
                    && is_same_point
                    && other_protocol.inputs == repeat_protocols[0].inputs
            });
            let baseline = baseline.map(|(other, _, result)| (*other, result));
            for (stage, mut row) in first
                .stages
                .iter()
                .zip(rows::build_rows(case, protocol, &first, &repeats, baseline)?)
            {
                row.scores_file = output.write_scores(rows.len() + 1, &row, protocol, stage)?;
                rows.push(row);
            }
            score_hashes.push(unused_settings::hash_scores(&first));
            problems.extend(repeats.into_iter().flat_map(|repeat| repeat.problems));
            if case.name == self.config.cases[0].name {
                baselines.push((case, &repeat_protocols[0], first));
            }
        }

        let mut results = self.collect_results(rows, problems.into_iter().unique().collect());
        results.notes.extend(unused_settings::list_notes(&self.config.cases, &score_hashes));
        results.problems.iter().for_each(|problem| tracing::warn!("{problem}"));
        output.finish(&results, &self.config, &self.list_generated_protocols())?;
        Ok(results)
    }

    /// The first repeat's scores, and every repeat's metrics.
    fn run_repeats(
        &self,
        case: &Case,
        repeat_protocols: &[HashedProtocol],
        degraders: &Degraders,
        observer: Observer<'_>,
    ) -> Result<(JobResult, Vec<RepeatMetrics>), Error> {
        let name = rows::format_case_label(case);
        let run_repeat = |repeat: usize| -> Result<_, Error> {
            let HashedProtocol { protocol, inputs } = &repeat_protocols[repeat];
            let system = &case.system.clone().reseeded(repeat as u64);
            let job = Job {
                name: &name,
                system,
                protocol,
                degraders,
                cache: Some(&self.cache),
                shares_extractions: self.shares_extractions(case, repeat_protocols),
                observer,
            };
            let result = job.run(&case.setup, *inputs)?;
            let repeat_metrics = RepeatMetrics::measure(case, protocol, &result)?;
            Ok(((repeat == 0).then_some(result), repeat_metrics))
        };
        // Audio keeps the cores busy within one repeat, and timings need them to be otherwise
        // unused.
        let is_parallel =
            !repeat_protocols[0].protocol.has_audio() && !case.setup.report.includes_cost();
        let repeats: Result<Vec<_>, Error> = match is_parallel {
            true => (0..repeat_protocols.len()).into_par_iter().map(run_repeat).collect(),
            false => (0..repeat_protocols.len()).map(run_repeat).collect(),
        };
        let (results, repeats): (Vec<_>, _) = repeats?.into_iter().unzip();
        Ok((results.into_iter().flatten().next().expect("there is a first repeat"), repeats))
    }

    /// Whether another case runs the same trained extractor on the same enrollments, and on the same
    /// tests, as the cases of a sweep over scoring settings do. A case that reports its cost must do
    /// its own extraction.
    fn shares_extractions(&self, case: &Case, repeat_protocols: &[HashedProtocol]) -> [bool; 2] {
        let is_similar = |(other, other_protocols): &(&Case, &Arc<[HashedProtocol]>)| {
            case.system.shares_extractor(&other.system)
                && ![case, other].iter().any(|case| case.setup.report.includes_cost())
                && other_protocols[0].inputs == repeat_protocols[0].inputs
        };
        let similar_cases = self.config.cases.iter().zip(&self.protocols).filter(is_similar);
        let conditions = similar_cases.map(|(other, _)| &other.setup.conditions).collect_vec();
        let Conditions { enroll, test } = &case.setup.conditions;
        [
            conditions.iter().filter(|other| other.enroll == *enroll).count() > 1,
            conditions.iter().filter(|other| other.test == *test).count() > 1,
        ]
    }

    /// The protocols that a rule generated, which are written with the results.
    fn list_generated_protocols(&self) -> Vec<&Protocol> {
        self.list_distinct_protocols()
            .map(|repeat_protocols| &repeat_protocols[0].protocol)
            .filter(|protocol| protocol.generated)
            .collect()
    }

    fn list_distinct_protocols(&self) -> impl Iterator<Item = &Arc<[HashedProtocol]>> {
        self.protocols.iter().unique_by(|repeat_protocols| repeat_protocols[0].inputs)
    }

    fn collect_results(&self, rows: Vec<Row>, problems: Vec<String>) -> Results {
        let mut inputs = Hasher::new();
        self.list_distinct_protocols()
            .flat_map(|repeat_protocols| &repeat_protocols[..])
            .for_each(|hashed_protocol| _ = inputs.update(hashed_protocol.inputs.as_bytes()));

        let mut notes = Vec::new();
        for (Case { setup, system, .. }, repeat_protocols) in
            self.config.cases.iter().zip(&self.protocols)
        {
            let protocol = &repeat_protocols[0].protocol;
            notes.extend(system.resolved_default().map(|name| format!("`default` is `{name}`.")));
            notes.push(format!("{}: {}.", setup.data.describe(), protocol.describe()));
            notes.extend(protocol.notes.iter().cloned().chain(setup.report.list_notes()));
            if setup.repeats > 1 {
                notes.push(format!("Mean ± standard deviation over {} seeds.", setup.repeats));
            }
        }
        if rows
            .iter()
            .flat_map(|row| row.metrics.values())
            .any(|estimate| estimate.interval.is_some())
        {
            notes.push("Brackets hold 95% intervals, from resampling the speakers.".to_owned());
        }
        for (metric, estimate) in rows.iter().flat_map(|row| &row.metrics) {
            if estimate.value.is_nan() && metric.subset != Subset::All {
                notes.push(format!(
                    "`{metric}` is blank where the data lacks target or impostor trials of that group."
                ));
            }
        }
        let unscored_count =
            rows.iter().filter_map(|row| Some(row.distribution.as_ref()?.unscored)).max();
        if let Some(unscored_count @ 1..) = unscored_count {
            notes.push(format!(
                "Up to {unscored_count} trials in a row have no score, and count as rejections."
            ));
            let mut estimates = rows.iter().flat_map(|row| row.metrics.values());
            if estimates.any(|estimate| estimate.value.is_infinite()) {
                notes.push("Cllr is infinite if a target is rejected for certain.".to_owned());
            }
        }

        let setup = &self.config.cases[0].setup;
        Results {
            title: setup.title.clone().unwrap_or_else(|| self.config.name()),
            version: env!("CARGO_PKG_VERSION"),
            seed: setup.seed,
            inputs: inputs.finalize().to_string(),
            costs: setup.report.costs,
            notes: notes.into_iter().unique().collect(),
            problems,
            name_column: setup.report.name_column.clone(),
            rows,
        }
    }
}

fn build_protocols(
    setup: &Setup,
    preferred_content: Content,
) -> Result<Arc<[HashedProtocol]>, Error> {
    let build_protocol = |repeat: usize| {
        let protocol = Protocol::build(setup, setup.get_repeat_seed(repeat), preferred_content)?;
        Ok(HashedProtocol { inputs: protocol.compute_digest(), protocol })
    };
    // Collected in two steps so that the error reported is the first, at any thread count.
    (0..setup.repeats).into_par_iter().map(build_protocol).collect::<Vec<_>>().into_iter().collect()
}
