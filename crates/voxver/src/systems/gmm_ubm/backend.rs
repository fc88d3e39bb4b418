//! Enrollment and scoring, each claim in the widest band that both sides have.

use std::collections::{BTreeMap, HashSet};
use std::iter::zip;
use std::sync::Arc;

use super::band::{Band, BandwidthClass};
use super::band_model::BandModel;
use super::calibration::CalibrationInput;
use super::embedding::Embedding;
use super::extractor::RecordingStatistics;
use super::model::Model;
use super::probe::{BandCache, ProbeCache};
use super::score::{Claim, ProbeEmbedding, SHORTLIST_LEN};
use super::scoring::Scoring;
use super::state::State;
use super::template::SpeakerTemplate;
use crate::decision::Comparison;
use crate::error::Error;
use crate::failure::{EnrollmentFailure, ScoringError};
use crate::pipeline::{
    Backend, ClaimResults, ExtractionMode, Gallery, ProbeState, Samples, ScoringContext,
    StateUpdate, TemplateChange,
};
use crate::policy::ClaimConditions;
use crate::quality::Quality;
use crate::speaker_id::SpeakerId;
use crate::systems::screening::SpeechSum;

pub(crate) struct SupervectorBackend {
    pub(super) model: Arc<Model>,
    pub(super) scoring: Scoring,
}

type Context<'a> = ScoringContext<'a, SupervectorBackend>;
type Probe = ProbeState<SupervectorBackend>;

impl Backend for SupervectorBackend {
    type Extraction = Arc<RecordingStatistics>;
    type Template = SpeakerTemplate;
    type State = State;
    type ProbeCache = ProbeCache;

    fn create_template(
        &self,
        previous: Option<&SpeakerTemplate>,
        samples: Samples<'_, Self::Extraction>,
    ) -> Result<Result<SpeakerTemplate, EnrollmentFailure>, Error> {
        let empty = SpeakerTemplate::default();
        let previous = previous.unwrap_or(&empty);
        let (mut enrollment, mut quality) = (previous.enrollment.clone(), None);
        for sample in samples {
            let sample = sample?;
            enrollment.add(&sample.bands)?;
            quality = Quality::combine(quality, sample.quality);
        }
        if enrollment.0.is_empty() {
            return Ok(Err(EnrollmentFailure::NoSpeech));
        }
        Ok(Ok(previous.with_enrollment(enrollment, quality)))
    }

    fn update_template(
        &self,
        template: &SpeakerTemplate,
        sample: Self::Extraction,
    ) -> Result<SpeakerTemplate, Error> {
        template.with_update(&sample.bands, sample.quality)
    }

    fn update_state(
        &self,
        state: &mut State,
        gallery: &dyn Gallery<SpeakerTemplate>,
        changes: &[TemplateChange<SpeakerTemplate>],
    ) -> Result<StateUpdate, Error> {
        let keys;
        (*state, keys) = state.apply_changes(gallery, changes, &self.model, &self.scoring)?;
        Ok(StateUpdate { keys, ..StateUpdate::default() })
    }

    fn score_claims(
        &self,
        context: Context<'_>,
        probe: &mut Probe,
        claims: &[SpeakerId],
    ) -> ClaimResults {
        let mut results = Vec::from_iter(claims.iter().map(|_| Err(ScoringError::NoSpeech)));
        let bands = claims.iter().map(|&speaker| find_shared_band(context, probe, speaker));
        let bands = bands.collect::<Result<Vec<_>, _>>()?;
        for band in Band::ALL {
            let indices =
                Vec::from_iter((0..claims.len()).filter(|&index| bands[index] == Some(band)));
            if indices.is_empty() {
                continue;
            }
            let speakers = Vec::from_iter(indices.iter().map(|&index| claims[index]));
            for (index, comparison) in
                zip(indices, self.score_band(context, probe, band, &speakers)?)
            {
                results[index] = Ok(comparison);
            }
        }
        Ok(results)
    }

    fn describe_conditions(
        &self,
        context: Context<'_>,
        probe: &Probe,
        speaker: SpeakerId,
    ) -> Result<ClaimConditions, Error> {
        let Some(band) = find_shared_band(context, probe, speaker)? else {
            return Ok(ClaimConditions::default());
        };
        let template = &self.load_templates(context, band, [speaker].into_iter())?[&speaker];
        let probe_embedding = probe
            .cache
            .bands
            .get(&band)
            .and_then(Option::as_ref)
            .map(|cache| &cache.probe.embedding);
        let Some(sides) = template.embedding(band).zip(probe_embedding).map(<[_; 2]>::from) else {
            return Ok(ClaimConditions::default());
        };
        let typical_std = self.model.get_band(band)?.cohort.variance.sqrt();
        Ok(ClaimConditions {
            enrollment_seconds: Some(sides[0].speech_seconds),
            enrollment_quality: template.quality,
            cohort_likeness: sides.map(|side| (side.cohort_std / typical_std).ln()),
            model_divergence: sides.map(|side| side.ubm_divergence),
            has_wrong_text: false,
        })
    }

    fn select_candidates(
        &self,
        context: Context<'_>,
        probe: &mut Probe,
        min_count: usize,
    ) -> Result<Vec<SpeakerId>, ScoringError> {
        let Context { state, gallery, .. } = context;
        let max_band = probe.extraction.bandwidth.widest_band();
        let (mut candidates, mut in_wider_band) = (Vec::new(), HashSet::new());
        for (band, _) in self.model.bands().rev().filter(|&(band, _)| band <= max_band) {
            if in_wider_band.len() == gallery.count_speakers()? {
                break;
            }
            let Some(cache) = self.load_band(probe, band)? else {
                in_wider_band.extend(gallery.find_candidates(band.index_id(), &|_| 0.0)?);
                continue;
            };
            let (_, ranking) = cache.rank_gallery(band, state, gallery)?;
            let speakers =
                ranking.speakers.iter().filter(|speaker| !in_wider_band.contains(*speaker));
            candidates.splice(..0, speakers.take(min_count).copied());
            in_wider_band.extend(&ranking.speakers);
        }
        Ok(candidates)
    }

    fn select_probe_mode(&self, context: Context<'_>) -> Result<ExtractionMode, Error> {
        let widest_count = context.state.global_model(self.model.widest_band()).speaker_count;
        let is_uniform = widest_count == context.gallery.count_speakers()?;
        Ok(if is_uniform { ExtractionMode::Probe } else { ExtractionMode::Complete })
    }

    fn can_compare_probes(&self, [left, right]: [&Self::Extraction; 2]) -> bool {
        left.bandwidth.widest_band() == right.bandwidth.widest_band()
    }

    fn prepare_probes(
        &self,
        context: Context<'_>,
        probes: &mut [(&mut Probe, &[SpeakerId])],
    ) -> Result<(), Error> {
        for (band, _) in self.model.bands() {
            let (mut batch, mut claim_counts) = (Vec::new(), BTreeMap::<SpeakerId, usize>::new());
            for (probe, claims) in
                probes.iter_mut().filter(|(probe, _)| !probe.cache.bands.contains_key(&band))
            {
                let mut is_needed = false;
                for &speaker in *claims {
                    if find_shared_band(context, probe, speaker)? == Some(band) {
                        *claim_counts.entry(speaker).or_default() += 1;
                        is_needed = true;
                    }
                }
                batch.extend(is_needed.then_some(&mut **probe));
            }
            // A speaker whom few of the probes claim is cheaper to compare with those alone.
            claim_counts.retain(|_, claim_count| *claim_count * 4 > batch.len());
            let templates = self.load_templates(context, band, claim_counts.into_keys())?;
            let speakers =
                Vec::from_iter(templates.values().filter_map(|template| template.embedding(band)));
            self.embed_probes(&mut batch, band, &speakers)?;
        }
        Ok(())
    }

    fn count_evaluations(probe: &Probe) -> usize {
        probe.cache.evaluation_count
    }
}

impl SupervectorBackend {
    /// The comparison with each of `claims`, who all have `band`; none if the probe has no speech
    /// there. A claimed person's other templates, and the excluded ones, are neither in the global
    /// model nor competitors.
    fn score_band(
        &self,
        context: Context<'_>,
        probe: &mut Probe,
        band: Band,
        claims: &[SpeakerId],
    ) -> Result<Vec<Comparison>, Error> {
        let Context { state, gallery, excluded } = context;
        let (model, bandwidth) = (self.model.get_band(band)?, probe.extraction.bandwidth);
        let Some(cache) = self.load_band(probe, band)? else { return Ok(Vec::new()) };
        let create_comparison = |input: CalibrationInput| Comparison {
            narrowband: band == Band::Telephone || bandwidth != BandwidthClass::Full,
            ..Comparison::new(
                self.calibrate(model, input),
                input.speech_seconds[1],
                input.competitor_count,
            )
        };
        let create_error = || {
            Error::CorruptGallery(format!(
                "the {band} index does not match the speakers' templates"
            ))
        };
        if !self.scoring.gallery {
            let templates = self.load_templates(context, band, claims.iter().copied())?;
            let score_claim = |speaker| {
                let claimed = templates[speaker].embedding(band).ok_or_else(create_error)?;
                Ok(create_comparison(cache.probe.score_alone(claimed, model, &self.scoring)))
            };
            return claims.iter().map(score_claim).collect();
        }
        let (probe, ranking) = cache.rank_gallery(band, state, gallery)?;

        let excluded =
            Vec::from_iter(excluded.iter().filter(|speaker| ranking.speakers.contains(speaker)));
        let list_omitted = |&speaker: &SpeakerId| {
            let mut omitted_speakers = gallery.list_same_person(speaker);
            omitted_speakers.extend(excluded.iter().copied());
            omitted_speakers.sort_unstable();
            omitted_speakers.dedup();
            omitted_speakers
        };
        let omitted_by_claim = Vec::from_iter(claims.iter().map(list_omitted));
        let shortlist_len =
            SHORTLIST_LEN + omitted_by_claim.iter().map(Vec::len).max().unwrap_or(0);
        let shortlist = &ranking.speakers[..shortlist_len.min(ranking.speakers.len())];
        let required_speakers = omitted_by_claim.iter().flatten().chain(shortlist).copied();
        let templates = self.load_templates(context, band, required_speakers)?;
        let find_embedding = |speaker: &SpeakerId| templates[speaker].embedding(band);
        let shortlist = shortlist.iter().map(|speaker| Some((speaker, find_embedding(speaker)?)));
        let shortlist = shortlist.collect::<Option<Vec<_>>>().ok_or_else(create_error)?;

        let score_claim = |(speaker, omitted): (&SpeakerId, &Vec<SpeakerId>)| {
            let competitors =
                shortlist.iter().filter(|(other, _)| omitted.binary_search(other).is_err());
            let claim = Claim {
                claimed: find_embedding(speaker).ok_or_else(create_error)?,
                omitted: &Vec::from_iter(omitted.iter().filter_map(find_embedding)),
                competitors: &Vec::from_iter(
                    competitors.take(SHORTLIST_LEN).map(|&(_, embedding)| embedding),
                ),
                cosine_sum: ranking.cosine_sum,
                speaker_count: ranking.speakers.len(),
            };
            if claim.omitted.len() > claim.speaker_count {
                return Err(create_error());
            }
            Ok(create_comparison(probe.compute_score(&claim, model, &self.scoring)))
        };
        zip(claims, &omitted_by_claim).map(score_claim).collect()
    }

    pub(super) fn calibrate(&self, model: &BandModel, input: CalibrationInput) -> f64 {
        let calibration = model.calibration.as_ref().filter(|_| self.scoring.calibrate);
        calibration
            .map_or(input.score, |calibration| calibration.apply(input, self.scoring.mismatch))
    }

    /// The speakers' templates, embedded in `band`.
    fn load_templates(
        &self,
        context: Context<'_>,
        band: Band,
        speakers: impl Iterator<Item = SpeakerId>,
    ) -> Result<BTreeMap<SpeakerId, Arc<SpeakerTemplate>>, Error> {
        let entries = speakers.map(|speaker| Ok((speaker, context.gallery.get_template(speaker)?)));
        let templates = entries.collect::<Result<BTreeMap<_, _>, Error>>()?;
        SpeakerTemplate::embed_all(
            templates.values().map(Arc::as_ref),
            band,
            &self.model,
            &self.scoring,
        )?;
        Ok(templates)
    }

    /// `None` if the probe has no speech in `band`.
    fn load_band<'a>(
        &self,
        probe: &'a mut Probe,
        band: Band,
    ) -> Result<Option<&'a mut BandCache>, Error> {
        if !probe.cache.bands.contains_key(&band) {
            self.embed_probes(&mut [probe], band, &[])?;
        }
        Ok(probe.cache.bands.get_mut(&band).and_then(Option::as_mut))
    }

    /// Caches each probe's embedding in `band`, and its cosines with `speakers`.
    fn embed_probes(
        &self,
        probes: &mut [&mut Probe],
        band: Band,
        speakers: &[&Embedding],
    ) -> Result<(), Error> {
        let model = self.model.get_band(band)?;
        let batch =
            Vec::from_iter(probes.iter().filter_map(|probe| probe.extraction.bands.0.get(&band)));
        let embeddings = model.embed_probes(&batch, &self.scoring)?;
        let mut embeddings = Vec::from_iter(embeddings.into_iter().map(ProbeEmbedding::new));
        ProbeEmbedding::precompute_cosines(&mut embeddings, speakers);

        let mut embeddings = embeddings.into_iter();
        for ProbeState { extraction, cache } in probes {
            let embedding = extraction.bands.0.get(&band).and_then(|_| embeddings.next());
            cache.bands.insert(band, embedding.map(BandCache::new));
            cache.evaluation_count += model.streams.len();
        }
        Ok(())
    }
}

fn find_shared_band(
    context: Context<'_>,
    probe: &Probe,
    speaker: SpeakerId,
) -> Result<Option<Band>, Error> {
    let template = context.gallery.get_template(speaker)?;
    if template.enrollment.0.is_empty() {
        return Err(Error::CorruptGallery(format!("the template of {speaker} has no statistics")));
    }
    Ok(template.find_band(probe.extraction.bandwidth.widest_band()))
}
