//! Writing a protocol and its scores in Kaldi's layouts.

use std::io::{self, Write};
use std::path::Path;

use itertools::Itertools;
use voxver_corpus::Utterance;
use voxver_corpus::kaldi::{assign_sortable_ids, escape_id, format_data_directory};

use super::definition::{Protocol, Trial};
use crate::error::Error;
use crate::text;
use crate::text::format_label;

impl Protocol {
    /// Renames utterances whose ids Kaldi would reject. It precedes scoring, so that the score
    /// files, the trial list and the data directories of a run all have the same ids.
    pub(super) fn assign_kaldi_ids(&mut self) {
        assign_sortable_ids(
            self.enrolled.iter_mut().flat_map(|enrolled| &mut enrolled.samples).collect(),
        );
        assign_sortable_ids(self.tests.iter_mut().map(|test| &mut test.utterance).collect());
    }

    /// Writes `enroll/`, `test/` and `trials`.
    pub(crate) fn write(&self, directory: &Path) -> Result<(), Error> {
        let samples = self.enrolled.iter().flat_map(|enrolled| &enrolled.samples);
        write_data_directory(&directory.join("enroll"), &samples.collect_vec())?;
        let tests = self.tests.iter().map(|test| &test.utterance);
        write_data_directory(&directory.join("test"), &tests.collect_vec())?;
        text::write_staged(&directory.join("trials"), |file| {
            self.trials
                .iter()
                .try_for_each(|&trial| self.write_trial(file, trial, &[format_label(trial.target)]))
        })
    }

    /// Writes lines of `enrolled test score` for the trials given by index, and adds each one's
    /// label, as WeSpeaker does, if they are `is_labelled`.
    pub(crate) fn write_scores(
        &self,
        out: &mut dyn Write,
        scores: impl Iterator<Item = (usize, f64)>,
        is_labelled: bool,
    ) -> io::Result<()> {
        let mut digits = zmij::Buffer::new();
        for (trial, score) in scores {
            let trial = self.trials[trial];
            let fields = [text::format_score(&mut digits, score), format_label(trial.target)];
            self.write_trial(out, trial, if is_labelled { &fields } else { &fields[..1] })?;
        }
        Ok(())
    }

    fn write_trial(
        &self,
        out: &mut dyn Write,
        trial: Trial,
        trailing_fields: &[&str],
    ) -> io::Result<()> {
        let (enrolled, test) = self.get_ids(trial);
        writeln!(
            out,
            "{} {} {}",
            escape_id(enrolled),
            escape_id(test),
            trailing_fields.iter().format(" ")
        )
    }
}

fn write_data_directory(directory: &Path, utterances: &[&Utterance]) -> Result<(), Error> {
    format_data_directory(utterances).into_iter().try_for_each(|(name, contents)| {
        text::write_staged(&directory.join(name), |file| file.write_all(contents.as_bytes()))
    })
}
