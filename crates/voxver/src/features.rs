//! An utterance in any of the forms that a verifier takes.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::audio::Audio;
use crate::audio_input::SAMPLE_RATE;
use crate::error::Error;
use crate::spool_file::SpoolFile;

/// One utterance, as a verifier takes it. Clones share their data.
#[derive(Clone, Debug, PartialEq)]
pub enum Features {
    /// The audio itself, for a system whose extractor needs its model.
    Audio(Arc<Audio>),
    /// Frames × dimensions, from a [`FrontEnd`](crate::FrontEnd) or computed by the caller.
    Frames(Arc<Array2<f32>>),
    /// One vector for the whole utterance, such as a neural embedding.
    Vector(Arc<[f64]>),
    /// The result of [`Verifier::extract`](crate::Verifier::extract).
    Extracted(Arc<Extracted>),
    /// Features that a [`Spool`](crate::Spool) keeps on disk.
    Spooled(Spooled),
}

/// The samples of one speaker's enrollment.
#[derive(Clone, Debug)]
pub struct Enrollment {
    /// Who is speaking, by any numbering. Templates of one person never compete with each other.
    pub person: usize,
    /// The utterances, in time order.
    pub samples: Vec<Features>,
}

/// An extractor's serialised output, which any verifier with the same extractor takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extracted {
    pub(crate) extractor_hash: [u8; 32],
    #[serde(with = "serde_bytes")]
    pub(crate) bytes: Vec<u8>,
}

/// Features in a [`Spool`](crate::Spool)'s file.
#[derive(Clone, Debug, PartialEq)]
pub struct Spooled {
    pub(crate) file: SpoolFile,
    /// In bytes.
    pub(crate) offset: u64,
    pub(crate) layout: Box<SpooledLayout>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SpooledLayout {
    Audio { len: usize, sample_rate: u32 },
    Frames { shape: (usize, usize) },
    Extracted { len: usize, extractor_hash: [u8; 32] },
}

impl Features {
    /// The same features, in memory.
    ///
    /// # Errors
    ///
    /// [`Error::Spool`] if they are on disk, and cannot be read.
    pub fn load(&self) -> Result<Self, Error> {
        let Self::Spooled(Spooled { file, offset, layout }) = self else { return Ok(self.clone()) };
        Ok(match **layout {
            SpooledLayout::Audio { len, sample_rate } => {
                Self::Audio(Audio::new(file.read(*offset, len)?, sample_rate)?.into())
            }
            SpooledLayout::Frames { shape } => {
                let frames = Array2::from_shape_vec(shape, file.read(*offset, shape.0 * shape.1)?);
                frames.expect("it was written in this shape").into()
            }
            SpooledLayout::Extracted { len, extractor_hash } => Self::Extracted(
                Extracted { extractor_hash, bytes: file.read(*offset, len)? }.into(),
            ),
        })
    }

    /// The frames × dimensions, without loading them.
    pub(crate) fn frame_shape(&self) -> Result<(usize, usize), Error> {
        match self.spooled_layout() {
            Some(SpooledLayout::Frames { shape }) => Ok(shape),
            _ => Ok(self.frames()?.dim()),
        }
    }

    /// A range of the audio's samples, without loading the rest.
    pub(crate) fn read_samples(&self, range: Range<usize>) -> Result<Vec<f32>, Error> {
        match self {
            Self::Spooled(Spooled { file, offset, .. }) => {
                file.read(offset + (range.start * size_of::<f32>()) as u64, range.len())
            }
            loaded => Ok(loaded.audio()?.samples()[range].to_vec()),
        }
    }

    pub(crate) fn frames(&self) -> Result<ArrayView2<'_, f32>, Error> {
        let Self::Frames(frames) = self else { return Err(self.create_input_error("frames")) };
        Ok(frames.view())
    }

    pub(crate) fn audio(&self) -> Result<&Audio, Error> {
        match self {
            Self::Audio(audio) if audio.sample_rate() == SAMPLE_RATE => Ok(audio),
            _ => Err(self.create_input_error("audio at 16 kHz")),
        }
    }

    pub(crate) fn is_extracted(&self) -> bool {
        matches!(self, Self::Extracted(_))
            || matches!(self.spooled_layout(), Some(SpooledLayout::Extracted { .. }))
    }

    /// The error for a system that takes `expected`, and not these features.
    pub(crate) fn create_input_error(&self, expected: &'static str) -> Error {
        let actual = match (self, self.spooled_layout()) {
            (Self::Audio(_), _) | (_, Some(SpooledLayout::Audio { .. })) => "this audio",
            (Self::Frames(_), _) | (_, Some(SpooledLayout::Frames { .. })) => "frames",
            (Self::Vector(_), _) => "vectors",
            _ => "the output of another extractor",
        };
        Error::InputKindMismatch { expected, actual }
    }

    fn spooled_layout(&self) -> Option<SpooledLayout> {
        if let Self::Spooled(spooled) = self { Some(*spooled.layout) } else { None }
    }
}

impl From<Array2<f32>> for Features {
    fn from(frames: Array2<f32>) -> Self {
        Self::Frames(Arc::new(frames))
    }
}

impl From<Vec<f64>> for Features {
    fn from(vector: Vec<f64>) -> Self {
        Self::Vector(vector.into())
    }
}

#[derive(Serialize, Deserialize)]
enum SerialisedFeatures<'a> {
    Audio(Cow<'a, [f32]>, u32),
    Frames(Cow<'a, Array2<f32>>),
    Vector(Cow<'a, [f64]>),
    Extracted(Cow<'a, Extracted>),
}

/// Spooled features are loaded first.
impl Serialize for Features {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Audio(audio) => {
                SerialisedFeatures::Audio(audio.samples().into(), audio.sample_rate())
            }
            Self::Frames(frames) => SerialisedFeatures::Frames(Cow::Borrowed(frames)),
            Self::Vector(vector) => SerialisedFeatures::Vector(Cow::Borrowed(vector)),
            Self::Extracted(extracted) => SerialisedFeatures::Extracted(Cow::Borrowed(extracted)),
            Self::Spooled(_) => {
                return self.load().map_err(ser::Error::custom)?.serialize(serializer);
            }
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Features {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match SerialisedFeatures::deserialize(deserializer)? {
            SerialisedFeatures::Audio(samples, sample_rate) => Self::Audio(
                Audio::new(samples.into(), sample_rate).map_err(de::Error::custom)?.into(),
            ),
            SerialisedFeatures::Frames(frames) => frames.into_owned().into(),
            SerialisedFeatures::Vector(vector) => vector.into_owned().into(),
            SerialisedFeatures::Extracted(extracted) => {
                Self::Extracted(extracted.into_owned().into())
            }
        })
    }
}
