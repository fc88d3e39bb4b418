//! A protocol whose enrollments and tests are given, perhaps with a list of trials.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use unicode_normalization::UnicodeNormalization;
use voxver::eval::{PairList, SIDE_B_SUFFIX, TrialLayout, TrialList};
use voxver_corpus::{Channel, ChannelCache, Utterance, UtteranceIndex, group_by_speaker, kaldi};

use super::definition::{Enrollment, Protocol, Trial};
use crate::error::Error;
use crate::text;
use crate::union_find::find_representatives;

/// A trial list, with each id once.
pub(crate) struct IndexedTrialList {
    path: PathBuf,
    /// Each id, with the line on which it first appears.
    enrolled: IndexMap<String, usize>,
    tests: IndexMap<String, usize>,
    trials: Vec<Trial>,
    /// Whether the test ids stand for sides of calls, as under NIST's `side` column.
    has_sides: bool,
}

impl IndexedTrialList {
    pub(super) fn read_labelled(path: &Path, layout: Option<TrialLayout>) -> Result<Self, Error> {
        let list = text::parse(path, |file| TrialList::read(file, layout))?;
        Ok(Self::new(
            path,
            list.has_sides(),
            list.iter().map(|entry| (entry.enrolled, entry.test, entry.target, entry.line)),
        ))
    }

    /// A list to score and not to evaluate. Any labels are ignored.
    pub(crate) fn read_pairs(path: &Path, layout: Option<TrialLayout>) -> Result<Self, Error> {
        let list = text::parse(path, |file| PairList::read(file, layout))?;
        Ok(Self::new(
            path,
            list.has_sides(),
            list.iter().map(|pair| (pair.enrolled, pair.test, false, pair.line)),
        ))
    }

    /// Enrolls the data's other speakers too, if the list names speakers and not files. A score that
    /// is normalised against all enrolled speakers must not depend on which other trials are asked
    /// for.
    pub(crate) fn add_other_speakers(&mut self, enroll: &[Utterance]) {
        let speakers: IndexSet<_> =
            enroll.iter().map(|utterance| kaldi::escape_id(&utterance.speaker)).collect();
        let listed: HashSet<String> = self.enrolled.keys().map(|id| id.nfc().collect()).collect();
        if listed.iter().all(|id| speakers.contains(id.as_str())) {
            let other_speakers = speakers.into_iter().filter(|name| !listed.contains(&**name));
            self.enrolled.extend(other_speakers.map(|name| (name.into_owned(), 0)));
        }
    }

    fn new<'a>(
        path: &Path,
        has_sides: bool,
        rows: impl Iterator<Item = (&'a str, &'a str, bool, usize)>,
    ) -> Self {
        let (mut enrolled, mut tests) = (IndexMap::new(), IndexMap::new());
        let intern_id = |ids: &mut IndexMap<String, usize>, id: &str, line: usize| {
            ids.get_index_of(id).unwrap_or_else(|| ids.insert_full(id.to_owned(), line).0) as u32
        };
        let create_trial = |(enrolled_id, test_id, target, line)| Trial {
            enrolled: intern_id(&mut enrolled, enrolled_id, line),
            test: intern_id(&mut tests, test_id, line),
            target,
        };
        let trials = rows.map(create_trial).collect();
        Self { path: path.to_owned(), enrolled, tests, trials, has_sides }
    }

    /// The utterance that the test id on `line` stands for, under that id, if the data has it.
    fn find_test(
        &self,
        id: &str,
        line: usize,
        index: &UtteranceIndex<'_>,
        cache: &mut ChannelCache,
    ) -> Result<Option<Utterance>, Error> {
        let (segment, side) = match id.strip_suffix(SIDE_B_SUFFIX) {
            _ if !self.has_sides => (id, None),
            Some(segment) => (segment, Some(1)),
            None => (id, Some(0)),
        };
        // Data that lists side b under the trial's own id needs no channel selected.
        let (matched_utterance, side) = match index.get(id) {
            Some(utterance) if segment != id => (Some(utterance), None),
            _ => (index.get(segment), side),
        };
        let Some(utterance) = matched_utterance else { return Ok(None) };
        let mut test = Utterance { id: id.to_owned(), ..utterance.clone() };
        let Some(side) = side else { return Ok(Some(test)) };
        let listed = test.recording.channel.filter(|channel| channel.index != side);
        if let Some(Channel { index, .. }) = listed.filter(|_| !test.recording.is_mono()) {
            let problem = format!(
                "the `side` column selects channel {side} of `{segment}`, but the data or the \
                 `channel` setting selects channel {index}"
            );
            return Err(Error::at_line(&self.path, line, problem));
        }
        test.recording = cache.select(&test.recording, Channel::required(side));
        Ok(Some(test))
    }

    /// The enrollment and the test of each target trial.
    fn list_target_trials(&self) -> impl Iterator<Item = (usize, usize)> {
        let targets = self.trials.iter().filter(|trial| trial.target);
        targets.map(|trial| (trial.enrolled as usize, trial.test as usize))
    }

    /// Rejects target trials between two of the enrollment data's speakers, which show that the
    /// labels are inverted or the speakers misread.
    fn check_targets(
        &self,
        speakers: &HashSet<&str>,
        enrollments: &[Enrollment],
        tests: &[Utterance],
    ) -> Result<(), Error> {
        let mut contradictions = self.list_target_trials().filter(|&(enrolled, test)| {
            let (claimed_speaker, test_speaker) =
                (&*enrollments[enrolled].1, &*tests[test].speaker);
            claimed_speaker != test_speaker
                && speakers.contains(claimed_speaker)
                && speakers.contains(test_speaker)
        });
        let Some((enrolled, test)) = contradictions.next() else { return Ok(()) };
        let ((id, claimed_speaker, _), test) = (&enrollments[enrolled], &tests[test]);
        let problem = format!(
            "`{id} {}` is labelled target, but the data says that its speakers are `{claimed_speaker}` and \
             `{}` ({} such trials in total)",
            test.id,
            test.speaker,
            1 + contradictions.count()
        );
        Err(Error::in_file(&self.path, problem))
    }

    /// Gives one speaker name to each group of ids that target trials connect, since the labels
    /// identify speakers even where the data does not.
    fn merge_speakers(&self, enrollments: &mut [Enrollment], tests: &mut [Utterance]) {
        let mut names = IndexSet::new();
        let enrolled_nodes: Vec<usize> = enrollments
            .iter()
            .map(|(_, speaker, _)| names.insert_full(speaker.clone()).0)
            .collect();
        // Tests under a name that no enrolled speaker has may only share a directory, so each is
        // its own node.
        let test_nodes: Vec<usize> = (names.len()..)
            .zip(&*tests)
            .map(|(separate_node, test)| names.get_index_of(&test.speaker).unwrap_or(separate_node))
            .collect();
        let edges = self
            .list_target_trials()
            .map(|(enrolled, test)| (enrolled_nodes[enrolled], test_nodes[test]));
        let representatives = find_representatives(names.len() + tests.len(), edges);

        let enrolled = enrollments.iter_mut().map(|(_, speaker, _)| speaker).zip(enrolled_nodes);
        for (speaker, id) in
            enrolled.chain(tests.iter_mut().map(|entry| &mut entry.speaker).zip(test_nodes))
        {
            if let Some(name) = names.get_index(representatives[id]) {
                speaker.clone_from(name);
            }
        }
    }
}

impl Protocol {
    /// A list's enrolled side names a speaker or a single utterance. Without a list, every speaker
    /// is paired with every test.
    pub(crate) fn from_sets(
        enroll: &[Utterance],
        test: &[Utterance],
        list: Option<&IndexedTrialList>,
    ) -> Result<Self, Error> {
        let speakers = group_by_speaker(enroll.to_vec());
        let Some(list) = list else {
            let to_enrollment = |samples: Vec<Utterance>| {
                (samples[0].speaker.clone(), samples[0].speaker.clone(), samples)
            };
            let mut protocol =
                Self::new(speakers.into_iter().map(to_enrollment).collect(), test.to_vec());
            protocol.pair_all()?;
            return Ok(protocol);
        };

        let speakers: HashMap<_, _> = speakers
            .iter()
            .map(|samples| (kaldi::escape_id(&samples[0].speaker), samples))
            .collect();
        let named_speakers = enroll
            .iter()
            .filter(|utterance| utterance.names_speaker())
            .map(|utterance| &*utterance.speaker)
            .collect();
        let (enroll, test) = (UtteranceIndex::new(enroll), UtteranceIndex::new(test));
        let mut unknown_ids = Vec::new();
        let mut enrollments = Vec::new();
        for (id, line) in &list.enrolled {
            let speaker_samples =
                speakers.get(&*id.nfc().collect::<String>()).map(|&samples| samples.clone());
            match speaker_samples.or_else(|| Some(vec![enroll.get(id)?.clone()])) {
                Some(samples) => {
                    enrollments.push((id.clone(), samples[0].speaker.clone(), samples));
                }
                None => unknown_ids.push(format!("line {line}: enrolled `{id}`")),
            }
        }
        let (mut tests, mut cache) = (Vec::new(), ChannelCache::default());
        for (id, line) in &list.tests {
            match list.find_test(id, *line, &test, &mut cache)? {
                Some(utterance) => tests.push(utterance),
                None => unknown_ids.push(format!("line {line}: test `{id}`")),
            }
        }
        if !unknown_ids.is_empty() {
            return Err(Error::UnknownIds { list: list.path.clone(), ids: unknown_ids });
        }
        list.check_targets(&named_speakers, &enrollments, &tests)?;
        list.merge_speakers(&mut enrollments, &mut tests);
        let mut protocol = Self::new(enrollments, tests);
        protocol.set_trials(list.trials.clone());
        Ok(protocol)
    }
}
