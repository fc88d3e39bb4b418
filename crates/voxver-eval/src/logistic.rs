//! Weighted logistic regression by Newton's method, for a handful of features.

use std::iter::zip;

use ndarray::{Array1, Array2, s};

/// Examples with equal weights.
pub(crate) struct WeightedExamples {
    /// The concatenated feature vectors. Each feature's scale should be about 1.
    pub(crate) features: Vec<f64>,
    /// The weight of each as a positive example.
    pub(crate) positive_weight: f64,
    /// The weight of each as a negative example.
    pub(crate) negative_weight: f64,
}

/// ln(1 + eˣ), without overflow.
pub(crate) fn softplus(x: f64) -> f64 {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

/// Minimises the cross-entropy of the log odds over the coefficients, starting from
/// `initial_coefficients`.
pub(crate) fn fit(examples: &[WeightedExamples], initial_coefficients: Vec<f64>) -> Vec<f64> {
    /// Newton's method takes about ten. The rest are a margin for separable classes.
    const MAX_ITERATIONS: usize = 200;
    /// A smaller relative gain is lost in the rounding of the loss.
    const TOLERANCE: f64 = 1e-13;

    let mut current_loss = LossEvaluation::new(examples, initial_coefficients);
    for _ in 0..MAX_ITERATIONS {
        let step = solve_linear_system(current_loss.hessian.clone(), current_loss.gradient.clone());
        let take_step = |length: f64| {
            zip(&current_loss.coefficients, &step)
                .map(|(coefficient, delta)| coefficient - length * delta)
                .collect()
        };
        let (gain, min_gain) = (step.dot(&current_loss.gradient), TOLERANCE * current_loss.loss);
        if gain <= min_gain {
            return take_step(1.0);
        }
        // Far from the minimum a whole step can overshoot.
        let improved_loss = std::iter::successors(Some(1.0), |length| Some(length / 2.0))
            .take_while(|length| length * gain > min_gain)
            .map(|length| LossEvaluation::new(examples, take_step(length)))
            .find(|next| next.loss < current_loss.loss);
        let Some(improved_loss) = improved_loss else { break };
        current_loss = improved_loss;
    }
    current_loss.coefficients
}

/// The loss and its derivatives at one set of coefficients.
struct LossEvaluation {
    coefficients: Vec<f64>,
    loss: f64,
    gradient: Array1<f64>,
    hessian: Array2<f64>,
}

impl LossEvaluation {
    fn new(examples: &[WeightedExamples], coefficients: Vec<f64>) -> Self {
        let dimension = coefficients.len();
        let (mut loss, mut gradient, mut hessian) =
            (0.0, vec![0.0; dimension], vec![0.0; dimension * dimension]);
        for &WeightedExamples { ref features, positive_weight, negative_weight } in examples {
            for example in features.chunks_exact(dimension) {
                let log_odds: f64 =
                    zip(example, &coefficients).map(|(x, coefficient)| x * coefficient).sum();
                // Both probabilities come from the smaller odds, so that neither cancels.
                let odds = (-log_odds.abs()).exp();
                let (major_probability, minor_probability) =
                    (1.0 / (1.0 + odds), odds / (1.0 + odds));
                let (p_positive, p_negative, misclassified_weight) = match log_odds > 0.0 {
                    true => (major_probability, minor_probability, negative_weight),
                    false => (minor_probability, major_probability, positive_weight),
                };
                loss += misclassified_weight * log_odds.abs()
                    + (positive_weight + negative_weight) * odds.ln_1p();
                let slope = negative_weight * p_positive - positive_weight * p_negative;
                let curvature = (positive_weight + negative_weight) * p_positive * p_negative;
                for ((x, sum), row) in
                    zip(example, &mut gradient).zip(hessian.chunks_mut(dimension))
                {
                    *sum += slope * x;
                    zip(row, example).for_each(|(sum, y)| *sum += curvature * x * y);
                }
            }
        }
        let hessian =
            Array2::from_shape_fn((dimension, dimension), |(i, j)| hessian[i * dimension + j]);
        Self { coefficients, loss, gradient: gradient.into(), hessian }
    }
}

/// Gaussian elimination, which needs no pivoting on a positive semi-definite matrix.
///
/// A linearly dependent feature has no pivot, and its unknown is set to zero.
fn solve_linear_system(mut matrix: Array2<f64>, mut vector: Array1<f64>) -> Array1<f64> {
    let dimension = vector.len();
    let min_pivot = 1e-11 * &matrix.diag();
    let has_pivot = |matrix: &Array2<f64>, k: usize| matrix[[k, k]] > min_pivot[k];
    for k in 0..dimension {
        if has_pivot(&matrix, k) {
            let pivot_row = matrix.row(k).to_owned();
            for row in k + 1..dimension {
                let factor = matrix[[row, k]] / pivot_row[k];
                matrix.row_mut(row).scaled_add(-factor, &pivot_row);
                vector[row] -= factor * vector[k];
            }
        }
    }
    for k in (0..dimension).rev() {
        let solved_sum = matrix.slice(s![k, k + 1..]).dot(&vector.slice(s![k + 1..]));
        vector[k] =
            if has_pivot(&matrix, k) { (vector[k] - solved_sum) / matrix[[k, k]] } else { 0.0 };
    }
    vector
}
