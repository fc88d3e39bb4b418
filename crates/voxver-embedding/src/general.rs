//! Any ONNX graph, in floating point, through `rten`.

use std::sync::Arc;

use ndarray::ArrayView2;
use rten::{Model, RunOptions, ThreadPool, ValueView};

use crate::error::Error;

pub(crate) struct GeneralNetwork(Model);

impl GeneralNetwork {
    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Model::load(bytes.to_vec())
            .map(Self)
            .map_err(|error| Error::InvalidNetwork(error.to_string()))
    }

    pub(crate) fn compute_embedding(&self, frames: ArrayView2<'_, f32>) -> Result<Vec<f32>, Error> {
        let convert_error = |error: &dyn std::fmt::Display| Error::Inference(error.to_string());
        let frames = frames.as_standard_layout();
        let values = frames.as_slice().expect("the standard layout is contiguous");
        let input = ValueView::from_shape([1, frames.nrows(), frames.ncols()], values);
        let input = input.map_err(|error| convert_error(&error))?;
        // Windows run in parallel, and one thread for each keeps the order of every sum.
        let options =
            RunOptions::default().with_thread_pool(Some(Arc::new(ThreadPool::with_num_threads(1))));
        let output =
            self.0.run_one(input.into(), Some(options)).map_err(|error| convert_error(&error))?;
        let (_, embedding) =
            output.into_shape_vec::<f32, 2>().map_err(|error| convert_error(&error))?;
        Ok(embedding)
    }
}
