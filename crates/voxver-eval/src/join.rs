//! Joins scores to the trials of a list, by key.

use std::cell::OnceCell;

use crate::index::HashIndex;
use crate::lines::LineReader;
use crate::pairs::Key;
use crate::record::Record;
use crate::{Error, Mismatch, Pair, ScoreLayout, TrialList};

/// The number of lines looked up together. Each lookup misses the cache, and in a tight loop the
/// processor overlaps the misses.
const BATCH_SIZE: usize = 1024;

/// A line of the score file, apart from its ids.
#[derive(Clone, Copy)]
struct Entry {
    line: u32,
    target: Option<bool>,
    score: f64,
}

/// The scores found so far for a list's trials, and what did not match.
pub(crate) struct Join<'a> {
    list: &'a TrialList,
    /// Each key's trial. Files in the list's own order never need it.
    index: OnceCell<HashIndex>,
    scores: Vec<f64>,
    /// The line that gave each trial its score, or 0.
    lines: Vec<u32>,
    unlisted: Option<Mismatch>,
    relabelled: Option<Mismatch>,
    /// The duplicates, with the line that the first one repeats.
    repeated: Option<(Mismatch, usize)>,
}

impl<'a> Join<'a> {
    pub(crate) fn new(list: &'a TrialList) -> Self {
        let trial_count = list.targets.len();
        Self {
            list,
            index: OnceCell::new(),
            scores: vec![0.0; trial_count],
            lines: vec![0; trial_count],
            unlisted: None,
            relabelled: None,
            repeated: None,
        }
    }

    pub(crate) fn is_listed(&self, pair: Pair<'_>) -> bool {
        self.list.pairs.find_key(pair).is_some_and(|key| self.find_trial(key).is_some())
    }

    /// The score of each trial, in the list's order.
    pub(crate) fn read(
        mut self,
        text: LineReader<'_>,
        layout: ScoreLayout,
    ) -> Result<Vec<f64>, Error> {
        let pairs = &self.list.pairs;
        let mut pending_entries = Vec::with_capacity(BATCH_SIZE);
        // The next trial, while the file follows the list's order.
        let mut next_in_order = Some(0);
        layout.read_records(text, |Record { pair, target, score, .. }| {
            let Some(pair) = pair else { return Err(Error::NoIds { layout }) };
            let entry = Entry { line: pair.line as u32, target, score };
            if let Some(trial) = next_in_order.take().filter(|&trial| trial < pairs.keys().len())
                && (Pair { line: pair.line, ..pairs.get(trial) }) == pair
            {
                self.assign_score(trial, entry);
                next_in_order = Some(trial + 1);
            } else if let Some(key) = pairs.find_key(pair) {
                pending_entries.push((key, entry));
                if pending_entries.len() == BATCH_SIZE {
                    self.resolve_pending(&mut pending_entries);
                }
            } else {
                record_mismatch(&mut self.unlisted, pair);
            }
            Ok(())
        })?;
        self.resolve_pending(&mut pending_entries);
        self.finish()
    }

    #[inline]
    fn find_trial(&self, key: Key) -> Option<u32> {
        let keys = self.list.pairs.keys();
        let get_key = |trial: u32| keys[trial as usize];
        self.index
            .get_or_init(|| HashIndex::new(keys.len(), keys.len(), get_key))
            .find(key, get_key)
    }

    fn resolve_pending(&mut self, pending_entries: &mut Vec<(Key, Entry)>) {
        let trials: Vec<_> = pending_entries.iter().map(|&(key, _)| self.find_trial(key)).collect();
        for ((key, entry), trial) in pending_entries.drain(..).zip(trials) {
            match trial {
                Some(trial) => self.assign_score(trial as usize, entry),
                None => {
                    record_mismatch(
                        &mut self.unlisted,
                        self.list.pairs.decode_key(key, entry.line),
                    );
                }
            }
        }
    }

    #[inline]
    fn assign_score(&mut self, trial: usize, Entry { line, target, score }: Entry) {
        let get_pair = || Pair { line: line as usize, ..self.list.pairs.get(trial) };
        if target.is_some_and(|target| target != self.list.targets[trial]) {
            record_mismatch(&mut self.relabelled, get_pair());
        }
        match self.lines[trial] {
            0 => (self.lines[trial], self.scores[trial]) = (line, score),
            original => {
                let create_first_duplicate = || (Mismatch::new(0, get_pair()), original as usize);
                self.repeated.get_or_insert_with(create_first_duplicate).0.count += 1;
            }
        }
    }

    fn finish(self) -> Result<Vec<f64>, Error> {
        if let Some((duplicates, original)) = self.repeated {
            return Err(Error::duplicates(duplicates, original));
        }
        let mut unscored_mismatch = None;
        for (trial, _) in self.lines.iter().enumerate().filter(|&(_, &line)| line == 0) {
            record_mismatch(&mut unscored_mismatch, self.list.pairs.get(trial));
        }
        match [unscored_mismatch, self.unlisted, self.relabelled].map(|kind| kind.map(Box::new)) {
            [None, None, None] => Ok(self.scores),
            [unscored_mismatch, unlisted, relabelled] => {
                Err(Error::Join { unscored: unscored_mismatch, unlisted, relabelled })
            }
        }
    }
}

/// Counts `pair`, and keeps it as the example if it is the earliest.
fn record_mismatch(mismatch: &mut Option<Mismatch>, pair: Pair<'_>) {
    match mismatch {
        Some(earlier) if earlier.line < pair.line => earlier.count += 1,
        Some(later) => *later = Mismatch::new(later.count + 1, pair),
        None => *mismatch = Some(Mismatch::new(1, pair)),
    }
}
