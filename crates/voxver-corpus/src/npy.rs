//! NumPy files that each hold one vector.

use std::fmt::Display;
use std::fs;
use std::path::Path;

use ndarray::ArrayD;
use ndarray_npy::npy::header::Header;
use ndarray_npy::{ReadNpyError, ReadNpyExt};
use rayon::prelude::*;

use crate::error::Error;
use crate::file_name::is_npy;
use crate::recording::{Recording, Source};
use crate::span::Span;
use crate::utterance::Utterance;
use crate::validation::require_files;

/// Replaces each `.npy` file by its vector.
pub(crate) fn load_vectors(utterances: Vec<Utterance>) -> Result<Vec<Utterance>, Error> {
    require_files(utterances.iter().filter(|utterance| get_npy_path(utterance).is_some()))?;
    let load_vector = |utterance: Utterance| {
        let Some(path) = get_npy_path(&utterance) else { return Ok(utterance) };
        if utterance.span != Span::WHOLE {
            return Err(Error::in_file(
                path,
                "a vector has no duration, so it cannot have `start` or `end`",
            ));
        }
        let location = path.display().to_string();
        let recording = Recording::from_vector(utterance.id.clone(), read(path)?, location);
        Ok(Utterance { recording, ..utterance })
    };
    // Collected in two steps so that the error reported is the first, at any thread count.
    utterances.into_par_iter().map(load_vector).collect::<Vec<_>>().into_iter().collect()
}

fn get_npy_path(utterance: &Utterance) -> Option<&Path> {
    match &utterance.recording.source {
        Source::File(path) if is_npy(path) => Some(path),
        _ => None,
    }
}

fn read(path: &Path) -> Result<Vec<f64>, Error> {
    let bytes = fs::read(path).map_err(Error::from_io(path))?;
    let create_error = |cause: &dyn Display| {
        Error::in_file(path, format!("expected a NumPy array of float32 or float64: {cause}"))
    };
    let shape = Header::from_reader(&mut &bytes[..]).map_err(|error| create_error(&error))?.shape;
    let ([length] | [1, length]) = shape[..] else {
        let problem = format!("its shape is {shape:?}, but a vector's is [n] or [1, n]");
        return Err(Error::in_file(path, problem));
    };
    // The reader allocates whatever the header asks for.
    if length > bytes.len() {
        return Err(create_error(&"the file is truncated"));
    }
    let array = match ArrayD::<f32>::read_npy(&bytes[..]) {
        Err(ReadNpyError::WrongDescriptor(_)) => ArrayD::<f64>::read_npy(&bytes[..]),
        single => single.map(|array| array.mapv(f64::from)),
    };
    Ok(array.map_err(|error| create_error(&error))?.into_iter().collect())
}
