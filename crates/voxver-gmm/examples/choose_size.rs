//! Selects the number of components by held-out likelihood: `cargo run --example choose_size
//! FILE.npy`.
//!
//! The file contains frames × dimensions as `float32`. Mixtures are trained on the first half and
//! evaluated on the second.
#![allow(clippy::print_stdout, reason = "the example prints its result")]

use ndarray::{Array2, Axis};
use voxver_gmm::Training;
// Only the `linalg` feature needs a LAPACK.
#[cfg(feature = "linalg")]
use voxver_lapack as _;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let frames: Array2<f32> =
        ndarray_npy::read_npy(std::env::args_os().nth(1).ok_or("usage: choose_size FILE.npy")?)?;
    let (training_frames, held_out_frames) = frames.view().split_at(Axis(0), frames.nrows() / 2);

    let mut best = (0, f64::NEG_INFINITY);
    for components in
        (0..=10).map(|power| 1 << power).take_while(|&size| size <= training_frames.nrows())
    {
        let mixture =
            Training { components, ..Training::default() }.fit(&[training_frames])?.mixture;
        let log_likelihood =
            mixture.log_likelihood(held_out_frames)? / held_out_frames.nrows() as f64;
        println!("{components:4} components: {log_likelihood:.2} nats a frame");
        if log_likelihood > best.1 {
            best = (components, log_likelihood);
        }
    }
    println!("The best is {}.", best.0);
    Ok(())
}
