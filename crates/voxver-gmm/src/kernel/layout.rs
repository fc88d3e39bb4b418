//! The assignment of components to panels.
//!
//! A pass prunes the panels that are far from a frame. More are pruned if each panel's components
//! are close together.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::vector::PANEL_WIDTH;

/// A rough principal axis splits about as well as the exact one.
const POWER_ITERATIONS: usize = 4;

/// Returns the lane index, counted across all panels, of each row of `points`.
pub(crate) fn assign_lanes_by_proximity(points: ArrayView2<f32>) -> Vec<usize> {
    let mut order: Vec<usize> = (0..points.nrows()).collect();
    sort_recursively(&mut order, points);
    let mut lanes = vec![0; order.len()];
    order.into_iter().enumerate().for_each(|(lane, point)| lanes[point] = lane);
    lanes
}

/// Sorts some points along their principal axis, and then each half, down to panels.
fn sort_recursively(order: &mut [usize], points: ArrayView2<f32>) {
    if order.len() <= PANEL_WIDTH {
        return;
    }
    let subset = points.select(Axis(0), order);
    let coordinates =
        project_on_principal_axis(&(&subset - subset.sum_axis(Axis(0)) / order.len() as f32));
    let mut sorted_projections: Vec<(f32, usize)> =
        coordinates.into_iter().zip(order.iter().copied()).collect();
    sorted_projections.sort_by(|a, b| a.0.total_cmp(&b.0));
    order.iter_mut().zip(sorted_projections).for_each(|(index, (_, point))| *index = point);

    let (lower_half, upper_half) =
        order.split_at_mut(order.len().div_ceil(PANEL_WIDTH) / 2 * PANEL_WIDTH);
    sort_recursively(lower_half, points);
    sort_recursively(upper_half, points);
}

/// Projects centred `points` on their principal axis, up to an arbitrary scale.
fn project_on_principal_axis(points: &Array2<f32>) -> Array1<f32> {
    let mut coordinates = points.dot(&points.row(0));
    for _ in 0..POWER_ITERATIONS {
        let mut axis = Array1::zeros(points.ncols());
        points.outer_iter().zip(&coordinates).for_each(|(point, &x)| axis.scaled_add(x, &point));
        axis /= axis.dot(&axis).sqrt();
        coordinates = points.dot(&axis);
    }
    coordinates
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cluster_is_assigned_one_panel() {
        let corners = [[9.0, 3.0], [-9.0, 3.0], [9.0, -3.0], [-9.0, -3.0]];
        let compute_jitter = |point: usize, axis: usize| ((point * (axis + 2)) as f32).sin();
        let points = Array2::from_shape_fn((4 * PANEL_WIDTH, 2), |(k, i)| {
            corners[k % 4][i] + compute_jitter(k, i)
        });
        let lanes = assign_lanes_by_proximity(points.view());
        assert!((4..lanes.len()).all(|k| lanes[k] / PANEL_WIDTH == lanes[k % 4] / PANEL_WIDTH));
    }

    #[test]
    fn lanes_are_a_permutation_for_identical_points() {
        for count in [1, PANEL_WIDTH + 1, 100] {
            let mut lanes = assign_lanes_by_proximity(Array2::ones((count, 3)).view());
            lanes.sort_unstable();
            assert_eq!(lanes, Vec::from_iter(0..count));
        }
    }
}
