//! Cepstral mean and variance normalisation (CMVN), which removes stationary channel effects.

use std::mem;
use std::ops::Range;

use crate::error::{Error, try_reserve};

/// A column with less variance is constant up to rounding error, which must not be amplified.
const VARIANCE_FLOOR: f64 = 1e-10;

/// Cepstral mean and variance normalisation (CMVN), applied to each column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[doc(alias("CMVN", "CMN"))]
pub enum Normalisation {
    /// No normalisation.
    None,
    /// Zero mean (CMN).
    Mean,
    /// Zero mean and unit variance (CMVN).
    MeanVariance,
}

/// Sliding-window CMVN. Near either end the window keeps its length and is no longer centred.
pub(crate) struct Normaliser {
    normalisation: Normalisation,
    window_length: usize,
    rows: Vec<f32>,
    /// The number of `rows` already emitted.
    emitted_count: usize,
    /// The rows accumulated in `moments`.
    window: Range<usize>,
    moments: Moments,
}

impl Normaliser {
    /// Without a `window_length`, the window is the whole recording.
    pub(crate) fn new(
        normalisation: Normalisation,
        window_length: Option<usize>,
        width: usize,
    ) -> Self {
        let (window_length, moments) = (window_length.unwrap_or(usize::MAX), Moments::new(width));
        Self {
            normalisation,
            window_length,
            rows: Vec::new(),
            emitted_count: 0,
            window: 0..0,
            moments,
        }
    }

    /// Reserves space to keep `row_count` more rows.
    pub(crate) fn try_reserve(&mut self, row_count: usize) -> Result<(), Error> {
        match self.normalisation {
            Normalisation::None => Ok(()),
            _ => try_reserve(&mut self.rows, row_count * self.moments.sums.len()),
        }
    }

    /// Appends `rows`, and returns those whose window is complete: all of them if `is_final`.
    pub(crate) fn push(&mut self, mut rows: Vec<f32>, is_final: bool) -> Vec<f32> {
        if self.normalisation == Normalisation::None {
            return rows;
        }
        let width = self.moments.sums.len();
        if self.window_length == usize::MAX {
            return self.push_unwindowed(rows, is_final);
        }
        self.rows.append(&mut rows);
        let row_count = self.rows.len() / width;
        let row = |index: usize| &self.rows[index * width..][..width];
        while self.emitted_count < row_count {
            let end = self
                .emitted_count
                .saturating_sub(self.window_length / 2)
                .saturating_add(self.window_length);
            if end > row_count && !is_final {
                break;
            }
            if self.window.end < end.min(row_count) {
                for index in self.window.end..end.min(row_count) {
                    self.moments.add(row(index), 1.0);
                    self.window.end += 1;
                }
                if self.window.len() > self.window_length {
                    self.moments.add(row(self.window.start), -1.0);
                    self.window.start += 1;
                }
                self.moments.update_scaling(self.window.len(), self.normalisation);
            }
            let start = rows.len();
            rows.extend_from_slice(row(self.emitted_count));
            self.moments.normalise(&mut rows[start..]);
            self.emitted_count += 1;
        }
        // Draining only when half the rows are consumed keeps the amortised cost linear.
        let consumed_count = self.window.start;
        if 2 * consumed_count > row_count {
            self.rows.drain(..consumed_count * width);
            (self.emitted_count, self.window) =
                (self.emitted_count - consumed_count, 0..self.window.len());
        }
        rows
    }

    /// Per-recording CMVN. No row leaves the window, so rows are normalised in place.
    fn push_unwindowed(&mut self, mut rows: Vec<f32>, is_final: bool) -> Vec<f32> {
        if self.rows.is_empty() {
            self.rows = rows;
        } else {
            self.rows.append(&mut rows);
        }
        if !is_final {
            return Vec::new();
        }
        let (mut rows, width) = (mem::take(&mut self.rows), self.moments.sums.len());
        rows.chunks_exact(width).for_each(|row| self.moments.add(row, 1.0));
        self.moments.update_scaling(rows.len() / width, self.normalisation);
        rows.chunks_exact_mut(width).for_each(|row| self.moments.normalise(row));
        rows
    }
}

/// Running sums of each column, and the mean and scale derived from them.
struct Moments {
    sums: Vec<f64>,
    sums_of_squares: Vec<f64>,
    means: Vec<f64>,
    scales: Vec<f64>,
}

impl Moments {
    fn new(width: usize) -> Self {
        let zeros = vec![0.0; width];
        Self {
            sums: zeros.clone(),
            sums_of_squares: zeros.clone(),
            means: zeros,
            scales: vec![1.0; width],
        }
    }

    fn add(&mut self, row: &[f32], weight: f64) {
        for ((sum, square), &value) in self.sums.iter_mut().zip(&mut self.sums_of_squares).zip(row)
        {
            *sum += weight * f64::from(value);
            *square += weight * f64::from(value).powi(2);
        }
    }

    fn update_scaling(&mut self, row_count: usize, normalisation: Normalisation) {
        let row_count = row_count as f64;
        self.means.iter_mut().zip(&self.sums).for_each(|(mean, sum)| *mean = sum / row_count);
        if normalisation == Normalisation::MeanVariance {
            for ((scale, square), mean) in
                self.scales.iter_mut().zip(&self.sums_of_squares).zip(&self.means)
            {
                *scale = (square / row_count - mean * mean).max(VARIANCE_FLOOR).sqrt().recip();
            }
        }
    }

    fn normalise(&self, row: &mut [f32]) {
        for ((value, mean), scale) in row.iter_mut().zip(&self.means).zip(&self.scales) {
            *value = ((f64::from(*value) - mean) * scale) as f32;
        }
    }
}
