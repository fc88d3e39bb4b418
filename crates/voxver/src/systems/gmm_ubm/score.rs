//! The normalised score of a claim among the enrolled speakers.

use std::collections::HashMap;
use std::iter::zip;

use super::band_model::BandModel;
use super::calibration::CalibrationInput;
use super::embedding::{Embedding, compute_hamming_distance};
use super::global_model::GlobalModel;
use super::scoring::{Normalisation, Scoring};
use crate::gmm::{dot, dots};
use crate::instance_id::InstanceId;

/// How many of the speakers whose signs agree best with a probe's are scored as competitors.
pub(super) const SHORTLIST_LEN: usize = 8;
/// The global model's prior: this many speakers at the cohort's mean, so that a few enrolled ones
/// do not dominate it.
const PRIOR_SPEAKER_COUNT: f64 = 2.0;
/// The best non-target reaches about this many standard deviations by chance. A competitor counts
/// only for the excess.
const CHANCE_SCORE: f64 = 2.0;

/// A probe's embedding, and its cosines so far.
#[derive(Clone, Debug)]
pub(super) struct ProbeEmbedding {
    pub(super) embedding: Embedding,
    cosines: HashMap<InstanceId, f64>,
}

/// The speakers whom one claim's score depends on.
pub(super) struct Claim<'a> {
    pub(super) claimed: &'a Embedding,
    /// The enrolled speakers who are neither in the global model nor competitors, with the claimed.
    pub(super) omitted: &'a [&'a Embedding],
    pub(super) competitors: &'a [&'a Embedding],
    /// The sum of the probe's cosines with all the enrolled speakers, and their number.
    pub(super) cosine_sum: f64,
    pub(super) speaker_count: usize,
}

impl ProbeEmbedding {
    pub(super) fn new(embedding: Embedding) -> Self {
        Self { embedding, cosines: HashMap::new() }
    }

    /// Caches each probe's cosine with each speaker, which is faster than one at a time.
    pub(super) fn precompute_cosines(probes: &mut [Self], speakers: &[&Embedding]) {
        let rows: Vec<_> = speakers.iter().map(|speaker| speaker.vector.view()).collect();
        let columns: Vec<_> = probes.iter().map(|probe| probe.embedding.vector.view()).collect();
        let cosines = dots(&rows, &columns);
        for (probe, cosines) in zip(probes, cosines.columns()) {
            let entries =
                zip(speakers, cosines).map(|(speaker, &cosine)| (speaker.id, cosine.into()));
            probe.cosines.extend(entries);
        }
    }

    pub(super) fn compute_score(
        &mut self,
        claim: &Claim<'_>,
        model: &BandModel,
        scoring: &Scoring,
    ) -> CalibrationInput {
        let probe_std = self.embedding.cohort_std;
        let normalise_cosine = |speaker: &Embedding, cosine: f64| match scoring.normalisation {
            Normalisation::None => cosine / model.cohort.variance.sqrt(),
            Normalisation::Z => cosine / speaker.cohort_std,
            Normalisation::T => cosine / probe_std,
            Normalisation::S => (cosine / speaker.cohort_std).midpoint(cosine / probe_std),
        };
        let competitor_count = claim.speaker_count - claim.omitted.len();
        let omitted_sum: f64 =
            claim.omitted.iter().map(|speaker| self.compute_cosine(speaker)).sum();
        let global_cosine =
            (claim.cosine_sum - omitted_sum) / (competitor_count as f64 + PRIOR_SPEAKER_COUNT);
        let cosine = self.compute_cosine(claim.claimed) - scoring.global_model * global_cosine;
        let competitor_scores = claim
            .competitors
            .iter()
            .map(|speaker| normalise_cosine(speaker, self.compute_cosine(speaker)));
        let best_competitor = competitor_scores.fold(CHANCE_SCORE, f64::max);
        CalibrationInput {
            score: normalise_cosine(claim.claimed, cosine)
                - scoring.rival * (best_competitor - CHANCE_SCORE),
            speech_seconds: [claim.claimed.speech_seconds, self.embedding.speech_seconds],
            competitor_count,
        }
    }

    /// The score as `claimed`, if nobody else were enrolled.
    pub(super) fn score_alone(
        &mut self,
        claimed: &Embedding,
        model: &BandModel,
        scoring: &Scoring,
    ) -> CalibrationInput {
        let cosine_sum = self.compute_cosine(claimed);
        let claim =
            Claim { claimed, omitted: &[claimed], competitors: &[], cosine_sum, speaker_count: 1 };
        self.compute_score(&claim, model, scoring)
    }

    /// The score as each of `speakers`, if they alone were enrolled. `global_model` is theirs.
    pub(super) fn score_group(
        &mut self,
        speakers: &[Embedding],
        global_model: &GlobalModel,
        model: &BandModel,
        scoring: &Scoring,
    ) -> Vec<CalibrationInput> {
        let cosine_sum = global_model.sum_cosines(&self.embedding);
        let mut ranking: Vec<&Embedding> = speakers.iter().collect();
        ranking.sort_by_cached_key(|speaker| {
            compute_hamming_distance(&speaker.signs, &self.embedding.signs)
        });
        let score_claim = |claimed: &Embedding| {
            let other_speakers = ranking.iter().copied().filter(|speaker| speaker.id != claimed.id);
            let competitors = &Vec::from_iter(other_speakers.take(SHORTLIST_LEN));
            let speaker_count = speakers.len();
            let claim =
                Claim { claimed, omitted: &[claimed], competitors, cosine_sum, speaker_count };
            self.compute_score(&claim, model, scoring)
        };
        speakers.iter().map(score_claim).collect()
    }

    fn compute_cosine(&mut self, speaker: &Embedding) -> f64 {
        let compute_cosine = || dot(speaker.vector.view(), self.embedding.vector.view()).into();
        *self.cosines.entry(speaker.id).or_insert_with(compute_cosine)
    }
}
