//! Finding tested speech that a system has been trained on.

use std::collections::{HashMap, HashSet};

use blake3::Hash;
use itertools::Itertools;
use voxver_corpus::Utterance;

use super::definition::Protocol;

/// Utterances by the content of their recordings, so that a copy under another name is found.
struct ContentIndex<'a, T>(HashMap<Hash, Vec<(T, &'a Utterance)>>);

impl<'a, T: Copy> ContentIndex<'a, T> {
    fn new(utterances: impl Iterator<Item = (T, &'a Utterance)>) -> Self {
        Self(utterances.into_group_map_by(|(_, utterance)| utterance.recording.content_digest()))
    }

    fn find_overlapping(&self, other: &Utterance) -> impl Iterator<Item = (T, &'a Utterance)> {
        let same_recording = self.0.get(&other.recording.content_digest()).into_iter().flatten();
        same_recording.copied().filter(move |(_, utterance)| {
            utterance.span.overlaps(other.span)
                && utterance.recording.shares_channel(&other.recording)
        })
    }
}

impl Protocol {
    /// Records which enrollments share audio with each test, and describes each leak: a trial with
    /// the same audio on both sides, or evaluation speech in the background.
    pub(crate) fn find_leaks(&mut self) -> Vec<String> {
        self.hash_recordings();
        let mut leaks = self.find_background_leaks();
        let samples = self.enrolled.iter().enumerate().flat_map(|(index, enrolled)| {
            enrolled.samples.iter().map(move |sample| (index, sample))
        });
        let samples = ContentIndex::new(samples);
        for test in &mut self.tests {
            for (enrolled, sample) in samples.find_overlapping(&test.utterance) {
                test.overlapping_enrollments.push(enrolled);
                let is_tried =
                    |&trial: &u32| self.trials[trial as usize].enrolled as usize == enrolled;
                if test.trials.iter().any(is_tried) {
                    let (test, sample, id) =
                        (&test.utterance.id, &sample.id, &self.enrolled[enrolled].id);
                    leaks.push(format!(
                        "test `{test}` shares audio with `{sample}`, which enrolls `{id}`"
                    ));
                }
            }
        }
        leaks
    }

    fn find_background_leaks(&self) -> Vec<String> {
        let names: HashSet<&String> = self.speakers.iter().map(|speaker| &speaker.name).collect();
        let (evaluated_utterances, other_utterances): (Vec<_>, Vec<_>) =
            self.background.iter().partition(|files| names.contains(&files[0].speaker));
        let speakers = (evaluated_utterances.iter())
            .map(|files| format!("speaker `{}` is in the background too", files[0].speaker));

        let background = ContentIndex::new(
            other_utterances.into_iter().flatten().map(|utterance| ((), utterance)),
        );
        let samples = self.enrolled.iter().flat_map(|enrolled| &enrolled.samples);
        let copies =
            samples.chain(self.tests.iter().map(|test| &test.utterance)).filter_map(|utterance| {
                let ((), copy) = background.find_overlapping(utterance).next()?;
                Some(format!(
                    "`{}` shares audio with `{}` in the background",
                    utterance.id, copy.id
                ))
            });
        speakers.chain(copies).collect()
    }
}
