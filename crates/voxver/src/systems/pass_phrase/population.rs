//! The references of the speakers among whom a claim is scored.

use std::collections::BTreeSet;
use std::iter::zip;
use std::sync::{Arc, Mutex, PoisonError};

use ndarray::Array2;

use crate::error::Error;
use crate::speaker_id::SpeakerId;
use crate::systems::vector::{References, Settings};

/// Some speakers, enrolled together as in the paper and then updated.
pub(super) struct Population {
    members: BTreeSet<SpeakerId>,
    pub(super) references: References,
}

/// The two latest populations. Calibration alternates between one with a speaker and one without.
#[derive(Default)]
pub(super) struct PopulationCache(Mutex<Vec<Arc<Population>>>);

impl PopulationCache {
    /// `load_speaker` gives a member's person, and their enrollment and update vectors.
    pub(super) fn get_or_create(
        &self,
        members: BTreeSet<SpeakerId>,
        settings: &Settings,
        load_speaker: impl Fn(SpeakerId) -> Result<(usize, [Array2<f64>; 2]), Error>,
    ) -> Result<Arc<Population>, Error> {
        let lock_cache = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let cached_population =
            lock_cache().iter().find(|population| population.members == members).cloned();
        let population = match cached_population {
            Some(population) => population,
            None => Population::new(members, settings, load_speaker)?.into(),
        };
        let mut recent_populations = lock_cache();
        recent_populations.retain(|other| !Arc::ptr_eq(other, &population));
        recent_populations.insert(0, Arc::clone(&population));
        recent_populations.truncate(2);
        Ok(population)
    }
}

impl Population {
    fn new(
        members: BTreeSet<SpeakerId>,
        settings: &Settings,
        load_speaker: impl Fn(SpeakerId) -> Result<(usize, [Array2<f64>; 2]), Error>,
    ) -> Result<Self, Error> {
        let speakers = members.iter().copied().map(load_speaker).collect::<Result<Vec<_>, _>>()?;
        let enrollments = zip(&members, &speakers)
            .map(|(&speaker, (person, [enrollment, _]))| (speaker, *person, enrollment.view()));
        let mut references = References::new(settings)?;
        references.enroll(&Vec::from_iter(enrollments))?;
        for (&speaker, (_, [_, updates])) in zip(&members, &speakers) {
            if references.contains(speaker) {
                updates
                    .outer_iter()
                    .try_for_each(|vector| references.update(speaker, &vector.to_vec()))?;
            }
        }
        Ok(Self { members, references })
    }
}
