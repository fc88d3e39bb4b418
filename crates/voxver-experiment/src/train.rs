//! Training a model on a corpus.

use std::path::Path;

use voxver::{Enrollment, System, gmm_ubm, neural};
use voxver_corpus::{ReadOptions, group_by_speaker, require_files};

use crate::config::data::get_preferred_content;
use crate::degrader::Degraders;
use crate::error::Error;
use crate::progress::Observer;
use crate::protocol::definition::Protocol;
use crate::run::job::Job;

/// Trains a GMM-UBM, or fits a network's back end, and returns the bytes of its file. It follows the
/// `training` section of `system`, or the default one if it has none.
///
/// # Errors
///
/// If the system is of a kind that has no model, the corpus cannot be read, or it has too few
/// speakers.
pub fn train_model(
    system: &System,
    corpus: &Path,
    read_options: &ReadOptions,
    observer: Observer<'_>,
) -> Result<Vec<u8>, Error> {
    let read_speakers = |system| read_speakers(&system, corpus, read_options, observer);
    match system {
        System::GmmUbm(settings) => {
            let config = settings.training.clone().unwrap_or_default();
            let training = Some(config.clone());
            let speakers =
                read_speakers(System::GmmUbm(gmm_ubm::Settings { training, ..settings.clone() }))?;
            Ok(gmm_ubm::Model::train(&config, &settings.comparison, &speakers)?.to_bytes())
        }
        System::Neural(settings) => {
            let training = Some(settings.training.unwrap_or_default());
            let speakers =
                read_speakers(System::Neural(neural::Settings { training, ..settings.clone() }))?;
            Ok(neural::BackendModel::train(settings, &speakers)?.to_bytes())
        }
        _ => Err(Error::Protocol(
            "training requires `gmm-ubm`, `campplus`, or a system of kind `adapted` or `neural`"
                .to_owned(),
        )),
    }
}

fn read_speakers(
    system: &System,
    corpus: &Path,
    read_options: &ReadOptions,
    observer: Observer<'_>,
) -> Result<Vec<Enrollment>, Error> {
    let utterances = read_options.read(corpus, get_preferred_content(system))?;
    require_files(utterances.iter())?;
    let protocol = &Protocol { background: group_by_speaker(utterances), ..Protocol::default() };
    protocol.check_compatibility("the system", system)?;

    Job {
        name: "training",
        system,
        protocol,
        degraders: &Degraders::default(),
        cache: None,
        shares_extractions: [false; 2],
        observer,
    }
    .read_background()
}
