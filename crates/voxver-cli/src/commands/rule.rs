//! The arguments that choose a threshold.

use voxver::DecisionRule;

use super::rate::parse_rate;

#[derive(Debug, clap::Args)]
pub(super) struct RuleOptions {
    /// The false-accept rate, such as 0.001 or 0.1% [default: 1%, or as a store was calibrated]
    #[arg(long, value_name = "RATE", value_parser = parse_rate)]
    false_accept: Option<f64>,
    /// Accept any score above this, whatever the conditions
    #[arg(
        long,
        value_name = "SCORE",
        conflicts_with = "false_accept",
        allow_negative_numbers = true
    )]
    threshold: Option<f64>,
}

impl RuleOptions {
    pub(super) fn to_rule(&self) -> DecisionRule {
        self.threshold.map_or(self.false_accept.into(), DecisionRule::Threshold)
    }
}
