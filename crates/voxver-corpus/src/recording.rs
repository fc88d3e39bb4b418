//! Audio files, synthetic voices and precomputed vectors.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use blake3::{Hash, Hasher};
use serde::Serialize;
use voxver_audio::{Audio, ErrorKind, Reader};
use voxver_dsp::synth::{self, Voice};

use crate::channel::{Channel, count_channels};
use crate::error::Error;
use crate::sex::Sex;

/// What to read from a directory that has both audio and vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Content {
    /// The audio files.
    Audio,
    /// The precomputed vectors.
    Vectors,
}

impl Content {
    pub(crate) fn selects_vectors(self, has_vectors: bool, has_audio: bool) -> bool {
        has_vectors && (self == Self::Vectors || !has_audio)
    }
}

/// Where a recording's content comes from.
#[derive(Debug)]
pub enum Source {
    /// An audio file.
    File(PathBuf),
    /// A synthetic voice. It is rendered on demand, so hours of it take no memory.
    Voice {
        /// The seed of the voice.
        voice: u64,
        /// Its sex.
        sex: Sex,
        /// The seed of the utterance.
        take: u64,
        /// The duration.
        seconds: f64,
    },
    /// A precomputed vector, such as an embedding.
    Vector {
        /// Its elements.
        values: Arc<[f64]>,
        /// The file, and perhaps the line, that it was read from. Empty if it is simulated.
        location: String,
    },
}

/// One channel of an audio file, a synthetic voice, or a vector.
#[derive(Debug)]
pub struct Recording {
    /// Its id in the corpus.
    pub(crate) id: String,
    /// Its content.
    pub source: Source,
    /// `None` for the loudest, provided that all have the same sound.
    pub channel: Option<Channel>,
    /// The audio track, if the file has several. `None` for its default.
    pub(crate) track: Option<usize>,
    seconds: OnceLock<Option<f64>>,
    /// Without the channel, and with it.
    digests: OnceLock<(Hash, Hash)>,
    is_mono: OnceLock<bool>,
}

impl Recording {
    pub(crate) fn new(id: String, source: Source) -> Arc<Self> {
        Self::with_channel(id, source, None)
    }

    pub(crate) fn with_channel(id: String, source: Source, channel: Option<Channel>) -> Arc<Self> {
        Self::with_track(id, source, channel, None)
    }

    pub(crate) fn with_track(
        id: String,
        source: Source,
        channel: Option<Channel>,
        track: Option<usize>,
    ) -> Arc<Self> {
        let (seconds, digests, is_mono) = Default::default();
        Arc::new(Self { id, source, channel, track, seconds, digests, is_mono })
    }

    /// Its file, unless it is a vector or a synthetic voice.
    pub fn path(&self) -> Option<&Path> {
        if let Source::File(path) = &self.source { Some(path) } else { None }
    }

    pub(crate) fn from_vector(id: String, values: Vec<f64>, location: String) -> Arc<Self> {
        Self::new(id, Source::Vector { values: values.into(), location })
    }

    /// Decodes it. A file keeps its own sample rate, and a synthetic voice is rendered at
    /// `sample_rate`.
    ///
    /// # Errors
    ///
    /// If it is a vector, its file cannot be decoded, or its channel is missing or ambiguous.
    pub fn read_audio(&self, sample_rate: u32) -> Result<Audio, Error> {
        let audio = match self.source {
            Source::File(ref path) => self.read_file(path),
            Source::Voice { voice, sex, take, seconds } => {
                let sex = if sex == Sex::Female { synth::Sex::Female } else { synth::Sex::Male };
                Audio::new(Voice::new(voice, sex).speak(take, seconds, sample_rate), sample_rate)
            }
            Source::Vector { .. } => return Err(Error::NotAudio),
        };
        audio.map_err(|error| match (error.kind(), self.channel) {
            (ErrorKind::ChannelNeeded { .. }, _) => Error::ChannelRequired(error),
            (ErrorKind::NoSuchChannel { .. }, Some(Channel { index, .. })) => {
                Error::MissingChannel { cause: error, index }
            }
            _ => error.into(),
        })
    }

    fn read_file(&self, path: &Path) -> Result<Audio, voxver_audio::Error> {
        let channel = self.channel.map(|channel| channel.index);
        let allows_mono = self.channel.is_some_and(|channel| channel.allows_mono);
        self.use_reader(|reader| match (Reader { channel, ..reader }).read(path) {
            Err(error)
                if allows_mono
                    && matches!(error.kind(), ErrorKind::NoSuchChannel { channels: 1 }) =>
            {
                reader.read(path)
            }
            other => other,
        })
    }

    /// Calls `read` with a reader of the recording's track. A file with one track is read as it is.
    fn use_reader<T>(
        &self,
        read: impl Fn(Reader) -> Result<T, voxver_audio::Error>,
    ) -> Result<T, voxver_audio::Error> {
        match read(Reader { track: self.track, ..Reader::default() }) {
            Err(error) if matches!(error.kind(), ErrorKind::NoSuchTrack { track_count: 1, .. }) => {
                read(Reader::default())
            }
            other => other,
        }
    }

    /// Whether it is a file with one channel.
    pub fn is_mono(&self) -> bool {
        let probe_file = || {
            self.path().is_some_and(|path| {
                matches!(self.use_reader(|reader| count_channels(path, reader)), Ok(1))
            })
        };
        *self.is_mono.get_or_init(probe_file)
    }

    /// Whether it has the same sound as `other`, which has the same content. A recording without a
    /// channel is read only if all its channels have one sound, so it shares every channel.
    pub fn shares_channel(&self, other: &Self) -> bool {
        let channels = self.channel.zip(other.channel);
        channels.is_none_or(|(first, second)| first.index == second.index || self.is_mono())
    }

    pub(crate) fn read_duration(&self) -> Option<f64> {
        let measure_duration = || match self.source {
            Source::File(ref path) => self.use_reader(|reader| reader.duration(path)).ok(),
            Source::Voice { seconds, .. } => Some(seconds),
            Source::Vector { .. } => None,
        };
        *self.seconds.get_or_init(measure_duration)
    }

    /// A hash of all channels, so that a copy is recognised.
    pub fn content_digest(&self) -> Hash {
        self.digests().0
    }

    /// A hash of the content, the track and the channel, so that a change of any is noticed.
    pub fn digest(&self) -> Hash {
        self.digests().1
    }

    fn digests(&self) -> (Hash, Hash) {
        *self.digests.get_or_init(|| {
            let mut hasher = Hasher::new();
            match &self.source {
                Source::File(path) => {
                    let read =
                        File::open(path).and_then(|file| hasher.update_reader(file).map(drop));
                    // Files that give no bytes are not copies of one another.
                    if read.is_err() || hasher.count() == 0 {
                        hasher.update(path.as_os_str().as_encoded_bytes());
                    }
                }
                // Degradations are seeded by this hash, so the field names affect scores.
                voice @ Source::Voice { .. } => {
                    hasher.update(format!("{voice:?}").as_bytes());
                }
                Source::Vector { values, .. } => {
                    hasher.update(&values.iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<_>>());
                }
            }
            let content_digest = hasher.finalize();
            if let Some(track) = self.track {
                hasher.update(format!("track {track}").as_bytes());
            }
            if let Some(Channel { index, allows_mono }) = self.channel {
                hasher.update(&(index as u64).to_le_bytes());
                // A channel that is missing must not find the cached results of one that was read.
                if index > 0 && !allows_mono && self.is_mono() {
                    hasher.update(b"missing");
                }
            }
            (content_digest, hasher.finalize())
        })
    }
}
