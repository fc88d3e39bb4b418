//! An audio file as a corpus of one utterance.

use std::path::Path;

use voxver_audio::{ErrorKind, Reader};

use crate::archive;
use crate::channel::count_channels;
use crate::file_name::{get_lowercase_extension, has_audio_extension, is_npy, strip_extension};
use crate::recording::{Recording, Source};
use crate::utterance::Utterance;

/// Extensions of lists, which are never probed for audio.
const LIST_EXTENSIONS: [&str; 4] = ["ark", "csv", "tsv", "txt"];

/// Whether `path` is one recording or one vector, and not a list of them.
pub(crate) fn is_single_recording(path: &Path) -> bool {
    // A pipe can be read only once, and a UTF-16 byte-order mark is also an MPEG sync word.
    let may_probe = || {
        path.is_file()
            && !LIST_EXTENSIONS.contains(&&*get_lowercase_extension(path))
            && archive::read_prefix(path)
                .is_ok_and(|start| encoding_rs::Encoding::for_bom(&start).is_none())
    };
    let has_audio_content = || match count_channels(path, Reader::default()) {
        Ok(_) => true,
        Err(error) => {
            matches!(error.kind(), ErrorKind::Unsupported { .. } | ErrorKind::OverLimit(_))
        }
    };
    !path.is_dir()
        && (has_audio_extension(path) || is_npy(path) || (may_probe() && has_audio_content()))
}

/// The file as an utterance, named as it would be in a directory that holds only files.
pub(crate) fn read(path: &Path) -> Utterance {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let recording = Recording::new(name.to_string(), Source::File(path.to_owned()));
    Utterance::from_recording(recording, strip_extension(&name))
}
