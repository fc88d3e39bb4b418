//! The arguments of a command that reads recordings.

use std::io;
use std::path::{Path, PathBuf};

use voxver::FrontEnd;
use voxver::audio::{self, Reader, Source};

#[derive(Debug, clap::Args)]
pub(super) struct Recording {
    /// The recording, or `-` for standard input
    pub(super) file: PathBuf,
    #[command(flatten)]
    options: AudioOptions,
}

#[derive(Debug, clap::Args)]
pub(super) struct AudioOptions {
    /// The channel to read, counted from 0 [default: the loudest, if all hold the same sound]
    #[arg(long, value_name = "N")]
    channel: Option<usize>,
    /// The audio track to read, counted from 0 [default: the file's default, unless it is silent]
    #[arg(long, value_name = "N")]
    track: Option<usize>,
}

impl Recording {
    /// To be decoded at `sample_rate`, or else at its own.
    pub(super) fn create_source(&self, sample_rate: Option<u32>) -> Result<Source, audio::Error> {
        self.options.create_source(&self.file, sample_rate)
    }

    pub(super) fn create_store_source(&self) -> Result<Source, audio::Error> {
        self.options.create_store_source(&self.file)
    }
}

impl AudioOptions {
    /// To be decoded at the rate that a store works at.
    pub(super) fn create_store_source(&self, file: &Path) -> Result<Source, audio::Error> {
        self.create_source(file, Some(FrontEnd::Audio.sample_rate()))
    }

    fn create_source(&self, file: &Path, sample_rate: Option<u32>) -> Result<Source, audio::Error> {
        let reader = Reader { channel: self.channel, sample_rate, track: self.track };
        match file == "-" {
            true => Source::from_stream(io::stdin().lock(), reader),
            // A missing file is reported now, and not after weights have been downloaded.
            false if !file.exists() => reader.read(file).map(|_| Source::from_path(file, reader)),
            false => Ok(Source::from_path(file, reader)),
        }
    }
}
