//! Where a verifier's vectors come from: precomputed, or measured on takes of the enrolled phrase.

use std::sync::Arc;

use ndarray::{Array2, ArrayView1};

use super::settings::Settings;
use crate::dsp::{AlignmentError, Phrase, Take};
use crate::error::Error;
use crate::features::Features;
use crate::formant;
use crate::instance_id::InstanceId;
use crate::parallel::try_par_map;

/// The vector of a take, or why it has none.
type Alignment = Result<Arc<[f64]>, AlignmentError>;

/// A take, aligned to one phrase.
#[derive(Clone, Debug)]
pub(super) struct AlignedTake {
    phrase_id: InstanceId,
    pub(super) vector: Alignment,
    pub(super) speech_seconds: f64,
}

/// The first speakers to be enrolled determine it, since all vectors must correspond to theirs.
#[derive(Clone, Debug, Default)]
pub(super) enum VectorSource {
    #[default]
    Precomputed,
    Phrase(Arc<PhraseAligner>),
}

#[derive(Debug)]
pub(super) struct PhraseAligner {
    phrase: Phrase,
    id: InstanceId,
    /// Whether outliers and missing values are replaced, as the distance requires.
    is_robust: bool,
}

/// One speaker's samples as vectors.
pub(super) struct SampleVectors {
    pub(super) rows: Array2<f64>,
    /// Of the first take that is not among them.
    pub(super) first_error: Option<AlignmentError>,
}

impl VectorSource {
    /// The source for the first speakers' `samples`, unless they are takes without a common phrase.
    pub(super) fn train<'a>(
        samples: impl Iterator<Item = &'a Features> + Clone,
        settings: &Settings,
    ) -> Result<Result<Self, AlignmentError>, Error> {
        let Some(Features::Frames(_)) = samples.clone().next() else {
            return Ok(Ok(Self::Precomputed));
        };
        let takes = samples.map(import_take).collect::<Result<Vec<_>, _>>()?;
        let is_robust = settings.reference.scoring() == formant::Scoring::Distance;
        let phrase = Phrase::learn(&takes, &settings.vowels);
        Ok(phrase.map(|phrase| {
            Self::Phrase(PhraseAligner { phrase, id: InstanceId::new(), is_robust }.into())
        }))
    }

    pub(super) fn extract_vector(&self, utterance: &Features) -> Result<Alignment, Error> {
        Ok(match self {
            Self::Precomputed => Ok(get_precomputed(utterance)?.clone()),
            Self::Phrase(aligner) => aligner.align_take(&import_take(utterance)?),
        })
    }

    pub(super) fn extract_vectors(&self, samples: &[Features]) -> Result<SampleVectors, Error> {
        let alignments = try_par_map(samples, |sample| self.extract_vector(sample))?;
        let expected = alignments.iter().flatten().next().map_or(0, |first| first.len());
        let mut rows = Array2::zeros((0, expected));
        for vector in alignments.iter().flatten() {
            rows.push_row(ArrayView1::from(&vector[..]))
                .map_err(|_| formant::Error::Dimension { expected, actual: vector.len() })?;
        }
        Ok(SampleVectors { rows, first_error: alignments.into_iter().find_map(Result::err) })
    }
}

impl PhraseAligner {
    /// Aligns a probe, unless `cache` has its alignment to this phrase.
    pub(super) fn align_probe<'a>(
        &self,
        utterance: &Features,
        cache: &'a mut Option<AlignedTake>,
    ) -> Result<&'a AlignedTake, Error> {
        let aligned = match cache.take() {
            Some(aligned) if aligned.phrase_id == self.id => aligned,
            _ => {
                let take = import_take(utterance)?;
                AlignedTake {
                    phrase_id: self.id,
                    vector: self.align_take(&take),
                    speech_seconds: take.seconds(),
                }
            }
        };
        Ok(cache.insert(aligned))
    }

    fn align_take(&self, take: &Take) -> Alignment {
        if self.is_robust { self.phrase.robust_vector(take) } else { self.phrase.vector(take) }
            .map(Arc::from)
    }
}

#[inline]
pub(super) fn get_precomputed(utterance: &Features) -> Result<&Arc<[f64]>, Error> {
    match utterance {
        Features::Vector(vector) => Ok(vector),
        other => Err(other.create_input_error("vectors, as at enrollment")),
    }
}

fn import_take(utterance: &Features) -> Result<Take, Error> {
    let take = utterance.frames().ok().and_then(Take::from_array);
    take.ok_or_else(|| utterance.create_input_error("the output of its own front end"))
}
