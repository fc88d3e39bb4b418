//! The command, and the policy's file.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use indexmap::{IndexMap, IndexSet};
use voxver::policy::{CalibrationTrial, ThresholdModel};
use voxver::{Decision, OperatingPoint, Pipeline, System};

use super::trials::{assign_condition, describe_group, generate_trials};
use crate::count::Count;

/// The rest of a policy's file is written by this command.
const MODEL_HEADER: &str = "[model]\n";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The built-in system
    #[arg(value_parser = ["campplus", "gmm-ubm"])]
    system: String,
    /// The weight of false accepts against false rejects. The policy's file has the one to use
    #[arg(long, value_name = "X")]
    penalty: f64,
    /// It holds LibriSpeech/dev-other, an4, speechocean762, esc-50 and impulse-responses
    #[arg(long, default_value = "data", value_name = "DIR")]
    data: PathBuf,
    /// A file that keeps the scored trials. If it exists, they are read from it
    #[arg(long, value_name = "FILE.json")]
    trials: Option<PathBuf>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let pipeline = Pipeline::from_system(&System::built_in(&args.system)?, &[])?;
    let trials: Vec<CalibrationTrial> = match args.trials.as_ref().filter(|path| path.exists()) {
        Some(path) => serde_json::from_slice(&fs::read(path)?)?,
        None => generate_trials(&pipeline, &args.data)?,
    };
    if let Some(path) = args.trials.as_ref().filter(|path| !path.exists()) {
        fs::write(path, serde_json::to_vec(&trials)?)?;
    }
    let mut conditions = IndexSet::new();
    let fitted_trials = trials.iter().filter_map(|trial| {
        Some(CalibrationTrial {
            group: conditions.insert_full(assign_condition(trial)?).0,
            ..*trial
        })
    });
    let policy = pipeline.policy().fit(&Vec::from_iter(fitted_trials), args.penalty)?;
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/voxver/policies");
    write_model(&directory.join(&args.system).with_extension("toml"), policy.model)?;
    print_rates(&trials, policy.into())
}

fn write_model(path: &Path, model: ThresholdModel) -> Result<()> {
    let old_text = fs::read_to_string(path)?;
    let (head, _) = old_text
        .split_once(MODEL_HEADER)
        .with_context(|| format!("{} has no [model]", path.display()))?;
    let mut value = toml::Value::try_from(model)?;
    round_numbers(&mut value);
    // That drops the terms whose weights are now 0.
    let value = toml::Value::try_from(value.try_into::<ThresholdModel>()?)?;
    let text = toml::to_string(&toml::Table::from_iter([("model".to_owned(), value)]))?;
    Ok(fs::write(path, format!("{head}{text}"))?)
}

fn round_numbers(value: &mut toml::Value) {
    match value {
        toml::Value::Float(number) => *number = (*number * 1000.0).round() / 1000.0,
        toml::Value::Array(values) => values.iter_mut().for_each(round_numbers),
        toml::Value::Table(table) => table.iter_mut().for_each(|(_, value)| round_numbers(value)),
        _ => {}
    }
}

fn print_rates(trials: &[CalibrationTrial], point: OperatingPoint) -> Result<()> {
    let mut counts = IndexMap::<String, [Count; 2]>::new();
    for CalibrationTrial { claim, is_target, group } in trials {
        let is_accepted = point.decide(claim).decision == Decision::Accept;
        counts.entry(describe_group(*group)).or_default()[usize::from(*is_target)]
            .record(is_accepted != *is_target);
    }
    let mut output = io::stdout();
    writeln!(
        output,
        "| Corpus | Degraded sides | False accepts, % | False rejects, % |\n|---|---|---|---|"
    )?;
    for (name, [false_accepts, false_rejects]) in counts {
        writeln!(output, "| {name} | {false_accepts:.2} | {false_rejects:.1} |")?;
    }
    Ok(())
}
