//! `voxver features`.

use std::path::PathBuf;

use anyhow::ensure;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use voxver::audio::Decoder;
use voxver::dsp::{FrontEnd, Kind};
use voxver_experiment::{Error, OutputFile, override_front_end};

use super::recording::Recording;
use crate::failure::Failure;
use crate::npy::NpyWriter;
use crate::terminal::Terminal;

/// Write a recording's features as a NumPy array of frames × dimensions
///
/// By default the audio is resampled to 16 kHz, and there is a row every 10 ms, with no deltas.
/// MFCC and filter banks then have Kaldi's default settings and values, without its dither.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  voxver features a.wav --kind mfcc --out a.npy
  voxver features a.wav --kind fbank --set bands=80 --set normalisation=mean --out a.npy")]
pub(super) struct Features {
    #[command(flatten)]
    recording: Recording,
    /// 16 LPC cepstra, 13 mel cepstra, or the log power in 23 mel bands
    #[arg(long, value_parser = create_kind_parser(), ignore_case = true)]
    kind: Kind,
    /// Change any setting that a system's `front_end` has
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// The file to write, of 32-bit floats. `-` is standard output
    #[arg(long, value_name = "FILE.npy")]
    out: PathBuf,
}

impl Features {
    pub(super) fn run(&self, terminal: &Terminal) -> anyhow::Result<()> {
        let front_end = override_front_end(&FrontEnd::plain(self.kind), &self.set)?;
        ensure!(
            front_end.kind == self.kind,
            Failure::invalid_arguments("`--set kind` conflicts with --kind")
        );
        let (output, row_count) = self.write_features(&front_end)?;
        if row_count == 0 {
            tracing::warn!("the array has no rows: there is no speech, or less than one frame");
        }
        let prints_json = terminal.is_json() && !output.is_stdout();
        output.commit()?;
        if prints_json {
            terminal.print_json(&json!({
                "file": self.out.to_string_lossy(),
                "frames": row_count,
                "dimensions": front_end.dimension(),
            }))?;
        }
        Ok(())
    }

    /// Writes the rows as the recording is decoded, and returns the uncommitted file and their
    /// number.
    fn write_features(&self, front_end: &FrontEnd) -> anyhow::Result<(OutputFile, usize)> {
        let create_output = || OutputFile::create(&self.out, &[&self.recording.file]);
        let write_error = |cause| Error::Write { path: self.out.clone(), cause };
        // Created first, so that an error does not wait for standard input.
        let mut first_output = Some(create_output()?);
        let source = self.recording.create_source(Some(front_end.sample_rate))?;
        let (stream, mut npy) = Decoder::new(&source)?.try_fold(
            || {
                let output = first_output.take().map_or_else(create_output, Ok)?;
                let npy = NpyWriter::new(output, front_end.dimension()).map_err(write_error)?;
                anyhow::Ok((front_end.stream().map_err(voxver::Error::from)?, npy))
            },
            |(stream, npy), samples| {
                let rows = stream.push(samples).map_err(voxver::Error::from)?;
                Ok(npy.write_rows(&rows).map_err(write_error)?)
            },
        )?;
        npy.write_rows(&stream.finish()).map_err(write_error)?;
        Ok(npy.finish().map_err(write_error)?)
    }
}

fn create_kind_parser() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(["lpcc", "mfcc", "fbank"]).map(|name| match &*name.to_lowercase() {
        "lpcc" => Kind::Lpcc,
        "mfcc" => Kind::Mfcc,
        _ => Kind::Fbank,
    })
}
