//! Prints the embedding of a NumPy array of frames: `embed_frames NETWORK.onnx FRAMES.npy`.

use std::io::{self, Write};

use ndarray::Array2;
use voxver_embedding::Network;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [network_path, frames_path] = &Vec::from_iter(std::env::args_os().skip(1))[..] else {
        return Err("usage: embed_frames NETWORK.onnx FRAMES.npy".into());
    };
    let network = Network::from_bytes(&std::fs::read(network_path)?)?;
    let frames: Array2<f32> = ndarray_npy::read_npy(frames_path)?;
    let embedding = network.embed(frames.view())?;
    Ok(writeln!(io::stdout(), "{:?} engine: {embedding:.3}", network.engine())?)
}
