//! `voxver enroll`.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use serde_json::json;
use voxver::store::{EnrollmentOptions, Error, IfEnrolled};
use voxver::{EnrollmentFailure, SampleRejection, Store};
use voxver_corpus::list_audio_files;

use super::options::StoreOptions;
use crate::commands::output::CommandOutput;
use crate::commands::recording::AudioOptions;
use crate::failure::Failure;
use crate::terminal::{Terminal, escape_line};
use crate::weights::load_system;

/// Enroll a speaker from recordings with ten seconds of speech in total
///
/// The recordings are verified against one another. If one is of a different speaker, it is named
/// and nothing is stored. In a pass-phrase store, each is one take of the phrase that all speakers
/// say: at least 5, and best 12.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  voxver enroll me one.m4a two.m4a
  voxver enroll me recordings/
  voxver enroll me three.wav --add
  voxver enroll me takes/*.wav --system pass-phrase --store door.db")]
pub(crate) struct Enroll {
    /// The speaker's name, which may be any text
    name: String,
    /// The recordings, or directories of them. One may be `-`, for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Add the recordings to this speaker's template
    #[arg(long)]
    add: bool,
    /// Replace this speaker's template
    #[arg(long, conflicts_with = "add")]
    replace: bool,
    /// Enroll a voice that is already enrolled under another name
    #[arg(long)]
    force: bool,
    /// For a new store: campplus, gmm-ubm, pass-phrase, or a TOML file with a system of your own [default: default]
    #[arg(long, value_name = "S")]
    system: Option<String>,
    #[command(flatten)]
    audio: AudioOptions,
    #[command(flatten)]
    pub(super) options: StoreOptions,
}

impl Enroll {
    pub(super) fn run(&self, terminal: &Terminal) -> anyhow::Result<CommandOutput> {
        let stdin_count = self.paths.iter().filter(|path| path.as_os_str() == "-").count();
        ensure!(stdin_count <= 1, Failure::repeated_stdin());
        let files = expand_directories(&self.paths)?;
        let samples = files.iter().map(|file| self.audio.create_store_source(file));
        let samples = samples.collect::<Result<Vec<_>, _>>()?;
        let if_enrolled = match (self.add, self.replace) {
            (true, _) => IfEnrolled::Add,
            (_, true) => IfEnrolled::Replace,
            _ => IfEnrolled::Refuse,
        };
        let options = EnrollmentOptions { if_enrolled, allows_known_voice: self.force };
        if Path::new(&self.name).is_file() && self.name.contains('.') {
            tracing::warn!(
                "`{}` is a file, but is used as the speaker's name",
                escape_line(&self.name)
            );
        }
        let (path, system) = (self.options.resolve_path()?, self.system.as_deref());
        let enrollment_result = if path.exists() {
            self.options.open_or_create(system, terminal)?.enroll(&self.name, &samples, options)
        } else {
            let system = load_system(system.unwrap_or("default"), terminal)?;
            Store::enroll_first(path, &system, &self.name, &samples, options)
        };
        let enrollment_result = enrollment_result.map_err(|error| explain_error(error, &files))?;
        warn_rejections(&enrollment_result.rejections, &files);

        let speaker = &enrollment_result.speaker;
        let mut json = json!(enrollment_result);
        for (position, &(index, _)) in enrollment_result.rejections.iter().enumerate() {
            json["left_out"][position]["file"] = format_path(&files[index]).into();
        }
        let (name, seconds) = (escape_line(&speaker.name), speaker.speech_seconds);
        Ok(CommandOutput::success(format!("enrolled {name} on {seconds:.1} s of speech"), json))
    }
}

/// The paths, with each directory replaced by its audio files.
fn expand_directories(paths: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if path.as_os_str() != "-" && path.is_dir() {
            files.extend(list_audio_files(path).map_err(voxver_experiment::Error::from)?);
        } else {
            files.push(path.clone());
        }
    }
    Ok(files)
}

/// The error, in terms of the arguments.
fn explain_error(error: Error, files: &[PathBuf]) -> anyhow::Error {
    match &error {
        Error::NameExists(_) => {
            let hint = "use --add to add these recordings, or --replace to replace the template";
            Failure::new(error.code(), format!("{error}; {hint}")).into()
        }
        Error::Enrollment { failure: EnrollmentFailure::SpeakerMismatch(indices), .. } => {
            let names: Vec<String> =
                indices.iter().map(|&index| format_path(&files[index])).collect();
            let message = format!(
                "the speaker in {} does not match the other samples; nothing was stored",
                names.join(", ")
            );
            Failure::new(error.code(), message).into()
        }
        Error::VoiceExists(_) => {
            Failure::new(error.code(), format!("{error}; use --force to enroll it again")).into()
        }
        Error::Enrollment { failure: EnrollmentFailure::SecondVoice(index), .. } => {
            let message = format!(
                "{} has more than one voice; nothing was stored",
                format_path(&files[*index])
            );
            Failure::new(error.code(), message).into()
        }
        Error::Enrollment { rejections, .. } => {
            warn_rejections(rejections, files);
            error.into()
        }
        _ => error.into(),
    }
}

fn warn_rejections(rejections: &[(usize, SampleRejection)], files: &[PathBuf]) {
    for (index, reason) in rejections {
        tracing::warn!("skipping {}: {reason}", format_path(&files[*index]));
    }
}

fn format_path(path: &Path) -> String {
    escape_line(&path.to_string_lossy())
}
