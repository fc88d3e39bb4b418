//! Enrollment.

use std::collections::HashMap;
use std::path::Path;

use super::error::Error;
use super::handle::Store;
use super::recording::Recording;
use super::results::{Change, Enrolled};
use super::tables::{FingerprintScope, Tables};
use crate::audio_input::AudioInput;
use crate::failure::{EnrollmentFailure, SampleRejection};
use crate::pipeline::stored::{EnrollmentSamples, GallerySession};
use crate::pipeline::{DuplicateTolerance, ExtractionMode, MIN_SAMPLE_SECONDS};
use crate::policy::DecisionRule;
use crate::speaker_id::SpeakerId;
use crate::systems::System;

/// In bytes.
const MAX_NAME_LEN: usize = 4096;
/// A sample of which this much is known audio is a duplicate, unless the rest is its own first
/// occurrence.
const MAX_KNOWN_FRACTION: f64 = 0.5;
/// A voice is taken for an enrolled speaker's at the store's false-accept rate divided by this.
const KNOWN_VOICE_RATE_DIVISOR: f64 = 10.0;

/// What to do if the name is already enrolled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IfEnrolled {
    /// Fail with [`Error::NameExists`].
    #[default]
    Refuse,
    /// Add the samples to the template, if they match it. The name must be enrolled.
    Add,
    /// Make a new template of these samples alone.
    Replace,
}

/// How to enroll. An [`IfEnrolled`] converts to these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EnrollmentOptions {
    /// What to do if the name is already enrolled.
    pub if_enrolled: IfEnrolled,
    /// Whether to enroll a voice that is already enrolled under another name.
    pub allows_known_voice: bool,
}

impl From<IfEnrolled> for EnrollmentOptions {
    fn from(if_enrolled: IfEnrolled) -> Self {
        Self { if_enrolled, ..Self::default() }
    }
}

impl Store {
    /// Enrolls one speaker, from samples with ten seconds of speech in total, or from five or more
    /// takes of a pass-phrase. A sample is an `Audio` or an `audio::Source`: see [`AudioInput`].
    ///
    /// # Errors
    ///
    /// [`Error::Enrollment`], [`Error::InvalidName`], [`Error::NameExists`], [`Error::UnknownName`]
    /// or [`Error::VoiceExists`].
    pub fn enroll<'a, T>(
        &self,
        name: &str,
        samples: &'a [T],
        options: impl Into<EnrollmentOptions>,
    ) -> Result<Enrolled, Error>
    where
        &'a T: Into<AudioInput<'a>>,
    {
        let recordings =
            self.extract_enrollment(name, &Vec::from_iter(samples.iter().map(Into::into)))?;
        self.write(|tables| tables.enroll(name, &recordings, options.into()))
    }

    /// [`open_or_create`](Self::open_or_create) and then [`enroll`](Self::enroll), except that no
    /// store is created if the enrollment would fail in an empty one.
    ///
    /// # Errors
    ///
    /// Those of both.
    pub fn enroll_first<'a, T>(
        path: impl AsRef<Path>,
        system: &System,
        name: &str,
        samples: &'a [T],
        options: impl Into<EnrollmentOptions>,
    ) -> Result<Enrolled, Error>
    where
        &'a T: Into<AudioInput<'a>>,
    {
        let (temporary_store, options) = (Self::in_memory(system)?, options.into());
        let recordings = temporary_store
            .extract_enrollment(name, &Vec::from_iter(samples.iter().map(Into::into)))?;
        let enroll_speaker = |tables: &Tables<'_>| tables.enroll(name, &recordings, options);
        temporary_store.write(enroll_speaker)?;
        Self::open_with_pipeline(path, &temporary_store.pipeline)?.write(enroll_speaker)
    }

    fn extract_enrollment(
        &self,
        name: &str,
        inputs: &[AudioInput<'_>],
    ) -> Result<Vec<Recording>, Error> {
        if !(1..=MAX_NAME_LEN).contains(&name.len()) {
            return Err(Error::InvalidName { len: name.len(), max_len: MAX_NAME_LEN });
        }
        // A recording's windows are compared with one another, and so in its own band.
        self.extract_recordings(inputs, ExtractionMode::Probe)
    }
}

impl Tables<'_> {
    pub(super) fn enroll(
        &self,
        name: &str,
        recordings: &[Recording],
        options: EnrollmentOptions,
    ) -> Result<Enrolled, Error> {
        let existing_id = self.find_id(name)?;
        let change = match (existing_id, options.if_enrolled) {
            (Some(_), IfEnrolled::Refuse) => return Err(Error::NameExists(name.to_owned())),
            (None, IfEnrolled::Add) => return Err(Error::UnknownName(name.to_owned())),
            (Some(_), IfEnrolled::Add) => Change::Add,
            (Some(_), IfEnrolled::Replace) => Change::Replace,
            (None, _) => Change::Enroll,
        };
        let is_addition = change == Change::Add;
        let mut samples = self.select_samples(recordings, existing_id.filter(|_| is_addition))?;
        let template = self.with_session(|session| {
            for &(index, _) in &samples.accepted {
                if self.has_two_voices(&recordings[index].checks.windows)? {
                    return Ok(Err(EnrollmentFailure::SecondVoice(index)));
                }
            }
            let template = session.create_template(existing_id, is_addition, &mut samples)?;
            let refuses_known_voice =
                self.pipeline.policy.refuses_known_voice && !options.allows_known_voice;
            if template.is_ok() && !is_addition && refuses_known_voice {
                self.check_voice_is_new(session, existing_id, &samples)?;
            }
            Ok(template)
        })?;
        let EnrollmentSamples { accepted, rejections, .. } = samples;
        let template = template.map_err(|failure| explain_failure(failure, &rejections));
        let template = match template {
            Ok(template) => template,
            Err(failure) => return Err(Error::Enrollment { failure, rejections }),
        };
        let speaker = existing_id.map_or_else(|| self.insert_name(name), Ok)?;
        self.push_template(
            speaker,
            change,
            &template,
            accepted.into_iter().map(|(index, _)| &recordings[index]),
        )?;
        Ok(Enrolled { speaker: self.get_speaker(speaker)?, rejections })
    }

    /// Rejects the samples that have no speech, that are outside the policy's limits, or that
    /// duplicate an earlier one or one of `speaker`'s.
    fn select_samples<'a>(
        &self,
        recordings: &'a [Recording],
        speaker: Option<SpeakerId>,
    ) -> Result<EnrollmentSamples<'a>, Error> {
        let (policy, tolerance) = (&self.pipeline.policy, DuplicateTolerance::Strict);
        let known = speaker.map(|speaker| self.list_fingerprints(speaker, FingerprintScope::All));
        let (mut known, mut selection) =
            (known.transpose()?.unwrap_or_default(), EnrollmentSamples::default());
        for (index, Recording { sample, checks }) in recordings.iter().enumerate() {
            let measure_repetition = |known: &[Vec<u8>]| {
                policy
                    .max_fingerprint_distance
                    .map_or(0.0, |distance| checks.fingerprint.measure_repetition(known, distance))
            };
            let repetition = measure_repetition(&known);
            let mut earlier_samples =
                selection.accepted.iter().map(|(_, earlier)| &earlier.fingerprint);
            let rejection = if sample.speech_seconds < MIN_SAMPLE_SECONDS {
                SampleRejection::NoSpeech
            } else if let Some(problem) = policy.find_problem(sample.quality) {
                SampleRejection::Quality(problem)
            } else if repetition > MAX_KNOWN_FRACTION && repetition > measure_repetition(&[])
                || earlier_samples
                    .any(|earlier| self.pipeline.stored.is_duplicate(sample, earlier, tolerance))
                || speaker.map_or(Ok(false), |speaker| {
                    self.contains_duplicate(speaker, sample, tolerance)
                })?
            {
                SampleRejection::Duplicate
            } else {
                selection.accepted.push((index, sample));
                selection.repeated_seconds += repetition * sample.speech_seconds;
                known.push(checks.fingerprint.to_bytes());
                continue;
            };
            selection.rejections.push((index, rejection));
        }
        Ok(selection)
    }

    /// Fails if most of the samples' speech is identified as one speaker other than `own_id`.
    fn check_voice_is_new(
        &self,
        session: &dyn GallerySession,
        own_id: Option<SpeakerId>,
        samples: &EnrollmentSamples<'_>,
    ) -> Result<(), Error> {
        let point = self.select_operating_point(DecisionRule::Default)?;
        let point = point.move_to(point.false_accept / KNOWN_VOICE_RATE_DIVISOR);
        let total_seconds: f64 =
            samples.accepted.iter().map(|(_, sample)| sample.speech_seconds).sum();
        let mut seconds_by_speaker = HashMap::<SpeakerId, f64>::new();
        for (_, sample) in &samples.accepted {
            let identification = match session.rank_candidates(sample) {
                // Another speaker's corrupt template must not prevent an enrollment.
                Err(crate::Error::CorruptGallery(_)) => return Ok(()),
                ranking => ranking?.decide(point),
            };
            let Some(&speaker) =
                identification.speaker().filter(|&&speaker| Some(speaker) != own_id)
            else {
                continue;
            };
            let seconds = seconds_by_speaker.entry(speaker).or_default();
            *seconds += sample.speech_seconds;
            if *seconds > total_seconds / 2.0 {
                return Err(Error::VoiceExists(self.get_speaker(speaker)?.name));
            }
        }
        Ok(())
    }
}

/// If samples were rejected for their quality, that is why too little is left.
fn explain_failure(
    failure: EnrollmentFailure,
    rejections: &[(usize, SampleRejection)],
) -> EnrollmentFailure {
    let problem = rejections.iter().find_map(|&(_, rejection)| match rejection {
        SampleRejection::Quality(problem) => Some(problem),
        _ => None,
    });
    match (&failure, problem) {
        (
            EnrollmentFailure::InsufficientSpeech { .. }
            | EnrollmentFailure::InsufficientTakes { .. },
            Some(problem),
        ) => EnrollmentFailure::Quality(problem),
        _ => failure,
    }
}
