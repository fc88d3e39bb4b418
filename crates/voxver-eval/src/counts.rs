//! Trial counts by class.

use crate::Error;

/// A number of trials of each class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Counts {
    /// The number of target trials.
    pub targets: usize,
    /// The number of non-target trials.
    pub non_targets: usize,
}

impl Counts {
    pub(crate) fn from_lists(targets: &[f64], non_targets: &[f64]) -> Self {
        Self { targets: targets.len(), non_targets: non_targets.len() }
    }

    pub(crate) fn require_both_classes(self) -> Result<Self, Error> {
        match self {
            Self { targets: 0, .. } => Err(Error::NoTargets),
            Self { non_targets: 0, .. } => Err(Error::NoNonTargets),
            _ => Ok(self),
        }
    }

    pub(crate) fn add(self, other: Self) -> Self {
        Self {
            targets: self.targets + other.targets,
            non_targets: self.non_targets + other.non_targets,
        }
    }

    pub(crate) fn subtract(self, earlier_counts: Self) -> Self {
        Self {
            targets: self.targets - earlier_counts.targets,
            non_targets: self.non_targets - earlier_counts.non_targets,
        }
    }
}
