//! Reads a whole file or stream into memory, or measures its duration.

use std::io::Read;
use std::path::Path;

use crate::track::TrackDecoder;
use crate::track_selection::select_track;
use crate::{Audio, Decoder, Error, ErrorKind, Reader, Source, format, validation};

/// Reads a file at its own sample rate: [`Reader::read`] with no options.
pub fn read(path: impl AsRef<Path>) -> Result<Audio, Error> {
    Reader::default().read(path)
}

/// The duration of a file in seconds: [`Reader::duration`] with no options.
pub fn duration(path: impl AsRef<Path>) -> Result<f64, Error> {
    Reader::default().duration(path)
}

impl Reader {
    /// Reads a file, whose format is detected from its contents and not from its name.
    ///
    /// A sample's index is its time in the recording: damaged audio is replaced by silence. That,
    /// or a file that is truncated, gives a `tracing` warning.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Audio, Error> {
        Source::from_path(path.as_ref(), *self).read()
    }

    /// Reads a stream, such as standard input or a `&[u8]`, as [`read`](Self::read) does a file.
    ///
    /// Decoding starts when the stream ends. Past 32 MiB it waits in an unnamed temporary file.
    pub fn decode(&self, stream: impl Read) -> Result<Audio, Error> {
        Source::from_stream(stream, *self)?.read()
    }

    /// The duration of a file in seconds, the same as that of the audio that
    /// [`read`](Self::read) gives at the file's own sample rate.
    ///
    /// WAV, SPHERE and FLAC files are measured without decoding, so damage inside them goes
    /// unnoticed. Other files are decoded, in constant memory.
    pub fn duration(&self, path: impl AsRef<Path>) -> Result<f64, Error> {
        let source = Source::from_path(path.as_ref(), *self);
        source.guard(|| {
            let input = source.open()?;
            let (track_index, _) = select_track(&input, self.track)?;
            if let Some(seconds) = format::read_duration(input.clone(), track_index)? {
                return Ok(seconds);
            }
            let mut decoder = TrackDecoder::open(input, track_index)?;
            while decoder.read_block()?.is_some() {}
            decoder.check_loss().map(|_| decoder.seconds())
        })
    }
}

impl Source {
    /// Decodes the whole recording into memory.
    pub fn read(&self) -> Result<Audio, Error> {
        let add_path = |kind: ErrorKind| kind.with_path(self.path());
        let decoder = Decoder::new(self)?;
        let sample_rate = decoder.sample_rate();
        validation::check_samples(decoder.expected_len()).map_err(add_path)?;
        let samples = decoder.try_fold(
            || Ok::<_, Error>(Vec::new()),
            |samples, block| {
                validation::try_reserve(samples, block.len()).map_err(add_path)?;
                samples.extend_from_slice(block);
                Ok(())
            },
        )?;
        Ok(Audio::from_checked(samples, sample_rate))
    }
}
