//! A store's checks on samples: enough speech, one speaker, and no duplicates.

use super::backend::SupervectorBackend;
use super::band::Band;
use super::embedding::compute_hamming_distance;
use super::global_model::GlobalModel;
use super::score::ProbeEmbedding;
use super::state::State;
use super::statistics::BandStatistics;
use super::template::SpeakerTemplate;
use crate::error::Error;
use crate::failure::EnrollmentFailure;
use crate::pipeline::{
    DuplicateTolerance, Gallery, ScoringContext, Screening, StateUpdate, StoredBackend,
};
use crate::systems::screening::screen_free_speech;

/// A sample that scores no more than this against the others is taken for another speaker's. A
/// speaker's own samples score lower in the telephone band.
const MISMATCH_SCORE_WIDEBAND: f64 = -1.0;
const MISMATCH_SCORE_TELEPHONE: f64 = -2.5;

/// The fraction of sign bits that differ between copies of a recording in common formats. Even the
/// same words said again differ by more.
const MAX_COPY_DISTANCE: f64 = 0.18;
/// The same at low bit rates. Any higher, and a steady speaker's different words would pass.
const MAX_LOSSY_COPY_DISTANCE: f64 = 0.25;
/// A speaker's recordings converge as they get longer. Past this many seconds of speech, only a
/// copy at another sample rate or level can be recognised.
const LONG_RECORDING_SECONDS: f64 = 30.0;
const MAX_LONG_COPY_DISTANCE: f64 = 0.03;

impl StoredBackend for SupervectorBackend {
    fn measure_template(&self, template: &SpeakerTemplate) -> f64 {
        Band::ALL.map(|band| template.measure_speech(band)).into_iter().fold(0.0, f64::max)
    }

    fn rebuild_state(
        &self,
        gallery: &dyn Gallery<SpeakerTemplate>,
    ) -> Result<(State, StateUpdate), Error> {
        let (state, keys) = State::rebuild(gallery, &self.model, &self.scoring)?;
        Ok((state, StateUpdate { keys, ..StateUpdate::default() }))
    }

    fn screen_samples(
        &self,
        _: ScoringContext<'_, Self>,
        screening: &mut Screening<'_, Self>,
    ) -> Result<Result<(), EnrollmentFailure>, Error> {
        let previous = screening.previous.map(SpeakerTemplate::sum_statistics).transpose()?;
        let samples = screening.samples.iter().map(|&(index, sample)| (index, &sample.bands));
        screen_free_speech(previous, screening.repeated_seconds, samples, |reference, sample| {
            self.compute_margin(reference, sample)
        })
    }

    /// The sign bits of its embedding in the narrowest band, which every copy of it has.
    fn compute_fingerprint(&self, extraction: &Self::Extraction) -> Result<Vec<u8>, Error> {
        let Some((&band, statistics)) = extraction.bands.0.first_key_value() else {
            return Ok(Vec::new());
        };
        Ok(self.model.get_band(band)?.embed_speakers(&[statistics], &self.scoring)?.remove(0).signs)
    }

    fn is_duplicate(
        &self,
        [left, right]: [&[u8]; 2],
        speech_seconds: f64,
        tolerance: DuplicateTolerance,
    ) -> bool {
        let max_distance = match tolerance {
            DuplicateTolerance::Lossy => MAX_LOSSY_COPY_DISTANCE,
            DuplicateTolerance::Strict if speech_seconds > LONG_RECORDING_SECONDS => {
                MAX_LONG_COPY_DISTANCE
            }
            DuplicateTolerance::Strict => MAX_COPY_DISTANCE,
        };
        left.len() == right.len()
            && f64::from(compute_hamming_distance(left, right))
                < max_distance * (left.len() * 8) as f64
    }
}

impl SupervectorBackend {
    /// How far `sample` scores above a mismatch, with only `reference` enrolled. It is infinite if
    /// they share no band, as for the first sample.
    fn compute_margin(
        &self,
        reference: BandStatistics,
        sample: &BandStatistics,
    ) -> Result<f64, Error> {
        let template = SpeakerTemplate::new(reference, BandStatistics::default());
        let Some((&band, statistics)) =
            sample.0.iter().rfind(|&(&band, _)| template.has_band(band))
        else {
            return Ok(f64::INFINITY);
        };
        let model = self.model.get_band(band)?;
        let speakers = model.embed_speakers(&[&template.enrollment.0[&band]], &self.scoring)?;
        let mut global_model = GlobalModel::default();
        global_model.add(&speakers[0]);
        let mut probe =
            ProbeEmbedding::new(model.embed_probes(&[statistics], &self.scoring)?.remove(0));
        let input = probe.score_group(&speakers, &global_model, model, &self.scoring)[0];
        let mismatch_score = match band {
            Band::Wide => MISMATCH_SCORE_WIDEBAND,
            Band::Telephone => MISMATCH_SCORE_TELEPHONE,
        };
        Ok(self.calibrate(model, input) - mismatch_score)
    }
}
