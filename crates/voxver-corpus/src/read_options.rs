//! Detecting a corpus's format, and reading it.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::kaldi::reader;
use crate::recording::Content;
use crate::text::to_nfc;
use crate::utterance::Utterance;
use crate::{archive, audio_file, channel_selection, directory, manifest, npy};

/// How a corpus is read.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Where relative audio paths start. By default, the working directory for a `wav.scp`, and the
    /// manifest's directory for a manifest.
    pub root: Option<PathBuf>,
    /// The depth of the speakers' directories, from 1. By default it is detected.
    pub speaker_depth: Option<NonZeroUsize>,
    /// The channel to read of each recording that has several, counted from 0, where the list gives
    /// none.
    pub channel: Option<usize>,
    /// The audio track to read of each file that has several, counted from 0.
    pub track: Option<usize>,
    /// Subdirectories of a corpus directory to list before the others, in this order.
    pub first_directories: Vec<String>,
}

impl ReadOptions {
    /// The utterances at `path`, of which there is at least one. Vectors are loaded, and audio
    /// files are not opened.
    ///
    /// # Errors
    ///
    /// If `path` cannot be read, a list is malformed, or there are no recordings.
    pub fn read(&self, path: &Path, preferred_content: Content) -> Result<Vec<Utterance>, Error> {
        let root = self.root.as_deref();
        let (archives, has_wav_scp) =
            (archive::list_archives(path), reader::is_data_directory(path));
        let has_archives = !archives.is_empty() && reader::has_speaker_list(path);
        let mut utterances = if preferred_content.selects_vectors(has_archives, has_wav_scp) {
            reader::read_vectors(path, &archives)?
        } else if audio_file::is_single_recording(path) {
            path.metadata().map_err(Error::from_io(path))?;
            vec![audio_file::read(path)]
        } else if archive::is_archive(path) {
            reader::read_vectors(path.parent().unwrap_or(path), &[path.to_owned()])?
        } else if has_wav_scp {
            reader::read(path, root.unwrap_or(Path::new("")))?
        } else if path.is_dir() {
            directory::read(path, self.speaker_depth, &self.first_directories, preferred_content)?
        } else {
            manifest::read(path, root.or(path.parent()).unwrap_or(path))?
        };
        if utterances.is_empty() {
            return Err(Error::in_file(path, "the corpus has no recordings"));
        }
        utterances.iter_mut().for_each(|utterance| utterance.speaker = to_nfc(&utterance.speaker));
        let mut utterances = npy::load_vectors(utterances)?;
        channel_selection::require_distinct_channels(&mut utterances);
        if let Some(track) = self.track {
            channel_selection::apply_track(&mut utterances, track);
        }
        if let Some(index) = self.channel {
            channel_selection::apply_default_channel(&mut utterances, index, path);
        }
        Ok(utterances)
    }
}
