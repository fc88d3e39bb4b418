//! A loaded network, and the embedding of recordings of any length.

use std::collections::BTreeMap;
use std::fmt;

use ndarray::{Array1, ArrayView2, s};
use rayon::prelude::*;
use rten_onnx::onnx::ModelProto;

use crate::campplus::CamPlusPlus;
use crate::error::Error;
use crate::general::GeneralNetwork;
use crate::graph::{Graph, get_declared_shape, get_value_name};

/// What runs a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Fused 16-bit integer convolutions, for graphs of the CAM++ architecture.
    Fused,
    /// `rten`, in floating point, for any graph.
    General,
}

enum Implementation {
    Fused(Box<CamPlusPlus>),
    General(Box<GeneralNetwork>),
}

/// A network that maps batch × frames × dimensions to batch × embedding. Threads can share it.
pub struct Network {
    implementation: Implementation,
    input_dimension: usize,
    embedding_dimension: usize,
    input_name: String,
    metadata: BTreeMap<String, String>,
}

impl Network {
    /// The fewest frames that have an embedding: 0.1 s at the usual frame shift.
    pub const MIN_FRAME_COUNT: usize = 10;
    /// The most frames that go through the network at once: a minute at the usual frame shift.
    pub const MAX_WINDOW_FRAMES: usize = 6000;

    /// Loads the bytes of an ONNX file, for the fastest engine that runs its graph.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidNetwork`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::load(bytes, Engine::Fused)
    }

    /// Loads the bytes of an ONNX file for [`Engine::General`], which quantises nothing.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidNetwork`].
    pub fn from_bytes_unquantised(bytes: &[u8]) -> Result<Self, Error> {
        Self::load(bytes, Engine::General)
    }

    fn load(bytes: &[u8], preferred_engine: Engine) -> Result<Self, Error> {
        let model = ModelProto::parse_buf(bytes)
            .map_err(|error| Error::InvalidNetwork(error.to_string()))?;
        let create_error = || Error::InvalidNetwork("the file has no graph".to_owned());
        let graph = Graph::new(model.graph.as_ref().ok_or_else(create_error)?);
        let (input_dimension, declared_dimension) = check_signature(&graph)?;
        let fused = (preferred_engine == Engine::Fused)
            .then(|| CamPlusPlus::from_graph(&graph, input_dimension));
        let implementation = match fused.flatten() {
            Some(network) => Implementation::Fused(network.into()),
            None => Implementation::General(GeneralNetwork::from_bytes(bytes)?.into()),
        };
        let embedding_dimension = match (&implementation, declared_dimension) {
            (Implementation::Fused(network), _) => network.embedding_dimension(),
            (_, Some(dimension)) => dimension,
            (Implementation::General(network), None) => network
                .compute_embedding(ndarray::Array2::ones((100, input_dimension)).view())?
                .len(),
        };
        let metadata = model
            .metadata_props
            .iter()
            .filter_map(|entry| entry.key.clone().zip(entry.value.clone()));
        let (input_name, metadata) =
            (get_value_name(graph.inputs[0]).to_owned(), metadata.collect());
        Ok(Self { implementation, input_dimension, embedding_dimension, input_name, metadata })
    }

    /// The engine that runs it.
    pub fn engine(&self) -> Engine {
        match self.implementation {
            Implementation::Fused(_) => Engine::Fused,
            Implementation::General(_) => Engine::General,
        }
    }

    /// The number of features in a frame.
    pub fn input_dimension(&self) -> usize {
        self.input_dimension
    }

    /// The length of an embedding.
    pub fn embedding_dimension(&self) -> usize {
        self.embedding_dimension
    }

    /// The name of the input tensor, which differs between toolkits.
    pub fn input_name(&self) -> &str {
        &self.input_name
    }

    /// The file's metadata, such as sherpa-onnx's `framework` and `sample_rate`.
    pub fn metadata(&self) -> &BTreeMap<String, String> {
        &self.metadata
    }

    /// The embedding of one recording's frames × dimensions, at the length that the network gives.
    ///
    /// More than [`MAX_WINDOW_FRAMES`](Self::MAX_WINDOW_FRAMES) are cut into equal windows, which run
    /// in parallel, and their embeddings are averaged. No result depends on the thread count.
    ///
    /// # Errors
    ///
    /// [`Error::DimensionMismatch`], [`Error::InsufficientFrames`], [`Error::NonFiniteInput`] or
    /// [`Error::Inference`].
    pub fn embed(&self, frames: ArrayView2<'_, f32>) -> Result<Array1<f32>, Error> {
        self.check_frames(frames)?;
        let frame_count = frames.nrows();
        let window_count = frame_count.div_ceil(Self::MAX_WINDOW_FRAMES);
        let embed_window = |index: usize| {
            let [start, end] =
                [index, index + 1].map(|boundary| boundary * frame_count / window_count);
            self.embed_window(frames.slice(s![start..end, ..]))
        };
        let embeddings: Vec<_> = (0..window_count).into_par_iter().map(embed_window).collect();
        let zero = Array1::zeros(self.embedding_dimension);
        let sum = embeddings.into_iter().try_fold(zero, |sum, embedding| Ok(sum + embedding?))?;
        Ok(sum / window_count as f32)
    }

    /// The [embedding](Self::embed) of each recording, in order, on all cores. Recordings may differ
    /// in length, and none is padded or affects another.
    pub fn embed_batch(&self, batch: &[ArrayView2<'_, f32>]) -> Vec<Result<Array1<f32>, Error>> {
        batch.par_iter().with_max_len(1).map(|&frames| self.embed(frames)).collect()
    }

    fn check_frames(&self, frames: ArrayView2<'_, f32>) -> Result<(), Error> {
        let (frame_count, dimension) = frames.dim();
        if dimension != self.input_dimension {
            return Err(Error::DimensionMismatch {
                expected: self.input_dimension,
                actual: dimension,
            });
        } else if frame_count < Self::MIN_FRAME_COUNT {
            return Err(Error::InsufficientFrames {
                frame_count,
                min_frame_count: Self::MIN_FRAME_COUNT,
            });
        }
        match frames.iter().enumerate().find(|(_, value)| !value.is_finite()) {
            Some((index, &value)) => Err(Error::NonFiniteInput { frame: index / dimension, value }),
            None => Ok(()),
        }
    }

    fn embed_window(&self, frames: ArrayView2<'_, f32>) -> Result<Array1<f32>, Error> {
        let embedding = match &self.implementation {
            Implementation::Fused(network) => network.compute_embedding(frames),
            Implementation::General(network) => network.compute_embedding(frames)?,
        };
        let (expected, actual) = (self.embedding_dimension, embedding.len());
        if actual != expected {
            return Err(Error::Inference(format!(
                "the output has {actual} values, expected {expected}"
            )));
        } else if !embedding.iter().all(|value| value.is_finite()) {
            return Err(Error::Inference("the output has a NaN or infinite value".to_owned()));
        }
        Ok(embedding.into())
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Network");
        fields.field("engine", &self.engine()).field("input_dimension", &self.input_dimension);
        fields.field("embedding_dimension", &self.embedding_dimension).finish_non_exhaustive()
    }
}

/// The input's dimension, and the output's if it is declared.
fn check_signature(graph: &Graph<'_>) -> Result<(usize, Option<usize>), Error> {
    const MAX_DIMENSION: usize = 1 << 16;
    let ([input], [output]) = (&graph.inputs[..], graph.outputs) else {
        let (input_count, output_count) = (graph.inputs.len(), graph.outputs.len());
        return Err(Error::InvalidNetwork(format!(
            "it has {input_count} inputs and {output_count} outputs, expected 1 of each"
        )));
    };
    let is_valid = |dimension: &usize| (1..=MAX_DIMENSION).contains(dimension);
    match get_declared_shape(input)[..] {
        [_, _, Some(dimension)] if is_valid(&dimension) => {
            Ok((dimension, get_declared_shape(output).pop().flatten().filter(is_valid)))
        }
        ref shape => Err(Error::InvalidNetwork(format!(
            "its input has the shape {shape:?}, expected batch × frames × a fixed dimension"
        ))),
    }
}
