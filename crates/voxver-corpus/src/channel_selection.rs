//! Which track and channel of a file an utterance is on.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use crate::channel::Channel;
use crate::recording::{Recording, Source};
use crate::utterance::Utterance;

/// Recordings by channel. The segments of one channel share a recording, so it is decoded once.
#[derive(Default)]
pub struct ChannelCache {
    /// Each entry keeps its original alive, so that the address in its key is not reused.
    recordings: HashMap<Selection, [Arc<Recording>; 2]>,
}

/// A recording, a channel and a track.
type Selection = (*const Recording, Option<Channel>, Option<usize>);

impl ChannelCache {
    /// One channel of `recording`. Vectors and synthetic voices have none, and stay as they are.
    pub fn select(&mut self, recording: &Arc<Recording>, channel: Channel) -> Arc<Recording> {
        self.select_on_track(recording, Some(channel), recording.track)
    }

    fn select_on_track(
        &mut self,
        recording: &Arc<Recording>,
        channel: Option<Channel>,
        track: Option<usize>,
    ) -> Arc<Recording> {
        let Source::File(path) = &recording.source else { return Arc::clone(recording) };
        let entry = self.recordings.entry((Arc::as_ptr(recording), channel, track));
        let [_, selected] = entry.or_insert_with(|| {
            let (id, source) = (recording.id.clone(), Source::File(path.clone()));
            [Arc::clone(recording), Recording::with_track(id, source, channel, track)]
        });
        Arc::clone(selected)
    }
}

/// Reads every utterance from this audio track of its file.
pub(crate) fn apply_track(utterances: &mut [Utterance], track: usize) {
    let mut cache = ChannelCache::default();
    for Utterance { recording, .. } in utterances {
        *recording = cache.select_on_track(recording, recording.channel, Some(track));
    }
}

/// The files that the utterances take more than one channel of.
pub(crate) fn find_multichannel_files<'a>(
    utterances: impl Iterator<Item = &'a Utterance>,
) -> HashSet<PathBuf> {
    let listed_channels = utterances.filter_map(|utterance| {
        Some((utterance.recording.path()?, utterance.recording.channel?.index))
    });
    listed_channels.unique().map(|(path, _)| path).duplicates().map(Path::to_owned).collect()
}

/// Makes each channel required where a list gives one file several. If the file were mono, both
/// sides of the call would be the same audio.
pub(crate) fn require_distinct_channels(utterances: &mut [Utterance]) {
    let multichannel_files = find_multichannel_files(utterances.iter());
    let mut cache = ChannelCache::default();
    for Utterance { recording, .. } in utterances {
        if let Some(channel) = recording.channel.filter(|channel| channel.allows_mono)
            && recording.path().is_some_and(|path| multichannel_files.contains(path))
        {
            *recording = cache.select(recording, Channel::required(channel.index));
        }
    }
}

/// Gives `index` to the utterances for which the list at `list_path` names no channel.
pub(crate) fn apply_default_channel(utterances: &mut [Utterance], index: usize, list_path: &Path) {
    let mut cache = ChannelCache::default();
    let mut overridden_count = 0;
    for Utterance { recording, .. } in utterances {
        match recording.channel {
            Some(listed_channel) => overridden_count += usize::from(listed_channel.index != index),
            None => *recording = cache.select(recording, Channel::allowing_mono(index)),
        }
    }
    if overridden_count > 0 {
        tracing::warn!(
            "{}: {overridden_count} utterances are read on the channel that the list gives, \
             not on channel {index}",
            list_path.display()
        );
    }
}
