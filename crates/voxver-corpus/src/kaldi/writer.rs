//! Formatting Kaldi data directories that pass `utils/validate_data_dir.sh`.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;

use super::reader::{CHANNEL_LIST, ORDER_LIST};
use crate::recording::{Recording, Source};
use crate::sex::Sex;
use crate::span::Span;
use crate::utterance::Utterance;

/// The duration, in seconds, of an open-ended segment that has no audio. Kaldi requires an end
/// after the start, and reading the segment back fails as it did before.
const EMPTY_SEGMENT_SECONDS: f64 = 0.01;

/// Gives the utterances ids that are unique, and that sort as their speakers do, as Kaldi requires.
/// Ids that already do are kept. Otherwise all get their speaker as a prefix or, where even that
/// does not sort (`ann` beside `ann-2`), their index in speaker order.
pub fn assign_sortable_ids(mut utterances: Vec<&mut Utterance>) {
    let keys: Vec<(String, String)> = (utterances.iter())
        .map(|utterance| (escape_id(&utterance.speaker).into(), escape_id(&utterance.id).into()))
        .collect();
    let order = (0..keys.len()).sorted_by_key(|&index| &keys[index]).collect_vec();
    let iter_sorted_keys = || order.iter().map(|&index| &keys[index]);
    if iter_sorted_keys().map(|(_, id)| id).is_sorted_by(|a, b| a < b) {
        return;
    }
    let prefixed_ids = iter_sorted_keys().map(|(speaker, id)| format!("{speaker}-{id}"));
    let sorts_with_speaker = prefixed_ids.is_sorted_by(|a, b| a < b);
    let width = keys.len().to_string().len();
    for (rank, &index) in order.iter().enumerate() {
        let Utterance { id, speaker, .. } = &mut *utterances[index];
        *id = if sorts_with_speaker {
            format!("{speaker}-{id}")
        } else {
            format!("{rank:0width$}-{id}")
        };
    }
}

/// An id as one field of a Kaldi list: white space becomes `%20`, as in a URL.
pub fn escape_id(id: &str) -> Cow<'_, str> {
    // Most ids are printable ASCII, which is much faster to recognise.
    if !id.bytes().all(|byte| byte.is_ascii_graphic()) && id.contains(char::is_whitespace) {
        id.replace(char::is_whitespace, "%20").into()
    } else {
        id.into()
    }
}

/// The name and text of each file of a data directory. The utterances' ids must be those of
/// [`assign_sortable_ids`].
pub fn format_data_directory(utterances: &[&Utterance]) -> Vec<(&'static str, String)> {
    let mut lists = Lists::default();
    lists.add_speaker_lists(utterances);
    let ids = utterances.iter().map(|utterance| escape_id(&utterance.id));
    // Some systems depend on the order of an enrollment's samples, which sorting would lose.
    if !ids.clone().is_sorted() {
        lists.add_list(ORDER_LIST, ids.zip(0_usize..));
    }
    let format_vector = |utterance: &&Utterance| match &utterance.recording.source {
        Source::Vector { values, location } if !location.is_empty() => {
            Some((utterance.id.clone(), format!(" [ {:?} ]", values.iter().format(" "))))
        }
        _ => None,
    };
    lists.add_list("vectors.ark", utterances.iter().filter_map(format_vector));
    // Synthetic speech is in no file, so only its speakers are listed.
    let files = utterances.iter().copied().filter(|utterance| utterance.recording.path().is_some());
    lists.add_audio_lists(&files.collect_vec());
    lists.files
}

#[derive(Default)]
struct Lists {
    files: Vec<(&'static str, String)>,
}

impl Lists {
    /// Adds a file of `key value` lines in the C locale's order of keys, or no file if there are
    /// none.
    fn add_list(
        &mut self,
        name: &'static str,
        entries: impl Iterator<Item = (impl AsRef<str>, impl std::fmt::Display)>,
    ) {
        let entries: BTreeMap<String, _> =
            entries.map(|(key, value)| (escape_id(key.as_ref()).into_owned(), value)).collect();
        if !entries.is_empty() {
            let lines = entries.iter().map(|(key, value)| format!("{key} {value}\n"));
            self.files.push((name, lines.collect()));
        }
    }

    fn add_speaker_lists(&mut self, utterances: &[&Utterance]) {
        self.add_list(
            "utt2spk",
            utterances.iter().map(|utterance| (&utterance.id, escape_id(&utterance.speaker))),
        );
        let speakers = utterances.iter().into_group_map_by(|utterance| &utterance.speaker);
        let id_lists = speakers.iter().map(|(speaker, utterances)| {
            (
                speaker,
                utterances.iter().map(|utterance| escape_id(&utterance.id)).sorted().join(" "),
            )
        });
        self.add_list("spk2utt", id_lists);
        // Kaldi requires a line for every speaker, or no file.
        let sexes = speakers.iter().map(|(speaker, utterances)| {
            let sex = utterances.iter().find_map(|utterance| utterance.sex)?;
            Some((speaker, if sex == Sex::Female { 'f' } else { 'm' }))
        });
        self.add_list("spk2gender", sexes.collect::<Option<Vec<_>>>().into_iter().flatten());
    }

    fn add_audio_lists(&mut self, utterances: &[&Utterance]) {
        let has_segments = utterances.iter().any(|utterance| utterance.span != Span::WHOLE);
        let recording_ids = match has_segments {
            true => assign_recording_ids(utterances),
            false => utterances.iter().map(|utterance| utterance.id.clone()).collect(),
        };
        if has_segments {
            // Finding the end of a compressed file decodes it.
            let segments = utterances.par_iter().zip(&recording_ids).map(|(utterance, id)| {
                (&utterance.id, format!("{id} {} {}", utterance.span.start, find_end(utterance)))
            });
            self.add_list("segments", segments.collect::<Vec<_>>().into_iter());
        }
        let recordings: HashMap<&String, &Recording> = recording_ids
            .iter()
            .zip(utterances.iter().map(|utterance| &*utterance.recording))
            .collect();
        let paths = recordings.iter().filter_map(|(id, recording)| Some((id, recording.path()?)));
        self.add_list("wav.scp", paths.map(|(id, path)| (id, format_path(path))));

        // The validator rejects a channel in `segments`, and allows only A and B for every
        // recording.
        let sides = recordings.iter().map(|(id, recording)| {
            let side = ["A", "B"].get(recording.channel?.index)?;
            Some((id, format!("{} {side}", escape_id(&recording.id))))
        });
        if let Some(sides) = sides.collect::<Option<Vec<_>>>() {
            return self.add_list("reco2file_and_channel", sides.into_iter());
        }
        let channels =
            recordings.iter().filter_map(|(id, recording)| Some((id, recording.channel?.index)));
        self.add_list(CHANNEL_LIST, channels);
    }
}

/// The id of each utterance's recording. The channels of one file, and files that two corpora give
/// one id, get a numeric suffix from the second on.
fn assign_recording_ids(utterances: &[&Utterance]) -> Vec<String> {
    let mut used_ids: HashSet<String> =
        utterances.iter().map(|utterance| escape_id(&utterance.recording.id).into()).collect();
    let (mut assigned_ids, mut suffixes) = (HashMap::new(), HashMap::new());
    let ids = utterances.iter().map(|utterance| {
        let recording = &utterance.recording;
        let key = (&recording.id, recording.path(), recording.channel.map(|channel| channel.index));
        let id = assigned_ids.entry(key).or_insert_with(|| {
            let base = escape_id(&recording.id);
            let suffix = suffixes.entry(base.clone()).or_insert(0);
            loop {
                *suffix += 1;
                let id = if *suffix == 1 { base.to_string() } else { format!("{base}-{suffix}") };
                if *suffix == 1 || used_ids.insert(id.clone()) {
                    return id;
                }
            }
        });
        id.clone()
    });
    ids.collect()
}

/// The end of a segment in seconds. Kaldi's programs take −1 for the end of the recording, but its
/// validator does not.
fn find_end(utterance: &Utterance) -> f64 {
    let Span { start, end } = utterance.span;
    if end.is_finite() {
        return end;
    }
    let duration = utterance.recording.read_duration().filter(|&duration| duration > start);
    duration.unwrap_or(start + EMPTY_SEGMENT_SECONDS)
}

/// A path for `wav.scp`. It is quoted if it would otherwise be trimmed or run as a command.
fn format_path(path: &Path) -> String {
    let mut text = path.display().to_string();
    if path.to_str().is_none() || text.contains(char::is_control) {
        tracing::warn!("wav.scp cannot represent the path {path:?}, so its entry will not open");
        text = text.replace(char::is_control, "\u{fffd}");
    }
    if text.ends_with(|last: char| last == '|' || last.is_whitespace()) {
        return format!("\"{text}\"");
    }
    text
}
