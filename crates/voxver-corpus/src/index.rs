//! Finding the utterance that a trial list's id stands for.

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::file_name::strip_audio_extension;
use crate::kaldi::writer::escape_id;
use crate::text::to_nfc;
use crate::utterance::Utterance;

/// Utterances by the ids that a list may give them.
pub struct UtteranceIndex<'a> {
    utterances: &'a [Utterance],
    by_id: HashMap<String, &'a Utterance>,
    /// By id without its audio extension. `None` if several utterances have that key.
    by_stem: OnceCell<HashMap<String, Option<&'a Utterance>>>,
}

impl<'a> UtteranceIndex<'a> {
    /// Indexes `utterances`.
    pub fn new(utterances: &'a [Utterance]) -> Self {
        let by_id =
            utterances.iter().map(|utterance| (normalise_id(&utterance.id), utterance)).collect();
        Self { utterances, by_id, by_stem: OnceCell::new() }
    }

    /// An exact id comes first. Failing that, an id with no extension or with `.wav` finds a file
    /// of any format: NIST's lists have none, and CN-Celeb's say `.wav` for its FLAC files.
    pub fn get(&self, id: &str) -> Option<&'a Utterance> {
        let id = &*to_nfc(id);
        list_suffixes(id).find_map(|suffix| self.by_id.get(suffix).copied()).or_else(|| {
            let by_stem = self.by_stem.get_or_init(|| build_stem_index(self.utterances));
            *list_suffixes(id.strip_suffix(".wav").unwrap_or(id))
                .find_map(|suffix| by_stem.get(suffix))?
        })
    }
}

/// An id from a directory starts at its speaker, but a list's path may start higher up. A bare file
/// name is not tried, since speakers' files often have the same names.
fn list_suffixes(id: &str) -> impl Iterator<Item = &str> {
    let suffixes = std::iter::successors(Some(id), |id| Some(id.split_once('/')?.1));
    suffixes.take_while(move |suffix| *suffix == id || suffix.contains('/'))
}

fn build_stem_index(utterances: &[Utterance]) -> HashMap<String, Option<&Utterance>> {
    let mut by_stem = HashMap::new();
    for utterance in utterances {
        let stem = strip_audio_extension(&utterance.id);
        // CN-Celeb's `test/NAME.wav` includes the directory that is given as the corpus.
        let parent = utterance.recording.path().and_then(|path| path.parent()?.file_name());
        let with_parent = parent.filter(|_| !stem.contains('/'));
        let with_parent = with_parent.map(|parent| format!("{}/{stem}", parent.display()));
        for key in [stem].into_iter().chain(with_parent.as_deref()) {
            by_stem
                .entry(normalise_id(key))
                .and_modify(|entry| *entry = None)
                .or_insert(Some(utterance));
        }
    }
    by_stem
}

fn normalise_id(id: &str) -> String {
    to_nfc(&escape_id(id))
}
