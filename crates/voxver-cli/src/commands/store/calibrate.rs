//! `voxver calibrate`.

use std::path::PathBuf;

use serde_json::json;
use voxver::OperatingPoint;
use voxver::store::ErrorCount;
use voxver_experiment::read_labelled_audio;

use super::options::StoreOptions;
use crate::commands::corpus::CorpusOptions;
use crate::commands::output::CommandOutput;
use crate::commands::rate::parse_rate;
use crate::terminal::Terminal;

/// Set the store's threshold from your own labelled recordings
///
/// If any of the speakers is enrolled, every recording is tried against every enrolled speaker. If
/// none is, each one's first ten seconds of speech, or five takes of a pass-phrase, are used as an
/// enrollment. A rate of 1% needs 300 non-target trials, and 0.1% needs 3,000.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  voxver calibrate recordings --false-accept 0.5%")]
pub(crate) struct Calibrate {
    /// A directory per speaker, a Kaldi directory or a CSV manifest
    #[arg(value_name = "DIR")]
    corpus: PathBuf,
    /// The false-accept rate to calibrate for, such as 0.001 or 0.1%
    #[arg(long, value_name = "RATE", value_parser = parse_rate)]
    #[arg(default_value_t = OperatingPoint::DEFAULT_RATE)]
    false_accept: f64,
    #[command(flatten)]
    corpus_options: CorpusOptions,
    /// For a new store: pass-phrase, or a TOML file with a system of your own [default: default]
    #[arg(long, value_name = "S")]
    system: Option<String>,
    #[command(flatten)]
    pub(super) options: StoreOptions,
}

impl Calibrate {
    pub(super) fn run(&self, terminal: &Terminal) -> anyhow::Result<CommandOutput> {
        let observer =
            &|progress: voxver_experiment::Progress<'_>| terminal.show_progress(progress);
        let recordings =
            read_labelled_audio(&self.corpus, &self.corpus_options.to_read_options(), observer)?;
        let store = self.options.open_or_create(self.system.as_deref(), terminal)?;
        let calibration = store.calibrate(recordings, self.false_accept)?;

        let format_count = |count: ErrorCount| {
            format!("{} of {} ({:.2}%)", count.errors, count.trials, 100.0 * count.rate())
        };
        let line = format!(
            "stored the threshold {:.2}: it accepted {} non-target trials, and rejected {} target trials",
            calibration.threshold(),
            format_count(calibration.false_accepts),
            format_count(calibration.false_rejects),
        );
        let mut output = CommandOutput::success(line, json!(calibration));
        output.lines.extend(calibration.identification_errors.map(|counts| {
            let [false_positives, false_negatives] = counts.map(format_count);
            format!("identify named {false_positives} recordings of unenrolled speakers, and missed {false_negatives} of enrolled ones")
        }));
        Ok(output)
    }
}
