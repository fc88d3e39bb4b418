//! What is kept of a speaker.

use std::sync::Arc;

use ndarray::Array2;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::dsp::Take;

/// Takes, and not vectors: those depend on a phrase that is learnt from other speakers too, and
/// are measured again when one of them is forgotten.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SpeakerTakes {
    pub(crate) enrollment: Vec<SerialisableTake>,
    /// In time order.
    pub(crate) updates: Vec<SerialisableTake>,
}

/// A take that serialises as its array. Clones share it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SerialisableTake(pub(crate) Arc<Take>);

impl Serialize for SerialisableTake {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.to_array().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for SerialisableTake {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let take = Take::from_array(Array2::deserialize(deserializer)?.view());
        Ok(Self(take.ok_or_else(|| de::Error::custom("invalid take: the frame array has the wrong column count or out-of-range values"))?.into()))
    }
}
