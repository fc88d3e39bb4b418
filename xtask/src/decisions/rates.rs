//! The error rates of one protocol.

use std::collections::BTreeMap;
use std::iter::zip;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use voxver::store::{Error, IfEnrolled};
use voxver::{
    Decision, Enrollment, EnrollmentFailure, Features, Pipeline, Probe, SpeakerId, Store, Verifier,
};

use super::protocol::{Protocol, Test};
use crate::count::Count;

pub(super) const GALLERY_SIZES: [usize; 3] = [1, 5, 25];
/// The default comes first.
pub(super) const FALSE_ACCEPT_RATES: [f64; 3] = [0.01, 0.05, 0.001];

/// With one number of speakers enrolled.
#[derive(Clone, Copy, Default)]
pub(super) struct GalleryRates {
    /// At each of [`FALSE_ACCEPT_RATES`].
    pub(super) false_accepts: [Count; FALSE_ACCEPT_RATES.len()],
    pub(super) false_identifications: Count,
    /// Rejected or undecided.
    pub(super) false_rejects: Count,
}

#[derive(Default)]
pub(super) struct Rates {
    /// At each of [`GALLERY_SIZES`].
    pub(super) galleries: [GalleryRates; GALLERY_SIZES.len()],
    /// Enrollments that were refused, for any reason.
    pub(super) refusals: Count,
    /// Enrollments and true attempts that were taken for two voices or for known audio.
    pub(super) false_alarms: Count,
    /// How often each cause occurred, apart from a low score.
    pub(super) causes: BTreeMap<&'static str, usize>,
}

/// Everybody enrolls in one real store, which also gets every true attempt.
///
/// The galleries of each size are `Verifier`s, which share one extraction of each test. They decide
/// as a store does before its checks on a recording. Those only refuse, so they are counted against
/// true attempts and not in favour of the impostor rates.
pub(super) fn measure_rates(pipeline: &Pipeline, protocol: &Protocol) -> Result<Rates> {
    let (store, mut rates) = (Store::in_memory_with_pipeline(pipeline)?, Rates::default());
    let (mut names, mut enrollments) = (Vec::new(), Vec::new());
    for (person, (name, recordings)) in protocol.enrollments.iter().enumerate() {
        let cause = match store.enroll(name, recordings, IfEnrolled::Refuse) {
            Ok(_) => None,
            Err(Error::VoiceExists(_)) => Some("enrollment: known voice"),
            Err(Error::Enrollment {
                failure: EnrollmentFailure::SecondVoice(_) | EnrollmentFailure::SpeakerMismatch(_),
                ..
            }) => Some("enrollment: two voices"),
            Err(Error::Enrollment { failure: EnrollmentFailure::Quality(_), .. }) => {
                Some("enrollment: quality")
            }
            Err(Error::Enrollment { .. }) => Some("enrollment: too little speech"),
            Err(error) => return Err(error.into()),
        };
        rates.refusals.record(cause.is_some());
        rates.false_alarms.record(cause.is_some_and(|cause| cause.contains("voice")));
        if let Some(cause) = cause {
            *rates.causes.entry(cause).or_default() += 1;
        } else {
            let samples = recordings.iter().map(|audio| Features::Audio(audio.clone().into()));
            enrollments.push(Enrollment { person, samples: samples.collect() });
            names.push(name.as_str());
        }
    }

    let mut verifier = Verifier::from_pipeline(pipeline);
    let ids: Vec<SpeakerId> = verifier.enroll(&enrollments)?.into_iter().try_collect()?;
    let members = zip(names, ids).collect_vec();
    let mut galleries = Vec::new();
    for (size_index, size) in GALLERY_SIZES.into_iter().enumerate() {
        // The last gallery is filled up with the first speakers.
        for start in (0..members.len()).step_by(size).filter(|_| size <= members.len()) {
            let members = members.iter().copied().cycle().skip(start).take(size).collect_vec();
            let verifier = verifier
                .select_speakers(&members.iter().map(|&(_, id)| id).sorted().collect_vec())?;
            galleries.push(Gallery { size_index, members, verifier });
        }
    }

    let run_test = |test: &Test| {
        let is_target = test.is_new_audio && members.iter().any(|&(name, _)| name == test.speaker);
        let result =
            is_target.then(|| store.verify(&test.speaker, &test.audio, None)).transpose()?;
        let cause = result.map(|result| result.reason_code().filter(|&code| code != "low_score"));
        let mut probe = Probe::new(Features::Audio(test.audio.clone().into()));
        let mut counts = [GalleryRates::default(); GALLERY_SIZES.len()];
        for gallery in &galleries {
            gallery.decide(
                test,
                &mut probe,
                cause.flatten().is_some(),
                &mut counts[gallery.size_index],
            )?;
        }
        anyhow::Ok((cause, counts))
    };
    for (cause, counts) in protocol.tests.par_iter().map(run_test).collect::<Result<Vec<_>>>()? {
        if let Some(cause) = cause {
            rates.false_alarms.record(matches!(cause, Some("second_voice" | "known_audio")));
            cause.inspect(|cause| *rates.causes.entry(cause).or_default() += 1);
        }
        zip(&mut rates.galleries, counts).for_each(|(total, counts)| total.add(&counts));
    }
    Ok(rates)
}

impl GalleryRates {
    pub(super) fn add(&mut self, other: &Self) {
        zip(&mut self.false_accepts, other.false_accepts)
            .for_each(|(total, count)| total.add(count));
        self.false_identifications.add(other.false_identifications);
        self.false_rejects.add(other.false_rejects);
    }
}

struct Gallery<'a> {
    size_index: usize,
    members: Vec<(&'a str, SpeakerId)>,
    verifier: Verifier,
}

impl Gallery<'_> {
    /// A member claims their own name. Anybody else claims every name, and is then identified.
    fn decide(
        &self,
        test: &Test,
        probe: &mut Probe,
        is_refused: bool,
        rates: &mut GalleryRates,
    ) -> Result<()> {
        if let Some(&(_, id)) = self.members.iter().find(|&&(name, _)| name == test.speaker) {
            if test.is_new_audio {
                let decision = self.verifier.verify(id, probe, None)?.decision;
                rates.false_rejects.record(is_refused || decision != Decision::Accept);
            }
            return Ok(());
        }
        for &(_, id) in &self.members {
            for (rate, count) in zip(FALSE_ACCEPT_RATES, &mut rates.false_accepts) {
                count.record(
                    self.verifier.verify(id, probe, Some(rate))?.decision == Decision::Accept,
                );
            }
        }
        rates
            .false_identifications
            .record(self.verifier.identify(probe, None)?.speaker().is_some());
        Ok(())
    }
}
