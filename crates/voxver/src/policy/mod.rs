//! From a score to a decision: a threshold that knows the conditions, and the limits of those.

mod conditions;
mod decision_policy;
mod fit;
mod operating_point;
mod rule;
mod threshold_model;

pub use self::conditions::{ClaimConditions, ScoredClaim};
pub use self::decision_policy::{DecisionPolicy, QualityLimits, SecondVoiceRules};
pub use self::fit::CalibrationTrial;
pub use self::operating_point::OperatingPoint;
pub use self::rule::DecisionRule;
pub use self::threshold_model::ThresholdModel;
