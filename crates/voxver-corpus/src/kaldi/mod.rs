//! Kaldi data directories.

pub(crate) mod reader;
pub(crate) mod writer;

pub use self::reader::{is_data_directory, read_directory_speakers, read_spk2gender, read_utt2spk};
pub use self::writer::{assign_sortable_ids, escape_id, format_data_directory};
