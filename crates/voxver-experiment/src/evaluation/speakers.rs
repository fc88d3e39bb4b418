//! The speaker on each side of a trial.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use itertools::{Itertools, chain};
use voxver::eval::{Pair, SpeakerTrial};
use voxver_corpus::{Sex, kaldi};

use super::files::SystemScores;
use crate::error::Error;
use crate::speaker::Speaker;
use crate::text;
use crate::union_find::find_representatives;

const ID_PURPOSE: &str = "identify the speakers";

/// Where speakers and their sexes are found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Speakers {
    /// The source of the speaker labels.
    pub source: SpeakerSource,
    /// Lists of `speaker m|f`, besides those in Kaldi data directories.
    pub spk2gender: Vec<PathBuf>,
}

/// The source of the recordings' speaker labels.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum SpeakerSource {
    /// The score file itself, which must have bob's four columns.
    #[default]
    Columns,
    /// Lists of `utterance speaker`, or Kaldi data directories. An enrolled id may be either.
    Lists(Vec<PathBuf>),
    /// The first directory in which the ids' paths differ, as in VoxCeleb.
    Paths,
    /// The target trials: ids that they link are one speaker.
    Targets,
}

/// The speakers, and each trial's two.
pub(super) struct TrialSpeakers {
    pub(super) speakers: Vec<Speaker>,
    pub(super) trials: Vec<SpeakerTrial>,
}

impl Speakers {
    pub(super) fn list_paths(&self) -> impl Iterator<Item = &PathBuf> {
        chain(self.lists(), &self.spk2gender)
    }

    fn lists(&self) -> &[PathBuf] {
        if let SpeakerSource::Lists(paths) = &self.source { paths } else { &[] }
    }

    pub(super) fn resolve(
        &self,
        systems: &SystemScores<'_>,
        notes: &mut Vec<String>,
    ) -> Result<TrialSpeakers, Error> {
        let (mut trial_speakers, origin) = match &self.source {
            SpeakerSource::Columns => (resolve_from_columns(systems)?, "the first two columns"),
            SpeakerSource::Lists(paths) => (resolve_from_lists(systems, paths)?, "utt2spk"),
            SpeakerSource::Paths => (resolve_from_paths(systems)?, "the directories in the ids"),
            SpeakerSource::Targets => (
                resolve_from_targets(systems)?,
                "the target trials, so ids that none links count as different speakers",
            ),
        };
        self.check_labels(&trial_speakers, systems)?;
        notes.push(format!("{} speakers, from {origin}.", trial_speakers.speakers.len()));

        let sexes = self.read_sexes()?;
        trial_speakers
            .speakers
            .iter_mut()
            .for_each(|speaker| speaker.sex = sexes.get(&speaker.name).copied());
        let unknown_ids =
            trial_speakers.speakers.iter().filter(|speaker| speaker.sex.is_none()).collect_vec();
        if let Some(first) = unknown_ids.first().filter(|_| !sexes.is_empty()) {
            let (count, name) = (unknown_ids.len(), &first.name);
            notes.push(format!("{count} of them, such as `{name}`, are in no spk2gender list."));
        }
        Ok(trial_speakers)
    }

    fn read_sexes(&self) -> Result<IndexMap<String, Sex>, Error> {
        let directory_sex_lists = self.lists().iter().map(|directory| directory.join("spk2gender"));
        merge_lists(
            chain(self.spk2gender.clone(), directory_sex_lists.filter(|list| list.is_file())),
            |path| Ok(kaldi::read_spk2gender(path)?),
        )
    }

    /// Checks the speakers against the labels, which detects a wrong list or misparsed ids.
    fn check_labels(
        &self,
        trial_speakers: &TrialSpeakers,
        systems: &SystemScores<'_>,
    ) -> Result<(), Error> {
        // A list may know of the right speaker who says the wrong phrase, which is a non-target.
        let is_listed = !self.lists().is_empty();
        let is_contradictory = |trial: &SpeakerTrial| match trial.enrolled == trial.test {
            true => !trial.target && !is_listed,
            false => trial.target,
        };
        let trials = systems.list_pairs(ID_PURPOSE)?.zip(&trial_speakers.trials);
        let mut contradictions = trials.filter(|(_, trial)| is_contradictory(trial));
        let Some(((pair, _), trial)) = contradictions.next() else { return Ok(()) };
        let [enrolled, test] =
            [trial.enrolled, trial.test].map(|index| &trial_speakers.speakers[index].name);
        let problem = format!(
            "`{} {}` is labelled {}, but its speakers resolve to `{enrolled}` and `{test}` \
             ({} such trials in total); give the true speakers with --utt2spk",
            pair.enrolled,
            pair.test,
            text::format_label(trial.target),
            1 + contradictions.count()
        );
        Err(systems.files.create_trial_error(pair, problem))
    }
}

impl TrialSpeakers {
    /// From the names of each trial's enrolled and test speaker, and its label.
    fn from_names<'a>(
        trials: impl Iterator<Item = Result<([&'a str; 2], bool), Error>>,
    ) -> Result<Self, Error> {
        let mut names = IndexSet::new();
        let trials = trials.map_ok(|(sides, target)| {
            let [enrolled, test] = sides.map(|name| names.insert_full(name).0);
            SpeakerTrial { enrolled, test, target }
        });
        let trials = trials.collect::<Result<_, _>>()?;
        Ok(Self { speakers: names.into_iter().map(create_speaker).collect(), trials })
    }
}

fn create_speaker(name: &str) -> Speaker {
    Speaker { name: name.to_owned(), sex: None }
}

fn resolve_from_columns(systems: &SystemScores<'_>) -> Result<TrialSpeakers, Error> {
    let create_error = || {
        systems.files.create_error(
            "speaker labels are missing; give --utt2spk, `--speakers paths` or `--speakers targets`, \
             or bob's four columns without a trial list",
        )
    };
    let trials = systems.list_pairs(ID_PURPOSE)?;
    TrialSpeakers::from_names(trials.map(|(pair, trial)| {
        Ok(([pair.enrolled, trial.speaker.ok_or_else(create_error)?], trial.target))
    }))
}

fn resolve_from_lists(
    systems: &SystemScores<'_>,
    paths: &[PathBuf],
) -> Result<TrialSpeakers, Error> {
    let read_speakers = |path: &Path| match path.is_dir() {
        true => kaldi::read_directory_speakers(path)?
            .map(Some)
            .ok_or_else(|| Error::in_file(path, "the directory has no utt2spk or spk2utt")),
        false => Ok(kaldi::read_utt2spk(path)?),
    };
    let speakers = merge_lists(paths.iter().cloned(), read_speakers)?;
    let names: HashSet<&str> = speakers.values().map(String::as_str).collect();
    TrialSpeakers::from_names(systems.list_pairs(ID_PURPOSE)?.map(|(pair, trial)| {
        let find_speaker = |id: &str| {
            let describe_unlisted =
                || format!("`{id}` is in no --utt2spk list; give one for each side");
            let speaker = speakers.get(id).map(String::as_str);
            speaker.ok_or_else(|| systems.files.create_trial_error(pair, describe_unlisted()))
        };
        let is_speaker = names.contains(pair.enrolled);
        let enrolled = if is_speaker { pair.enrolled } else { find_speaker(pair.enrolled)? };
        Ok(([enrolled, find_speaker(pair.test)?], trial.target))
    }))
}

fn resolve_from_paths(systems: &SystemScores<'_>) -> Result<TrialSpeakers, Error> {
    let trials = systems.list_pairs(ID_PURPOSE)?;
    let enrolled_root = measure_common_prefix(trials.clone().map(|(pair, _)| pair.enrolled));
    let test_root = measure_common_prefix(trials.clone().map(|(pair, _)| pair.test));
    TrialSpeakers::from_names(trials.map(|(pair @ Pair { enrolled, test, .. }, trial)| {
        // An enrolled id that is no path is the speaker's own name.
        let enrolled = get_first_directory(&enrolled[enrolled_root..]).unwrap_or(enrolled);
        let describe_flat_id =
            || format!("`{test}` is in no speaker's directory; give --utt2spk instead");
        let test = get_first_directory(&test[test_root..]);
        let test =
            test.ok_or_else(|| systems.files.create_trial_error(pair, describe_flat_id()))?;
        Ok(([enrolled, test], trial.target))
    }))
}

const SEPARATORS: [char; 2] = ['/', '\\'];

fn get_first_directory(path: &str) -> Option<&str> {
    path.split_once(SEPARATORS).map(|(directory, _)| directory)
}

/// The length of the directories that all paths start with. Each path keeps its last directory.
fn measure_common_prefix<'a>(paths: impl Iterator<Item = &'a str>) -> usize {
    let get_parent = |path: &'a str| {
        let end = path.strip_suffix(SEPARATORS).unwrap_or(path).rfind(SEPARATORS);
        &path[..end.map_or(0, |end| end + 1)]
    };
    let common_root =
        paths.map(|path| get_parent(get_parent(path))).reduce(|mut common_root, root| {
            while !root.starts_with(common_root) {
                common_root = get_parent(common_root);
            }
            common_root
        });
    common_root.map_or(0, str::len)
}

fn resolve_from_targets(systems: &SystemScores<'_>) -> Result<TrialSpeakers, Error> {
    let mut ids = IndexSet::new();
    let mut trials = Vec::new();
    for (Pair { enrolled, test, .. }, trial) in systems.list_pairs(ID_PURPOSE)? {
        // A name on both sides is one recording, but model 7 need not be recording 7.
        let is_number = test.bytes().all(|byte| byte.is_ascii_digit());
        let [enrolled, test] =
            [(enrolled, false), (test, is_number)].map(|id| ids.insert_full(id).0);
        trials.push(SpeakerTrial { enrolled, test, target: trial.target });
    }

    let edges =
        trials.iter().filter(|trial| trial.target).map(|trial| (trial.enrolled, trial.test));
    let mut roots = IndexSet::new();
    let representatives = find_representatives(ids.len(), edges).into_iter();
    let speakers = representatives.map(|id| roots.insert_full(id).0).collect_vec();
    for trial in &mut trials {
        (trial.enrolled, trial.test) = (speakers[trial.enrolled], speakers[trial.test]);
    }
    Ok(TrialSpeakers {
        speakers: roots.into_iter().map(|root| create_speaker(ids[root].0)).collect(),
        trials,
    })
}

/// Several Kaldi lists as one. They may repeat each other, but not disagree.
fn merge_lists<T: PartialEq>(
    paths: impl Iterator<Item = PathBuf>,
    read: impl Fn(&Path) -> Result<Option<IndexMap<String, T>>, Error>,
) -> Result<IndexMap<String, T>, Error> {
    let mut merged_entries = IndexMap::new();
    for path in paths {
        let list = read(&path)?.ok_or(ErrorKind::NotFound).map_err(Error::from_io(&path))?;
        if list.is_empty() {
            return Err(Error::in_file(&path, "the list is empty"));
        }
        for (key, value) in list {
            if merged_entries.get(&key).is_some_and(|previous_value| *previous_value != value) {
                return Err(Error::in_file(
                    &path,
                    format!("`{key}` has conflicting values in two lists"),
                ));
            }
            merged_entries.insert(key, value);
        }
    }
    Ok(merged_entries)
}
