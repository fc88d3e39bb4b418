//! `voxver run`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::json;
use voxver_experiment::{Config, Experiment};

use crate::failure::Failure;
use crate::terminal::{Terminal, escape_line, format_table};
use crate::weights::install_weights;

/// Run the experiments that TOML files describe
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  voxver run compare.toml --set model.components=64")]
pub struct Run {
    /// The configs
    #[arg(required = true, value_name = "CONFIG")]
    configs: Vec<PathBuf>,
    /// Override a setting, or with an empty value unset it
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Each config's results go to a directory of its name in this one
    #[arg(long, value_name = "DIR", default_value = "runs")]
    out: PathBuf,
}

impl Run {
    /// Runs the configs that the arguments name.
    ///
    /// # Errors
    ///
    /// Those of [`Run::run_configs`], or a config's own.
    pub fn run(&self, terminal: &Terminal) -> anyhow::Result<()> {
        let load_configs = || -> Result<Vec<Config>, _> {
            self.configs.iter().map(|path| Config::load(path, &self.set)).collect()
        };
        let mut configs = load_configs()?;
        if install_weights(configs.iter().flat_map(Config::list_systems), terminal)? {
            configs = load_configs()?;
        }
        Self::run_configs(configs, &self.out, terminal)
    }

    /// Checks the data of every config, then runs each and prints its table.
    ///
    /// # Errors
    ///
    /// The error of the first experiment that fails.
    pub fn run_configs(
        configs: Vec<Config>,
        out: &Path,
        terminal: &Terminal,
    ) -> anyhow::Result<()> {
        let mut names = HashSet::new();
        if let Some(name) =
            configs.iter().map(Config::name).find(|name| !names.insert(name.clone()))
        {
            anyhow::bail!(Failure::invalid_arguments(format!(
                "two configs are named `{name}`, and would share an output directory"
            )));
        }
        let experiments = configs.into_iter().map(|config| Experiment::prepare(config, out));
        let mut json_results = Vec::new();
        for experiment in experiments.collect::<Result<Vec<_>, _>>()? {
            let results = experiment.run(&|progress| terminal.show_progress(progress))?;
            let directory = experiment.folder().to_string_lossy();
            if terminal.is_json() {
                json_results.push(json!({ "directory": directory, "results": results }));
                continue;
            }
            terminal.print(|out| {
                writeln!(
                    out,
                    "{}\n{}",
                    escape_line(results.title()),
                    format_table(&results.table())
                )?;
                results
                    .notes()
                    .iter()
                    .try_for_each(|note| writeln!(out, "{}", escape_line(note)))?;
                writeln!(out, "Written to {}\n", escape_line(&directory))
            })?;
        }
        if terminal.is_json() {
            terminal.print_json(&json_results.into())?;
        }
        Ok(())
    }
}
