//! Delta features: the regression slope of each feature over time.

use std::ops::Range;

/// Appends to each row the least-squares slope, per frame, of some of its columns. The first and
/// last rows of a run repeat past its ends.
pub(crate) struct DeltaFilter {
    width: usize,
    /// The number of leading columns that are copied to the output.
    copied_column_count: usize,
    delta_columns: Range<usize>,
    /// The weight of the difference across 1, 2, … rows on each side.
    weights: Vec<f32>,
    rows: Vec<f32>,
    /// The number of `rows` already emitted, which remain only as context.
    emitted_count: usize,
}

impl DeltaFilter {
    /// For rows of `width` columns. Each slope is fitted to `radius` rows on each side.
    pub(crate) fn new(
        width: usize,
        copied_column_count: usize,
        delta_columns: Range<usize>,
        radius: usize,
    ) -> Self {
        let radius = if delta_columns.is_empty() { 0 } else { radius };
        let scale = 2 * (1..=radius).map(|n| n * n).sum::<usize>();
        let weights = (1..=radius).map(|n| n as f32 / scale as f32).collect();
        Self {
            width,
            copied_column_count,
            delta_columns,
            weights,
            rows: Vec::new(),
            emitted_count: 0,
        }
    }

    /// Appends `rows` to the current run, and writes to `output` the rows whose context is
    /// complete: all of them if `is_final`.
    pub(crate) fn push(&mut self, rows: &[f32], is_final: bool, output: &mut Vec<f32>) {
        self.rows.extend_from_slice(rows);
        let (row_count, radius) = (self.rows.len() / self.width, self.weights.len());
        let ready_count = if is_final { row_count } else { row_count.saturating_sub(radius) };
        let row = |index: usize| &self.rows[index.min(row_count - 1) * self.width..];
        for index in self.emitted_count..ready_count {
            output.extend_from_slice(&row(index)[..self.copied_column_count]);
            let start = output.len();
            output.resize(start + self.delta_columns.len(), 0.0);
            for (n, weight) in (1..).zip(&self.weights) {
                let earlier_row = &row(index.saturating_sub(n))[self.delta_columns.clone()];
                let later_row = &row(index + n)[self.delta_columns.clone()];
                for ((slope, earlier_value), later_value) in
                    output[start..].iter_mut().zip(earlier_row).zip(later_row)
                {
                    *slope += weight * (later_value - earlier_value);
                }
            }
        }
        self.emitted_count = if is_final { 0 } else { ready_count.min(radius) };
        self.rows.drain(..(ready_count - self.emitted_count) * self.width);
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    fn compute_deltas(values: &[f32], radius: usize) -> Vec<f32> {
        let mut slopes = Vec::new();
        DeltaFilter::new(1, 0, 0..1, radius).push(values, true, &mut slopes);
        slopes
    }

    #[test]
    fn delta_of_radius_one_is_central_difference() {
        assert_eq!(compute_deltas(&[0.0, 1.0, 4.0, 9.0], 1), [0.5, 2.0, 4.0, 2.5]);
    }

    #[test]
    fn delta_of_parabola_is_its_derivative_in_the_interior() {
        let slopes = compute_deltas(&[0.0, 1.0, 4.0, 9.0, 16.0, 25.0], 2);
        // The first is (1·(1 − 0) + 2·(4 − 0)) / 10. The tolerance is f32 rounding.
        assert_abs_diff_eq!(slopes[..], [0.9, 2.2, 4.0, 6.0, 5.8, 4.1], epsilon = 1e-6);
    }

    #[test]
    fn delta_of_single_frame_is_zero() {
        assert_eq!(compute_deltas(&[7.0], 2), [0.0]);
    }
}
