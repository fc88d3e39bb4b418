//! Verifies and updates speakers from a log of utterances: `cargo run --example follow FILE`.
//!
//! Each line is a name and a vector, in time order. A speaker's first twelve make the reference.
//! Each later one is verified, and if it is accepted it updates the reference.
#![allow(clippy::print_stdout, reason = "the example prints its result")]

use std::collections::BTreeMap;

use ndarray::Array2;
use voxver_formant::{Enrollment, Settings, Verifier};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let log = std::fs::read_to_string(std::env::args_os().nth(1).ok_or("usage: follow FILE")?)?;
    let mut speakers = BTreeMap::<&str, Vec<Vec<f64>>>::new();
    for (name, vector) in log.lines().filter_map(|line| line.split_once(' ')) {
        let vector = vector.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        speakers.entry(name).or_default().push(vector);
    }

    let settings = Settings::default();
    let sample_count = settings.samples;
    let mut samples = Vec::new();
    for vectors in speakers.values() {
        let initial = vectors.get(..sample_count).ok_or("each speaker needs twelve lines")?;
        samples.push(Array2::from_shape_vec((sample_count, initial[0].len()), initial.concat())?);
    }
    let enrollments = samples.iter().enumerate();
    let enrollments: Vec<_> = enrollments
        .map(|(person, vectors)| Enrollment { person, samples: vectors.view() })
        .collect();
    let mut verifier = Verifier::new(settings)?;

    for ((name, vectors), outcome) in speakers.iter().zip(verifier.enroll(&enrollments)?) {
        let (reference, probes) = (outcome?.reference, &vectors[sample_count..]);
        let mut accepted_count = 0;
        for vector in probes {
            if verifier.score(reference, vector)? > 0.0 {
                verifier.update(reference, vector)?;
                accepted_count += 1;
            }
        }
        println!("{name}: {accepted_count} of {} accepted", probes.len());
    }
    Ok(())
}
