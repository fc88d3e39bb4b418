//! The segments of recordings that are enrolled and tested.

use std::sync::Arc;

use blake3::Hasher;
use indexmap::IndexMap;
use voxver_audio::{Audio, Reader};

use crate::error::Error;
use crate::file_name::strip_extension;
use crate::recording::{Recording, Source};
use crate::sex::Sex;
use crate::span::Span;
use crate::text::to_nfc;

/// One speaker's segment of one recording.
#[derive(Clone, Debug)]
pub struct Utterance {
    /// Its id in trial lists.
    pub id: String,
    /// The speaker's name, in Unicode's composed form.
    pub speaker: String,
    /// The speaker's sex, if the corpus gives it.
    pub sex: Option<Sex>,
    /// The recording session. Empty if the corpus gives none.
    pub session: String,
    /// The recording, which segments share.
    pub recording: Arc<Recording>,
    /// Its time range in the recording.
    pub span: Span,
}

impl Utterance {
    /// The whole of a recording, by a speaker of whom nothing else is known.
    pub(crate) fn from_recording(recording: Arc<Recording>, speaker: &str) -> Self {
        Self {
            id: recording.id.clone(),
            speaker: speaker.to_owned(),
            sex: None,
            session: String::new(),
            recording,
            span: Span::WHOLE,
        }
    }

    /// Whether the corpus gives its speaker. If not, the speaker is named after the utterance.
    pub fn names_speaker(&self) -> bool {
        let id = to_nfc(&self.id);
        self.speaker != id && self.speaker != strip_extension(&id)
    }

    /// Whether it is a precomputed vector, and not audio.
    pub fn is_vector(&self) -> bool {
        matches!(self.recording.source, Source::Vector { .. })
    }

    /// Decodes the recording, and returns this segment of it. A file keeps its own sample rate, and
    /// a synthetic voice is rendered at `synthesis_rate`.
    ///
    /// # Errors
    ///
    /// Those of [`Recording::read_audio`] and [`Span::cut`].
    pub fn read_audio(&self, synthesis_rate: u32) -> Result<Audio, Error> {
        self.span.cut(&self.recording.read_audio(synthesis_rate)?)
    }

    /// A source that decodes it block by block at `sample_rate`, if it is a whole file and selects
    /// no channel or track.
    pub fn create_source(&self, sample_rate: u32) -> Option<voxver_audio::Source> {
        let is_whole = self.span == Span::WHOLE
            && self.recording.channel.is_none()
            && self.recording.track.is_none();
        let reader = Reader { sample_rate: Some(sample_rate), ..Reader::default() };
        self.recording
            .path()
            .filter(|_| is_whole)
            .map(|path| voxver_audio::Source::from_path(path, reader))
    }

    /// Its duration in seconds, unless it is a vector or its file cannot be read.
    pub fn read_duration(&self) -> Option<f64> {
        Some((self.span.end.min(self.recording.read_duration()?) - self.span.start).max(0.0))
    }

    /// `seconds` of it, from `offset` seconds in. Its id ends in the offset, in hundredths of a
    /// second.
    #[must_use]
    pub fn slice(&self, offset: f64, seconds: f64) -> Self {
        let start = self.span.start + offset;
        let id = format!("{}-{:05.0}", self.id, offset * 100.0);
        Self { id, span: Span { start, end: start + seconds }, ..self.clone() }
    }

    /// Adds its content to a hash.
    pub fn hash_into(&self, hasher: &mut Hasher) {
        hasher.update(self.recording.digest().as_bytes());
        hasher.update(&self.span.start.to_le_bytes()).update(&self.span.end.to_le_bytes());
    }
}

/// The utterances of each speaker. Speakers come in the order of their first utterances.
pub fn group_by_speaker(utterances: Vec<Utterance>) -> Vec<Vec<Utterance>> {
    group_by_key(utterances, |utterance| &utterance.speaker)
}

/// The utterances of each session. Sessions come in the order of their first utterances.
pub fn group_by_session(utterances: Vec<Utterance>) -> Vec<Vec<Utterance>> {
    group_by_key(utterances, |utterance| &utterance.session)
}

fn group_by_key(
    utterances: Vec<Utterance>,
    get_key: fn(&Utterance) -> &String,
) -> Vec<Vec<Utterance>> {
    let mut groups = IndexMap::<String, Vec<Utterance>>::new();
    for utterance in utterances {
        groups.entry(get_key(&utterance).clone()).or_default().push(utterance);
    }
    groups.into_values().collect()
}
