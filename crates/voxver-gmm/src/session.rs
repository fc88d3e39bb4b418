//! Inter-session variability (ISV): the directions in which one speaker's means move from one
//! recording to the next.

use std::iter::zip;
use std::sync::OnceLock;

use ndarray::{Array1, Array2, Array3, ArrayView1, ArrayView3, Axis, CowArray, Ix2, s};
use ndarray_linalg::error::LinalgError;
use ndarray_linalg::{CholeskyInto, InverseC, SolveC, UPLO};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::adaptation::{check_relevance, into_standard_layout};
use crate::supervector::{compute_weighted_sums, dots};
use crate::{CentredStatistics, Error};

const MAX_RANK: usize = 400;

/// The number of recordings in one matrix product. It is fixed, so that the summation order is
/// independent of the thread count.
const BATCH_SIZE: usize = 256;

/// How a [`SessionSubspace`] is trained.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct SessionTraining {
    /// The subspace rank, up to 400. At 0, nothing is compensated.
    pub rank: usize,
    /// The number of EM iterations.
    pub iterations: usize,
    /// Seeds the ChaCha8 generator that initialises the directions.
    pub seed: u64,
}

impl Default for SessionTraining {
    fn default() -> Self {
        Self { rank: 60, iterations: 4, seed: 0 }
    }
}

/// The session subspace U of inter-session variability (ISV) modelling: a recording's mean
/// supervector is its speaker's plus Ux, where x is a standard normal session factor.
#[derive(Clone, Debug)]
#[doc(alias("ISV", "eigenchannel"))]
pub struct SessionSubspace {
    /// Uᵀ: rank × components × dimensions, in standard layout.
    directions: Array3<f32>,
    /// Computed lazily, since that takes longer than a verification.
    products: OnceLock<Array2<f32>>,
}

impl SessionSubspace {
    /// A subspace from its directions: rank × components × dimensions, in standard deviations.
    pub fn new(directions: Array3<f32>) -> Result<Self, Error> {
        check_rank(directions.len_of(Axis(0)))?;
        let directions = into_standard_layout(directions);
        Error::require_finite("directions", &directions)?;
        Ok(Self { directions, products: OnceLock::new() })
    }

    /// The directions: rank × components × dimensions.
    pub fn directions(&self) -> ArrayView3<'_, f32> {
        self.directions.view()
    }

    /// Removes the MAP session estimate from `statistics`: F − NUx, with x = (I + UᵀNU)⁻¹UᵀF.
    pub fn compensate(&self, statistics: &CentredStatistics) -> Result<CentredStatistics, Error> {
        Ok(self.compensate_all(&[statistics])?.remove(0))
    }

    /// Like [`compensate`](Self::compensate) on each element, bit for bit, but faster, since it
    /// reads the directions once.
    pub fn compensate_all(
        &self,
        batch: &[&CentredStatistics],
    ) -> Result<Vec<CentredStatistics>, Error> {
        let (rank, components, dimension) = self.directions.dim();
        batch.iter().try_for_each(|statistics| statistics.require_dim((components, dimension)))?;
        if rank == 0 {
            return Ok(batch.iter().copied().cloned().collect());
        }
        let occupancies =
            Array2::from_shape_fn((batch.len(), components), |(i, k)| batch[i].occupancies[k]);
        let weighted_products = compute_weighted_sums(occupancies.view(), self.products().view());
        let basis = self.basis();
        let first_orders: Vec<_> =
            batch.iter().map(|statistics| statistics.first_order.flatten()).collect();
        let first_orders: Vec<_> =
            first_orders.iter().map(|statistics| statistics.view()).collect();
        // Initialised to UᵀF.
        let mut factors = dots(&Vec::from_iter(basis.rows()), &first_orders).reversed_axes();
        for (mut factor, weighted_products) in zip(factors.rows_mut(), &weighted_products) {
            let solution = compute_precision(weighted_products.into(), rank)
                .solvec_into(factor.mapv(f64::from));
            factor.assign(&solution.map_err(to_overflow_error)?.mapv(|x| x as f32));
        }
        let subtract_session = |(statistics, session): (&&CentredStatistics, _)| {
            let session = Array2::from_shape_vec((components, dimension), session);
            statistics.subtract_offsets(session.expect("the shape matches the directions"))
        };
        Ok(zip(batch, compute_weighted_sums(factors.view(), basis.view()))
            .map(subtract_session)
            .collect())
    }

    /// Each component's block of UᵀU, as a packed triangle.
    fn products(&self) -> &Array2<f32> {
        self.products.get_or_init(|| {
            let (rank, components, _) = self.directions.dim();
            let mut products = Array2::zeros((components, rank * (rank + 1) / 2));
            let blocks = self.directions.axis_iter(Axis(1));
            for (mut product, block) in products.outer_iter_mut().zip(blocks) {
                product.assign(&pack_triangle(&block.dot(&block.t())));
            }
            products
        })
    }

    /// Uᵀ as a matrix.
    fn basis(&self) -> CowArray<'_, f32, Ix2> {
        let (rank, components, dimension) = self.directions.dim();
        self.directions
            .to_shape((rank, components * dimension))
            .expect("the shape matches the directions")
    }

    /// The E-step on a batch of recordings, given their statistics minus the speaker offsets.
    fn run_e_step(&self, residuals: &[CentredStatistics]) -> Result<Moments, Error> {
        let (rank, components, dimension) = self.directions.dim();
        let mut occupancies = Array2::zeros((residuals.len(), components));
        let mut first_orders = Array2::zeros((residuals.len(), components * dimension));
        for (row, residual) in residuals.iter().enumerate() {
            residual.require_dim((components, dimension))?;
            occupancies.row_mut(row).assign(&residual.occupancies);
            first_orders.row_mut(row).assign(&residual.first_order.flatten());
        }
        // Initialised to UᵀF and UᵀNU, and overwritten in place.
        let (mut factors, mut second_moments) =
            (first_orders.dot(&self.basis().t()), occupancies.dot(self.products()));
        for (mut factor, mut second_moment) in
            factors.outer_iter_mut().zip(second_moments.outer_iter_mut())
        {
            let covariance =
                compute_precision(second_moment.view(), rank).invc().map_err(to_overflow_error)?;
            let mean = covariance.dot(&factor.mapv(f64::from)).insert_axis(Axis(1));
            second_moment
                .assign(&pack_triangle(&(covariance + &mean * &mean.t())).mapv(|x| x as f32));
            factor.assign(&mean.column(0).mapv(|x| x as f32));
        }
        Ok(Moments {
            weighted: occupancies.t().dot(&second_moments),
            cross: factors.t().dot(&first_orders),
            unweighted: second_moments.sum_axis(Axis(0)),
            recording_count: residuals.len(),
        })
    }
}

/// The accumulated moments of the session factors, for the M-step.
struct Moments {
    /// Σ N·E(xxᵀ), as a triangle for each component.
    weighted: Array2<f32>,
    /// Σ E(x)·Fᵀ: rank × (components · dimensions).
    cross: Array2<f32>,
    /// Σ E(xxᵀ), as a triangle.
    unweighted: Array1<f32>,
    recording_count: usize,
}

impl Moments {
    fn zero(subspace: &SessionSubspace) -> Self {
        Self {
            weighted: Array2::zeros(subspace.products().dim()),
            cross: Array2::zeros(subspace.basis().dim()),
            unweighted: Array1::zeros(subspace.products().ncols()),
            recording_count: 0,
        }
    }

    /// Adds the E-step of each batch of these recordings, in order.
    fn add(
        &mut self,
        subspace: &SessionSubspace,
        residuals: &[CentredStatistics],
    ) -> Result<(), Error> {
        let batches: Vec<_> =
            residuals.par_chunks(BATCH_SIZE).map(|batch| subspace.run_e_step(batch)).collect();
        for batch in batches {
            let Self {
                weighted: weighted_products,
                cross: cross_moments,
                unweighted,
                recording_count,
            } = batch?;
            self.weighted += &weighted_products;
            self.cross += &cross_moments;
            self.unweighted += &unweighted;
            self.recording_count += recording_count;
        }
        Ok(())
    }

    /// The M-step, then minimum-divergence rescaling to unit factor variance, which accelerates EM.
    fn run_m_step(&self) -> Result<SessionSubspace, Error> {
        let (rank, components) = (self.cross.nrows(), self.weighted.nrows());
        let dimension = self.cross.ncols() / components;
        let scale = unpack_triangle(self.unweighted.view(), rank) / self.recording_count as f64;
        let scale = scale.cholesky_into(UPLO::Lower).map_err(to_overflow_error)?.reversed_axes();

        let mut directions = Array3::zeros((rank, components, dimension));
        for (k, mut block) in directions.axis_iter_mut(Axis(1)).enumerate() {
            // The added identity is a one-frame prior, for components with zero occupancy.
            let inverse =
                compute_precision(self.weighted.row(k), rank).invc().map_err(to_overflow_error)?;
            let cross_moments = self.cross.slice(s![.., k * dimension..(k + 1) * dimension]);
            block.assign(&scale.dot(&inverse).mapv(|x| x as f32).dot(&cross_moments));
        }
        SessionSubspace::new(directions)
    }
}

impl SessionTraining {
    /// Checks that every setting is in its range.
    pub fn check(&self) -> Result<(), Error> {
        check_rank(self.rank)
    }

    /// Trains the subspace on the residuals of each speaker's recordings from that speaker's MAP
    /// offsets at `relevance`.
    ///
    /// The same statistics and seed give the same bytes at any thread count.
    pub fn fit(
        &self,
        speakers: &[Vec<CentredStatistics>],
        relevance: f64,
    ) -> Result<SessionSubspace, Error> {
        self.fit_streamed(speakers.iter().map(Ok), relevance)
    }

    /// Like [`fit`](Self::fit), for more statistics than fit in memory. Each iteration consumes a
    /// clone of `speakers`, which may load each speaker's recordings lazily.
    pub fn fit_streamed<E: From<Error>>(
        &self,
        speakers: impl Iterator<Item = Result<impl AsRef<[CentredStatistics]>, E>> + Clone,
        relevance: f64,
    ) -> Result<SessionSubspace, E> {
        self.check()?;
        check_relevance(relevance)?;
        let residuals = speakers
            .map(|recordings| Ok::<_, E>(compute_residuals(recordings?.as_ref(), relevance)?));
        let first_recording = residuals
            .clone()
            .find_map(|recordings| recordings.map(|mut recordings| recordings.pop()).transpose());
        let (components, dimension) =
            first_recording.ok_or(Error::NoStatistics { frames: 0.0 })??.first_order.dim();

        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        let sample_initial_value = |_| rng.random_range(-0.03..0.03);
        let mut subspace = SessionSubspace::new(Array3::from_shape_fn(
            (self.rank, components, dimension),
            sample_initial_value,
        ))?;
        if subspace.directions.is_empty() {
            return Ok(subspace);
        }
        for _ in 0..self.iterations {
            let mut total = Moments::zero(&subspace);
            let mut pending_residuals = Vec::new();
            for recordings in residuals.clone() {
                pending_residuals.extend(recordings?);
                // A batch for each thread, since a batch's moments are as large as the subspace.
                let chunk_size = BATCH_SIZE * rayon::current_num_threads();
                while pending_residuals.len() >= chunk_size {
                    total.add(&subspace, pending_residuals.drain(..chunk_size).as_slice())?;
                }
            }
            total.add(&subspace, &pending_residuals)?;
            subspace = total.run_m_step()?;
        }
        Ok(subspace)
    }
}

/// Subtracts a speaker's pooled MAP offsets from the statistics of each recording.
fn compute_residuals(
    recordings: &[CentredStatistics],
    relevance: f64,
) -> Result<Vec<CentredStatistics>, Error> {
    let Some((first_recording, remaining_recordings)) = recordings.split_first() else {
        return Ok(Vec::new());
    };
    let mut pooled_statistics = first_recording.clone();
    remaining_recordings
        .iter()
        .try_for_each(|recording_statistics| pooled_statistics.add(recording_statistics))?;
    let offsets = pooled_statistics.offsets(relevance)?;
    Ok(recordings.iter().map(|recording| recording.subtract_offsets(offsets.clone())).collect())
}

/// A symmetric matrix's entries up to the diagonal, row by row.
fn pack_triangle<T: Copy>(matrix: &Array2<T>) -> Array1<T> {
    // The matrix is symmetric, so its memory order does not matter.
    let (values, size) =
        (matrix.as_slice_memory_order().expect("the matrix is contiguous"), matrix.nrows());
    let mut entries = Vec::with_capacity(size * (size + 1) / 2);
    (0..size).for_each(|row| entries.extend_from_slice(&values[row * size..][..=row]));
    entries.into()
}

/// Expands a packed triangle to a symmetric matrix.
fn unpack_triangle(entries: ArrayView1<'_, f32>, rank: usize) -> Array2<f64> {
    let get_entry = |row: usize, column: usize| entries[row * (row + 1) / 2 + column].into();
    Array2::from_shape_fn((rank, rank), |(i, j)| get_entry(i.max(j), i.min(j)))
}

/// The identity plus the matrix of these entries.
fn compute_precision(entries: ArrayView1<'_, f32>, rank: usize) -> Array2<f64> {
    unpack_triangle(entries, rank) + Array2::<f64>::eye(rank)
}

fn check_rank(rank: usize) -> Result<(), Error> {
    Error::require(rank <= MAX_RANK, "rank", rank as f64, "at most 400")
}

/// Every matrix here is positive definite, unless its entries have overflowed.
fn to_overflow_error(_: LinalgError) -> Error {
    Error::SessionOverflow
}
