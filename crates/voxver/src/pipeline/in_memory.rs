//! A pipeline on a gallery in memory, behind a trait that erases its types.

use std::any::Any;
use std::iter::zip;
use std::sync::Arc;

use rayon::prelude::*;

use super::backend::{
    Backend, ClaimResults, ProbeState, ScoringContext, TemplateChange, TrainingCounters,
};
use super::claims::{ClaimOutcome, Ranking, SCORED_CANDIDATES};
use super::extractor::{ExtractionMode, Extractor};
use super::gallery::Gallery;
use super::memory_gallery::MemoryGallery;
use super::stages::Stages;
use crate::error::Error;
use crate::failure::EnrollmentFailure;
use crate::features::{Enrollment, Features};
use crate::front_end::FrontEnd;
use crate::instance_id::InstanceId;
use crate::parallel::try_par_map;
use crate::policy::DecisionPolicy;
use crate::probe::{Probe, ProbeCacheEntry};
use crate::speaker_id::SpeakerId;

/// How many of a speaker's samples are extracted at once, and so are in memory together.
const EXTRACTION_BATCH: usize = 64;

pub(crate) type EnrollmentResults = Vec<Result<SpeakerId, EnrollmentFailure>>;

/// [`Verifier`](crate::Verifier) documents these methods.
pub(crate) trait MemoryPipeline: Send + Sync {
    fn clone_box(&self) -> Box<dyn MemoryPipeline>;
    fn policy(&self) -> Option<DecisionPolicy>;
    fn front_end(&self) -> FrontEnd;
    fn extractor_hash(&self) -> [u8; 32];
    fn extract(&self, features: &Features) -> Result<Features, Error>;
    fn enroll(&mut self, enrollments: &[Enrollment]) -> Result<EnrollmentResults, Error>;
    fn update(&mut self, speaker: SpeakerId, sample: &Features) -> Result<(), Error>;
    fn remove(&mut self, speaker: SpeakerId) -> Result<(), Error>;
    fn select_speakers(&self, speakers: &[SpeakerId]) -> Result<Box<dyn MemoryPipeline>, Error>;
    fn prepare(&self, claims: &mut [(&mut Probe, &[SpeakerId])]) -> Result<(), Error>;
    fn score_claims(&self, probe: &mut Probe, claims: &[SpeakerId]) -> ClaimResults;
    fn score_claim(&self, probe: &mut Probe, speaker: SpeakerId) -> Result<ClaimOutcome, Error>;
    fn rank_candidates(&self, probe: &mut Probe) -> Result<Ranking, Error>;
    fn training_counters(&self) -> TrainingCounters;
}

/// A pipeline with an empty gallery.
pub(crate) fn create_memory_pipeline<E: Extractor, B: Backend<Extraction = E::Extraction>>(
    stages: Arc<Stages<E, B>>,
) -> Box<dyn MemoryPipeline> {
    Box::new(TypedMemoryPipeline::new(stages))
}

struct TypedMemoryPipeline<E, B: Backend> {
    stages: Arc<Stages<E, B>>,
    gallery: MemoryGallery<B::Template>,
    state: B::State,
    next_id: usize,
    enrolled_count: usize,
}

/// A probe's state, and what it is valid for.
struct CachedProbe<B: Backend> {
    stages_id: InstanceId,
    mode: ExtractionMode,
    state: ProbeState<B>,
}

impl<B: Backend> ProbeCacheEntry for CachedProbe<B> {
    fn clone_box(&self) -> Box<dyn ProbeCacheEntry> {
        let ProbeState { extraction, cache } = &self.state;
        let state = ProbeState { extraction: extraction.clone(), cache: cache.clone() };
        Box::new(Self { state, ..*self })
    }

    fn count_evaluations(&self) -> usize {
        B::count_evaluations(&self.state)
    }
}

impl<E: Extractor, B: Backend<Extraction = E::Extraction>> TypedMemoryPipeline<E, B> {
    fn new(stages: Arc<Stages<E, B>>) -> Self {
        let (gallery, state) = (MemoryGallery::new(), B::State::default());
        Self { stages, gallery, state, next_id: 0, enrolled_count: 0 }
    }

    fn create_context<'a>(&'a self, excluded: &'a [SpeakerId]) -> ScoringContext<'a, B> {
        ScoringContext { state: &self.state, gallery: &self.gallery, excluded }
    }

    /// The probe's context and state. It is extracted unless its cache is valid for this gallery.
    fn load_probe<'a>(
        &'a self,
        probe: &'a mut Probe,
    ) -> Result<(ScoringContext<'a, B>, &'a mut ProbeState<B>), Error> {
        let context = self.create_context(&probe.excluded);
        let mode = self.stages.backend.select_probe_mode(context)?;
        let cached_state =
            probe.cache.as_deref().and_then(|cache| (cache as &dyn Any).downcast_ref());
        let is_valid = |cached_state: &CachedProbe<B>| {
            cached_state.stages_id == self.stages.id && cached_state.mode >= mode
        };
        if !cached_state.is_some_and(is_valid) {
            if let Features::Spooled(_) = probe.features {
                probe.features = probe.features.load()?;
            }
            let state = ProbeState::<B>::new(self.stages.import_features(&probe.features, mode)?);
            probe.cache = Some(Box::new(CachedProbe { stages_id: self.stages.id, mode, state }));
        }
        let cache = probe.cache.as_deref_mut().map(|cache| cache as &mut dyn Any);
        let cached_state: Option<&mut CachedProbe<B>> = cache.and_then(<dyn Any>::downcast_mut);
        Ok((context, &mut cached_state.expect("the cache has this pipeline's type").state))
    }

    fn create_template(
        &self,
        samples: &[Features],
    ) -> Result<Result<B::Template, EnrollmentFailure>, Error> {
        let import_sample = |sample| self.stages.import_features(sample, ExtractionMode::Complete);
        let mut extractions = samples
            .chunks(EXTRACTION_BATCH)
            .flat_map(|batch| batch.par_iter().map(import_sample).collect::<Vec<_>>());
        self.stages.backend.create_template(None, &mut extractions)
    }

    /// Makes the changes, each for the person at the same index, or after an error none of them.
    fn apply_changes(
        &mut self,
        changes: &[TemplateChange<B::Template>],
        persons: &[usize],
    ) -> Result<Vec<(SpeakerId, EnrollmentFailure)>, Error> {
        for (change, &person) in zip(changes, persons) {
            self.gallery.set_template(change.speaker, person, change.current.clone());
        }
        let update = self.stages.backend.update_state(&mut self.state, &self.gallery, changes);
        let update = update.inspect_err(|_| {
            for (change, &person) in zip(changes, persons) {
                self.gallery.set_template(change.speaker, person, change.previous.clone());
            }
        })?;
        update.keys.into_iter().for_each(|key| self.gallery.set_key(key));
        for change in changes.iter().filter(|change| change.current.is_none()) {
            self.gallery.remove_keys(change.speaker);
        }
        for &(speaker, _) in &update.failures {
            self.gallery.set_template(speaker, self.gallery.get_person(speaker), None);
        }
        Ok(update.failures)
    }

    fn replace_template(
        &mut self,
        speaker: SpeakerId,
        create: impl FnOnce(&Self, &B::Template) -> Result<Option<B::Template>, Error>,
    ) -> Result<(), Error> {
        let previous = self.gallery.get_template(speaker)?;
        let current = create(self, &previous)?.map(Arc::new);
        let change = TemplateChange { speaker, previous: Some(previous), current };
        self.apply_changes(&[change], &[self.gallery.get_person(speaker)]).map(drop)
    }
}

impl<E: Extractor, B: Backend<Extraction = E::Extraction>> MemoryPipeline
    for TypedMemoryPipeline<E, B>
{
    fn clone_box(&self) -> Box<dyn MemoryPipeline> {
        let (gallery, state) = (self.gallery.clone(), self.state.clone());
        Box::new(Self { stages: Arc::clone(&self.stages), gallery, state, ..*self })
    }

    fn policy(&self) -> Option<DecisionPolicy> {
        self.stages.policy
    }

    fn front_end(&self) -> FrontEnd {
        self.stages.extractor.front_end()
    }

    fn extractor_hash(&self) -> [u8; 32] {
        self.stages.extractor_hash()
    }

    fn extract(&self, features: &Features) -> Result<Features, Error> {
        self.stages
            .export_extraction(&self.stages.import_features(features, ExtractionMode::Complete)?)
    }

    fn enroll(&mut self, enrollments: &[Enrollment]) -> Result<EnrollmentResults, Error> {
        let templates =
            try_par_map(enrollments, |enrollment| self.create_template(&enrollment.samples))?;
        let (mut changes, mut persons, mut results) = (Vec::new(), Vec::new(), Vec::new());
        for (enrollment, template) in zip(enrollments, templates) {
            results.push(template.map(|template| {
                let speaker = SpeakerId(self.next_id + changes.len());
                changes.push(TemplateChange {
                    speaker,
                    previous: None,
                    current: Some(template.into()),
                });
                persons.push(enrollment.person);
                speaker
            }));
        }
        if changes.is_empty() {
            return Ok(results);
        }
        let failures = self.apply_changes(&changes, &persons)?;
        self.next_id += changes.len();
        self.enrolled_count += changes.len() - failures.len();
        for (speaker, failure) in failures {
            if let Some(result) = results.iter_mut().find(|result| **result == Ok(speaker)) {
                *result = Err(failure);
            }
        }
        Ok(results)
    }

    fn update(&mut self, speaker: SpeakerId, sample: &Features) -> Result<(), Error> {
        self.replace_template(speaker, |pipeline, template| {
            let sample =
                pipeline.stages.import_features(&sample.load()?, ExtractionMode::Complete)?;
            pipeline.stages.backend.update_template(template, sample).map(Some)
        })
    }

    fn remove(&mut self, speaker: SpeakerId) -> Result<(), Error> {
        self.replace_template(speaker, |_, _| Ok(None))
    }

    fn select_speakers(&self, speakers: &[SpeakerId]) -> Result<Box<dyn MemoryPipeline>, Error> {
        // Only a stored back end's state is a function of its templates, and only those decide.
        self.stages.policy.ok_or(Error::CannotDecide)?;
        let mut speakers = speakers.to_vec();
        speakers.sort_unstable();
        speakers.dedup();
        let create_change = |&speaker: &SpeakerId| {
            let current = Some(self.gallery.get_template(speaker)?);
            Ok(TemplateChange { speaker, previous: None, current })
        };
        let changes = speakers.iter().map(create_change).collect::<Result<Vec<_>, Error>>()?;
        let persons: Vec<_> =
            speakers.iter().map(|&speaker| self.gallery.get_person(speaker)).collect();
        let mut selection = Self { next_id: self.next_id, ..Self::new(Arc::clone(&self.stages)) };
        selection.apply_changes(&changes, &persons)?;
        Ok(Box::new(selection))
    }

    fn prepare(&self, claims: &mut [(&mut Probe, &[SpeakerId])]) -> Result<(), Error> {
        let nonempty_claims = claims.iter_mut().filter(|(_, speakers)| !speakers.is_empty());
        let probes =
            nonempty_claims.map(|(probe, speakers)| Ok((self.load_probe(probe)?.1, *speakers)));
        let mut probes = probes.collect::<Result<Vec<_>, Error>>()?;
        self.stages.backend.prepare_probes(self.create_context(&[]), &mut probes)
    }

    fn score_claims(&self, probe: &mut Probe, claims: &[SpeakerId]) -> ClaimResults {
        let (context, probe) = self.load_probe(probe)?;
        self.stages.backend.score_claims(context, probe, claims)
    }

    fn score_claim(&self, probe: &mut Probe, speaker: SpeakerId) -> Result<ClaimOutcome, Error> {
        let (context, probe) = self.load_probe(probe)?;
        self.stages.score_claim(context, probe, speaker)
    }

    fn rank_candidates(&self, probe: &mut Probe) -> Result<Ranking, Error> {
        let (context, probe) = self.load_probe(probe)?;
        self.stages.rank_candidates(context, probe, SCORED_CANDIDATES)
    }

    fn training_counters(&self) -> TrainingCounters {
        let mut counters = self.stages.backend.count_training(&self.state);
        counters.models_trained += self.enrolled_count;
        counters
    }
}
