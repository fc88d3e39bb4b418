//! Detecting the depth of the speakers' directories in a corpus.

use itertools::Itertools;

/// Words that name a corpus subset or a session, and not a speaker. `dr` is TIMIT's dialect region.
const SUBSET_WORDS: &str = "train training dev development val valid validation test testing eval \
    evaluation enrol enroll enrolment enrollment dr day session sess";
/// These count only as a whole name, since `female_01` is a speaker.
const SEX_NAMES: &str = "f m female male females males women men";
/// A shorter name occurs in file names by chance.
const MIN_DISTINCTIVE_NAME_LEN: usize = 3;

/// The first level with several directories, which skips wrappers such as VoxCeleb's `wav/`. If
/// there is none, the top level is the one speaker's. Each path is a list of components.
///
/// Wrong speakers still give plausible error rates, so any sign that the level is wrong is an
/// error.
pub(crate) fn detect_speaker_level(paths: &[&[String]]) -> Result<usize, String> {
    let list_directories =
        |level: usize| paths.iter().filter_map(move |path| get_directory(path, level));
    let mut levels = (0..).take_while(|&level| list_directories(level).next().is_some());
    let Some(level) = levels.find(|&level| !list_directories(level).all_equal()) else {
        return Ok(0);
    };

    let names = list_directories(level).unique().collect_vec();
    let are_subsets = 2 * names.iter().filter(|name| is_subset_name(name)).count() > names.len();
    let depth = paths.iter().map(|path| path.len()).max().unwrap_or(0);
    let is_in_file_names =
        |level: usize| paths.iter().all(|path| file_name_contains_directory(path, level));
    if !are_subsets && (is_in_file_names(level) || !(level + 1..depth).any(is_in_file_names)) {
        return Ok(level);
    }
    let example = paths.iter().find(|path| path.len() == depth).map_or(&[][..], |path| path);
    let mut choices = (1..depth).zip(example).map(|(depth, name)| format!("{depth} for `{name}`"));
    Err(format!(
        "the directories `{}` do not appear to be speaker directories; give the parent of the speakers' directories, \
         or a manifest, or set `data.speaker_depth` or `--speaker-depth`: {}",
        names.iter().take(3).format("`, `"),
        choices.join(", "),
    ))
}

fn get_directory(path: &[String], level: usize) -> Option<&str> {
    path.split_last()?.1.get(level).map(String::as_str)
}

fn is_subset_name(name: &str) -> bool {
    let name = name.to_lowercase();
    let mut words = name.split(|letter: char| !letter.is_alphabetic());
    SEX_NAMES.split(' ').contains(&&*name)
        || words.any(|word| SUBSET_WORDS.split(' ').contains(&word))
}

/// Whether the file's name repeats that of its directory at `level`, as it often does its
/// speaker's.
fn file_name_contains_directory(path: &[String], level: usize) -> bool {
    let is_distinctive =
        |name: &&str| name.len() >= MIN_DISTINCTIVE_NAME_LEN && !is_subset_name(name);
    get_directory(path, level)
        .filter(is_distinctive)
        .zip(path.last())
        .is_some_and(|(name, file)| file.contains(name))
}
