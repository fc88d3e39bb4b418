//! From a TOML file and its overrides to checked cases: a system and a setup for each table row.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use toml::Table;
use voxver::System;
use voxver::settings::{
    InvalidSetting, Setting, describe_unknown_name, nest_settings, resolve_path,
};

use super::case::Case;
use super::entry::Entry;
use super::layers::{Layer, Layers};
use super::setup::Setup;
use crate::error::Error;
use voxver::settings::Origin;

/// The maximum number of rows that a config's systems and sweeps may expand to.
const MAX_CASE_COUNT: usize = 10_000;

/// An experiment whose settings have all been checked.
#[derive(Clone, Debug)]
pub struct Config {
    path: PathBuf,
    /// Never empty.
    pub(crate) cases: Vec<Case>,
    /// Every setting, defaults included, as a config that gives the same cases from any directory.
    pub(crate) resolved: Table,
}

impl Config {
    /// Reads a config, and applies overrides of the form `KEY=VALUE`.
    ///
    /// # Errors
    ///
    /// [`voxver::Error::LocatedSetting`] names the file, the line and the nearest valid key.
    pub fn load(path: &Path, overrides: &[String]) -> Result<Self, Error> {
        let file = Origin::File { path: path.to_owned(), line: None };
        let mut layers = Layers::default();
        Setting::read_file(path)?.into_iter().try_for_each(|setting| layers.add(setting))?;
        for assignment in overrides {
            Setting::parse_assignment(assignment)?
                .into_iter()
                .try_for_each(|setting| layers.add(setting))?;
        }
        if layers.systems.is_empty() {
            let is_simulated =
                layers.layers.iter().any(|layer| layer.setting.is_under("data.simulation"));
            layers.systems.push(if is_simulated { "formant" } else { "gsm" }.to_owned());
        }
        layers.layers.sort_by_key(Layer::rank);

        let entries = layers.systems.iter().map(|name| Entry::new(name, &layers.layers, &file));
        let entries = entries.collect::<Result<Vec<_>, _>>()?;
        let shared_layers: Vec<&Layer> =
            layers.layers.iter().filter(|layer| layer.system.is_none()).collect();
        check_shared_keys(&shared_layers, &entries)?;
        if entries.iter().map(Entry::count_cases).fold(0, usize::saturating_add) > MAX_CASE_COUNT {
            return Err(Error::in_file(
                path,
                format!("the sweep has more than {MAX_CASE_COUNT} rows"),
            ));
        }

        let directory = resolve_path(path.parent().unwrap_or(path), "")?;
        let mut cases = Vec::new();
        for entry in &entries {
            cases.extend(entry.expand_cases(&file)?);
        }
        check_background_is_used(&cases, &layers.layers, &file)?;
        for case in &mut cases {
            case.setup.data.set_default_kaldi_root(&directory);
        }
        let resolved_config = resolve_config(&shared_layers, &entries, &cases, &file)?;
        Ok(Self { path: path.to_owned(), cases, resolved: resolved_config })
    }

    /// The config's file stem, which names its output directory.
    pub fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The config's own path, and those of its data and trial lists.
    pub(crate) fn list_input_paths(&self) -> BTreeSet<&Path> {
        let paths = self.cases.iter().flat_map(|Case { setup, .. }| {
            let paths = setup.data.list_paths().chain(setup.conditions.list_paths());
            paths.map(|(_, path)| path).chain(setup.protocol.trials.as_deref())
        });
        paths.chain([self.path.as_path()]).collect()
    }

    /// The system of each row.
    pub fn list_systems(&self) -> impl Iterator<Item = &System> {
        self.cases.iter().map(|case| &case.system)
    }

    /// Whether it runs on the synthetic voices.
    pub fn is_synthetic(&self) -> bool {
        self.cases.iter().any(|case| case.setup.data.synthetic.is_some())
    }
}

/// A shared setting must be the setup's, or in a section that some system has.
fn check_shared_keys(shared_layers: &[&Layer], entries: &[Entry]) -> Result<(), Error> {
    let sections = entries.iter().flat_map(Entry::sections);
    let mut known_keys: Vec<&str> = Setup::KEYS.into_iter().chain(sections).collect();
    known_keys.sort_unstable();
    known_keys.dedup();
    let Some(unknown_layer) =
        shared_layers.iter().find(|layer| !known_keys.contains(&&*layer.setting.key[0]))
    else {
        return Ok(());
    };
    let known_keys = known_keys.into_iter().chain(["sweep", "systems"]);
    Err(unknown_layer
        .setting
        .create_error(describe_unknown_name("key", &unknown_layer.setting.key[0], known_keys))
        .into())
}

/// Rejects background speakers that no system uses, which would seem to have affected the results.
fn check_background_is_used(cases: &[Case], layers: &[Layer], file: &Origin) -> Result<(), Error> {
    let background_cases: Vec<&Case> =
        cases.iter().filter(|case| case.setup.data.background.is_some()).collect();
    let is_used = background_cases.is_empty()
        || background_cases.iter().any(|case| case.system.needs_background());
    let problem = "no system uses background speakers; remove this setting, \
                   or set `scoring.population = \"background\"`";
    InvalidSetting::ensure(is_used, "data.background", problem).map_err(|invalid_setting| {
        let settings: Vec<Setting> = layers.iter().map(|layer| layer.setting.clone()).collect();
        invalid_setting.locate(&settings, file).into()
    })
}

fn resolve_config(
    shared_layers: &[&Layer],
    entries: &[Entry],
    cases: &[Case],
    file: &Origin,
) -> Result<Table, Error> {
    let fixed_settings =
        shared_layers.iter().filter(|layer| !layer.swept).map(|layer| layer.setting.clone());
    let fixed_settings: Vec<Setting> =
        fixed_settings.filter(|setting| Setup::KEYS.contains(&&*setting.key[0])).collect();
    let setup = Setup::from_table(nest_settings(&fixed_settings))
        .map_err(|invalid_setting| invalid_setting.locate(&fixed_settings, file))?;

    let mut table = Table::try_from(setup).expect("a setup is a table of plain values");
    let systems = entries
        .iter()
        .map(|entry| Ok((entry.name.clone(), entry.to_resolved_table(cases, file)?.into())));
    table.insert("systems".to_owned(), systems.collect::<Result<Table, Error>>()?.into());
    Ok(table)
}
