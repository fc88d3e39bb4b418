//! A directory with a subdirectory per speaker.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use crate::error::Error;
use crate::file_name::{has_audio_extension, is_npy, strip_extension};
use crate::recording::{Content, Recording, Source};
use crate::sex::Sex;
use crate::speaker_level::detect_speaker_level;
use crate::text::read_text;
use crate::utterance::Utterance;

/// An audio or `.npy` file, and the components of its path relative to the corpus directory.
struct CorpusFile {
    path: PathBuf,
    names: Vec<String>,
}

/// The directory's recordings in path order. An id is the path from the speaker's directory on, as
/// in VoxCeleb's lists, and a session is the directory that holds the file.
pub(crate) fn read(
    directory: &Path,
    speaker_depth: Option<NonZeroUsize>,
    first_directories: &[String],
    preferred: Content,
) -> Result<Vec<Utterance>, Error> {
    let (vectors, audio): (Vec<_>, Vec<_>) =
        list_files(directory)?.into_iter().partition(|file| is_npy(&file.path));
    // Vectors beside audio were made from it, and would count each utterance twice.
    let reads_vectors = preferred.selects_vectors(!vectors.is_empty(), !audio.is_empty());
    let mut files = if reads_vectors { vectors } else { audio };
    files.sort_by_cached_key(|file| {
        let rank = first_directories.iter().position(|name| *name == file.names[0]);
        (rank.unwrap_or(first_directories.len()), file.names.join("/"))
    });
    let level = match speaker_depth {
        Some(depth) if files.iter().all(|file| file.names.len() <= depth.get()) => {
            let problem = format!("`speaker_depth` is {depth}, but no recording is at that depth");
            return Err(Error::in_file(directory, problem));
        }
        Some(depth) => depth.get() - 1,
        None => {
            let paths = files.iter().map(|file| &file.names[..]);
            let other_paths =
                paths.filter(|names| find_librispeech_level(names).is_none()).collect_vec();
            detect_speaker_level(&other_paths)
                .map_err(|problem| Error::in_file(directory, problem))?
        }
    };
    let is_flat = files.iter().all(|file| file.names.len() == 1);
    let sexes = read_librispeech_sexes(directory)?;

    let mut ids = HashSet::new();
    let mut utterances = Vec::new();
    for CorpusFile { path, names } in files {
        let librispeech = find_librispeech_level(&names).filter(|_| speaker_depth.is_none());
        let (speaker, session, id) = match &names[librispeech.unwrap_or(level).min(names.len())..] {
            tail @ [speaker, session @ .., _] => {
                (speaker.clone(), session.join("/"), tail.join("/"))
            }
            [name] if is_flat => (strip_extension(name).to_owned(), String::new(), name.clone()),
            _ => {
                tracing::warn!("{} is in no speaker's directory, and is skipped", path.display());
                continue;
            }
        };
        let id = match ids.insert(id.clone()) {
            true => id,
            // LibriSpeech's small subsets repeat files of its large ones.
            false if librispeech.is_some() => continue,
            false => names.join("/"),
        };
        let file_utterance =
            Utterance::from_recording(Recording::new(id, Source::File(path)), &speaker);
        utterances.push(Utterance { sex: sexes.get(&speaker).copied(), session, ..file_utterance });
    }
    Ok(utterances)
}

/// The audio files at any depth in `directory`, in path order, as a corpus would list them. Files
/// are recognised by their extensions, and hidden files and directories are skipped.
///
/// # Errors
///
/// If the directory cannot be read, or holds no audio file.
pub fn list_audio_files(directory: &Path) -> Result<Vec<PathBuf>, Error> {
    let files = list_files(directory)?.into_iter().filter(|file| !is_npy(&file.path));
    let files = files.sorted_by_cached_key(|file| file.names.join("/"));
    let paths = files.map(|file| file.path).collect_vec();
    if paths.is_empty() {
        let extensions = voxver_audio::EXTENSIONS.join(", ");
        let problem = format!("the directory has no audio files (extensions: {extensions})");
        return Err(Error::in_file(directory, problem));
    }
    Ok(paths)
}

fn list_files(directory: &Path) -> Result<Vec<CorpusFile>, Error> {
    let is_visible = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "__MACOSX")
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(directory).follow_links(true).into_iter().filter_entry(is_visible) {
        let path = match entry {
            Ok(entry) if entry.file_type().is_file() => entry.into_path(),
            Ok(_) => continue,
            Err(error) if error.loop_ancestor().is_some() => continue,
            Err(error) => match error.path() {
                // A dangling link to audio is reported later, with the other missing files.
                Some(link) if link.is_symlink() && !link.exists() => link.to_owned(),
                path => {
                    let path = path.unwrap_or(directory).to_owned();
                    return Err(Error::Io { path, cause: error.into() });
                }
            },
        };
        if has_audio_extension(&path) || is_npy(&path) {
            let relative = path.strip_prefix(directory).unwrap_or(&path);
            let names = relative.iter().map(|name| name.to_string_lossy().into_owned()).collect();
            files.push(CorpusFile { path, names });
        }
    }
    Ok(files)
}

/// The speaker's level in a path that ends `SPEAKER/CHAPTER/SPEAKER-CHAPTER-…`.
fn find_librispeech_level(names: &[String]) -> Option<usize> {
    let [.., speaker, chapter, file] = names else { return None };
    file.starts_with(&format!("{speaker}-{chapter}-")).then(|| names.len() - 3)
}

/// The sexes in LibriSpeech's `SPEAKERS.TXT`, which is beside its subsets.
fn read_librispeech_sexes(directory: &Path) -> Result<HashMap<String, Sex>, Error> {
    let lists = ["SPEAKERS.TXT", "../SPEAKERS.TXT"].map(|name| directory.join(name));
    let Some(list) = lists.iter().find(|list| list.is_file()) else { return Ok(HashMap::new()) };
    let parse_line = |line: &str| {
        let (speaker, sex) = line.split('|').map(str::trim).next_tuple()?;
        Some((speaker.to_owned(), sex.parse().ok()?))
    };
    Ok(read_text(list)?.lines().filter_map(parse_line).collect())
}
