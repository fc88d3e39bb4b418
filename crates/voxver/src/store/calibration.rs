//! A store's operating point, and setting it from the user's own recordings.

use std::collections::BTreeMap;

use rusqlite::OptionalExtension;

use super::enrollment::EnrollmentOptions;
use super::error::Error;
use super::handle::Store;
use super::recording::{Recording, RecordingChecks};
use super::results::{Calibration, ErrorCount};
use super::tables::{Tables, normalise_name};
use crate::audio::Audio;
use crate::eval::Scores;
use crate::failure::EnrollmentFailure;
use crate::pipeline::stored::{GallerySession, Sample};
use crate::pipeline::{DuplicateTolerance, ExtractionMode};
use crate::policy::{DecisionRule, OperatingPoint};

/// With no false accept in n trials, the rate is below 3/n with 95% confidence.
const RULE_OF_THREE: f64 = 3.0;
/// The one-sided 95% quantile of the normal distribution.
const Z_95: f64 = 1.645;

type SamplesByName = BTreeMap<String, Vec<Recording>>;

/// How far each trial is above a threshold of 0.
#[derive(Default)]
struct Margins {
    /// Undecided ones are −∞.
    targets: Vec<f64>,
    /// Undecided ones do not depend on the threshold, and are omitted.
    nontargets: Vec<f64>,
    /// For each recording, the margin of identification with its speaker not enrolled.
    unenrolled_identifications: Vec<f64>,
    /// For each recording of an enrolled speaker, that margin, or −∞ unless they rank first.
    enrolled_identifications: Vec<f64>,
}

impl Store {
    /// Sets the store's threshold from recordings labelled with their speakers' names, so that the
    /// false-accept rate is below `false_accept` with about 95% confidence.
    ///
    /// If any of the names is enrolled, every recording is scored against every enrolled speaker.
    /// Otherwise each speaker's first recordings enroll them in a temporary store, and the rest are
    /// scored there. Nothing of the recordings is kept.
    ///
    /// # Errors
    ///
    /// [`Error::InsufficientTrials`], or [`Error::Input`] for a rate that is out of range.
    pub fn calibrate(
        &self,
        recordings: impl IntoIterator<Item = (String, Audio)>,
        false_accept: f64,
    ) -> Result<Calibration, Error> {
        let point = OperatingPoint::from(self.pipeline.policy).with_rule(Some(false_accept))?;
        let mut samples_by_name = SamplesByName::new();
        for (name, audio) in recordings {
            let sample = self.extract_sample((&audio).into(), ExtractionMode::Complete)?;
            let samples = samples_by_name.entry(normalise_name(&name)).or_default();
            let is_duplicate = |earlier: &Recording| {
                self.pipeline.stored.is_duplicate(
                    &sample,
                    &earlier.sample.fingerprint,
                    DuplicateTolerance::Strict,
                )
            };
            if !samples.iter().any(is_duplicate) {
                samples.push(Recording { sample, checks: RecordingChecks::default() });
            }
        }
        let zero = point.with_threshold(0.0, false_accept);
        let margins = self.read(|tables| {
            let enrolled_id =
                samples_by_name.keys().find_map(|name| tables.find_id(name).transpose());
            enrolled_id.transpose()?.map(|_| tables.run_trials(&samples_by_name, zero)).transpose()
        })?;
        let margins =
            margins.map_or_else(|| self.run_trials_in_memory(&samples_by_name, zero), Ok)?;
        let (threshold, false_accepts, false_rejects) = margins.find_threshold(false_accept)?;

        let row = (
            threshold,
            false_accept,
            false_accepts.trials,
            false_accepts.errors,
            false_rejects.trials,
            false_rejects.errors,
        );
        self.write(|tables| {
            tables.sql.execute("DELETE FROM calibration", [])?;
            tables.sql.execute("INSERT INTO calibration VALUES (?, ?, ?, ?, ?, ?)", row)?;
            let identification_errors = Some([
                count_errors(&margins.unenrolled_identifications, threshold, false),
                count_errors(&margins.enrolled_identifications, threshold, true),
            ]);
            let point = point.with_threshold(threshold, false_accept);
            Ok(Calibration { point, false_accepts, false_rejects, identification_errors })
        })
    }

    /// What [`calibrate`](Self::calibrate) last stored.
    ///
    /// # Errors
    ///
    /// [`Error::Storage`].
    pub fn calibration(&self) -> Result<Option<Calibration>, Error> {
        self.read(|tables| tables.read_calibration())
    }

    /// The margins in a temporary store of those speakers who have enough to enroll and to test.
    fn run_trials_in_memory(
        &self,
        samples_by_name: &SamplesByName,
        zero: OperatingPoint,
    ) -> Result<Margins, Error> {
        let store = Self::in_memory_with_pipeline(&self.pipeline)?;
        let options =
            EnrollmentOptions { allows_known_voice: true, ..EnrollmentOptions::default() };
        for (name, samples) in samples_by_name {
            for count in 1..samples.len() {
                match store.write(|tables| tables.enroll(name, &samples[..count], options)) {
                    // After a mismatch, the speaker still gives non-target trials.
                    Ok(_)
                    | Err(Error::Enrollment {
                        failure: EnrollmentFailure::SpeakerMismatch(_),
                        ..
                    }) => break,
                    Err(Error::Enrollment { .. }) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        store.read(|tables| tables.run_trials(samples_by_name, zero))
    }
}

impl Tables<'_> {
    /// The calibrated point or else the policy's, as `rule` changes it.
    pub(super) fn select_operating_point(
        &self,
        rule: DecisionRule,
    ) -> Result<OperatingPoint, Error> {
        let point = self
            .read_calibration()?
            .map_or(self.pipeline.policy.into(), |calibration| calibration.point);
        Ok(point.with_rule(rule)?)
    }

    fn read_calibration(&self) -> Result<Option<Calibration>, Error> {
        let query = "SELECT * FROM calibration";
        let row = self.sql.query_row(query, [], |row| {
            Ok(Calibration {
                point: OperatingPoint::from(self.pipeline.policy)
                    .with_threshold(row.get(0)?, row.get(1)?),
                false_accepts: ErrorCount { trials: row.get(2)?, errors: row.get(3)? },
                false_rejects: ErrorCount { trials: row.get(4)?, errors: row.get(5)? },
                identification_errors: None,
            })
        });
        Ok(row.optional()?)
    }

    fn run_trials(
        &self,
        samples_by_name: &SamplesByName,
        zero: OperatingPoint,
    ) -> Result<Margins, Error> {
        self.with_session(|session| {
            let mut margins = Margins::default();
            for (name, samples) in samples_by_name {
                samples.iter().try_for_each(|recording| {
                    self.add_trials(session, name, &recording.sample, zero, &mut margins)
                })?;
            }
            Ok(margins)
        })
    }

    /// Scores a sample of `name` against every speaker, unless it is in that speaker's template.
    fn add_trials(
        &self,
        session: &dyn GallerySession,
        name: &str,
        sample: &Sample,
        zero: OperatingPoint,
        margins: &mut Margins,
    ) -> Result<(), Error> {
        let target = self.find_id(name)?;
        if let Some(speaker) = target
            && self.contains_duplicate(speaker, sample, DuplicateTolerance::Strict)?
        {
            return Ok(());
        }
        let candidates = session.rank_all_speakers(sample, target)?.candidates;
        let mut target_margin = f64::NEG_INFINITY;
        for (speaker, claim) in &candidates {
            match zero.decide(claim).margin() {
                Some(margin) if Some(*speaker) == target => target_margin = margin,
                margin => margins.nontargets.extend(margin),
            }
        }
        margins.targets.extend(target.map(|_| target_margin));

        let other_count = self.count_speakers()? - usize::from(target.is_some());
        let best_other = candidates.iter().find(|&&(speaker, _)| Some(speaker) != target);
        let margin = best_other
            .and_then(|(_, claim)| zero.for_identification(other_count).decide(claim).margin());
        margins.unenrolled_identifications.push(margin.unwrap_or(f64::NEG_INFINITY));
        if let Some(target) = target {
            let identification = session.rank_candidates(sample)?.decide(zero);
            let is_first =
                identification.candidates.first().is_some_and(|&(speaker, _)| speaker == target);
            let margin = identification.result.margin().filter(|_| is_first);
            margins.enrolled_identifications.push(margin.unwrap_or(f64::NEG_INFINITY));
        }
        Ok(())
    }
}

impl Margins {
    /// The threshold for the rate `false_accept`, and its false accepts and false rejects.
    fn find_threshold(&self, false_accept: f64) -> Result<(f64, ErrorCount, ErrorCount), Error> {
        let (nontarget_count, target_count) = (self.nontargets.len(), self.targets.len());
        let min_nontarget_count = (RULE_OF_THREE / false_accept).ceil() as usize;
        let create_error = || Error::InsufficientTrials {
            false_accept,
            min_nontarget_count,
            nontarget_count,
            target_count,
        };
        if nontarget_count < min_nontarget_count {
            return Err(create_error());
        }
        let expected_errors = false_accept * nontarget_count as f64;
        let rate_with_margin =
            (expected_errors - Z_95 * expected_errors.sqrt()) / nontarget_count as f64;
        let labelled_margins = self.targets.iter().map(|&margin| (margin, true));
        let labelled_margins =
            labelled_margins.chain(self.nontargets.iter().map(|&margin| (margin, false)));
        let scores = Scores::from_labelled(labelled_margins).map_err(|_| create_error())?;
        let threshold = scores.threshold_at(rate_with_margin).map_err(|_| create_error())?;

        Ok((
            threshold,
            count_errors(&self.nontargets, threshold, false),
            count_errors(&self.targets, threshold, true),
        ))
    }
}

fn count_errors(margins: &[f64], threshold: f64, are_targets: bool) -> ErrorCount {
    let errors = margins.iter().filter(|&&margin| (margin > threshold) != are_targets);
    ErrorCount { errors: errors.count() as u32, trials: margins.len() as u32 }
}
