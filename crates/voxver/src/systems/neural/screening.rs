//! What a store needs of the back end.

use super::backend::{CosineBackend, SpeakerTemplate};
use super::embeddings::BandEmbeddings;
use super::model::SCORE_SCALE;
use super::settings::Scoring;
use crate::error::Error;
use crate::failure::EnrollmentFailure;
use crate::pipeline::{ScoringContext, Screening, StoredBackend};
use crate::systems::screening::screen_free_speech;

/// A sample that scores no more than this against the others is taken for another speaker's. It is
/// below the threshold, since refusing a valid enrollment costs more than refusing a claim.
const MISMATCH_SCORE: f64 = Scoring::DEFAULT_THRESHOLD - 0.1 * SCORE_SCALE;

impl StoredBackend for CosineBackend {
    fn measure_template(&self, template: &SpeakerTemplate) -> f64 {
        template.bands.speech_seconds
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.model.to_bytes()
    }

    fn screen_samples(
        &self,
        _: ScoringContext<'_, Self>,
        screening: &mut Screening<'_, Self>,
    ) -> Result<Result<(), EnrollmentFailure>, Error> {
        let compute_margin = |reference: BandEmbeddings, sample: &BandEmbeddings| {
            let (reference, sample) =
                (self.model.transform(&reference)?, self.model.transform(sample)?);
            let score = self.model.compute_score(&reference, &sample, &self.scoring)?;
            Ok(score.map_or(f64::INFINITY, |score| score - MISMATCH_SCORE))
        };
        let samples = screening.samples.iter().map(|&(index, sample)| (index, &**sample));
        screen_free_speech(
            screening.previous.map(|template| template.bands.clone()),
            screening.repeated_seconds,
            samples,
            compute_margin,
        )
    }
}
