//! `cargo xtask enrollments`: how often a store rejects one speaker's samples, and how often it
//! detects a second speaker.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexMap;
use voxver::EnrollmentFailure::{SecondVoice, SpeakerMismatch};
use voxver::audio::Audio;
use voxver::store::{Error, IfEnrolled};
use voxver::{Store, System};
use voxver_corpus::ReadOptions;
use voxver_experiment::read_labelled_audio;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A directory per speaker, a Kaldi directory or a CSV manifest
    corpus: PathBuf,
    /// How many of each speaker's first files to enroll
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    files: u16,
    /// A built-in system, or a TOML file that describes one
    #[arg(long, value_name = "S", default_value = "gmm-ubm")]
    system: String,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut speakers = IndexMap::<String, Vec<Audio>>::new();
    for (name, audio) in read_labelled_audio(&args.corpus, &ReadOptions::default(), &|_| {})? {
        let samples = speakers.entry(name).or_default();
        samples.extend((samples.len() < args.files.into()).then_some(audio));
    }
    let store = Store::in_memory(&System::load(&args.system)?)?;
    let try_enrollment = |samples: &[Audio]| {
        store.enroll("speaker", samples, IfEnrolled::Refuse).and_then(|_| store.forget("speaker"))
    };

    let (mut attempted_count, mut rejected_count, mut detected_count) = (0, 0, 0);
    for (samples, next_samples) in speakers.values().zip(speakers.values().cycle().skip(1)) {
        match try_enrollment(samples) {
            Ok(()) => {}
            Err(Error::Enrollment { failure: SpeakerMismatch(_) | SecondVoice(_), .. }) => {
                rejected_count += 1;
            }
            Err(Error::Enrollment { .. }) => continue,
            Err(error) => return Err(error.into()),
        }
        attempted_count += 1;
        match try_enrollment(&[samples, &next_samples[..1]].concat()) {
            Ok(()) | Err(Error::Enrollment { failure: SecondVoice(_), .. }) => {}
            Err(Error::Enrollment { failure: SpeakerMismatch(indices), .. }) => {
                detected_count += usize::from(indices.contains(&samples.len()));
            }
            Err(error) => return Err(error.into()),
        }
    }
    let short_count = speakers.len() - attempted_count;
    Ok(writeln!(
        io::stdout(),
        "{short_count} speakers had too little speech. Of the other {attempted_count}, {rejected_count} were rejected as two \
         speakers. With the next speaker's first file added, that file was detected for {detected_count}."
    )?)
}
