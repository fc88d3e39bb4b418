//! Speakers as offsets from the means of a UBM: MAP adaptation and linear scoring.

use std::iter::zip;

use ndarray::{Array, Array1, Array2, ArrayView1, ArrayView2, Dimension, Zip};

use crate::frames::Frames;
use crate::gaussian::Gaussian;
use crate::mixture::Standardiser;
use crate::{Error, Mixture, Statistics};

/// Zeroth- and first-order Baum-Welch statistics. The first order is centred on each component's
/// mean and divided by its standard deviations.
///
/// They suffice for mean adaptation, in a quarter of the bytes of [`Statistics`]. Unlike those,
/// they can be added only if accumulated under the same mixture.
///
/// ```
/// # use voxver_lapack as _;
/// use ndarray::array;
/// use voxver_gmm::Mixture;
///
/// let ubm = Mixture::diagonal(array![1.0].view(), array![[0.0]].view(), array![[4.0]].view())?;
/// let centred = |frames: ndarray::Array2<f32>| ubm.centred_statistics(&[frames.view()]);
///
/// // Two frames at two standard deviations, with a relevance factor of two, move the mean by one.
/// let speaker = centred(array![[4.0], [4.0]])?.offsets(2.0)?;
/// assert_eq!(speaker, array![[1.0]]);
/// assert_eq!(centred(array![[6.0]])?.linear_score(speaker.view())?, 3.0);
/// # Ok::<(), voxver_gmm::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(alias("Baum-Welch", "BaumWelchStatistics"))]
pub struct CentredStatistics {
    pub(crate) occupancies: Array1<f32>,
    /// Components × dimensions, in standard layout.
    pub(crate) first_order: Array2<f32>,
}

impl Mixture {
    /// Accumulates statistics centred on this mixture's means. It omits the second order, so it is
    /// faster than [`statistics`](Self::statistics).
    pub fn centred_statistics(
        &self,
        recordings: &[ArrayView2<f32>],
    ) -> Result<CentredStatistics, Error> {
        let frames = Frames::new(recordings, self.dimension())?;
        let (_, sums) = self.kernel().accumulate_sums(&frames, 1 + self.dimension())?;
        let Standardiser { means, scales } = self.standardiser();
        let mut first_order = Vec::with_capacity(means.len());
        for (sums, (means, scales)) in
            zip(iter_rows(&sums), zip(iter_rows(means), iter_rows(scales)))
        {
            let (occupancy, values) = (sums[0], zip(&sums[1..], zip(means, scales)));
            first_order.extend(
                values.map(|(sum, (mean, scale))| ((sum - occupancy * mean) * scale) as f32),
            );
        }
        let first_order = Array2::from_shape_vec(means.dim(), first_order)
            .expect("there is one value per component and dimension");
        CentredStatistics::new(sums.column(0).mapv(|occupancy| occupancy as f32), first_order)
    }

    /// Adapts the means to `statistics` by maximum a posteriori (MAP) estimation. A mean moves
    /// halfway to its frames' mean when the occupancy equals `relevance`.
    pub fn adapt_means(&self, statistics: &Statistics, relevance: f64) -> Result<Self, Error> {
        statistics.require_shape(self.shape())?;
        check_relevance(relevance)?;
        let adapt_component = |(k, gaussian): (usize, &Gaussian)| {
            let sum = &statistics.first_order().row(k) + relevance * &gaussian.mean;
            Gaussian { mean: sum / (statistics.occupancies()[k] + relevance), ..gaussian.clone() }
        };
        Self::new(self.gaussians().iter().enumerate().map(adapt_component).collect(), self.shape())
    }
}

impl CentredStatistics {
    /// Builds statistics from per-component `occupancies` and a components × dimensions
    /// `first_order`.
    pub fn new(occupancies: Array1<f32>, first_order: Array2<f32>) -> Result<Self, Error> {
        Error::require_shape("occupancies", occupancies.shape(), &[first_order.nrows()])?;
        if let Some(&invalid_value) =
            occupancies.iter().find(|occupancy| !(0.0..f32::INFINITY).contains(occupancy))
        {
            return Err(Error::NoStatistics { frames: invalid_value.into() });
        }
        Error::require_finite("first_order", &first_order)?;
        Ok(Self { occupancies, first_order: into_standard_layout(first_order) })
    }

    /// The zeroth-order statistics: each component's occupancy, in frames.
    pub fn occupancies(&self) -> ArrayView1<'_, f32> {
        self.occupancies.view()
    }

    /// The sum of each component's standardised frames, components × dimensions.
    pub fn first_order(&self) -> ArrayView2<'_, f32> {
        self.first_order.view()
    }

    /// The number of frames.
    pub fn frames(&self) -> f64 {
        self.occupancies.iter().copied().map(f64::from).sum()
    }

    /// Adds the statistics of other frames.
    pub fn add(&mut self, other: &Self) -> Result<(), Error> {
        other.require_dim(self.first_order.dim())?;
        self.occupancies += &other.occupancies;
        self.first_order += &other.first_order;
        Ok(())
    }

    /// The mean offsets of [MAP adaptation](Mixture::adapt_means), in standard deviations: F / (N +
    /// relevance).
    pub fn offsets(&self, relevance: f64) -> Result<Array2<f32>, Error> {
        check_relevance(relevance)?;
        let mut offsets = self.first_order.clone();
        for (row, occupancy) in zip(iter_rows_mut(&mut offsets), &self.occupancies) {
            let scale = (occupancy + relevance as f32).recip();
            row.iter_mut().for_each(|offset| *offset *= scale);
        }
        Ok(offsets)
    }

    /// The first-order approximation of the per-frame log-likelihood ratio between a speaker with
    /// these [`offsets`](Self::offsets) and the UBM. Zero if there are no frames.
    pub fn linear_score(&self, offsets: ArrayView2<'_, f32>) -> Result<f64, Error> {
        self.require_dim(offsets.dim())?;
        let sum =
            Zip::from(offsets).and(&self.first_order).fold(0.0, |sum, &offset, &first_order| {
                sum + f64::from(offset) * f64::from(first_order)
            });
        Ok(sum / self.frames().max(f64::MIN_POSITIVE))
    }

    /// Recentres the statistics on means shifted by `offsets`: F − N·offsets.
    #[cfg(feature = "linalg")]
    pub(crate) fn subtract_offsets(&self, mut offsets: Array2<f32>) -> Self {
        let rows = zip(iter_rows_mut(&mut offsets), iter_rows(&self.first_order));
        for ((offsets, sums), occupancy) in rows.zip(&self.occupancies) {
            zip(offsets, sums).for_each(|(offset, sum)| *offset = sum - occupancy * *offset);
        }
        Self { occupancies: self.occupancies.clone(), first_order: offsets }
    }

    pub(crate) fn require_dim(&self, (components, dimension): (usize, usize)) -> Result<(), Error> {
        Error::require_shape("statistics", self.first_order.shape(), &[components, dimension])
    }
}

pub(crate) fn check_relevance(relevance: f64) -> Result<(), Error> {
    Error::require((1e-6..=1e9).contains(&relevance), "relevance", relevance, "from 1e-6 to 1e9")
}

/// The array in standard layout, copied only if it has another.
pub(crate) fn into_standard_layout<D: Dimension>(array: Array<f32, D>) -> Array<f32, D> {
    if array.is_standard_layout() { array } else { array.as_standard_layout().into_owned() }
}

/// Iterates over the rows of a matrix in standard layout. They are too short to amortise the
/// overhead of `ndarray`'s iterators.
fn iter_rows<T>(matrix: &Array2<T>) -> impl Iterator<Item = &[T]> {
    matrix.as_slice().expect("the matrix is in standard layout").chunks_exact(matrix.ncols().max(1))
}

fn iter_rows_mut<T>(matrix: &mut Array2<T>) -> impl Iterator<Item = &mut [T]> {
    let width = matrix.ncols().max(1);
    matrix.as_slice_mut().expect("the matrix is in standard layout").chunks_exact_mut(width)
}
