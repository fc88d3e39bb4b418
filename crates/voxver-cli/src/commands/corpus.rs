//! The arguments of a command that reads a corpus.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use voxver_corpus::ReadOptions;

#[derive(Debug, clap::Args)]
pub(super) struct CorpusOptions {
    /// Where relative audio paths start [default: the working directory, or a manifest's own]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// The depth of the speakers' directories in a corpus, from 1
    #[arg(long, value_name = "N")]
    speaker_depth: Option<NonZeroUsize>,
    /// The channel to read of each recording that has several, from 0, where the list gives none
    #[arg(long, value_name = "N")]
    channel: Option<usize>,
    /// The audio track to read of each file that has several, counted from 0
    #[arg(long, value_name = "N")]
    track: Option<usize>,
}

impl CorpusOptions {
    pub(super) fn to_read_options(&self) -> ReadOptions {
        let Self { speaker_depth, channel, track, .. } = *self;
        ReadOptions {
            root: self.root.clone(),
            speaker_depth,
            channel,
            track,
            ..ReadOptions::default()
        }
    }
}
