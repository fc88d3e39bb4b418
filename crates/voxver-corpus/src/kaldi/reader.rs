//! Reading Kaldi data directories: `wav.scp` or archives of vectors, and the optional `segments`,
//! `reco2file_and_channel`, `utt2spk`, `spk2utt` and `spk2gender`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::archive;
use crate::channel::{Channel, parse_channel};
use crate::channel_selection::ChannelCache;
use crate::error::Error;
use crate::recording::{Recording, Source};
use crate::sex::Sex;
use crate::span::Span;
use crate::text::read_text;
use crate::utterance::Utterance;

/// Lines of `recording channel`, for what `reco2file_and_channel` cannot express. Kaldi ignores it.
pub(crate) const CHANNEL_LIST: &str = "reco2channel";
/// Lines of `utterance index`: the order before the lists were sorted. Kaldi ignores it.
pub(crate) const ORDER_LIST: &str = "utt2order";

pub(crate) fn has_speaker_list(directory: &Path) -> bool {
    ["utt2spk", "spk2utt"].iter().any(|name| directory.join(name).is_file())
}

/// Whether `path` is a directory with a `wav.scp`.
pub fn is_data_directory(path: &Path) -> bool {
    path.join("wav.scp").is_file()
}

/// The utterances of `wav.scp`, in the order of their list. Each recording is a session.
pub(crate) fn read(directory: &Path, root: &Path) -> Result<Vec<Utterance>, Error> {
    let recordings =
        read_table(&directory.join("wav.scp"), |id, path| parse_recording(id, path, root))?;
    let mut recordings = recordings.unwrap_or_default();
    let mut cache = ChannelCache::default();
    for (id, index) in read_channels(directory, &recordings)? {
        if let Some(recording) = recordings.get_mut(&id) {
            *recording = cache.select(recording, Channel::allowing_mono(index));
        }
    }
    let segments = read_table(&directory.join("segments"), |_, line_remainder| {
        parse_segment(line_remainder, &recordings, &mut cache)
    })?;
    attach_speakers(directory, segments.unwrap_or_else(|| to_whole_segments(recordings)))
}

/// The vectors of archives that lie in `directory`.
pub(crate) fn read_vectors(
    directory: &Path,
    archives: &[PathBuf],
) -> Result<Vec<Utterance>, Error> {
    attach_speakers(directory, to_whole_segments(archive::read(archives)?))
}

type Segments = IndexMap<String, (Arc<Recording>, Span)>;

fn to_whole_segments(recordings: IndexMap<String, Arc<Recording>>) -> Segments {
    recordings.into_iter().map(|(id, recording)| (id, (recording, Span::WHOLE))).collect()
}

/// The channel of each recording that has one, counted from 0.
fn read_channels(
    directory: &Path,
    recordings: &IndexMap<String, Arc<Recording>>,
) -> Result<IndexMap<String, usize>, Error> {
    let side_list = directory.join("reco2file_and_channel");
    let sides = read_table(&side_list, |_, line_remainder| parse_side(line_remainder))?;
    if let Some(sides) = &sides
        && let Some(id) = recordings.keys().find(|id| !sides.contains_key(*id))
    {
        return Err(Error::in_file(&side_list, format!("recording `{id}` is not listed")));
    }
    let channels = read_table(&directory.join(CHANNEL_LIST), |_, index| parse_channel(index))?;
    Ok(sides.into_iter().chain(channels).flatten().collect())
}

/// Without `utt2spk` or `spk2utt`, each utterance is its own speaker.
fn attach_speakers(directory: &Path, mut segments: Segments) -> Result<Vec<Utterance>, Error> {
    let parse_index = |_: &str, index: &str| {
        index.parse::<usize>().map_err(|_| format!("`{index}` is not an index, such as 0"))
    };
    if let Some(order) = read_table(&directory.join(ORDER_LIST), parse_index)? {
        segments.sort_by_cached_key(|id, _| order.get(id).copied().unwrap_or(usize::MAX));
    }
    let speaker_list = find_speaker_list(directory);
    let speakers = read_directory_speakers(directory)?;
    let sexes = read_spk2gender(&directory.join("spk2gender"))?.unwrap_or_default();
    let listed_ids = speakers.iter().flat_map(IndexMap::keys);
    if let missing @ [first, ..] =
        &listed_ids.filter(|id| !segments.contains_key(*id)).collect_vec()[..]
    {
        let (list, count) = (speaker_list.display(), missing.len());
        tracing::warn!(
            "{list}: skipping {count} utterances that have no recording, such as `{first}`"
        );
    }

    let create_utterance = |(id, (recording, span)): (String, (Arc<Recording>, Span))| {
        let speaker = speakers.as_ref().map_or(Some(&id), |speakers| speakers.get(&id)).cloned();
        let create_error =
            || Error::in_file(&speaker_list, format!("utterance `{id}` is not listed"));
        let speaker = speaker.ok_or_else(create_error)?;
        let (sex, session) = (sexes.get(&speaker).copied(), recording.id.clone());
        Ok(Utterance { id, speaker, sex, session, recording, span })
    };
    segments.into_iter().map(create_utterance).collect()
}

/// The list that gives a directory's speakers: `utt2spk`, unless there is only `spk2utt`.
fn find_speaker_list(directory: &Path) -> PathBuf {
    let [utt2spk, spk2utt] = ["utt2spk", "spk2utt"].map(|name| directory.join(name));
    if !utt2spk.exists() && spk2utt.exists() { spk2utt } else { utt2spk }
}

/// Each utterance's speaker, if the directory has `utt2spk` or `spk2utt`. They must not contradict
/// each other, but a `spk2utt` from before utterances were added or removed is harmless.
///
/// # Errors
///
/// If a list is malformed, or the two disagree.
pub fn read_directory_speakers(
    directory: &Path,
) -> Result<Option<IndexMap<String, String>>, Error> {
    let utt2spk = read_utt2spk(&directory.join("utt2spk"))?;
    let mut speaker_by_utterance = IndexMap::new();
    let spk2utt = read_table(&directory.join("spk2utt"), |speaker, ids| {
        for id in ids.split_whitespace() {
            if let Some(previous_speaker) =
                speaker_by_utterance.insert(id.to_owned(), speaker.to_owned())
            {
                return Err(format!(
                    "utterance `{id}` is already listed for speaker `{previous_speaker}`"
                ));
            }
            if let Some(other) = utt2spk.as_ref().and_then(|utt2spk| utt2spk.get(id))
                && other != speaker
            {
                return Err(format!(
                    "utterance `{id}` has speaker `{speaker}` here, but `{other}` in utt2spk; \
                     correct or delete one of the files"
                ));
            }
        }
        Ok(())
    })?;
    Ok(utt2spk.or(spk2utt.map(|_| speaker_by_utterance)))
}

/// An `utt2spk` list, if it exists.
///
/// # Errors
///
/// If it cannot be read, or is malformed.
pub fn read_utt2spk(path: &Path) -> Result<Option<IndexMap<String, String>>, Error> {
    read_table(path, |_, speaker| parse_speaker(speaker))
}

/// A `spk2gender` list, if it exists.
///
/// # Errors
///
/// If it cannot be read, or is malformed.
pub fn read_spk2gender(path: &Path) -> Result<Option<IndexMap<String, Sex>>, Error> {
    read_table(path, |_, sex| sex.parse())
}

/// A file of `key rest…` lines, if it exists.
fn read_table<T>(
    path: &Path,
    mut parse: impl FnMut(&str, &str) -> Result<T, String>,
) -> Result<Option<IndexMap<String, T>>, Error> {
    if !path.exists() {
        return Ok(None);
    }
    let mut entries = IndexMap::new();
    for (number, line) in (1..).zip(read_text(path)?.lines().map(str::trim)) {
        if line.is_empty() {
            continue;
        }
        let create_error = |problem: String| Error::at_line(path, number, problem);
        let (key, line_remainder) = line
            .split_once(char::is_whitespace)
            .ok_or_else(|| create_error(format!("the key `{line}` has no value")))?;
        if entries
            .insert(key.to_owned(), parse(key, line_remainder.trim_start()).map_err(create_error)?)
            .is_some()
        {
            return Err(create_error(format!("`{key}` is listed twice")));
        }
    }
    Ok(Some(entries))
}

fn parse_recording(id: &str, path: &str, root: &Path) -> Result<Arc<Recording>, String> {
    if path.ends_with('|') {
        return Err(
            "this is a shell command, which is never run; give the audio file's path".into()
        );
    }
    let path = path
        .strip_prefix('"')
        .and_then(|unquoted_path| unquoted_path.strip_suffix('"'))
        .unwrap_or(path);
    Ok(Recording::new(id.to_owned(), Source::File(root.join(path))))
}

/// The fifth field is what Kaldi extracts audio by, so it overrides the recording's channel.
fn parse_segment(
    fields: &str,
    recordings: &IndexMap<String, Arc<Recording>>,
    cache: &mut ChannelCache,
) -> Result<(Arc<Recording>, Span), String> {
    let (recording, start, end, channel) = match fields.split_whitespace().collect_vec()[..] {
        [recording, start, end] => (recording, start, end, None),
        [recording, start, end, channel] => (recording, start, end, Some(parse_channel(channel)?)),
        _ => {
            return Err("expected `utterance recording start end`, and optionally a channel".into());
        }
    };
    let source_recording = recordings.get(recording);
    let source_recording =
        source_recording.ok_or_else(|| format!("recording `{recording}` is not in wav.scp"))?;
    let parse_seconds =
        |time: &str| time.parse().map_err(|_| format!("`{time}` is not a time in seconds"));
    // Kaldi writes −1 for the end of the recording.
    let end = parse_seconds(end).map(|end| if end == -1.0 { f64::INFINITY } else { end })?;
    let channel_recording =
        channel.map(|index| cache.select(source_recording, Channel::required(index)));
    Ok((
        channel_recording.unwrap_or_else(|| Arc::clone(source_recording)),
        Span::new(parse_seconds(start)?, end)?,
    ))
}

/// The channel in the `file side` of `reco2file_and_channel`. NIST's tools, for which the file is
/// made, count from 1.
fn parse_side(fields: &str) -> Result<usize, String> {
    match fields.split_whitespace().collect_tuple() {
        Some((_, "A" | "a" | "1")) => Ok(0),
        Some((_, "B" | "b" | "2")) => Ok(1),
        Some((_, side)) => Err(format!("the side is `{side}`, but must be `A` or `B`")),
        None => Err("expected `recording file A|B`".to_owned()),
    }
}

fn parse_speaker(line_remainder: &str) -> Result<String, String> {
    if line_remainder.contains(char::is_whitespace) {
        return Err("expected `utterance speaker`, with no space in either".to_owned());
    }
    Ok(line_remainder.to_owned())
}
