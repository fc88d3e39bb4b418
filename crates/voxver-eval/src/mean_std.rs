//! The mean and standard deviation of a set of scores.

/// Whether a score is small enough for a sum of squares. Anything larger is treated as infinite.
pub(crate) fn is_usable(score: f64) -> bool {
    score.abs() <= 1e100
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct MeanStd {
    pub(crate) mean: f64,
    /// The population standard deviation.
    pub(crate) deviation: f64,
}

impl MeanStd {
    /// The statistics of the usable scores, or `None` if they differ only by rounding.
    pub(crate) fn from_scores(scores: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        let scores = scores.filter(|&score| is_usable(score));
        // A sum about the first score is exact when all are the same.
        let (origin, count) = (scores.clone().next()?, scores.clone().count() as f64);
        let mean = origin + scores.clone().map(|score| score - origin).sum::<f64>() / count;
        let deviation = (scores.map(|score| (score - mean).powi(2)).sum::<f64>() / count).sqrt();
        (deviation > 1e-13 * mean.abs()).then_some(Self { mean, deviation })
    }

    pub(crate) fn standardise(self, score: f64) -> f64 {
        (score - self.mean) / self.deviation
    }
}
