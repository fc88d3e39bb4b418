//! The `[report]` section, and the measures of one set of scores.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use voxver::eval::{self, Bootstrap, Costs, Scores};
use voxver::settings::InvalidSetting;

use super::metric::{Measure, Metric};

/// What is measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Reporting")]
pub(crate) struct ReportConfig {
    /// The table's columns.
    pub(crate) metrics: Vec<Metric>,
    /// The prior and costs of `min_dcf` and `actual_dcf`.
    pub(crate) costs: Costs,
    /// The false-alarm rate at which `miss` is read, as a fraction.
    pub(crate) false_alarm: f64,
    /// How many times speakers are resampled for 95% intervals. At 0 there are no intervals.
    pub(crate) resamples: usize,
    /// The heading of the column that names the systems.
    pub(crate) name_column: String,
}

impl Default for ReportConfig {
    fn default() -> Self {
        Self {
            metrics: vec![Measure::Eer.into(), Measure::MinDcf.into()],
            costs: Costs::default(),
            false_alarm: 0.01,
            resamples: Bootstrap::default().resamples,
            name_column: "system".to_owned(),
        }
    }
}

impl ReportConfig {
    pub(crate) fn check(&self) -> Result<(), InvalidSetting> {
        InvalidSetting::ensure(
            !self.metrics.is_empty(),
            "report.metrics",
            "must name at least one metric",
        )?;
        self.costs.check().map_err(|error| InvalidSetting::new("report.costs", error))?;
        let is_fraction = (0.0..=1.0).contains(&self.false_alarm);
        InvalidSetting::ensure(
            is_fraction,
            "report.false_alarm",
            "must be a fraction from 0 to 1",
        )?;
        let resamples = self.create_bootstrap(0).map_or(Ok(()), |bootstrap| bootstrap.check());
        resamples.map_err(|error| InvalidSetting::new("report.resamples", error))
    }

    pub(crate) fn includes_cost(&self) -> bool {
        self.metrics.iter().any(|metric| metric.measure.is_computational_cost())
    }

    pub(crate) fn create_bootstrap(&self, seed: u64) -> Option<Bootstrap> {
        (self.resamples > 0).then_some(Bootstrap { resamples: self.resamples, seed })
    }

    /// A measure of `scores`, with claims accepted above `threshold`. NaN if it is a computational
    /// cost.
    pub(crate) fn measure(
        &self,
        measure: Measure,
        scores: &Scores,
        threshold: f64,
    ) -> Result<f64, eval::Error> {
        let (targets, non_targets) = (scores.targets(), scores.non_targets());
        Ok(match measure {
            Measure::Eer => scores.eer(),
            Measure::RocchEer => scores.rocch_eer(),
            Measure::MinDcf => scores.min_dcf(self.costs)?,
            Measure::ActualDcf => scores.actual_dcf(self.costs)?,
            Measure::Cllr => scores.cllr(),
            Measure::MinCllr => scores.min_cllr(),
            Measure::Miss => scores.compute_miss_rate(self.false_alarm)?,
            Measure::Fa => scores.rates_at(threshold).false_alarm,
            Measure::Fr => scores.rates_at(threshold).miss,
            Measure::Hter => scores.rates_at(threshold).mean(),
            Measure::TargetMean => compute_mean(targets),
            Measure::TargetSd => compute_std(targets),
            Measure::ImpostorMean => compute_mean(non_targets),
            Measure::ImpostorSd => compute_std(non_targets),
            Measure::Difference => compute_difference(targets, non_targets),
            _ => f64::NAN,
        })
    }

    /// The settings that a reader needs to interpret these metrics.
    pub(crate) fn list_notes(&self) -> Vec<String> {
        let has_measure =
            |kind: fn(Measure) -> bool| self.metrics.iter().any(|metric| kind(metric.measure));
        let Costs { p_target, miss, false_alarm } = self.costs;
        let costs = has_measure(Measure::is_detection_cost).then(|| {
            format!("DCF at p = {p_target}, with costs of {miss} for a miss and {false_alarm} for a false alarm.")
        });
        let miss = has_measure(|measure| measure == Measure::Miss)
            .then(|| format!("`miss` is at a false-alarm rate of {}.", self.false_alarm));
        costs.into_iter().chain(miss).collect()
    }
}

/// The gap of Zhang and Zhu's Table 2: (Mv − Vv) − (Mi + Vi).
fn compute_difference(targets: &[f64], non_targets: &[f64]) -> f64 {
    (compute_mean(targets) - compute_std(targets))
        - (compute_mean(non_targets) + compute_std(non_targets))
}

pub(super) fn compute_mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The sample standard deviation.
pub(super) fn compute_std(values: &[f64]) -> f64 {
    let mean = compute_mean(values);
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (squares / values.len().saturating_sub(1) as f64).sqrt()
}

#[cfg(test)]
mod tests {
    #[test]
    fn difference_matches_both_values_of_table_2() {
        let create_sample = |mean: f64, sd: f64| [mean - sd, mean, mean + sd];
        let compute_gap = |target_mean, target_sd, impostor_mean, impostor_sd| {
            super::compute_difference(
                &create_sample(target_mean, target_sd),
                &create_sample(impostor_mean, impostor_sd),
            )
        };
        approx::assert_abs_diff_eq!(
            compute_gap(3354.79, 584.36, 1762.85, 730.89),
            276.69,
            epsilon = 1e-9
        );
        approx::assert_abs_diff_eq!(
            compute_gap(285.32, 188.13, -1312.71, 641.47),
            768.43,
            epsilon = 1e-9
        );
    }
}
