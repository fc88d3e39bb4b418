//! The `[data]` section.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use voxver::System;
use voxver::settings::InvalidSetting;
use voxver_corpus::{Content, ReadOptions, Simulation, SyntheticCorpus, Utterance, kaldi};

use crate::error::Error;
use crate::random::create_rng;

/// Where the speech comes from: `corpus`, `enroll` with `test`, `synthetic` or `simulation`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Data {
    /// A directory with a directory per speaker, a Kaldi data directory or text archive, a CSV
    /// manifest or one audio file.
    pub(crate) corpus: Option<PathBuf>,
    /// A second corpus, whose speakers join those of `corpus`.
    pub(crate) plus: Option<PathBuf>,
    /// Speech whose speakers are excluded from `corpus`, such as what a model was trained on.
    pub(crate) except: Option<PathBuf>,
    /// 1 or 2: keep every second speaker of `corpus`, from this one, in order of name.
    pub(crate) half: Option<usize>,
    /// The speech to enroll, in any form that `corpus` takes.
    pub(crate) enroll: Option<PathBuf>,
    /// The speech to test, in any form that `corpus` takes.
    pub(crate) test: Option<PathBuf>,
    /// Background speakers for training, none of whom is enrolled or tested.
    pub(crate) background: Option<PathBuf>,
    /// Where relative audio paths start. Unset, at the config's directory for a `wav.scp`, and at a
    /// manifest's own directory.
    pub(crate) root: Option<PathBuf>,
    /// The depth of the speakers' directories in a corpus, from 1. Unset, at the first level
    /// that has several, or where LibriSpeech's file names say.
    pub(crate) speaker_depth: Option<NonZeroUsize>,
    /// The channel to read of each recording that has several, counted from 0, where the list gives
    /// none. Unset, the loudest, if all hold the same sound.
    pub(crate) channel: Option<usize>,
    /// The audio track to read of each file that has several, counted from 0. Unset, the file's
    /// default, unless that is silent.
    pub(crate) track: Option<usize>,
    /// Subdirectories of a corpus to read before the others, in this order.
    pub(crate) first: Vec<String>,
    /// Built-in synthetic voices.
    pub(crate) synthetic: Option<SyntheticCorpus>,
    /// Fakotakis, Dermatas and Kokkinakis's simulated formant vectors.
    pub(crate) simulation: Option<Simulation>,
}

impl Data {
    pub(crate) fn check(&self) -> Result<(), InvalidSetting> {
        let is_paired = self.enroll.is_some() == self.test.is_some();
        InvalidSetting::ensure(is_paired, "data", "`enroll` and `test` must be given together")?;
        let sources = [
            self.corpus.is_some(),
            self.enroll.is_some(),
            self.synthetic.is_some(),
            self.simulation.is_some(),
        ];
        let problem = "give one of `corpus`, `enroll` with `test`, `synthetic` and `simulation`";
        InvalidSetting::ensure(
            sources.iter().filter(|&&is_set| is_set).count() == 1,
            "data",
            problem,
        )?;
        for (key, path) in
            self.list_paths().chain(self.root.as_deref().map(|root| ("data.root", root)))
        {
            InvalidSetting::ensure(
                path.exists(),
                key,
                format!("{} does not exist", path.display()),
            )?;
        }
        let has_selection = self.plus.is_some() || self.except.is_some() || self.half.is_some();
        let problem = "`plus`, `except` and `half` need a `corpus`";
        InvalidSetting::ensure(!has_selection || self.corpus.is_some(), "data", problem)?;
        InvalidSetting::ensure(
            matches!(self.half, None | Some(1 | 2)),
            "data.half",
            format!("is {}, but must be 1 or 2", self.half.unwrap_or_default()),
        )?;
        let has_directory = self.list_paths().any(|(_, path)| is_plain_directory(path));
        let problem =
            "applies only to a directory with a subdirectory per speaker, and the data has none";
        InvalidSetting::ensure(
            self.speaker_depth.is_none() || has_directory,
            "data.speaker_depth",
            problem,
        )?;
        let synthetic = self.synthetic.as_ref().map_or(Ok(()), SyntheticCorpus::check);
        synthetic.map_err(|error| to_invalid_setting("data.synthetic", error))?;
        let simulation = self.simulation.as_ref().map_or(Ok(()), Simulation::check);
        simulation.map_err(|error| to_invalid_setting("data.simulation", error))
    }

    pub(crate) fn list_paths(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        let paths = [
            ("data.corpus", &self.corpus),
            ("data.plus", &self.plus),
            ("data.except", &self.except),
            ("data.enroll", &self.enroll),
            ("data.test", &self.test),
            ("data.background", &self.background),
        ];
        paths.into_iter().filter_map(|(key, path)| Some((key, path.as_deref()?)))
    }

    /// Kaldi starts relative paths at the working directory, which would tie a config to one.
    pub(crate) fn set_default_kaldi_root(&mut self, directory: &Path) {
        if self.root.is_none() && self.list_paths().any(|(_, path)| kaldi::is_data_directory(path))
        {
            self.root = Some(directory.to_owned());
        }
    }

    /// Whether giving it a `root` would move where a manifest's paths start.
    pub(crate) fn uses_manifest_root(&self) -> bool {
        self.root.is_none() && self.list_paths().any(|(_, path)| path.is_file())
    }

    /// The utterances at one of the data's paths. There is at least one.
    pub(crate) fn read(
        &self,
        path: &Path,
        preferred_content: Content,
    ) -> Result<Vec<Utterance>, Error> {
        let Self { speaker_depth, channel, track, .. } = *self;
        let (root, first_directories) = (self.root.clone(), self.first.clone());
        let options = ReadOptions { root, speaker_depth, channel, track, first_directories };
        Ok(options.read(path, preferred_content)?)
    }

    /// The utterances of `corpus`, `synthetic` or `simulation`.
    pub(crate) fn read_pool(
        &self,
        seed: u64,
        preferred_content: Content,
    ) -> Result<Vec<Utterance>, Error> {
        let create_speaker_rng = |speaker: &str| create_rng(seed, speaker);
        match self {
            Self { corpus: Some(path), .. } => {
                self.select_speakers(self.read(path, preferred_content)?, preferred_content)
            }
            Self { synthetic: Some(synthetic), .. } => Ok(synthetic.generate(create_speaker_rng)),
            Self { simulation: Some(simulation), .. } => {
                Ok(simulation.generate(create_speaker_rng))
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Applies `plus`, `except` and `half`.
    fn select_speakers(
        &self,
        mut utterances: Vec<Utterance>,
        preferred_content: Content,
    ) -> Result<Vec<Utterance>, Error> {
        let read_optional_path = |path: Option<&Path>| {
            path.map_or(Ok(vec![]), |path| self.read(path, preferred_content))
        };
        let collect_speakers = |utterances: &[Utterance]| -> BTreeSet<String> {
            utterances.iter().map(|utterance| utterance.speaker.clone()).collect()
        };
        utterances.extend(read_optional_path(self.plus.as_deref())?);
        let remaining_speakers = &collect_speakers(&utterances)
            - &collect_speakers(&read_optional_path(self.except.as_deref())?);
        let (first, step) = self.half.map_or((0, 1), |half| (half - 1, 2));
        let selected_speakers: BTreeSet<String> =
            remaining_speakers.into_iter().skip(first).step_by(step).collect();
        utterances.retain(|utterance| selected_speakers.contains(&utterance.speaker));
        Ok(utterances)
    }

    /// What the data is, for a table's notes.
    pub(crate) fn describe(&self) -> String {
        if self.synthetic.is_some() {
            return "Synthetic voices, not real speech".to_owned();
        }
        if self.simulation.is_some() {
            return "Simulated formant vectors, not real speech".to_owned();
        }
        let evaluation_paths =
            [&self.corpus, &self.plus, &self.enroll, &self.test].into_iter().flatten();
        let mut names =
            evaluation_paths.map(|path| path.file_name().unwrap_or_default().to_string_lossy());
        format!("Recordings from {}", names.join(" and "))
    }
}

fn is_plain_directory(path: &Path) -> bool {
    path.is_dir() && !kaldi::is_data_directory(path)
}

fn to_invalid_setting(section: &str, error: voxver_corpus::Error) -> InvalidSetting {
    match error {
        voxver_corpus::Error::Setting { key, problem } => {
            InvalidSetting::new([section].into_iter().chain(key).join("."), problem)
        }
        other => InvalidSetting::new(section, other),
    }
}

/// A vector system reads audio too, but prefers precomputed vectors, which no other system can use.
pub(crate) fn get_preferred_content(system: &System) -> Content {
    if system.takes_vectors() { Content::Vectors } else { Content::Audio }
}
