//! The embeddings of files and corpora.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use voxver::neural::Embedder;
use voxver::{AudioInput, FrontEnd};
use voxver_corpus::{Content, ReadOptions, Utterance, kaldi, list_audio_files, require_files};

use crate::error::Error;
use crate::progress::{Observer, ProgressCounter};

/// A recording's error is shared by its segments.
type EmbeddingResult = Result<Vec<f32>, Arc<Error>>;

/// The utterances of some files and corpora, in order, each with an id of its own.
#[derive(Debug)]
pub struct EmbeddingInputs(Vec<Utterance>);

impl EmbeddingInputs {
    /// Lists `inputs`: audio files, directories, Kaldi data directories or manifests. If two of them
    /// give the same id, every id starts with its input's path.
    ///
    /// # Errors
    ///
    /// If a list cannot be read, or names a file that does not exist.
    pub fn read(inputs: &[PathBuf], options: &ReadOptions) -> Result<Self, Error> {
        let corpora = inputs.iter().map(|input| list_utterances(input, options));
        let mut corpora: Vec<Vec<Utterance>> = corpora.try_collect()?;
        require_files(corpora.iter().flatten())?;
        if !corpora.iter().flatten().map(|utterance| &utterance.id).all_unique() {
            for (input, utterances) in inputs.iter().zip(&mut corpora) {
                for utterance in utterances {
                    let is_file = utterance.recording.path() == Some(input);
                    let path = if is_file { input.clone() } else { input.join(&utterance.id) };
                    utterance.id = path.to_string_lossy().into_owned();
                }
            }
        }
        Ok(Self(corpora.concat()))
    }

    /// Each utterance's id. One is repeated only if its input is.
    pub fn list_ids(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|utterance| &*utterance.id)
    }

    /// The audio files.
    pub fn list_files(&self) -> HashSet<&Path> {
        self.0.iter().filter_map(|utterance| utterance.recording.path()).collect()
    }

    /// Each utterance's embedding, on all cores. One that has none is logged as a warning.
    ///
    /// # Errors
    ///
    /// The first utterance's, if none has an embedding.
    pub fn embed(
        &self,
        embedder: &Embedder,
        observer: Observer<'_>,
    ) -> Result<Vec<Option<Vec<f32>>>, Error> {
        let progress = ProgressCounter::start(observer, "embedding".to_owned(), self.0.len());
        let share_recording =
            |left: &Utterance, right: &Utterance| Arc::ptr_eq(&left.recording, &right.recording);
        let recordings = Vec::from_iter(self.0.chunk_by(share_recording));
        let embed_all = |utterances: &[Utterance]| {
            let results = embed_recording(embedder, utterances)
                .unwrap_or_else(|error| vec![Err(Arc::new(error)); utterances.len()]);
            results.into_iter().inspect(|_| progress.advance())
        };
        let results = recordings.into_par_iter().with_max_len(1).flat_map_iter(embed_all);
        let results: Vec<_> = results.collect();
        if results.iter().all(Result::is_err) {
            let first_error = results.into_iter().find_map(Result::err);
            return first_error.and_then(Arc::into_inner).map_or(Ok(Vec::new()), Err);
        }
        let log_failure = |(utterance, result): (&Utterance, EmbeddingResult)| {
            result
                .inspect_err(|error| tracing::warn!("`{}` has no embedding: {error}", utterance.id))
                .ok()
        };
        Ok(self.0.iter().zip(results).map(log_failure).collect())
    }
}

/// A directory need not be laid out by speaker. Its ids are the paths within it.
fn list_utterances(
    input: &Path,
    options: &ReadOptions,
) -> Result<Vec<Utterance>, voxver_corpus::Error> {
    if !input.is_dir() || kaldi::is_data_directory(input) || options.speaker_depth.is_some() {
        return options.read(input, Content::Audio);
    }
    let read_file = |path: PathBuf| {
        let id = path
            .strip_prefix(input)
            .unwrap_or(&path)
            .iter()
            .map(|name| name.to_string_lossy())
            .join("/");
        Ok(Utterance { id, ..options.read(&path, Content::Audio)?.remove(0) })
    };
    list_audio_files(input)?.into_iter().map(read_file).collect()
}

/// The `utterances` share a recording, which is decoded once. A whole file is never all in memory.
fn embed_recording(
    embedder: &Embedder,
    utterances: &[Utterance],
) -> Result<Vec<EmbeddingResult>, Error> {
    let sample_rate = FrontEnd::Audio.sample_rate();
    let embed = |audio: AudioInput<'_>, utterance: &Utterance| {
        let embedding = embedder.embed(audio)?;
        embedding.map(Vec::from_iter).ok_or_else(|| Error::NoSound(utterance.id.clone()))
    };
    if let [utterance] = utterances
        && let Some(source) = utterance.create_source(sample_rate)
    {
        return Ok(vec![Ok(embed((&source).into(), utterance)?)]);
    }
    let audio = utterances[0].recording.read_audio(sample_rate)?;
    let embed_segment =
        |utterance: &Utterance| embed((&utterance.span.cut(&audio)?).into(), utterance);
    Ok(utterances.par_iter().map(|utterance| Ok(embed_segment(utterance)?)).collect())
}
