//! The forward pass.

use std::iter::zip;
use std::mem;
use std::sync::{Mutex, PoisonError};

use fearless_simd::{Level, dispatch};
use ndarray::ArrayView2;

use super::convolution::Convolution;
use super::quantisation::rectify;
use super::tensor::Tensor;

pub(crate) struct CamPlusPlus {
    /// The two-dimensional front end.
    pub(super) stem: Vec<StemLayer>,
    pub(super) blocks: Vec<DenseBlock>,
    /// The last block's transition.
    pub(super) output_layer: Convolution,
    /// From the mean and standard deviation over time to the embedding.
    pub(super) projection: Convolution,
    /// One for each concurrent call, so that a call neither allocates its buffers nor faults them in.
    pub(super) workspaces: Mutex<Vec<Workspace>>,
}

#[allow(clippy::large_enum_variant, reason = "a network has only a few")]
pub(super) enum StemLayer {
    Plain(Convolution),
    Residual { first: Convolution, second: Convolution, shortcut: Option<Convolution> },
}

pub(super) struct DenseBlock {
    /// The TDNN layer or the transition that gives the block's first channels.
    pub(super) input_layer: Convolution,
    pub(super) layers: Vec<DenseLayer>,
}

/// It appends `local × sigmoid(mask(context))` to the block's channels.
pub(super) struct DenseLayer {
    pub(super) bottleneck: Convolution,
    pub(super) local: Convolution,
    pub(super) mask: [Convolution; 2],
    /// The context of a frame is the mean of the recording plus the mean of its segment.
    pub(super) segment_len: usize,
}

#[derive(Default)]
pub(super) struct Workspace {
    /// The output of the latest layer.
    current: Tensor,
    temporaries: [Tensor; 2],
    contexts: [Tensor; 2],
    pairs: Vec<i32>,
}

impl CamPlusPlus {
    pub(crate) fn embedding_dimension(&self) -> usize {
        self.projection.geometry.output_count
    }

    pub(crate) fn compute_embedding(&self, frames: ArrayView2<'_, f32>) -> Vec<f32> {
        let lock_workspaces = || self.workspaces.lock().unwrap_or_else(PoisonError::into_inner);
        let mut workspace = lock_workspaces().pop().unwrap_or_default();
        let input = Tensor::from_frames(frames.iter().copied().collect(), frames.ncols());
        for (index, layer) in self.stem.iter().enumerate() {
            layer.apply((index == 0).then_some(&input), &mut workspace);
        }
        self.blocks.iter().for_each(|block| block.apply(&mut workspace));

        let Workspace {
            current,
            temporaries: [output, _],
            contexts: [statistics, embedding],
            pairs,
        } = &mut workspace;
        self.output_layer.apply(current, output, pairs);
        dispatch!(Level::new(), _ => pool_statistics(output, statistics));
        self.projection.apply(statistics, embedding, pairs);
        let embedding = embedding.as_slice()[..embedding.channel_count].to_vec();
        lock_workspaces().push(workspace);
        embedding
    }
}

impl StemLayer {
    /// It reads `frames` if it is the first layer.
    fn apply(&self, frames: Option<&Tensor>, workspace: &mut Workspace) {
        let Workspace { current, temporaries: [hidden, output], pairs, .. } = workspace;
        let input = frames.unwrap_or(current);
        match self {
            Self::Plain(convolution) => convolution.apply(input, output, pairs),
            Self::Residual { first, second, shortcut } => {
                first.apply(input, hidden, pairs);
                second.apply(hidden, output, pairs);
                shortcut.iter().for_each(|shortcut| shortcut.apply(input, hidden, pairs));
                let residual = if shortcut.is_some() { &*hidden } else { input };
                dispatch!(Level::new(), _ => for (value, residual) in zip(output.as_mut_slice(), residual.as_slice()) {
                    *value = rectify(*value + residual);
                });
            }
        }
        mem::swap(current, output);
    }
}

impl DenseBlock {
    fn apply(&self, workspace: &mut Workspace) {
        let Workspace { current, temporaries: [output, _], pairs, .. } = workspace;
        let growth: usize = self.layers.iter().map(|layer| layer.local.geometry.output_count).sum();
        self.input_layer.apply_with_capacity(
            current,
            output,
            self.input_layer.geometry.output_count + growth,
            pairs,
        );
        mem::swap(current, output);
        self.layers.iter().for_each(|layer| layer.apply(workspace));
    }
}

impl DenseLayer {
    fn apply(&self, workspace: &mut Workspace) {
        let Workspace { current, temporaries: [hidden, local], contexts: [masks, context], pairs } =
            workspace;
        self.bottleneck.apply(current, hidden, pairs);
        self.local.apply(hidden, local, pairs);
        dispatch!(Level::new(), _ => pool_contexts(hidden, self.segment_len, masks));
        self.mask[0].apply(masks, context, pairs);
        self.mask[1].apply(context, masks, pairs);

        let first_channel = current.channel_count;
        current.channel_count += local.channel_count;
        let mut rows = zip(current.iter_rows_mut(), local.iter_rows());
        for mask in masks.iter_rows_mut() {
            let mask = &mut mask[..local.channel_count];
            mask.iter_mut().for_each(|value| *value = (1.0 + (-*value).exp()).recip());
            for (row, local) in rows.by_ref().take(self.segment_len) {
                zip(&mut row[first_channel..], zip(local, &*mask))
                    .for_each(|(value, (local, mask))| *value = local * mask);
            }
        }
    }
}

/// For each segment, its mean plus the mean of all frames. The last segment may be shorter.
#[inline(always)]
fn pool_contexts(input: &Tensor, segment_len: usize, contexts: &mut Tensor) {
    let (frame_count, channel_count) = (input.time_len, input.channel_count);
    contexts.reshape((frame_count.div_ceil(segment_len), 1), channel_count, channel_count);
    contexts.as_mut_slice().fill(0.0);
    let (mut rows, mut total) = (input.iter_rows(), vec![0.0; channel_count]);
    for sums in contexts.iter_rows_mut() {
        rows.by_ref().take(segment_len).for_each(|row| add_row(sums, row));
        add_row(&mut total, sums);
    }
    for (start, sums) in zip((0..).step_by(segment_len), contexts.iter_rows_mut()) {
        let len = segment_len.min(frame_count - start);
        zip(sums, &total)
            .for_each(|(sum, total)| *sum = *sum / len as f32 + total / frame_count as f32);
    }
}

/// Each channel's mean over time, and then each one's unbiased standard deviation.
#[inline(always)]
fn pool_statistics(input: &Tensor, statistics: &mut Tensor) {
    let (frame_count, channel_count) = (input.time_len as f32, input.channel_count);
    statistics.reshape((1, 1), 2 * channel_count, 2 * channel_count);
    statistics.as_mut_slice().fill(0.0);
    let (means, deviations) = statistics.as_mut_slice().split_at_mut(channel_count);
    input.iter_rows().for_each(|row| add_row(means, row));
    means.iter_mut().for_each(|sum| *sum /= frame_count);
    for row in input.iter_rows() {
        zip(&mut *deviations, zip(row, &*means))
            .for_each(|(sum, (value, mean))| *sum += (value - mean).powi(2));
    }
    deviations.iter_mut().for_each(|sum| *sum = (*sum / (frame_count - 1.0)).sqrt());
}

#[inline(always)]
fn add_row(sums: &mut [f32], row: &[f32]) {
    zip(sums, row).for_each(|(sum, value)| *sum += value);
}
