//! What `verify` and `identify` would decide, in stores of several sizes.

use std::collections::HashMap;

use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use voxver::{Pipeline, Probe, SpeakerId, Verifier};

use super::job::Job;
use super::result::{Command, JobResult, Stage};
use super::session;
use super::session::Session;
use crate::config::modes::Stores;
use crate::error::Error;
use crate::protocol::definition::{Protocol, Test};

const COMMANDS: [Command; 2] = [Command::Verify, Command::Identify];

/// For each of a test's trials, how far it is above each command's threshold. NaN if undecided.
type Margins = Vec<(usize, [f64; 2])>;

/// An enrollment's index in the protocol, and its id.
type Member = (usize, SpeakerId);

/// One store that a speaker is tested in.
struct Assignment {
    /// Ascending.
    speakers: Vec<SpeakerId>,
    /// Those of them whom the speaker claims to be.
    claims: Vec<Member>,
}

struct GallerySimulator<'a> {
    protocol: &'a Protocol,
    /// The enrollments that succeeded.
    members: Vec<Member>,
    /// The gallery of each store.
    verifiers: HashMap<Vec<SpeakerId>, Verifier>,
    false_accept: Option<f64>,
}

impl Stores {
    pub(super) fn run(&self, job: &Job<'_>) -> Result<JobResult, Error> {
        let session = Session::start_with(job, |background| {
            let pipeline = Pipeline::from_system(job.system, background)?;
            voxver::OperatingPoint::from(pipeline.policy()).with_rule(self.false_accept)?;
            Ok(Verifier::from_pipeline(&pipeline))
        })?;
        let session = session.enroll_all()?;
        let sizes: Vec<usize> = self.sizes.iter().map(|size| size.get()).collect();
        let simulator = GallerySimulator::new(job.protocol, &session, &sizes, self.false_accept)?;

        let tests = session.map_tests(|test, features| {
            let mut probe = Probe::new(
                features.map_err(|reason| session::describe_missing_score(test, &reason))?,
            );
            Ok(sizes
                .iter()
                .map(|&size| simulator.compute_margins(test, &mut probe, size))
                .try_collect())
        });
        let (tests, problems): (Vec<_>, Vec<String>) = tests.into_iter().partition_result();
        let tests: Vec<Vec<Margins>> = tests.into_iter().collect::<Result<_, Error>>()?;
        let create_stage = |(size_index, command_index): (usize, usize)| {
            let mut scores = vec![f64::NAN; job.protocol.trials.len()];
            for (trial, margins) in tests.iter().flat_map(|test| &test[size_index]) {
                // On the scale of the system's threshold, which `fa` and `fr` are measured at.
                scores[*trial] = job.system.threshold() + margins[command_index];
            }
            let store = Some((sizes[size_index], COMMANDS[command_index]));
            Stage { enrolled: session.speakers.len(), store, scores, cost: None }
        };
        let stages = iproduct!(0..sizes.len(), 0..COMMANDS.len()).map(create_stage).collect();
        Ok(JobResult { stages, problems: [session.into_problems(), problems].concat() })
    }
}

impl<'a> GallerySimulator<'a> {
    fn new(
        protocol: &'a Protocol,
        session: &Session<'_>,
        sizes: &[usize],
        false_accept: Option<f64>,
    ) -> Result<Self, Error> {
        let members = session
            .speakers
            .iter()
            .enumerate()
            .filter_map(|(index, id)| Some((index, (*id)?)))
            .collect_vec();
        if sizes.iter().max().is_none_or(|&max_size| max_size >= members.len()) {
            return Err(Error::Protocol(format!(
                "`stores.sizes` must list sizes below the {} speakers who are enrolled",
                members.len()
            )));
        }
        let mut simulator = Self { protocol, members, verifiers: HashMap::new(), false_accept };
        let speaker_indices = protocol.tests.iter().map(|test| test.speaker_index).unique();
        let assignments = iproduct!(speaker_indices, sizes)
            .flat_map(|(speaker_index, &size)| simulator.partition_speakers(speaker_index, size));
        let galleries = assignments.map(|assignment| assignment.speakers).unique().collect_vec();
        let create_entry = |speakers: Vec<SpeakerId>| {
            session.verifier.select_speakers(&speakers).map(|verifier| (speakers, verifier))
        };
        simulator.verifiers =
            galleries.into_par_iter().map(create_entry).collect::<Result<_, _>>()?;
        Ok(simulator)
    }

    /// The stores of `size` speakers that `speaker_index` is tested in: as a target, and as an
    /// impostor.
    fn partition_speakers(&self, speaker_index: usize, size: usize) -> Vec<Assignment> {
        let is_target =
            |&(index, _): &Member| self.protocol.enrolled[index].speaker_index == speaker_index;
        let nontargets =
            self.members.iter().copied().filter(|member| !is_target(member)).collect_vec();
        let mut assignments = Vec::new();
        for (members, are_targets) in [(&self.members, true), (&nontargets, false)] {
            for (store_index, chunk) in members.chunks(size).enumerate() {
                let claims = chunk
                    .iter()
                    .copied()
                    .filter(|member| is_target(member) == are_targets)
                    .collect_vec();
                // The last store is filled up with the first speakers.
                let speakers =
                    members.iter().cycle().skip(store_index * size).take(size).map(|&(_, id)| id);
                assignments.extend(
                    (!claims.is_empty())
                        .then(|| Assignment { speakers: speakers.sorted().collect(), claims }),
                );
            }
        }
        assignments
    }

    fn compute_margins(
        &self,
        test: &Test,
        probe: &mut Probe,
        size: usize,
    ) -> Result<Margins, Error> {
        let trials = test.trials.iter().map(|&trial| trial as usize);
        let trial_by_enrollment: HashMap<usize, usize> =
            trials.map(|trial| (self.protocol.trials[trial].enrolled as usize, trial)).collect();

        let mut margins = Margins::new();
        for Assignment { speakers, claims } in self.partition_speakers(test.speaker_index, size) {
            let verifier = &self.verifiers[&speakers];
            let identification = verifier.identify(probe, self.false_accept)?;
            let top_speaker = identification.candidates.first().map(|&(speaker, _)| speaker);
            for (enrollment, speaker) in claims {
                let Some(&trial) = trial_by_enrollment.get(&enrollment) else { continue };
                let is_misidentified = self.protocol.enrolled[enrollment].speaker_index
                    == test.speaker_index
                    && top_speaker != Some(speaker);
                let command_margins = [
                    verifier.verify(speaker, probe, self.false_accept)?.margin(),
                    identification.result.margin().filter(|_| !is_misidentified),
                ];
                margins.push((trial, command_margins.map(|margin| margin.unwrap_or(f64::NAN))));
            }
        }
        Ok(margins)
    }
}
