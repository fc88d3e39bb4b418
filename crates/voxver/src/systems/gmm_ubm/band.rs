//! The frequency bands in which recordings are compared.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::audio::{self, Audio};
use crate::dsp;
use crate::error::Error;
use crate::pipeline::IndexId;

/// In Hz.
pub(super) const TELEPHONE_RATE: u32 = 8000;

/// The frequencies in which two recordings are compared. Stores keep the order of the variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Band {
    Telephone,
    Wide,
}

impl Band {
    pub(crate) const ALL: [Self; 2] = [Self::Telephone, Self::Wide];

    /// The gallery's index of the signs of the embeddings in this band.
    pub(crate) fn index_id(self) -> IndexId {
        self as IndexId
    }

    /// The recording, limited to this band. Every recording goes through the same telephone filter,
    /// so that what a real channel left outside the band makes no difference.
    pub(super) fn filter_audio(self, audio: &Audio) -> Result<Cow<'_, Audio>, Error> {
        if self == Self::Wide {
            return Ok(Cow::Borrowed(audio));
        }
        let mut samples = audio.clone().resampled(TELEPHONE_RATE)?.into_samples();
        dsp::augment::telephone(&mut samples, TELEPHONE_RATE)?;
        Ok(Cow::Owned(Audio::new(samples, TELEPHONE_RATE)?))
    }
}

/// Its name in files.
impl fmt::Display for Band {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Telephone => "telephone",
            Self::Wide => "wideband",
        })
    }
}

/// A recording's measured bandwidth, whatever its sample rate.
///
/// The wideband model gives high scores to two recordings that are empty above the same frequency,
/// as those of a low sample rate or bit rate are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum BandwidthClass {
    /// Under 7 kHz, so it is compared in the telephone band.
    Narrow,
    /// Under 7.4 kHz. Its false-accept rate is about that of the telephone band.
    Reduced,
    Full,
}

impl BandwidthClass {
    pub(super) fn from_band(band: Option<audio::Band>) -> Self {
        match band.map(|band| band.high) {
            Some(7400.0..) => Self::Full,
            Some(7000.0..) => Self::Reduced,
            _ => Self::Narrow,
        }
    }

    /// The widest band that it can be compared in.
    pub(super) fn widest_band(self) -> Band {
        if self == Self::Narrow { Band::Telephone } else { Band::Wide }
    }
}
