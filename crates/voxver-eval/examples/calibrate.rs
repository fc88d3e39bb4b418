//! Calibrates a system on one score file, and measures it on another:
//! `cargo run --example calibrate DEVELOPMENT EVALUATION`. Each line is a score and its label.
#![allow(clippy::print_stdout, reason = "the example prints its result")]

use std::error::Error;
use std::fs::File;

use voxver_eval::{Calibration, Costs, ScoreFile};

fn read_argument(index: usize) -> Result<ScoreFile, Box<dyn Error>> {
    let path = std::env::args_os().nth(index).ok_or("usage: calibrate DEVELOPMENT EVALUATION")?;
    Ok(ScoreFile::read(File::open(path)?, None, None)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (development, mut evaluation) = (read_argument(1)?.scores()?, read_argument(2)?);
    let uncalibrated = evaluation.scores()?;
    println!(
        "EER {:.2}%, minDCF {:.3}",
        100.0 * uncalibrated.eer(),
        uncalibrated.min_dcf(Costs::default())?
    );

    let calibration = Calibration::fit(development.targets(), development.non_targets(), 0.5)?;
    evaluation.values_mut().iter_mut().for_each(|score| *score = calibration.apply(*score));
    println!(
        "Cllr {:.3}, and {:.3} once calibrated",
        uncalibrated.cllr(),
        evaluation.scores()?.cllr()
    );
    Ok(())
}
