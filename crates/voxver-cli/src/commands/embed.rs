//! `voxver embed`.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;

use anyhow::bail;
use ndarray::{ArrayView1, Axis};
use ndarray_npy::NpzWriter;
use serde_json::json;
use voxver::System;
use voxver::neural::{Embedder, Extraction, Settings};
use voxver_experiment::{EmbeddingInputs, OutputFile};

use super::corpus::CorpusOptions;
use crate::failure::Failure;
use crate::npy::NpyWriter;
use crate::terminal::Terminal;
use crate::weights::install_weights;

/// Write the speaker embeddings of recordings, as NumPy arrays
///
/// A recording that has no embedding is named on standard error, and its values are `nan`.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  voxver embed a.wav b.wav --out embeddings.npy
  voxver embed recordings/ --out embeddings.npz")]
pub(super) struct Embed {
    /// Audio files, directories, Kaldi data directories or CSV manifests
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A `.npy` file gets a row for each recording, in order, and a `.npz` file an array for each id
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// An ONNX network from 3D-Speaker [default: that of campplus]
    #[arg(long, value_name = "FILE.onnx")]
    model: Option<PathBuf>,
    /// Whether to normalise the level, and to embed only the speech
    #[arg(long, default_value = "on")]
    vad: Switch,
    #[command(flatten)]
    corpus_options: CorpusOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Switch {
    On,
    Off,
}

type Rows<'a> = Vec<(&'a str, ArrayView1<'a, f32>)>;

impl Embed {
    pub(super) fn run(&self, terminal: &Terminal) -> anyhow::Result<()> {
        let write_rows = match self.out.extension().map(|extension| extension.to_ascii_lowercase())
        {
            Some(extension) if extension == "npy" => write_npy,
            Some(extension) if extension == "npz" => write_npz,
            _ => bail!(Failure::invalid_arguments(format!(
                "--out {} must end in .npy or .npz",
                self.out.display()
            ))),
        };
        if let Some(input) = self
            .inputs
            .iter()
            .find(|input| *input == "-" || input.exists() && !input.is_dir() && !input.is_file())
        {
            bail!(Failure::invalid_arguments(format!(
                "{} is a stream, and `embed` reads only files",
                input.display()
            )));
        }
        let inputs = EmbeddingInputs::read(&self.inputs, &self.corpus_options.to_read_options())?;
        let mut input_files = inputs.list_files();
        input_files.extend(self.inputs.iter().chain(&self.model).map(PathBuf::as_path));
        let input_files = Vec::from_iter(input_files);
        // Checked before the work but created after it, so that an interruption leaves no file.
        drop(OutputFile::create(&self.out, &input_files)?);

        let extraction = Extraction { vad: self.vad == Switch::On, ..Extraction::default() };
        let settings =
            Settings { model_file: self.model.clone(), extraction, ..Settings::default() };
        install_weights([&System::Neural(settings.clone())], terminal)?;
        let embedder = Embedder::new(&settings)?;
        let embeddings = inputs.embed(&embedder, &|progress| terminal.show_progress(progress))?;

        let missing_row = vec![f32::NAN; embedder.dimension()];
        let rows =
            embeddings.iter().map(|embedding| embedding.as_ref().unwrap_or(&missing_row).into());
        let rows = inputs.list_ids().zip(rows).collect();
        OutputFile::create(&self.out, &[])?.write_with(|file| write_rows(file, rows))?;
        if terminal.is_json() {
            terminal.print_json(&json!({
                "file": self.out.to_string_lossy(),
                "dimensions": embedder.dimension(),
                "utterances": Vec::from_iter(inputs.list_ids()),
                "missing_rows": Vec::from_iter((0..embeddings.len()).filter(|&row| embeddings[row].is_none())),
            }))?;
        }
        Ok(())
    }
}

fn write_npy(file: &mut OutputFile, rows: Rows<'_>) -> io::Result<()> {
    let mut npy = NpyWriter::new(file, rows.first().map_or(0, |(_, row)| row.len()))?;
    for (_, row) in rows {
        npy.write_rows(&row.insert_axis(Axis(0)).to_owned())?;
    }
    npy.finish().map(drop)
}

/// An input that was given twice is written once.
fn write_npz(file: &mut OutputFile, rows: Rows<'_>) -> io::Result<()> {
    let (mut npz, mut written_ids) = (NpzWriter::new(file), HashSet::new());
    for (id, row) in rows.into_iter().filter(|&(id, _)| written_ids.insert(id)) {
        npz.add_array(id, &row).map_err(io::Error::other)?;
    }
    npz.finish().map(drop).map_err(io::Error::other)
}
