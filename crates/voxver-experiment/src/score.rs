//! Scoring enrollment and test sets without a config.

use std::io::{self, Write};
use std::path::PathBuf;

use voxver::System;
use voxver::eval::TrialLayout;
use voxver_corpus::{ReadOptions, Utterance, group_by_speaker, require_files};

use crate::config::data::get_preferred_content;
use crate::degrader::Degraders;
use crate::error::Error;
use crate::progress::Observer;
use crate::protocol::definition::Protocol;
use crate::protocol::trial_list::IndexedTrialList;
use crate::run::job::Job;

/// Speech to enroll and to test. Each set is a Kaldi data directory or text archive, a directory
/// with a subdirectory per speaker, a CSV manifest or one audio file.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The speech to enroll.
    pub enroll: PathBuf,
    /// The speech to test.
    pub test: PathBuf,
    /// The pairs to score, with or without labels. Without it, every pair is scored.
    pub trials: Option<PathBuf>,
    /// The layout of `trials`, if its lines do not show it.
    pub layout: Option<TrialLayout>,
    /// How each set is read.
    pub read_options: ReadOptions,
    /// Background speakers for the system to train on.
    pub background: Option<PathBuf>,
}

/// A score for each trial of a [`Batch`].
#[derive(Debug)]
pub struct BatchScores {
    protocol: Protocol,
    scores: Vec<f64>,
}

impl Batch {
    /// Enrolls and scores. A recording that cannot be scored is logged as a warning, and its
    /// scores are NaN.
    ///
    /// # Errors
    ///
    /// If a list cannot be read, none of a set's recordings exists, or no speaker can be enrolled.
    pub fn score(&self, system: &System, observer: Observer<'_>) -> Result<BatchScores, Error> {
        let read_corpus = |path: &PathBuf| {
            let utterances = self.read_options.read(path, get_preferred_content(system))?;
            // One missing file is a bad recording, but all of them are a wrong root.
            if utterances.chunks(1).all(|utterance| require_files(utterance).is_err()) {
                require_files(&utterances)?;
            }
            Ok::<_, Error>(utterances)
        };
        let mut list = self
            .trials
            .as_deref()
            .map(|path| IndexedTrialList::read_pairs(path, self.layout))
            .transpose()?;
        let enroll = read_corpus(&self.enroll)?;
        if enroll.len() > 1 && !enroll.iter().any(Utterance::names_speaker) {
            tracing::warn!(
                "{} names no speakers, so each of its {} recordings is enrolled as a different speaker; \
                  put each speaker's in a subdirectory",
                self.enroll.display(),
                enroll.len()
            );
        }
        if let Some(list) = list.as_mut().filter(|_| system.uses_gallery()) {
            list.add_other_speakers(&enroll);
        }
        let mut protocol = Protocol::from_sets(&enroll, &read_corpus(&self.test)?, list.as_ref())?;
        match &self.background {
            Some(path) if system.needs_background() => {
                protocol.background = group_by_speaker(read_corpus(path)?);
            }
            Some(path) => tracing::warn!("this system does not use {}", path.display()),
            None if system.needs_background() => {
                let problem = "this system needs background speakers; give them as `--background`";
                return Err(Error::Options(problem.to_owned()));
            }
            None => {}
        }
        protocol.check_compatibility("the system", system)?;
        // Scoring a recording against itself is a valid request here, so a leak is no error.
        if let leaks @ [first, ..] = &protocol.find_leaks()[..] {
            tracing::warn!(
                "{} overlaps between training and test audio; the first: {first}",
                leaks.len()
            );
        }

        let job = Job {
            name: "system",
            system,
            protocol: &protocol,
            degraders: &Degraders::default(),
            cache: None,
            shares_extractions: [false; 2],
            observer,
        };
        let mut result = job.run_trials(false)?;
        result.problems.iter().for_each(|problem| tracing::warn!("{problem}"));
        Ok(BatchScores { scores: result.stages.remove(0).scores, protocol })
    }
}

impl BatchScores {
    /// Each trial's speaker, utterance and score, in order. A trial without a score has NaN.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str, f64)> {
        let ids = self.protocol.trials.iter().map(|&trial| self.protocol.get_ids(trial));
        ids.zip(&self.scores).map(|((speaker, utterance), &score)| (speaker, utterance, score))
    }

    /// Writes lines of `speaker utterance score`, in the order of the trials.
    ///
    /// # Errors
    ///
    /// Those of `out`.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.protocol.write_scores(out, self.scores.iter().copied().enumerate(), false)
    }
}
