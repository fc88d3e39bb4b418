//! The enrolled speakers, as a back end reads them.

use std::sync::Arc;

use crate::error::Error;
use crate::speaker_id::SpeakerId;

/// Names one of a back end's indexes.
///
/// An index holds a short key for each speaker, derived from the templates. A search reads only
/// keys, and so finds candidates without loading every template.
pub type IndexId = u8;

/// The templates of the enrolled speakers, in memory or in a store.
///
/// Every method fails with [`Error::Storage`] or [`Error::CorruptGallery`] if a store cannot be read.
pub trait Gallery<Template> {
    /// The speakers, ascending.
    fn list_speakers(&self) -> Result<Vec<SpeakerId>, Error>;

    /// How many speakers there are.
    fn count_speakers(&self) -> Result<usize, Error>;

    /// A speaker's current template.
    fn get_template(&self, speaker: SpeakerId) -> Result<Arc<Template>, Error>;

    /// A speaker's key in an index, if they have one.
    fn get_key(&self, speaker: SpeakerId, index: IndexId) -> Result<Option<Vec<u8>>, Error>;

    /// The speakers who have a key in `index`, by ascending `compute_distance` and then by id.
    fn find_candidates(
        &self,
        index: IndexId,
        compute_distance: &dyn Fn(&[u8]) -> f64,
    ) -> Result<Vec<SpeakerId>, Error>;

    /// The [person](crate::Enrollment::person) whose template this is.
    fn get_person(&self, speaker: SpeakerId) -> usize {
        speaker.0
    }

    /// The templates of the same person as `speaker`, ascending, with `speaker` included.
    fn list_same_person(&self, speaker: SpeakerId) -> Vec<SpeakerId> {
        vec![speaker]
    }
}

/// The order of [`Gallery::find_candidates`].
pub(crate) fn sort_candidates(mut distances: Vec<(f64, SpeakerId)>) -> Vec<SpeakerId> {
    distances.sort_unstable_by(|left, right| left.0.total_cmp(&right.0).then(left.1.cmp(&right.1)));
    distances.into_iter().map(|(_, speaker)| speaker).collect()
}
