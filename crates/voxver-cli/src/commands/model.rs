//! `voxver model`.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use serde_json::{Value, json};
use voxver::neural::{Embedder, Settings};
use voxver::weights::{Hub, Weights};

use crate::terminal::{Terminal, escape_line};
use crate::weights::download_weights;

/// Download or list pretrained weights
///
/// They are looked for in the directory $VOXVER_MODELS, and then in the Hugging Face cache.
/// HF_HOME, HF_HUB_CACHE, HF_ENDPOINT and HF_HUB_OFFLINE are honoured.
#[derive(Debug, clap::Subcommand)]
#[command(after_help = "Examples:\n  voxver model download\n  voxver model list")]
pub(super) enum Model {
    /// Download weights into the Hugging Face cache, unless they are installed
    #[command(after_help = "Example:\n  voxver model download")]
    Download {
        /// The system whose weights to download
        #[arg(
            default_value = Weights::CAMPPLUS.name,
            value_parser = PossibleValuesParser::new(Weights::ALL.iter().map(|weights| weights.name))
        )]
        name: String,
    },
    /// List the pretrained systems, and where their weights are installed
    #[command(after_help = "Example:\n  voxver model list")]
    List,
}

impl Model {
    pub(super) fn run(&self, terminal: &Terminal) -> anyhow::Result<()> {
        let hub = Hub::from_env();
        if let Self::Download { name } = self {
            for weights in Weights::ALL.iter().filter(|weights| weights.name == name) {
                if hub.find(weights).is_none() {
                    download_weights(weights, terminal)?;
                }
            }
            // A file that another program put there has had no checksum.
            Embedder::new(&Settings::default())?;
        }
        let entries = Weights::ALL.iter().map(|weights| (weights, hub.find(weights)));
        if terminal.is_json() {
            return Ok(terminal.print_json_array(entries.map(convert_to_json))?);
        }
        let lines = Vec::from_iter(entries.map(format_entry));
        Ok(terminal.print(|out| lines.iter().try_for_each(|line| writeln!(out, "{line}")))?)
    }
}

fn convert_to_json((weights, path): (&Weights, Option<PathBuf>)) -> Value {
    let mut json = json!(weights);
    json["path"] = json!(path.as_ref().map(|path| path.to_string_lossy()));
    json
}

fn format_entry(
    (Weights { name, size, licence, .. }, path): (&Weights, Option<PathBuf>),
) -> String {
    let location =
        path.map_or("not installed".to_owned(), |path| escape_line(&path.to_string_lossy()));
    format!("{name}  {} MB  {licence}  {location}", size / 1_000_000)
}
