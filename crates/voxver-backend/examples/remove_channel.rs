//! Fits a projection to embeddings that a channel has shifted, and prints what it does to a cosine.

use std::io::{self, Write};

use ndarray::{Array1, Array2, Axis, stack};
use voxver_backend::{Projection, compute_cosine};

const DIMENSION: usize = 32;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let create_embedding = |seed: usize| {
        Array1::from_shape_fn(DIMENSION, |index| (((seed + 1) * (index + 3)).pow(2) as f32).sin())
    };
    let channel_offset = create_embedding(0) * 2.0;
    let create_group = |speaker| {
        let embedding = create_embedding(speaker);
        stack![Axis(0), &embedding - &channel_offset, &embedding + &channel_offset]
    };
    let groups: Vec<Array2<f32>> = (1..100).map(create_group).collect();
    let projection =
        Projection::fit(&Vec::from_iter(groups.iter().map(|array| array.view())), 1, 3.0)?;

    let unseen = create_group(100);
    let before = compute_cosine(unseen.row(0), unseen.row(1))?;
    let (left, right) = (projection.apply(unseen.row(0))?, projection.apply(unseen.row(1))?);
    let after = compute_cosine(left.view(), right.view())?;
    Ok(writeln!(
        io::stdout(),
        "One speaker on two channels: cosine {before:.2}, projected {after:.2}"
    )?)
}
