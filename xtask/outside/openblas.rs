//! A program that has a real LAPACK, and uses `voxver-gmm`'s full covariances on it.

use ndarray::{Array2, Axis};
use ndarray_linalg::SVD;
use voxver_gmm::{Covariance, Training};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let frames = Array2::from_shape_fn((500, 3), |(t, d)| ((t * (d + 1)) as f32).sin());
    let training = Training { components: 2, covariance: Covariance::Full, ..Training::default() };
    let covariances = training.fit(&[frames.view()])?.mixture.covariances();
    // Only a real LAPACK has this routine.
    let (_, values, _) = covariances.index_axis(Axis(0), 0).svd(false, false)?;
    println!("singular values {values:.3}");
    Ok(())
}
