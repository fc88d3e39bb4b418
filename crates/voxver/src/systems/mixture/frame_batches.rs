//! The frames of many utterances, of which only a batch is in memory at a time.

use std::iter::zip;

use ndarray::{Array2, ArrayView2, s};

use crate::error::Error;
use crate::features::Features;
use crate::gmm::{Mixture, Statistics, Training};

/// The values in a batch: 128 MiB, or nearly three hours of the papers' frames.
const BATCH_VALUE_COUNT: usize = 1 << 25;

pub(super) struct FrameBatches<'a> {
    /// They depend only on the utterances' sizes, so a result does not depend on which are spooled.
    batches: Vec<Vec<&'a Features>>,
    frame_count: usize,
}

impl<'a> FrameBatches<'a> {
    pub(super) fn new(utterances: impl IntoIterator<Item = &'a Features>) -> Result<Self, Error> {
        Self::with_batch_size(utterances, BATCH_VALUE_COUNT)
    }

    fn with_batch_size(
        utterances: impl IntoIterator<Item = &'a Features>,
        max_value_count: usize,
    ) -> Result<Self, Error> {
        let mut result = Self { batches: Vec::new(), frame_count: 0 };
        let (mut batch, mut value_count) = (Vec::new(), 0);
        for utterance in utterances {
            let (frame_count, dimension) = utterance.frame_shape()?;
            if value_count >= max_value_count {
                result.batches.push(std::mem::take(&mut batch));
                value_count = 0;
            }
            batch.push(utterance);
            value_count += frame_count * dimension;
            result.frame_count += frame_count;
        }
        result.batches.push(batch);
        Ok(result)
    }

    pub(super) fn frame_count(&self) -> usize {
        self.frame_count
    }

    /// A mixture of all the frames, and how many frames its EM iterations read.
    pub(super) fn fit_mixture(&self, training: &Training) -> Result<(Mixture, usize), Error> {
        if let [batch] = &self.batches[..] {
            let fit = with_frames(batch, |frames| Ok(training.fit(frames)?))?;
            return Ok((fit.mixture, fit.iterations * self.frame_count));
        }
        // EM nearly converges on a subsample of one batch, so few passes read every frame.
        let sample = self.subsample()?;
        let (start, read_frame_count) =
            FrameBatches::with_batch_size(&sample, usize::MAX)?.fit_mixture(training)?;
        drop(sample);
        let fit = training.refine(start, |mixture| self.accumulate_statistics(mixture))?;
        Ok((fit.mixture, read_frame_count + fit.iterations * self.frame_count))
    }

    pub(super) fn accumulate_statistics(&self, mixture: &Mixture) -> Result<Statistics, Error> {
        let accumulate_batch = |batch| with_frames(batch, |frames| Ok(mixture.statistics(frames)?));
        let mut total = accumulate_batch(&self.batches[0])?;
        for batch in &self.batches[1..] {
            total.add(&accumulate_batch(batch)?)?;
        }
        Ok(total)
    }

    /// The log-likelihood of all the frames under each mixture.
    pub(super) fn compute_log_likelihoods(&self, mixtures: &[&Mixture]) -> Result<Vec<f64>, Error> {
        let mut totals = vec![0.0; mixtures.len()];
        for utterance in self.batches.iter().flatten() {
            let utterance = utterance.load()?;
            for (total, mixture) in zip(&mut totals, mixtures) {
                *total += mixture.log_likelihood(utterance.frames()?)?;
            }
        }
        Ok(totals)
    }

    /// Every nth frame of each utterance, to about the size of one batch.
    fn subsample(&self) -> Result<Vec<Features>, Error> {
        let decimate_frames = |utterance: &&Features| {
            let frames: Array2<f32> =
                utterance.load()?.frames()?.slice(s![..;self.batches.len(), ..]).to_owned();
            Ok(frames.into())
        };
        self.batches.iter().flatten().map(decimate_frames).collect()
    }
}

/// Loads a batch, and passes its frames as `gmm` takes them.
fn with_frames<T>(
    batch: &[&Features],
    consume: impl FnOnce(&[ArrayView2<'_, f32>]) -> Result<T, Error>,
) -> Result<T, Error> {
    let loaded_features =
        batch.iter().map(|utterance| utterance.load()).collect::<Result<Vec<_>, _>>()?;
    consume(&loaded_features.iter().map(Features::frames).collect::<Result<Vec<_>, _>>()?)
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::spool::Spool;

    #[test]
    fn fit_mixture_on_spooled_batches_matches_one_batch() {
        // Each utterance is one cluster, so a batch alone would give another mixture.
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(0);
        let create_cluster = |index: u8| {
            let generate_value = || f32::from(index % 3) * 5.0 + random.random::<f32>();
            Features::from(Array2::from_shape_simple_fn((100, 2), generate_value))
        };
        let utterances: Vec<Features> = (0..6).map(create_cluster).collect();
        let spool = Spool::new(0);
        let spooled_utterances: Vec<_> =
            utterances.iter().map(|features| spool.keep(features.clone()).unwrap()).collect();
        let (single_batch, small_batches) = (
            FrameBatches::new(&utterances).unwrap(),
            FrameBatches::with_batch_size(&spooled_utterances, 200).unwrap(),
        );
        assert_eq!(small_batches.batches.len(), 6);

        let training = Training { components: 3, ..Training::default() };
        let [expected, actual] = [&single_batch, &small_batches]
            .map(|batches| batches.fit_mixture(&training).unwrap().0);
        let totals = small_batches.compute_log_likelihoods(&[&expected, &actual]).unwrap();
        // Sums of 600 frames in `f32`. The sample's own mixture is several nats behind.
        assert_abs_diff_eq!(totals[0], totals[1], epsilon = 0.05);
    }
}
