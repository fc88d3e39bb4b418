//! The crate's error.

/// Why a network could not be loaded or run.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are not an ONNX model that maps frames to a vector.
    #[error("invalid ONNX network: {0}")]
    InvalidNetwork(String),
    /// The frames have another dimension than the network's input.
    #[error("the frames have {actual} dimensions, and the network takes {expected}")]
    DimensionMismatch {
        /// The network's.
        expected: usize,
        /// The frames'.
        actual: usize,
    },
    /// There are too few frames to pool their variance.
    #[error("there are {frame_count} frames, and an embedding requires at least {min_frame_count}")]
    InsufficientFrames {
        /// How many there are.
        frame_count: usize,
        /// [`Network::MIN_FRAME_COUNT`](crate::Network::MIN_FRAME_COUNT).
        min_frame_count: usize,
    },
    /// A feature is NaN or infinite.
    #[error("frame {frame} has the non-finite value {value}")]
    NonFiniteInput {
        /// Its index.
        frame: usize,
        /// The value.
        value: f32,
    },
    /// The network failed on its input, or gave something other than one finite vector.
    #[error("inference failed: {0}")]
    Inference(String),
}
