//! The speakers' references, and the normalisation of a claim by its best competitor.
//!
//! A phrase's formants scale together with the length of the vocal tract, and the likelihood ratio
//! counts that evidence once for each. So speakers who are similar, and unlike most of the
//! population, all score high as each other. Only a comparison among them separates them.

use std::iter::zip;

use ndarray::ArrayView2;

use super::settings::Settings;
use crate::decision::Comparison;
use crate::error::Error;
use crate::failure::ScoringError;
use crate::formant;
use crate::instance_id::InstanceId;
use crate::speaker_id::SpeakerId;

/// The steps from vectors to a score.
#[derive(Clone, Debug)]
pub(crate) struct References {
    verifier: formant::Verifier,
    competitor_weight: f64,
    /// Changes whenever the references do.
    id: InstanceId,
    /// Each reference's speaker, ascending, and person.
    speakers: Vec<SpeakerId>,
    persons: Vec<usize>,
}

/// A take's score as each speaker, for one state of the references.
#[derive(Clone, Debug)]
pub(crate) struct CompetitorScores {
    references_id: InstanceId,
    scores: Vec<f64>,
}

impl References {
    pub(crate) fn new(settings: &Settings) -> Result<Self, Error> {
        Ok(Self {
            verifier: formant::Verifier::new(settings.reference.clone())?,
            competitor_weight: settings.rival_weight,
            id: InstanceId::new(),
            speakers: Vec::new(),
            persons: Vec::new(),
        })
    }

    pub(crate) fn contains(&self, speaker: SpeakerId) -> bool {
        self.find_index(speaker).is_ok()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.speakers.is_empty()
    }

    /// Enrolls speakers together: each with an id above all earlier ones, a person, and a row for
    /// each sample. Returns the failure of each, if any.
    pub(crate) fn enroll(
        &mut self,
        speakers: &[(SpeakerId, usize, ArrayView2<'_, f64>)],
    ) -> Result<Vec<Option<formant::EnrollmentFailure>>, Error> {
        let enrollments =
            speakers.iter().map(|&(_, person, samples)| formant::Enrollment { person, samples });
        let results = self.verifier.enroll(&Vec::from_iter(enrollments))?;
        self.id = InstanceId::new();
        for (&(speaker, person, _), _) in
            zip(speakers, &results).filter(|(_, result)| result.is_ok())
        {
            self.speakers.push(speaker);
            self.persons.push(person);
        }
        Ok(results.into_iter().map(Result::err).collect())
    }

    pub(crate) fn update(&mut self, speaker: SpeakerId, vector: &[f64]) -> Result<(), Error> {
        self.id = InstanceId::new();
        Ok(self.verifier.update(self.find_index(speaker)?, vector)?)
    }

    /// The comparison without regard to competitors.
    #[inline]
    pub(super) fn score_vector(
        &self,
        speaker: SpeakerId,
        vector: &[f64],
    ) -> Result<Comparison, ScoringError> {
        let score =
            self.verifier.score(self.find_index(speaker)?, vector).map_err(
                |error| match error {
                    formant::Error::NoCommonParameters => ScoringError::NoCommonParameters,
                    error => Error::from(error).into(),
                },
            )?;
        Ok(Comparison::new(score, 0.0, self.speakers.len() - 1))
    }

    /// Scores the `vector` of a take. The `excluded` are not competitors, and `cache` saves the
    /// take's next claim from scoring every speaker again.
    pub(crate) fn score_take(
        &self,
        speaker: SpeakerId,
        (vector, speech_seconds): (&[f64], f64),
        cache: &mut Option<CompetitorScores>,
        excluded: &[SpeakerId],
    ) -> Result<Comparison, ScoringError> {
        let mut comparison = Comparison { speech_seconds, ..self.score_vector(speaker, vector)? };
        if self.competitor_weight > 0.0 {
            let indices = 0..self.speakers.len();
            cache.take_if(|cache| cache.references_id != self.id);
            let CompetitorScores { scores, .. } = cache.get_or_insert_with(|| CompetitorScores {
                references_id: self.id,
                scores: indices
                    .clone()
                    .map(|index| self.verifier.score(index, vector).unwrap_or(0.0))
                    .collect(),
            });
            let person = self.persons[self.find_index(speaker)?];
            let is_competitor = |&index: &usize| {
                self.persons[index] != person && !excluded.contains(&self.speakers[index])
            };
            // A competitor who would not be accepted has no effect.
            let best_score =
                indices.filter(is_competitor).map(|index| scores[index]).fold(0.0, f64::max);
            comparison.score -= self.competitor_weight * best_score;
        }
        Ok(comparison)
    }

    #[inline]
    fn find_index(&self, speaker: SpeakerId) -> Result<usize, Error> {
        // Without a failure to enroll, a verifier's ids are the indices.
        if self.speakers.get(speaker.0) == Some(&speaker) {
            return Ok(speaker.0);
        }
        self.speakers.binary_search(&speaker).map_err(|_| Error::UnknownSpeaker(speaker))
    }
}
