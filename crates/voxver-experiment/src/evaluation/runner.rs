//! The steps of an evaluation: read, normalise, calibrate, choose a threshold, measure.

use itertools::chain;

use super::files::{ScoreFiles, SystemScores, get_display_path};
use super::options::Evaluation;
use super::summary::Summary;
use super::threshold::Threshold;
use super::{files, fusion};
use crate::error::Error;

impl Evaluation {
    /// Reads the files and measures.
    ///
    /// # Errors
    ///
    /// If the options do not fit together, or a file cannot be read or does not match the others.
    pub fn run(&self) -> Result<Summary, Error> {
        self.check()?;
        let mut notes = Vec::new();
        let mut scores = self.read(&self.scores, "--trials")?;
        let development = self.development.as_ref().map(|files| self.read(files, "--dev-trials"));
        let mut development = development.transpose()?;

        let sets = chain([&mut scores], &mut development);
        notes.extend(self.cohort.normalise(sets)?);
        let calibration = development.as_mut().filter(|_| self.calibrates()).map(|development| {
            fusion::calibrate(&mut scores, development, self.costs.p_target, &mut notes)
        });
        let calibration = calibration.transpose()?;
        let threshold = self.choose_threshold(development, &mut notes)?;

        let mut summary = Summary { calibration, notes, ..self.measure(&scores, threshold)? };
        summary.notes.extend(summary.counts.list_notes(self.skip_nan));
        summary.notes.extend(self.create_report_config(threshold).list_notes());
        if self.needs_speakers() {
            self.measure_speakers(&scores, &mut summary)?;
        }
        if let Some(path) = &self.out {
            files::write_scores(path, &scores.first)?;
        }
        Ok(summary)
    }

    fn read<'a>(&self, files: &'a ScoreFiles, option: &str) -> Result<SystemScores<'a>, Error> {
        files.read(self.layout, self.trials_layout, option)
    }

    fn choose_threshold(
        &self,
        development: Option<SystemScores<'_>>,
        notes: &mut Vec<String>,
    ) -> Result<Option<f64>, Error> {
        let (threshold, origin) = match (self.threshold, development) {
            (Some(Threshold::Given(threshold)), _) => (threshold, String::new()),
            (_, None) => return Ok(None),
            (rule, Some(SystemScores { files, first, .. })) => {
                let scores = self.rank_scores(&first).map_err(|error| files.create_error(error))?;
                let (threshold, criterion) = match rule {
                    Some(Threshold::MinDcf) => (scores.min_dcf_threshold(self.costs)?, "minDCF"),
                    Some(Threshold::FalseAlarm) => {
                        (scores.threshold_at(self.false_alarm)?, "false-alarm rate")
                    }
                    _ => (scores.eer_threshold(), "EER"),
                };
                (
                    threshold,
                    format!(
                        ", chosen for the {criterion} on {}",
                        get_display_path(&files.scores).display()
                    ),
                )
            }
        };
        notes.push(format!("`fa`, `fr` and `hter` are at a threshold of {threshold}{origin}."));
        Ok(Some(threshold))
    }
}
