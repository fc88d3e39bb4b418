//! The size of a mixture, and the order of its terms.

use std::fmt;

/// The maximum number of components.
pub const MAX_COMPONENTS: usize = 8192;
/// The maximum feature dimension.
pub const MAX_DIMENSION: usize = 512;
/// The maximum total number of weights, means and distinct covariance entries.
pub const MAX_PARAMETERS: usize = 1 << 24;

/// Which entries of each component's covariance matrix are modelled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum Covariance {
    /// Variances only.
    #[default]
    Diagonal,
    /// The whole matrix.
    #[cfg(feature = "linalg")]
    Full,
}

/// The size and covariance type of a mixture. Statistics can be added only if their shapes are
/// equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The number of Gaussians.
    pub components: usize,
    /// The number of values in a frame.
    pub dimension: usize,
    /// The kind of covariance.
    pub covariance: Covariance,
}

impl Shape {
    /// The modelled entries `(i, j)` of a covariance with `i <= j`, row by row.
    pub(crate) fn pairs(self) -> impl Iterator<Item = (usize, usize)> {
        let is_diagonal = self.covariance == Covariance::Diagonal;
        (0..self.dimension).flat_map(move |i| {
            let end = if is_diagonal { i + 1 } else { self.dimension };
            (i..end).map(move |j| (i, j))
        })
    }

    /// The index of `(i, i)` among the pairs. For `i == dimension` it is the pair count.
    pub(crate) fn diagonal_pair_index(self, i: usize) -> usize {
        if self.covariance == Covariance::Diagonal {
            i
        } else {
            i * (2 * self.dimension + 1 - i) / 2
        }
    }

    /// The number of terms of a frame `x`: 1, each `x[i]`, then `x[i] * x[j]` for each pair.
    ///
    /// A Gaussian's log-density is a linear function of these terms, and its sufficient
    /// statistics are their sums.
    pub(crate) fn term_count(self) -> usize {
        1 + self.dimension + self.diagonal_pair_index(self.dimension)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.covariance == Covariance::Diagonal { "diagonal" } else { "full" };
        write!(
            f,
            "{} {kind}-covariance components in {} dimensions",
            self.components, self.dimension
        )
    }
}
