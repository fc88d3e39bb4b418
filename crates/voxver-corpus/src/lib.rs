#![doc = include_str!("../README.md")]

mod archive;
mod audio_file;
mod channel;
mod channel_selection;
mod directory;
mod error;
mod file_name;
mod index;
pub mod kaldi;
mod manifest;
mod npy;
mod read_options;
mod recording;
mod sex;
mod simulation;
mod span;
mod speaker_level;
mod synthetic;
mod text;
mod utterance;
mod validation;

pub use channel::Channel;
pub use channel_selection::ChannelCache;
pub use directory::list_audio_files;
pub use error::Error;
pub use index::UtteranceIndex;
pub use read_options::ReadOptions;
pub use recording::{Content, Recording, Source};
pub use sex::Sex;
pub use simulation::Simulation;
pub use span::Span;
pub use synthetic::SyntheticCorpus;
pub use text::read_text;
pub use utterance::{Utterance, group_by_session, group_by_speaker};
pub use validation::{check_dimensions, find_missing_files, require_files};
