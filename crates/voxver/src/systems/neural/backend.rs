//! Enrollment and scoring. A claim's score depends on its template and its probe alone.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::embeddings::BandEmbeddings;
use super::model::{BackendModel, ScoringVectors};
use super::settings::Scoring;
use crate::decision::Comparison;
use crate::error::Error;
use crate::failure::{EnrollmentFailure, ScoringError};
use crate::pipeline::{
    Backend, ClaimResults, ExtractionMode, Gallery, ProbeState, Samples, ScoringContext,
    StateUpdate, TemplateChange,
};
use crate::policy::ClaimConditions;
use crate::speaker_id::SpeakerId;
use crate::systems::screening::SpeechSum;

pub(crate) struct CosineBackend {
    pub(super) model: BackendModel,
    pub(super) scoring: Scoring,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SpeakerTemplate {
    pub(super) bands: BandEmbeddings,
    /// They follow from the embeddings and the model.
    #[serde(skip)]
    vectors: OnceLock<ScoringVectors>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct State {
    /// While it is 0, no probe needs its simulated channels.
    narrowband_speaker_count: usize,
}

impl Backend for CosineBackend {
    type Extraction = Arc<BandEmbeddings>;
    type Template = SpeakerTemplate;
    type State = State;
    type ProbeCache = OnceLock<ScoringVectors>;

    fn create_template(
        &self,
        previous: Option<&SpeakerTemplate>,
        samples: Samples<'_, Self::Extraction>,
    ) -> Result<Result<SpeakerTemplate, EnrollmentFailure>, Error> {
        let mut bands = previous.map(|template| template.bands.clone()).unwrap_or_default();
        for sample in samples {
            let sample = sample?;
            if sample.speech_seconds > 0.0 {
                bands.add(&sample)?;
            }
        }
        let template = SpeakerTemplate { bands, vectors: OnceLock::new() };
        Ok(if template.bands.is_empty() { Err(EnrollmentFailure::NoSpeech) } else { Ok(template) })
    }

    fn update_template(
        &self,
        template: &SpeakerTemplate,
        sample: Self::Extraction,
    ) -> Result<SpeakerTemplate, Error> {
        let mut bands = template.bands.clone();
        bands.update(&sample)?;
        Ok(SpeakerTemplate { bands, vectors: OnceLock::new() })
    }

    fn score_claims(
        &self,
        context: ScoringContext<'_, Self>,
        probe: &mut ProbeState<Self>,
        claims: &[SpeakerId],
    ) -> ClaimResults {
        let bands = &*probe.extraction;
        let probe_vectors = self.load_vectors(bands, &probe.cache)?;
        let score_claim = |&speaker: &SpeakerId| {
            let template = context.gallery.get_template(speaker)?;
            let vectors = self.load_vectors(&template.bands, &template.vectors)?;
            let score = self.model.compute_score(vectors, probe_vectors, &self.scoring)?;
            let narrowband = bands.is_mostly_narrowband() || template.bands.is_mostly_narrowband();
            let create_comparison = |score| Comparison {
                narrowband,
                ..Comparison::new(score, bands.speech_seconds, 0)
            };
            Ok(score.map(create_comparison).ok_or(ScoringError::NoSpeech))
        };
        claims.iter().map(score_claim).collect()
    }

    fn describe_conditions(
        &self,
        context: ScoringContext<'_, Self>,
        _: &ProbeState<Self>,
        speaker: SpeakerId,
    ) -> Result<ClaimConditions, Error> {
        let BandEmbeddings { speech_seconds, quality, .. } =
            context.gallery.get_template(speaker)?.bands;
        Ok(ClaimConditions {
            enrollment_seconds: Some(speech_seconds),
            enrollment_quality: quality,
            ..Default::default()
        })
    }

    fn update_state(
        &self,
        state: &mut State,
        _: &dyn Gallery<SpeakerTemplate>,
        changes: &[TemplateChange<SpeakerTemplate>],
    ) -> Result<StateUpdate, Error> {
        let count_narrowband = |template: &Option<Arc<SpeakerTemplate>>| {
            isize::from(
                template.as_ref().is_some_and(|template| template.bands.is_mostly_narrowband()),
            )
        };
        let changes = changes
            .iter()
            .map(|change| count_narrowband(&change.current) - count_narrowband(&change.previous));
        let (count, change) = (state.narrowband_speaker_count, changes.sum());
        let create_error = || {
            Error::CorruptGallery(format!(
                "the count of {count} narrowband speakers cannot change by {change}"
            ))
        };
        state.narrowband_speaker_count =
            count.checked_add_signed(change).ok_or_else(create_error)?;
        Ok(StateUpdate::default())
    }

    fn select_probe_mode(
        &self,
        context: ScoringContext<'_, Self>,
    ) -> Result<ExtractionMode, Error> {
        let is_wideband =
            context.state.narrowband_speaker_count == 0 && self.model.wideband.is_some();
        Ok(if is_wideband { ExtractionMode::Probe } else { ExtractionMode::Complete })
    }

    fn can_compare_probes(&self, [left, right]: [&Self::Extraction; 2]) -> bool {
        match [left, right].map(|recording| recording.is_mostly_narrowband()) {
            [false, false] => self.model.wideband.is_some(),
            [left, right] => left && right,
        }
    }
}

impl CosineBackend {
    fn load_vectors<'a>(
        &self,
        bands: &BandEmbeddings,
        cache: &'a OnceLock<ScoringVectors>,
    ) -> Result<&'a ScoringVectors, Error> {
        if let Some(vectors) = cache.get() {
            return Ok(vectors);
        }
        let vectors = self.model.transform(bands)?;
        Ok(cache.get_or_init(|| vectors))
    }
}
