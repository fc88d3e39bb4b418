//! The back end's parts, against values worked out by hand.

use approx::assert_abs_diff_eq;
use ndarray::{Array1, Array2, array};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use voxver_backend::{Error, NontargetDistribution, Projection, Template, compute_cosine};

/// Rounding in `f32`.
const TOLERANCE: f32 = 1e-6;

fn create_axis(index: usize) -> Array1<f32> {
    Array1::from_shape_fn(100, |other| f32::from(other == index))
}

#[test]
fn cosine_ignores_length_and_is_zero_for_zero_vector() {
    let compute = |left: Array1<f32>| compute_cosine(left.view(), array![1.0, 0.0].view());
    assert_abs_diff_eq!(compute(array![3e37, 4e37]).unwrap(), 0.6, epsilon = TOLERANCE.into());
    assert_eq!(compute(array![0.0, 0.0]), Ok(0.0));
    assert_eq!(compute(array![1.0]), Err(Error::DimensionMismatch { expected: 1, actual: 2 }));
}

#[test]
fn template_is_weighted_mean_of_unit_embeddings() {
    let mut template = Template::new(array![100.0, 0.0].view(), 3.0).unwrap();
    template.add(&Template::new(array![0.0, 0.5].view(), 4.0).unwrap()).unwrap();
    assert_eq!(template.weight(), 7.0);
    assert_abs_diff_eq!(
        template.compute_embedding().as_slice().unwrap(),
        &[0.6, 0.8][..],
        epsilon = TOLERANCE
    );
}

#[test]
fn template_rejects_invalid_input_unchanged() {
    assert!(Template::new(array![f32::NAN].view(), 1.0).is_err());
    for weight in [0.0, f64::NAN, f64::INFINITY] {
        assert!(Template::new(array![1.0].view(), weight).is_err());
    }
    let original = Template::new(array![1.0, 2.0].view(), 1.0).unwrap();
    let mut template = original.clone();
    assert!(template.update(array![1.0].view()).is_err());
    assert!(template.update(array![1.0, f32::INFINITY].view()).is_err());
    assert!(template.add(&Template::new(array![1.0].view(), 1.0).unwrap()).is_err());
    assert_eq!(template, original);
}

#[test]
fn update_clips_each_value_to_three_deviations() {
    let mut template = Template::new(create_axis(0).view(), 20.0).unwrap();
    template.update(create_axis(1).view()).unwrap();
    // A deviation is √(0.36 / 100), so the update becomes (0.82, 0.18), with a weight of 1/12.
    let embedding = template.compute_embedding();
    assert_abs_diff_eq!(embedding[1] / embedding[0], 0.18 / 12.82, epsilon = TOLERANCE);
}

#[test]
fn updates_never_outweigh_enrollment() {
    let mut template = Template::new(create_axis(0).view(), 20.0).unwrap();
    let drifted = Array1::from_shape_fn(100, |index| f32::from(index > 0));
    (0..1000).for_each(|_| template.update(drifted.view()).unwrap());
    let compute = |other: &Array1<f32>| {
        compute_cosine(template.compute_embedding().view(), other.view()).unwrap()
    };
    assert!(compute(&create_axis(0)) >= compute(&drifted));
    assert!(compute(&drifted) > 0.4);
}

/// Speakers vary along axes 1 to 3 with deviations of 1, 2 and 2, and channels along axis 0.
fn generate_groups() -> Vec<Array2<f32>> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let create_group = |_| {
        let [channel, a, b, c]: [f32; 4] = std::array::from_fn(|_| rng.sample(StandardNormal));
        array![[channel, a, 2.0 * b, 2.0 * c], [-channel, a, 2.0 * b, 2.0 * c]]
    };
    (0..20_000).map(create_group).collect()
}

#[test]
fn projection_removes_channel_axis_and_shrinks_whitening() {
    let groups = generate_groups();
    let projection =
        Projection::fit(&Vec::from_iter(groups.iter().map(|array| array.view())), 1, 1.0).unwrap();
    let gains = Array2::eye(4)
        .rows()
        .into_iter()
        .map(|axis| projection.apply(axis).unwrap().mapv(|value| value * value).sum().sqrt())
        .collect::<Vec<f32>>();
    // The mean variance is 3, so a gain is 1 / √(variance / 3 + 1). The tolerance is sampling error.
    let expected = [0.0, 0.75_f32.sqrt(), (3.0_f32 / 7.0).sqrt(), (3.0_f32 / 7.0).sqrt()];
    assert_abs_diff_eq!(gains[..], expected[..], epsilon = 0.01);
    assert!(gains[0] < TOLERANCE);
    assert_eq!(Projection::from_matrix(projection.matrix().to_owned()), Ok(projection));
}

#[test]
fn projection_rejects_invalid_input() {
    let group = array![[1.0, 2.0, 4.0], [2.0, 1.0, 3.0]];
    let fit = |other: Array2<f32>, rank, shrinkage| {
        Projection::fit(&[group.view(), other.view()], rank, shrinkage).unwrap_err().to_string()
    };
    assert_eq!(
        fit(group.clone(), 2, 1.0),
        "there are 2 groups of embeddings, and at least 3 are required"
    );
    assert_eq!(fit(group.clone(), 1, f64::NAN), "shrinkage is NaN, but must be finite and above 0");
    assert_eq!(fit(array![[1.0]], 1, 1.0), "an embedding has 1 dimensions, expected 3");
    assert_eq!(fit(&group * f32::NAN, 1, 1.0), "the input has the non-finite value NaN");
    assert!(Projection::fit(&[Array2::zeros((2, 3)).view()], 0, 1.0).is_err());
}

#[test]
fn nontarget_distribution_maps_percentile_to_zero_and_mean_to_minus_one() {
    let distribution =
        NontargetDistribution::fit((1..=1000).rev().map(f64::from).collect()).unwrap();
    assert_eq!(distribution, NontargetDistribution { mean: 500.5, percentile_99: 990.0 });
    assert_eq!([500.5, 990.0].map(|score| distribution.normalise(score)), [-1.0, 0.0]);
    for invalid_scores in [vec![0.1; 1000], vec![f64::NAN; 1000], (0..999).map(f64::from).collect()]
    {
        assert!(NontargetDistribution::fit(invalid_scores).is_err());
    }
}
