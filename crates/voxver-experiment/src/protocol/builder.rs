//! From a setup to a checked protocol.

use voxver_corpus::{Content, group_by_speaker, require_files};

use super::definition::{Protocol, Trial, create_unknown_sex_error};
use super::split::split_corpus;
use super::trial_list::IndexedTrialList;
use crate::config::conditions::Conditions;
use crate::config::setup::Setup;
use crate::error::Error;

impl Protocol {
    /// Generates or reads a setup's protocol, and checks it for missing files and leaks.
    pub(crate) fn build(
        setup: &Setup,
        seed: u64,
        preferred_content: Content,
    ) -> Result<Self, Error> {
        let Setup { data, protocol: rule, .. } = setup;
        let read_corpus = |path| data.read(path, preferred_content);
        let mut protocol = match (&data.enroll, &data.test, &rule.trials) {
            (Some(enroll), Some(test), list) => {
                let trial_list =
                    list.as_deref().map(|list| IndexedTrialList::read_labelled(list, rule.layout));
                Self::from_sets(
                    &read_corpus(enroll)?,
                    &read_corpus(test)?,
                    trial_list.transpose()?.as_ref(),
                )?
            }
            (_, _, Some(list)) => {
                let pool = data.read_pool(seed, preferred_content)?;
                Self::from_sets(
                    &pool,
                    &pool,
                    Some(&IndexedTrialList::read_labelled(list, rule.layout)?),
                )?
            }
            _ => split_corpus(
                data.read_pool(seed, preferred_content)?,
                rule,
                setup.attempts.is_some(),
                seed,
            )?,
        };
        if let Some(background) = &data.background {
            protocol.background = group_by_speaker(read_corpus(background)?);
        }
        require_files(protocol.list_utterances())?;
        if setup.conditions != Conditions::default() && !protocol.has_audio() {
            return Err(Error::Protocol(
                "`conditions` change audio, but the data is vectors".into(),
            ));
        }
        if rule.same_sex {
            protocol.keep_same_sex_trials()?;
        }
        if let Some(attempts) = &setup.attempts
            && let Some(fraction) = attempts.impostors
        {
            protocol.keep_one_claim_per_test(fraction, attempts.persistent, seed)?;
        }
        if !protocol.trials.iter().any(|trial| trial.target) {
            let problem =
                "there are no target trials: no enrolled speaker has the name of a test speaker";
            return Err(Error::Protocol(problem.to_owned()));
        }
        if protocol.trials.iter().all(|trial| trial.target) {
            return Err(Error::Protocol(
                "there are no non-target trials: at least two speakers are needed".into(),
            ));
        }
        match protocol.find_leaks() {
            leaks if leaks.is_empty() => Ok(protocol),
            leaks => Err(Error::Leak(leaks)),
        }
    }

    fn keep_same_sex_trials(&mut self) -> Result<(), Error> {
        if let Some(speaker) = self.speakers.iter().find(|speaker| speaker.sex.is_none()) {
            return Err(create_unknown_sex_error("same_sex", &speaker.name));
        }
        let is_same_sex = |trial: &Trial| {
            let (enrolled, test_speaker) = self.get_speaker_indices(*trial);
            self.speakers[enrolled].sex == self.speakers[test_speaker].sex
        };
        self.set_trials(self.trials.iter().copied().filter(is_same_sex).collect());
        Ok(())
    }
}
