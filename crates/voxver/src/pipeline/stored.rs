//! A pipeline on a gallery of bytes, behind traits that erase its types.

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::backend::{ProbeState, ScoringContext, StateUpdate, TemplateChange};
use super::claims::{ClaimOutcome, Ranking, SCORED_CANDIDATES};
use super::encoding::{decode, encode};
use super::extractor::{ExtractionMode, Extractor};
use super::gallery::{Gallery, IndexId};
use super::stages::Stages;
use super::stored_backend::{DuplicateTolerance, Screening, StoredBackend};
use crate::audio_input::AudioInput;
use crate::decision::VerificationResult;
use crate::error::Error;
use crate::failure::{EnrollmentFailure, SampleRejection};
use crate::policy::{OperatingPoint, ScoredClaim};
use crate::quality::Quality;
use crate::speaker_id::SpeakerId;

/// A gallery of encoded templates.
pub(crate) type ByteGallery<'a> = &'a dyn Gallery<Vec<u8>>;

/// The extraction of one recording.
pub(crate) struct Sample {
    extraction: Box<dyn Any + Send + Sync>,
    pub(crate) mode: ExtractionMode,
    pub(crate) speech_seconds: f64,
    pub(crate) quality: Option<Quality>,
    /// Empty unless the mode is [`ExtractionMode::Complete`].
    pub(crate) fingerprint: Vec<u8>,
}

pub(crate) struct EncodedTemplate {
    pub(crate) bytes: Vec<u8>,
    pub(crate) speech_seconds: f64,
}

/// The samples of an enrollment, each with its index among those that the user gave.
#[derive(Default)]
pub(crate) struct EnrollmentSamples<'a> {
    pub(crate) accepted: Vec<(usize, &'a Sample)>,
    pub(crate) repeated_seconds: f64,
    pub(crate) rejections: Vec<(usize, SampleRejection)>,
}

pub(crate) trait StoredPipeline: Send + Sync {
    fn export_model(&self) -> Vec<u8>;

    /// This and `extract` may use rayon, and so must be called outside a transaction.
    fn compare(
        &self,
        pair: [AudioInput<'_>; 2],
        point: OperatingPoint,
    ) -> Result<VerificationResult, Error>;

    fn extract(&self, batch: &[AudioInput<'_>], mode: ExtractionMode)
    -> Result<Vec<Sample>, Error>;

    fn is_duplicate(
        &self,
        sample: &Sample,
        fingerprint: &[u8],
        tolerance: DuplicateTolerance,
    ) -> bool;

    /// For each sample as the only enrollment, the claim of each one as a probe, if it has a score.
    fn score_all_pairs(&self, samples: &[Sample]) -> Result<Vec<Vec<Option<ScoredClaim>>>, Error>;

    /// For as long as `gallery` does not change. `state` is `None` for a new gallery.
    fn open_session<'a>(
        &'a self,
        gallery: ByteGallery<'a>,
        state: Option<&[u8]>,
    ) -> Result<Box<dyn GallerySession + 'a>, Error>;

    /// The encoded state, and the keys, after a `change` that `gallery` already has.
    fn update_state(
        &self,
        gallery: ByteGallery<'_>,
        state: Option<&[u8]>,
        change: TemplateChange<Vec<u8>>,
    ) -> Result<(Vec<u8>, StateUpdate), Error>;
}

/// Operations that share a decoded state and the templates decoded so far.
pub(crate) trait GallerySession {
    fn select_probe_mode(&self) -> Result<ExtractionMode, Error>;

    fn score_claim(&self, sample: &Sample, speaker: SpeakerId) -> Result<ClaimOutcome, Error>;

    fn rank_candidates(&self, sample: &Sample) -> Result<Ranking, Error>;

    /// Scores every speaker. Claims to be anyone else are scored as if `excluded` were not enrolled.
    fn rank_all_speakers(
        &self,
        sample: &Sample,
        excluded: Option<SpeakerId>,
    ) -> Result<Ranking, Error>;

    /// Screens the samples, and makes their template. If `is_addition`, it extends the speaker's.
    fn create_template(
        &self,
        speaker: Option<SpeakerId>,
        is_addition: bool,
        samples: &mut EnrollmentSamples<'_>,
    ) -> Result<Result<EncodedTemplate, EnrollmentFailure>, Error>;

    fn update_template(
        &self,
        speaker: SpeakerId,
        sample: &Sample,
    ) -> Result<EncodedTemplate, Error>;
}

impl<E: Extractor, B: StoredBackend<Extraction = E::Extraction>> StoredPipeline for Stages<E, B> {
    fn export_model(&self) -> Vec<u8> {
        let mut bytes = self.extractor.to_bytes();
        bytes.extend(self.backend.to_bytes());
        bytes
    }

    fn compare(
        &self,
        pair: [AudioInput<'_>; 2],
        point: OperatingPoint,
    ) -> Result<VerificationResult, Error> {
        self.compare_pair(pair, point)
    }

    fn extract(
        &self,
        batch: &[AudioInput<'_>],
        mode: ExtractionMode,
    ) -> Result<Vec<Sample>, Error> {
        let create_sample = |extraction: E::Extraction| {
            let fingerprint = match mode {
                ExtractionMode::Complete => self.backend.compute_fingerprint(&extraction)?,
                ExtractionMode::Probe => Vec::new(),
            };
            let speech_seconds = self.extractor.measure_speech(&extraction);
            let quality = self.extractor.measure_quality(&extraction);
            Ok(Sample {
                extraction: Box::new(extraction),
                mode,
                speech_seconds,
                quality,
                fingerprint,
            })
        };
        self.extractor.extract_batch(batch, mode)?.into_iter().map(create_sample).collect()
    }

    fn is_duplicate(
        &self,
        sample: &Sample,
        fingerprint: &[u8],
        tolerance: DuplicateTolerance,
    ) -> bool {
        self.backend.is_duplicate(
            [fingerprint, &sample.fingerprint],
            sample.speech_seconds,
            tolerance,
        )
    }

    fn score_all_pairs(&self, samples: &[Sample]) -> Result<Vec<Vec<Option<ScoredClaim>>>, Error> {
        self.score_pairs(&Vec::from_iter(samples.iter().map(TypedSession::<E, B>::get_extraction)))
    }

    fn open_session<'a>(
        &'a self,
        gallery: ByteGallery<'a>,
        state: Option<&[u8]>,
    ) -> Result<Box<dyn GallerySession + 'a>, Error> {
        let gallery = DecodingGallery { encoded: gallery, cache: Some(RefCell::default()) };
        Ok(Box::new(TypedSession { stages: self, gallery, state: decode_state(state)? }))
    }

    fn update_state(
        &self,
        gallery: ByteGallery<'_>,
        state: Option<&[u8]>,
        change: TemplateChange<Vec<u8>>,
    ) -> Result<(Vec<u8>, StateUpdate), Error> {
        // An update may read every template, so none is cached.
        let gallery = DecodingGallery { encoded: gallery, cache: None };
        let update_incrementally = || {
            let TemplateChange { speaker, previous, current } = change;
            let decode_optional_template = |bytes: Option<Arc<Vec<u8>>>| {
                bytes.map(|bytes| decode_template(speaker, &bytes)).transpose()
            };
            let change = TemplateChange {
                speaker,
                previous: decode_optional_template(previous)?,
                current: decode_optional_template(current)?,
            };
            let mut state = decode_state(state)?;
            let update = self.backend.update_state(&mut state, &gallery, &[change])?;
            Ok((state, update))
        };
        // A corrupt template or state must not prevent a speaker's erasure or replacement.
        let (state, update) = match update_incrementally() {
            Err(Error::CorruptGallery(_)) => self.backend.rebuild_state(&gallery)?,
            result => result?,
        };
        Ok((encode(&state)?, update))
    }
}

struct TypedSession<'a, E, B: StoredBackend> {
    stages: &'a Stages<E, B>,
    gallery: DecodingGallery<'a, B::Template>,
    state: B::State,
}

impl<E, B: StoredBackend> TypedSession<'_, E, B> {
    fn create_context<'a>(&'a self, excluded: &'a [SpeakerId]) -> ScoringContext<'a, B> {
        ScoringContext { state: &self.state, gallery: &self.gallery, excluded }
    }

    fn get_extraction(sample: &Sample) -> &B::Extraction {
        sample.extraction.downcast_ref().expect("the sample is from this pipeline")
    }

    fn create_probe(sample: &Sample) -> ProbeState<B> {
        ProbeState::new(Self::get_extraction(sample).clone())
    }

    fn encode_template(&self, template: &B::Template) -> Result<EncodedTemplate, Error> {
        let speech_seconds = self.stages.backend.measure_template(template);
        Ok(EncodedTemplate { bytes: encode(template)?, speech_seconds })
    }
}

impl<E: Extractor, B: StoredBackend<Extraction = E::Extraction>> GallerySession
    for TypedSession<'_, E, B>
{
    fn select_probe_mode(&self) -> Result<ExtractionMode, Error> {
        self.stages.backend.select_probe_mode(self.create_context(&[]))
    }

    fn score_claim(&self, sample: &Sample, speaker: SpeakerId) -> Result<ClaimOutcome, Error> {
        self.stages.score_claim(self.create_context(&[]), &mut Self::create_probe(sample), speaker)
    }

    fn rank_candidates(&self, sample: &Sample) -> Result<Ranking, Error> {
        let context = self.create_context(&[]);
        self.stages.rank_candidates(context, &mut Self::create_probe(sample), SCORED_CANDIDATES)
    }

    fn rank_all_speakers(
        &self,
        sample: &Sample,
        excluded: Option<SpeakerId>,
    ) -> Result<Ranking, Error> {
        let context = self.create_context(excluded.as_slice());
        self.stages.rank_candidates(context, &mut Self::create_probe(sample), usize::MAX)
    }

    fn create_template(
        &self,
        speaker: Option<SpeakerId>,
        is_addition: bool,
        samples: &mut EnrollmentSamples<'_>,
    ) -> Result<Result<EncodedTemplate, EnrollmentFailure>, Error> {
        let previous =
            speaker.filter(|_| is_addition).map(|speaker| self.gallery.get_template(speaker));
        let previous = previous.transpose()?;
        let extractions =
            samples.accepted.iter().map(|&(index, sample)| (index, Self::get_extraction(sample)));
        let mut screening = Screening {
            speaker,
            previous: previous.as_deref(),
            samples: extractions.collect(),
            repeated_seconds: samples.repeated_seconds,
            rejections: Vec::new(),
        };
        let result =
            self.stages.backend.screen_samples(self.create_context(&[]), &mut screening)?;
        samples.rejections.append(&mut screening.rejections);
        samples.rejections.sort_by_key(|&(index, _)| index);
        samples
            .accepted
            .retain(|(index, _)| screening.samples.iter().any(|(screened, _)| screened == index));
        if let Err(failure) = result {
            return Ok(Err(failure));
        }
        let mut extractions =
            screening.samples.iter().map(|&(_, extraction)| Ok(extraction.clone()));
        match self.stages.backend.create_template(screening.previous, &mut extractions)? {
            Ok(template) => {
                let mut template = self.encode_template(&template)?;
                template.speech_seconds =
                    (template.speech_seconds - samples.repeated_seconds).max(0.0);
                Ok(Ok(template))
            }
            Err(failure) => Ok(Err(failure)),
        }
    }

    fn update_template(
        &self,
        speaker: SpeakerId,
        sample: &Sample,
    ) -> Result<EncodedTemplate, Error> {
        let (template, sample) =
            (self.gallery.get_template(speaker)?, Self::get_extraction(sample));
        self.encode_template(&self.stages.backend.update_template(&template, sample.clone())?)
    }
}

fn decode_state<State: Default + DeserializeOwned>(bytes: Option<&[u8]>) -> Result<State, Error> {
    bytes.map_or_else(|| Ok(State::default()), |bytes| decode(bytes, "the shared state"))
}

fn decode_template<Template: DeserializeOwned>(
    speaker: SpeakerId,
    bytes: &[u8],
) -> Result<Arc<Template>, Error> {
    decode(bytes, format_args!("the template of {speaker}")).map(Arc::new)
}

/// Decodes the templates of a gallery of bytes.
struct DecodingGallery<'a, Template> {
    encoded: ByteGallery<'a>,
    cache: Option<RefCell<HashMap<SpeakerId, Arc<Template>>>>,
}

impl<Template: DeserializeOwned> Gallery<Template> for DecodingGallery<'_, Template> {
    fn list_speakers(&self) -> Result<Vec<SpeakerId>, Error> {
        self.encoded.list_speakers()
    }

    fn count_speakers(&self) -> Result<usize, Error> {
        self.encoded.count_speakers()
    }

    fn get_template(&self, speaker: SpeakerId) -> Result<Arc<Template>, Error> {
        let mut cache = self.cache.as_ref().map(RefCell::borrow_mut);
        if let Some(template) = cache.as_ref().and_then(|cache| cache.get(&speaker)) {
            return Ok(Arc::clone(template));
        }
        let template = decode_template(speaker, &self.encoded.get_template(speaker)?)?;
        if let Some(cache) = &mut cache {
            cache.insert(speaker, Arc::clone(&template));
        }
        Ok(template)
    }

    fn get_key(&self, speaker: SpeakerId, index: IndexId) -> Result<Option<Vec<u8>>, Error> {
        self.encoded.get_key(speaker, index)
    }

    fn find_candidates(
        &self,
        index: IndexId,
        compute_distance: &dyn Fn(&[u8]) -> f64,
    ) -> Result<Vec<SpeakerId>, Error> {
        self.encoded.find_candidates(index, compute_distance)
    }
}
