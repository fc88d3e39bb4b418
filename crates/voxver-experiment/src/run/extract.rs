//! From utterances to features, decoding each recording at most once.

use std::iter::{repeat, zip};
use std::sync::{Arc, OnceLock};

use blake3::Hasher;
use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
use voxver::audio::Audio;
use voxver::{Features, FrontEnd, System, Verifier};
use voxver_corpus::{Source, Utterance};

use super::job::Job;
use crate::cache;
use crate::cache::Cache;
use crate::degrader::Degrader;

/// An utterance's features, or why it has none.
pub(super) type Extracted = Result<Features, String>;

/// Some utterances' indices and features.
pub(super) type Batch = Vec<(usize, Extracted)>;

/// A batch is closed once it has this many seconds of audio, so that long recordings go alone.
const BATCH_SECONDS: f64 = 120.0;
/// Batches are kept small enough to give each thread this many, or one thread might get several
/// long ones.
const CHUNKS_PER_THREAD: usize = 4;

pub(super) struct Extractor<'a> {
    system: &'a System,
    front_end: FrontEnd,
    degrader: &'a Degrader,
    /// The verifier whose extractor is run here, so that its output can be cached.
    verifier: Option<Verifier>,
    /// The cache, and the settings' part of each key in it.
    cache: Option<(&'a Cache, Hasher)>,
}

impl<'a> Extractor<'a> {
    /// Gives the features of `front_end`.
    pub(super) fn new(job: &Job<'a>, degrader: &'a Degrader, front_end: FrontEnd) -> Self {
        // Audio is smaller in its own file than in the cache.
        let cache = job.cache.filter(|_| front_end != FrontEnd::Audio);
        let cache = cache.map(|cache| {
            (cache, cache::hash_settings(&(&front_end, degrader.compute_digest().as_bytes())))
        });
        Self { system: job.system, front_end, degrader, verifier: None, cache }
    }

    /// Gives what `verifier` takes. If that is audio, and its extractions are small or shared with
    /// another job, it gives those instead.
    pub(super) fn for_verifier(
        job: &Job<'a>,
        degrader: &'a Degrader,
        verifier: &Verifier,
        is_shared: bool,
    ) -> Self {
        let extractor = Self::new(job, degrader, verifier.front_end());
        let is_worth_caching = is_shared || job.system.front_end() != FrontEnd::Audio;
        let Some(cache) = job.cache.filter(|_| extractor.cache.is_none() && is_worth_caching)
        else {
            return extractor;
        };
        let key = cache::hash_settings(&(
            verifier.extractor_hash(),
            degrader.compute_digest().as_bytes(),
        ));
        Self { verifier: Some(verifier.clone()), cache: Some((cache, key)), ..extractor }
    }

    /// Passes each utterance's index and features to `process`, on all cores, and returns the
    /// results in order. Only the features in use are in memory.
    pub(super) fn map<T: Send>(
        &self,
        utterances: &[&Utterance],
        process: impl Fn(usize, Extracted) -> T + Sync,
    ) -> Vec<T> {
        let process_batch = |batch: Batch| {
            batch.into_iter().map(|(index, features)| process(index, features)).collect()
        };
        self.map_batches(utterances, 1, process_batch)
    }

    /// Passes `process` up to `max_batch_len` short utterances at a time, and takes a result for
    /// each, in order. Which go together depends on the threads. Each thread has one batch in
    /// memory.
    pub(super) fn map_batches<T: Send>(
        &self,
        utterances: &[&Utterance],
        max_batch_len: usize,
        process: impl Fn(Batch) -> Vec<T> + Sync,
    ) -> Vec<T> {
        let mut by_recording = IndexMap::<_, Vec<usize>>::new();
        for (index, utterance) in utterances.iter().enumerate() {
            by_recording.entry(Arc::as_ptr(&utterance.recording)).or_default().push(index);
        }
        // A recording's audio is dropped when the last of its utterances has been cut from it.
        let share_audio = |indices: Vec<usize>| zip(indices, repeat(Arc::new(OnceLock::new())));
        let queue: Vec<_> = by_recording.into_values().flat_map(share_audio).collect();
        let process_chunk = |chunk: Vec<(usize, Arc<_>)>| {
            let mut extractions = chunk
                .into_iter()
                .map(|(index, audio)| (index, self.extract_features(utterances[index], &audio)));
            let mut results = Vec::new();
            while let batch = next_batch(&mut extractions)
                && !batch.is_empty()
            {
                let indices: Vec<usize> = batch.iter().map(|&(index, _)| index).collect();
                results.extend(zip(indices, process(batch)));
            }
            results
        };
        let chunk_len = (queue.len() / (CHUNKS_PER_THREAD * rayon::current_num_threads()))
            .clamp(1, max_batch_len);
        let mut results: Vec<_> =
            queue.into_par_iter().chunks(chunk_len).flat_map_iter(process_chunk).collect();
        results.sort_unstable_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    fn extract_features(
        &self,
        utterance: &Utterance,
        audio: &OnceLock<Result<Audio, voxver_corpus::Error>>,
    ) -> Extracted {
        if let Source::Vector { values, .. } = &utterance.recording.source {
            self.system.check_vector(values).map_err(|error| error.to_string())?;
            return Ok(Features::Vector(Arc::clone(values)));
        }
        let front_end = &self.front_end;
        let compute_features = || {
            let audio =
                audio.get_or_init(|| utterance.recording.read_audio(front_end.sample_rate()));
            let audio = audio.as_ref().map_err(ToString::to_string)?;
            let segment = utterance.span.cut(audio).map_err(|error| error.to_string())?;
            let segment =
                self.degrader.apply(segment, utterance).map_err(|error| error.to_string())?;
            front_end.features(segment).map_err(|error| error.to_string())
        };
        let Some((cache, key)) = &self.cache else { return compute_features() };

        let mut key = key.clone();
        utterance.hash_into(&mut key);
        let key = key.finalize();
        if let Some(features) = cache.get(key).and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
            return Ok(features);
        }
        let mut features = compute_features()?;
        if let Some(verifier) = &self.verifier {
            features = verifier.extract(&features).map_err(|error| error.to_string())?;
        }
        if let Ok(bytes) = postcard::to_vec(&features) {
            cache.insert(key, &bytes);
        }
        Ok(features)
    }
}

fn next_batch(extractions: &mut impl Iterator<Item = (usize, Extracted)>) -> Batch {
    let mut seconds = 0.0;
    let has_capacity = |(_, features): &(usize, Extracted)| {
        seconds += match features {
            Ok(Features::Audio(audio)) => audio.seconds(),
            Ok(Features::Extracted(_)) => 0.0,
            // Frames and vectors are scored no faster in a batch.
            _ => f64::INFINITY,
        };
        seconds < BATCH_SECONDS
    };
    extractions.take_while_inclusive(has_capacity).collect()
}
