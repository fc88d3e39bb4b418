//! What a store needs of a back end, beyond scoring.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::backend::{Backend, ScoringContext, StateUpdate, TemplateChange};
use super::encoding::encode;
use super::gallery::Gallery;
use crate::error::Error;
use crate::failure::{EnrollmentFailure, SampleRejection};
use crate::speaker_id::SpeakerId;

/// A store rejects a sample with less speech than this, which is less than a word.
pub(crate) const MIN_SAMPLE_SECONDS: f64 = 0.4;

/// A back end whose gallery can be kept in a [`Store`](crate::Store).
///
/// Its state and keys must be a function of the current templates alone. Undoing a change, or
/// forgetting a speaker, then leaves exactly the store that there would have been without it.
pub trait StoredBackend:
    Backend<
        Extraction: Serialize,
        Template: Serialize + DeserializeOwned,
        State: Serialize + DeserializeOwned,
    >
{
    /// The seconds of speech that a template was made from.
    fn measure_template(&self, template: &Self::Template) -> f64;

    /// Its own trained parameters, if it has any. A store keeps them after the extractor's bytes.
    fn to_bytes(&self) -> Vec<u8> {
        Vec::new()
    }

    /// The state and every key, from the templates alone. A store calls it when
    /// [`update_state`](Backend::update_state) meets corrupt data. By default it enrolls every
    /// template in a new state.
    ///
    /// # Errors
    ///
    /// The gallery's.
    fn rebuild_state(
        &self,
        gallery: &dyn Gallery<Self::Template>,
    ) -> Result<(Self::State, StateUpdate), Error> {
        let create_change = |speaker| {
            Ok(TemplateChange {
                speaker,
                previous: None,
                current: Some(gallery.get_template(speaker)?),
            })
        };
        let changes = gallery
            .list_speakers()?
            .into_iter()
            .map(create_change)
            .collect::<Result<Vec<_>, Error>>()?;
        let mut state = Self::State::default();
        let update = self.update_state(&mut state, gallery, &changes)?;
        Ok((state, update))
    }

    /// Checks a user's enrollment before its template is made, and may reject single samples.
    ///
    /// # Errors
    ///
    /// The gallery's.
    fn screen_samples(
        &self,
        _context: ScoringContext<'_, Self>,
        _screening: &mut Screening<'_, Self>,
    ) -> Result<Result<(), EnrollmentFailure>, Error> {
        Ok(Ok(()))
    }

    /// A short value by which a copy of the recording is recognised. By default it is a hash.
    ///
    /// # Errors
    ///
    /// Invalid features.
    fn compute_fingerprint(&self, extraction: &Self::Extraction) -> Result<Vec<u8>, Error> {
        Ok(blake3::hash(&encode(extraction)?).as_bytes().to_vec())
    }

    /// Whether two `fingerprints` are of one recording, which has `speech_seconds` of speech.
    fn is_duplicate(
        &self,
        fingerprints: [&[u8]; 2],
        _speech_seconds: f64,
        _tolerance: DuplicateTolerance,
    ) -> bool {
        fingerprints[0] == fingerprints[1]
    }
}

/// An enrollment that is being checked. Each sample has its index among those that the user gave.
pub struct Screening<'a, B: Backend> {
    /// The speaker, unless they are new.
    pub speaker: Option<SpeakerId>,
    /// The template that the samples are added to, if they are.
    pub previous: Option<&'a B::Template>,
    /// The samples that will make the template.
    pub samples: Vec<(usize, &'a B::Extraction)>,
    /// How much of their speech repeats other audio, and must count only once.
    pub repeated_seconds: f64,
    /// The samples to report as unused.
    pub rejections: Vec<(usize, SampleRejection)>,
}

/// How different two copies of a recording may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DuplicateTolerance {
    /// Another format, sample rate or level. No different recording passes for a copy.
    Strict,
    /// A very low bit rate or a telephone channel too.
    Lossy,
}
