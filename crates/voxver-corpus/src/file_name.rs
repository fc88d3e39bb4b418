//! File extensions.

use std::path::Path;

use voxver_audio::EXTENSIONS;

/// Whether the extension of `path` is one that a directory scan takes for audio.
pub(crate) fn has_audio_extension(path: &Path) -> bool {
    EXTENSIONS.contains(&&*get_lowercase_extension(path))
}

/// An id without its audio extension, if it has one.
pub(crate) fn strip_audio_extension(id: &str) -> &str {
    if has_audio_extension(Path::new(id)) { strip_extension(id) } else { id }
}

pub(crate) fn is_npy(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
}

pub(crate) fn strip_extension(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

pub(crate) fn get_lowercase_extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
