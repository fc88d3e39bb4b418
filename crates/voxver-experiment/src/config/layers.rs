//! Which systems a setting applies to, and which takes precedence.

use std::path::Path;

use toml::Value;
use voxver::Error;
use voxver::settings::{Setting, is_system_file};

use voxver::settings::Origin;

/// The keys whose values are paths.
const PATH_KEYS: [&str; 14] = [
    "model_file",
    "backend_file",
    "conditions.enroll.impulse_responses",
    "conditions.enroll.noises",
    "conditions.test.impulse_responses",
    "conditions.test.noises",
    "data.corpus",
    "data.plus",
    "data.except",
    "data.enroll",
    "data.test",
    "data.background",
    "data.root",
    "protocol.trials",
];

/// Mutually exclusive groups: on the command line, a key from one group removes the other groups'
/// keys.
const EXCLUSIVE_GROUPS: [&[&[&str]]; 2] = [
    &[&["data.corpus"], &["data.enroll", "data.test"], &["data.synthetic"], &["data.simulation"]],
    &[&["protocol.enroll_seconds"], &["protocol.enroll_files"]],
];

/// A setting, with `systems.NAME` and `sweep` taken off its key.
#[derive(Clone, Debug)]
pub(super) struct Layer {
    pub(super) setting: Setting,
    /// The one system that it applies to.
    pub(super) system: Option<String>,
    /// Whether its value is a list of values to try.
    pub(super) swept: bool,
}

impl Layer {
    /// Whether an override for this system, or for all of them, may remove it.
    fn is_within(&self, system: Option<&str>) -> bool {
        system.is_none() || self.system.as_deref() == system
    }

    /// Higher ranks take precedence: shared settings, a system's own, sweeps, then the command
    /// line.
    pub(super) fn rank(&self) -> (bool, bool, bool) {
        match self.setting.origin {
            Origin::CommandLine => (true, false, false),
            Origin::File { .. } => (false, self.swept, self.system.is_some()),
        }
    }
}

/// A config's settings and the names of its systems, both in the order given.
#[derive(Debug, Default)]
pub(super) struct Layers {
    pub(super) layers: Vec<Layer>,
    pub(super) systems: Vec<String>,
}

impl Layers {
    pub(super) fn add(&mut self, mut setting: Setting) -> Result<(), Error> {
        if setting.key == ["systems"] {
            return self.select_systems(&setting);
        }
        let mut system = None;
        if setting.key[0] == "systems" {
            if setting.key.len() == 2 && !setting.value.is_table() {
                return Err(setting.create_error("expected a table, such as { base = \"gsm\" }"));
            }
            system = setting.key.drain(..2).next_back();
            self.systems.extend(system.clone().filter(|name| !self.systems.contains(name)));
        }
        let swept = setting.key.first().is_some_and(|first| first == "sweep");
        if swept {
            if setting.key.len() == 1 && !setting.value.is_table() {
                return Err(setting
                    .create_error("expected a table, such as { model.components = [16, 32] }"));
            }
            // A swept key may be quoted as a whole.
            let parts = setting.key[1..].iter().flat_map(|part| part.split('.'));
            setting.key = parts.map(str::to_owned).collect();
        }
        if setting.key.is_empty() {
            return Ok(());
        }
        if setting.origin == Origin::CommandLine {
            if setting.value.as_str() == Some("") {
                return self.unset(&Layer { setting, system, swept });
            }
            self.remove_alternatives(&setting, system.as_deref());
        }
        if swept {
            check_sweep(&setting)?;
        }
        let is_path_setting =
            setting.key == ["base"] && setting.value.as_str().is_some_and(is_system_file);
        setting.resolve_paths(if is_path_setting { &["base"] } else { &PATH_KEYS })?;
        self.layers.push(Layer { setting, system, swept });
        Ok(())
    }

    /// `systems = [...]`: these and no others. One that is already described keeps its settings.
    fn select_systems(&mut self, list: &Setting) -> Result<(), Error> {
        let bases = match &list.value {
            Value::Array(values) => values.iter().map(Value::as_str).collect(),
            value => value.as_str().map(|name| vec![name]),
        };
        let expected =
            "expected names or TOML files, such as [\"gsm\"], or a table for each system";
        let bases: Vec<&str> =
            bases.filter(|bases| !bases.is_empty()).ok_or_else(|| list.create_error(expected))?;

        let configured_systems = std::mem::take(&mut self.systems);
        for base in bases {
            let stem = Path::new(base).file_stem().and_then(|stem| stem.to_str());
            let name = stem.filter(|_| is_system_file(base)).unwrap_or(base).to_owned();
            if self.systems.contains(&name) {
                return Err(list.create_error(format!("two systems are named `{name}`")));
            }
            if is_system_file(base) || !configured_systems.contains(&name) {
                let key = vec!["systems".to_owned(), name, "base".to_owned()];
                self.add(Setting { key, value: base.into(), origin: list.origin.clone() })?;
            } else {
                self.systems.push(name);
            }
        }
        Ok(())
    }

    /// `KEY=` on the command line.
    fn unset(&mut self, Layer { setting, system, swept }: &Layer) -> Result<(), Error> {
        let (name, previous_count) = (setting.name(), self.layers.len());
        let is_in_scope =
            |layer: &Layer| layer.is_within(system.as_deref()) && (layer.swept || !swept);
        self.layers.retain(|layer| !(is_in_scope(layer) && layer.setting.is_under(&name)));
        if self.layers.len() == previous_count {
            return Err(setting.create_error("cannot be unset, since the config does not set it"));
        }
        Ok(())
    }

    fn remove_alternatives(&mut self, setting: &Setting, system: Option<&str>) {
        let group_contains =
            |group: &[&str], setting: &Setting| group.iter().any(|key| setting.is_under(key));
        for groups in EXCLUSIVE_GROUPS
            .iter()
            .filter(|groups| groups.iter().any(|group| group_contains(group, setting)))
        {
            for alternative in groups.iter().filter(|group| !group_contains(group, setting)) {
                self.layers.retain(|layer| {
                    !(layer.is_within(system) && group_contains(alternative, &layer.setting))
                });
            }
        }
    }
}

fn check_sweep(setting: &Setting) -> Result<(), Error> {
    if ["base", "kind", "systems", "published"].contains(&&*setting.key[0]) {
        return Err(setting.create_error("cannot be swept; list each system under `systems`"));
    }
    match setting.value.as_array() {
        Some(values) if !values.is_empty() => Ok(()),
        _ => Err(setting.create_error("a sweep needs a list of values, such as [16, 32]")),
    }
}
