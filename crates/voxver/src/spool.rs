//! Keeps features on disk, so that hours of speech take little memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::Pod;

use crate::error::Error;
use crate::features::{Features, Spooled, SpooledLayout};
use crate::spool_file::SpoolFile;

/// Keeps features in memory up to a budget, and the rest in a temporary file.
///
/// A verifier takes either, and gives the same scores. The file is in the system's temporary
/// directory, has no name, and is deleted once nothing refers to it.
///
/// ```
/// use voxver::{Features, Spool};
///
/// let frames = Features::from(ndarray::array![[1.0_f32, 2.0], [3.0, 4.0]]);
/// let spooled = Spool::new(0).keep(frames.clone())?;
/// assert!(matches!(spooled, Features::Spooled(_)));
/// assert_eq!(spooled.load()?, frames);
/// # Ok::<(), voxver::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Spool {
    /// How many more bytes may stay in memory.
    remaining_bytes: Arc<AtomicUsize>,
    file: SpoolFile,
}

impl Default for Spool {
    /// With 256 MiB of memory, which holds an hour of audio or five of frames.
    fn default() -> Self {
        Self::new(256 << 20)
    }
}

impl Spool {
    /// A spool that keeps `memory_bytes` in memory, in total over its lifetime.
    pub fn new(memory_bytes: usize) -> Self {
        Self { remaining_bytes: Arc::new(memory_bytes.into()), file: SpoolFile::default() }
    }

    /// The features themselves if they fit the budget, or else [`Features::Spooled`].
    ///
    /// # Errors
    ///
    /// [`Error::Spool`] if the file cannot be written.
    pub fn keep(&self, features: Features) -> Result<Features, Error> {
        let spooled_features = match &features {
            Features::Audio(audio) => {
                let (len, sample_rate) = (audio.samples().len(), audio.sample_rate());
                self.write(audio.samples(), SpooledLayout::Audio { len, sample_rate })?
            }
            Features::Frames(frames) => {
                let row_major = frames.as_standard_layout();
                let values = row_major.as_slice().expect("the standard layout is contiguous");
                self.write(values, SpooledLayout::Frames { shape: frames.dim() })?
            }
            Features::Extracted(extracted) => {
                let (len, extractor_hash) = (extracted.bytes.len(), extracted.extractor_hash);
                self.write(&extracted.bytes, SpooledLayout::Extracted { len, extractor_hash })?
            }
            Features::Vector(_) | Features::Spooled(_) => None,
        };
        Ok(spooled_features.map_or(features, Features::Spooled))
    }

    /// `None` if the values fit the budget.
    fn write<T: Pod>(&self, values: &[T], layout: SpooledLayout) -> Result<Option<Spooled>, Error> {
        let subtract_size = |remaining: usize| remaining.checked_sub(size_of_val(values));
        if self
            .remaining_bytes
            .try_update(Ordering::Relaxed, Ordering::Relaxed, subtract_size)
            .is_ok()
        {
            return Ok(None);
        }
        let offset = self.file.append(values)?;
        Ok(Some(Spooled { file: self.file.clone(), offset, layout: layout.into() }))
    }
}
