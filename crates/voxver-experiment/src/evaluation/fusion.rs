//! Calibration and fusion, trained on development scores.

use itertools::{Itertools, chain};
use ndarray::Array2;
use voxver::eval::{Fusion, ScoreFile};

use super::files::SystemScores;
use crate::error::Error;

/// Makes the first system's scores, in both sets, the log-likelihood ratios of all the systems.
pub(super) fn calibrate(
    scores: &mut SystemScores<'_>,
    development: &mut SystemScores<'_>,
    p_target: f64,
    notes: &mut Vec<String>,
) -> Result<Fusion, Error> {
    let [targets, non_targets] = [true, false].map(|target| development.select_class(target));
    let fusion = Fusion::fit(targets.view(), non_targets.view(), p_target)
        .map_err(|error| development.files.create_error(error))?;
    scores.fuse(&fusion)?;
    development.fuse(&fusion)?;
    notes.push(format!(
        "The scores are log-likelihood ratios, from weights of {:.4} and an offset of {:.4}.",
        fusion.weights.iter().format(", "),
        fusion.offset
    ));
    Ok(fusion)
}

impl SystemScores<'_> {
    /// The targets' scores or the non-targets', with a row per trial and a column per system.
    fn select_class(&self, target: bool) -> Array2<f64> {
        let trials = self.first.iter().positions(|trial| trial.target == target).collect_vec();
        let systems = chain([&self.first], &self.fused).map(ScoreFile::values).collect_vec();
        let shape = (trials.len(), systems.len());
        Array2::from_shape_fn(shape, |(row, system)| systems[system][trials[row]])
    }

    fn fuse(&mut self, fusion: &Fusion) -> Result<(), Error> {
        let mut row = Vec::new();
        for (trial, score) in self.first.values_mut().iter_mut().enumerate() {
            row.clear();
            row.extend(chain([*score], self.fused.iter().map(|system| system.values()[trial])));
            *score = fusion.apply(&row)?;
        }
        self.fused.clear();
        Ok(())
    }
}
