//! `voxver formants`.

use std::io::{self, Write};

use serde_json::{Value, json};
use voxver::dsp::{Formant, FormantFrame, FormantTracker};

use super::recording::Recording;
use crate::terminal::Terminal;

/// Track the first three formants, and print CSV rows of `time,f1,f2,f3` in seconds and Hz
///
/// There is a row every 10 ms. A cell is empty where there is no such formant, as in silence and
/// unvoiced sounds. Men, women and children need no different settings.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  voxver formants heed.wav --bandwidths > heed.csv")]
pub(super) struct Formants {
    #[command(flatten)]
    recording: Recording,
    /// Add the columns `b1,b2,b3`: each formant's bandwidth in Hz
    #[arg(long)]
    bandwidths: bool,
}

impl Formants {
    pub(super) fn run(&self, terminal: &Terminal) -> anyhow::Result<()> {
        let audio = self.recording.create_source(None)?.read()?;
        let frames = FormantTracker::default().track(audio.samples(), audio.sample_rate());
        let frames = frames.map_err(voxver::Error::from)?;
        match terminal.is_json() {
            true => terminal.print_json_array(frames.iter().map(|frame| self.to_json(frame)))?,
            false => terminal.print(|out| self.write(&frames, out))?,
        }
        Ok(())
    }

    /// The values of the frame's CSV row, by column name.
    fn to_json(&self, frame: &FormantFrame) -> Value {
        let mut row = json!({ "time": (frame.time * 1000.0).round() / 1000.0 });
        for (number, formant) in (1..=3).zip(frame.formants) {
            row[format!("f{number}")] =
                json!(formant.map(|formant| round_hertz(formant.frequency)));
            if self.bandwidths {
                row[format!("b{number}")] =
                    json!(formant.map(|formant| round_hertz(formant.bandwidth)));
            }
        }
        row
    }

    fn write(&self, frames: &[FormantFrame], out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "time,f1,f2,f3{}", if self.bandwidths { ",b1,b2,b3" } else { "" })?;
        for frame in frames {
            write!(out, "{:.3}", frame.time)?;
            write_cells(frame, |formant| formant.frequency, out)?;
            if self.bandwidths {
                write_cells(frame, |formant| formant.bandwidth, out)?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

fn round_hertz(hertz: f32) -> u32 {
    hertz.round() as u32
}

/// One cell of whole hertz for each of F1 to F3.
fn write_cells(
    frame: &FormantFrame,
    hertz: impl Fn(Formant) -> f32,
    out: &mut dyn Write,
) -> io::Result<()> {
    frame.formants[..3].iter().try_for_each(|&formant| match formant {
        Some(formant) => write!(out, ",{}", round_hertz(hertz(formant))),
        None => write!(out, ","),
    })
}
