//! A corpus as plain audio, for callers that run no experiment.

use std::path::Path;

use voxver::FrontEnd;
use voxver::audio::Audio;
use voxver_corpus::{Content, ReadOptions, require_files};

use crate::error::Error;
use crate::progress::{Observer, ProgressCounter};

/// Each utterance's speaker and audio, read one at a time. One that cannot be decoded is logged as
/// a warning, and skipped.
///
/// # Errors
///
/// If the corpus cannot be listed, or a file of it is missing.
pub fn read_labelled_audio<'a>(
    corpus: &Path,
    read_options: &ReadOptions,
    observer: Observer<'a>,
) -> Result<impl Iterator<Item = (String, Audio)> + use<'a>, Error> {
    let utterances = read_options.read(corpus, Content::Audio)?;
    require_files(utterances.iter())?;
    let progress = ProgressCounter::start(observer, "reading".to_owned(), utterances.len());
    Ok(utterances.into_iter().filter_map(move |utterance| {
        let audio = utterance.read_audio(FrontEnd::Audio.sample_rate());
        progress.advance();
        let audio =
            audio.inspect_err(|error| tracing::warn!("skipping `{}`: {error}", utterance.id));
        Some((utterance.speaker, audio.ok()?))
    }))
}
