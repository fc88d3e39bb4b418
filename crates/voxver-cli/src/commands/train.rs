//! `voxver train`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::bail;
use serde_json::json;
use voxver::System;
use voxver::gmm_ubm::Model;
use voxver::neural::BackendModel;
use voxver_experiment::{OutputFile, train_model};

use super::corpus::CorpusOptions;
use crate::failure::Failure;
use crate::terminal::Terminal;
use crate::weights::load_system;

/// Train a GMM-UBM, or a back end for campplus, on your own recordings
///
/// A system file then uses it: `base = "gmm-ubm"` with `model_file = "FILE"`, or `base = "campplus"`
/// with `backend_file = "FILE"`.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  voxver train recordings --out ours.safetensors
  voxver train calls --system campplus --out backend.safetensors")]
pub(super) struct Train {
    /// Speakers who will not be enrolled: a directory per speaker, a Kaldi directory or a CSV
    /// manifest
    corpus: PathBuf,
    /// The model file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    corpus_options: CorpusOptions,
    /// gmm-ubm, campplus, or a TOML file whose `training` section overrides the training settings
    #[arg(long, value_name = "S", default_value = "gmm-ubm")]
    system: String,
}

impl Train {
    pub(super) fn run(&self, terminal: &Terminal) -> anyhow::Result<()> {
        let system = load_system(&self.system, terminal)?;
        let has_bytes = self.out.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
        let has_same_kind = || match system {
            System::Neural(_) => BackendModel::read(&self.out).is_ok(),
            _ => Model::read(&self.out).is_ok(),
        };
        if has_bytes && !has_same_kind() {
            let path = self.out.display();
            let message =
                format!("{path} exists and is not a model of this system, so it is not replaced");
            bail!(Failure::new("output_exists", message));
        }
        // Checked before the work but created after it, so that an interrupted training leaves no
        // temporary file.
        let inputs = [self.corpus.as_path()];
        drop(OutputFile::create(&self.out, &inputs)?);
        let model_bytes = train_model(
            &system,
            &self.corpus,
            &self.corpus_options.to_read_options(),
            &|progress| {
                terminal.show_progress(progress);
            },
        )?;
        let output = OutputFile::create(&self.out, &inputs)?;
        let prints_json = terminal.is_json() && !output.is_stdout();
        output.write_with(|file| file.write_all(&model_bytes))?;
        if prints_json {
            terminal.print_json(&json!({ "file": self.out.to_string_lossy() }))?;
        }
        Ok(())
    }
}
