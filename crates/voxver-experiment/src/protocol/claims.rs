//! Reducing each test to one claim, target or non-target.

use std::collections::HashMap;

use rand::seq::{IndexedRandom, SliceRandom};

use super::definition::{Protocol, Trial};
use crate::error::Error;
use crate::random::create_rng;

impl Protocol {
    /// Keeps one trial of each test, so that `fraction` of them are non-target trials.
    ///
    /// The first `persistent_count` impostors, in a random order, always claim the same speaker.
    /// The others pick anew each time.
    pub(crate) fn keep_one_claim_per_test(
        &mut self,
        fraction: f64,
        persistent_count: usize,
        seed: u64,
    ) -> Result<(), Error> {
        let mut rng = create_rng(seed, "claims");
        let list_trials = |test: usize, target: bool| -> Vec<Trial> {
            let trials = self.tests[test].trials.iter().map(|&trial| self.trials[trial as usize]);
            trials.filter(|trial| trial.target == target).collect()
        };
        let mut tests: Vec<usize> =
            (0..self.tests.len()).filter(|&test| !self.tests[test].trials.is_empty()).collect();
        tests.shuffle(&mut rng);
        // Unenrolled speakers can only be impostors, so they come first and count towards the
        // fraction.
        tests.sort_by_cached_key(|&test| {
            (!list_trials(test, true).is_empty(), list_trials(test, false).is_empty())
        });
        let impostor_count = (fraction * tests.len() as f64).round() as usize;

        let mut persistent_claims = HashMap::new();
        let mut claims = Vec::with_capacity(tests.len());
        for (rank, &test) in tests.iter().enumerate() {
            let (speaker_index, target) = (self.tests[test].speaker_index, rank >= impostor_count);
            let candidates = list_trials(test, target);
            let repeated_claims = candidates
                .iter()
                .find(|trial| persistent_claims.get(&speaker_index) == Some(&trial.enrolled));
            let claim = repeated_claims.or_else(|| candidates.choose(&mut rng));
            let claim = *claim.ok_or_else(|| create_fraction_error(fraction, target))?;
            if !target && persistent_claims.len() < persistent_count {
                persistent_claims.entry(speaker_index).or_insert(claim.enrolled);
            }
            claims.push(claim);
        }
        claims.sort_by_key(|claim| claim.test);
        self.set_trials(claims);
        Ok(())
    }
}

fn create_fraction_error(fraction: f64, lacks_targets: bool) -> Error {
    let cause = match lacks_targets {
        true => "a larger fraction of the tests is by unenrolled speakers",
        false => "too few of the tests have another speaker to claim",
    };
    Error::Protocol(format!("`attempts.impostors` is {fraction}, but {cause}"))
}
