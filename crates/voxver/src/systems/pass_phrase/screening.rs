//! A store's checks on samples: takes of the phrase, one speaker, and no duplicates.

use std::mem;

use super::backend::PassPhraseBackend;
use super::extractor::{MIN_TAKE_SECONDS, TakeExtraction};
use super::fingerprint::compare_fingerprints;
use super::outliers::{compute_mean, find_outliers};
use super::state::{COHORT_SIZE, State, load_cohort_takes};
use super::template::SpeakerTakes;
use crate::dsp::{AlignmentError, Phrase, Take};
use crate::error::Error;
use crate::failure::{EnrollmentFailure, SampleRejection, ScoringError};
use crate::pipeline::{
    Backend, DuplicateTolerance, Gallery, ProbeState, ScoringContext, Screening, StateUpdate,
    StoredBackend,
};
use crate::reason::UndecidedReason;
use crate::speaker_id::SpeakerId;

/// How much the fingerprints of two copies of a take differ, at another sample rate, level or start.
const MAX_COPY_DISTANCE: f64 = 0.03;
/// The same after lossy coding. One speaker's different takes differ by more.
const MAX_LOSSY_COPY_DISTANCE: f64 = 0.06;
/// A take whose alignment cost is this many percent too high has other words, and not just a new
/// speaker. A phrase that was trained on such takes would come to accept both texts.
const OTHER_TEXT_PERCENT: usize = 40;
/// Few target takes score this low, and few non-target takes higher.
const NONTARGET_SCORE: f64 = -15.0;

impl StoredBackend for PassPhraseBackend {
    fn measure_template(&self, template: &SpeakerTakes) -> f64 {
        template.enrollment.iter().chain(&template.updates).map(|take| take.0.seconds()).sum()
    }

    fn rebuild_state(
        &self,
        gallery: &dyn Gallery<SpeakerTakes>,
    ) -> Result<(State, StateUpdate), Error> {
        let (state, keys) = State::rebuild(gallery, &self.settings.vowels)?;
        Ok((state, StateUpdate { keys, ..StateUpdate::default() }))
    }

    fn screen_samples(
        &self,
        context: ScoringContext<'_, Self>,
        screening: &mut Screening<'_, Self>,
    ) -> Result<Result<(), EnrollmentFailure>, Error> {
        let phrase = self.select_phrase(context, screening)?;
        let align_take = |take: &Take| {
            UndecidedReason::check_speech(take.seconds(), MIN_TAKE_SECONDS)?;
            let vector =
                phrase.as_ref().map_err(|&error| error).and_then(|phrase| phrase.vector(take));
            vector.map_err(UndecidedReason::Alignment)
        };

        let (mut indices, mut vectors) = (Vec::new(), Vec::new());
        for (index, sample) in mem::take(&mut screening.samples) {
            let alignment = align_take(&sample.take.0);
            // Whether a take aligns depends on the cohort, and what a template keeps must not.
            let is_unusable = matches!(
                alignment,
                Err(UndecidedReason::InsufficientSpeech { .. }
                    | UndecidedReason::Alignment(AlignmentError::TooLong { .. }))
            );
            screening.samples.extend((!is_unusable).then_some((index, sample)));
            match alignment {
                Ok(vector) => {
                    indices.push(index);
                    vectors.push(vector);
                }
                Err(reason) => {
                    screening.rejections.push((index, SampleRejection::InvalidTake(reason)));
                }
            }
        }
        if let Err(failure) = self.check_take_count(vectors.len(), screening.previous) {
            return Ok(Err(failure));
        }

        let previous_takes = screening.previous.iter().flat_map(|template| &template.enrollment);
        let previous_vectors = Vec::from_iter(previous_takes.flat_map(|take| align_take(&take.0)));
        let outliers =
            find_outliers(&previous_vectors, &vectors).into_iter().map(|outlier| indices[outlier]);
        let nontargets = match screening.previous.and(screening.speaker) {
            Some(speaker) => self.find_nontargets(context, speaker, &screening.samples)?,
            None => Vec::new(),
        };
        Ok(EnrollmentFailure::check_mismatches(outliers.chain(nontargets)))
    }

    fn compute_fingerprint(&self, extraction: &TakeExtraction) -> Result<Vec<u8>, Error> {
        Ok(extraction.fingerprint.clone())
    }

    fn is_duplicate(
        &self,
        fingerprints: [&[u8]; 2],
        _: f64,
        tolerance: DuplicateTolerance,
    ) -> bool {
        let max_distance = match tolerance {
            DuplicateTolerance::Strict => MAX_COPY_DISTANCE,
            DuplicateTolerance::Lossy => MAX_LOSSY_COPY_DISTANCE,
        };
        compare_fingerprints(fingerprints) < max_distance
    }
}

impl PassPhraseBackend {
    /// The phrase that new takes are aligned to.
    ///
    /// A phrase that was trained on few speakers aligns the next one badly. So if the takes would
    /// train it too, and most of them nearly align, it is the phrase with them.
    fn select_phrase(
        &self,
        context: ScoringContext<'_, Self>,
        screening: &Screening<'_, Self>,
    ) -> Result<Result<Phrase, AlignmentError>, Error> {
        let vowels = &self.settings.vowels;
        let iter_takes = || screening.samples.iter().map(|(_, sample)| &*sample.take.0);
        let speaker_count =
            context.gallery.count_speakers()? + usize::from(screening.speaker.is_none());
        // The only speaker chooses the phrase, unless they are adding to their template.
        let is_first_template = speaker_count == 1 && screening.previous.is_none();
        let Some(phrase) = context.state.load_phrase(vowels)?.filter(|_| !is_first_template) else {
            return Ok(Phrase::learn(iter_takes(), vowels));
        };
        let errors = Vec::from_iter(iter_takes().filter_map(|take| phrase.vector(take).err()));
        let is_other_text = |error: &&_| {
            matches!(error, AlignmentError::OtherPhrase { percent: OTHER_TEXT_PERCENT.. })
        };
        let has_other_text = 2 * errors.iter().filter(is_other_text).count() >= iter_takes().len();
        if errors.is_empty() || has_other_text || speaker_count > COHORT_SIZE {
            return Ok(Ok(phrase.clone()));
        }
        let cohort_takes = load_cohort_takes(context.gallery)?;
        Ok(Phrase::learn(cohort_takes.iter().map(|take| &*take.0).chain(iter_takes()), vowels))
    }

    /// The indices of the added takes that score as non-targets, if their mean score does.
    ///
    /// Added takes come first in a reference, so a consistent set of them would replace it.
    fn find_nontargets(
        &self,
        context: ScoringContext<'_, Self>,
        speaker: SpeakerId,
        samples: &[(usize, &TakeExtraction)],
    ) -> Result<Vec<usize>, Error> {
        let mut scores = Vec::new();
        for &(index, sample) in samples {
            let results =
                self.score_claims(context, &mut ProbeState::new(sample.clone()), &[speaker]);
            match results.and_then(|mut results| results.remove(0)) {
                Ok(comparison) => scores.push((index, comparison.score)),
                Err(ScoringError::Invalid(error)) => return Err(error),
                Err(_) => {}
            }
        }
        let is_nontarget = compute_mean(scores.iter().map(|&(_, score)| score)) < NONTARGET_SCORE;
        scores.retain(|&(_, score)| is_nontarget && score < NONTARGET_SCORE);
        Ok(scores.into_iter().map(|(index, _)| index).collect())
    }
}
