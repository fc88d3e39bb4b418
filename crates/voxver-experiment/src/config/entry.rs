//! One system of a config, and the cases that its sweep makes.

use itertools::Itertools;
use toml::{Table, Value};
use voxver::System;
use voxver::settings::{InvalidSetting, Setting, build_system, expand_base_files, nest_settings};

use super::case::Case;
use super::data::Data;
use super::layers::Layer;
use super::setup::Setup;
use crate::error::Error;
use crate::measure::metric::Metric;
use voxver::settings::Origin;

pub(super) struct Entry {
    pub(super) name: String,
    /// The sections that a system of its kind has, such as `model`.
    sections: Vec<String>,
    /// The settings that apply to it and are not overridden, in rising rank.
    layers: Vec<Layer>,
    published: Vec<Setting>,
}

impl Entry {
    pub(super) fn new(name: &str, all_layers: &[Layer], file: &Origin) -> Result<Self, Error> {
        let is_system_specific = |layer: &Layer| layer.system.as_deref() == Some(name);
        let list_system_settings = || {
            all_layers
                .iter()
                .filter(|layer| is_system_specific(layer))
                .map(|layer| layer.setting.clone())
        };
        let is_kind_setting =
            |setting: &Setting| setting.key == ["base"] || setting.key == ["kind"];

        // The lowest-ranked settings: a built-in system, and any `base` files.
        let mut base: Vec<Setting> = list_system_settings().filter(is_kind_setting).collect();
        if base.is_empty() {
            let origin =
                list_system_settings().next().map_or(file.clone(), |setting| setting.origin);
            base.push(Setting { key: vec!["base".to_owned()], value: name.into(), origin });
        }
        let base = expand_base_files(base)?;
        let sections = build_system(&base, file)?.keys();

        let is_shared = |layer: &Layer| {
            let section = &layer.setting.key[0];
            layer.system.is_none() && (is_setup(&layer.setting) || sections.contains(section))
        };
        let is_published = |setting: &Setting| setting.key[0] == "published";
        let overriding_layers =
            (all_layers.iter().filter(|layer| is_system_specific(layer) || is_shared(layer)))
                .filter(|layer| !is_kind_setting(&layer.setting) && !is_published(&layer.setting));
        let base = base.into_iter().map(|setting| Layer { setting, system: None, swept: false });
        let applicable_layers: Vec<Layer> = base.chain(overriding_layers.cloned()).collect();
        let mut layers: Vec<Layer> = applicable_layers
            .into_iter()
            .rev()
            .unique_by(|layer| layer.setting.key.clone())
            .collect();
        layers.reverse();
        let published = list_system_settings().filter(is_published).collect();
        Ok(Self { name: name.to_owned(), sections, layers, published })
    }

    pub(super) fn sections(&self) -> impl Iterator<Item = &str> {
        self.sections.iter().map(String::as_str)
    }

    /// The number of cases that it expands to.
    pub(super) fn count_cases(&self) -> usize {
        self.list_axes().map(|axis| get_axis_values(axis).len()).fold(1, usize::saturating_mul)
    }

    pub(super) fn expand_cases(&self, file: &Origin) -> Result<Vec<Case>, Error> {
        self.check_overlaps()?;
        self.list_points().map(|point| self.build_case(point, file)).collect()
    }

    /// Its table in the resolved config.
    pub(super) fn to_resolved_table(&self, cases: &[Case], file: &Origin) -> Result<Table, Error> {
        let mut first = self.list_points().next().unwrap_or_default();
        // What only the first of a system's swept tables sets must not become a default for the
        // others.
        first.retain(|setting| is_setup(setting) || !setting.value.is_table());
        let mut table = self.build_case(first, file)?.system.to_table();
        let system_settings =
            self.layers.iter().filter(|layer| layer.system.is_some() && !layer.swept);
        let system_settings =
            system_settings.map(|layer| &layer.setting).filter(|setting| is_setup(setting));
        table.extend(nest_settings(
            self.get_root_setting(cases, file).iter().chain(system_settings),
        ));
        table.extend(nest_settings(&self.published));
        if self.list_axes().next().is_some() {
            let sweep: Table =
                self.list_axes().map(|axis| (axis.name(), axis.value.clone())).collect();
            table.insert("sweep".to_owned(), sweep.into());
        }
        Ok(table)
    }

    /// Where its cases' Kaldi paths start, which by default depends on the config's directory.
    fn get_root_setting(&self, cases: &[Case], file: &Origin) -> Option<Setting> {
        let data = cases.iter().filter(|case| case.name == self.name).map(|case| &case.setup.data);
        if data.clone().any(Data::uses_manifest_root) {
            return None;
        }
        let root = data.filter_map(|data| data.root.as_ref()).all_equal_value().ok()?;
        let key = vec!["data".to_owned(), "root".to_owned()];
        Some(Setting { key, value: root.to_str()?.into(), origin: file.clone() })
    }

    /// Rejects an override of part of a swept table, since its rows are labelled with the whole.
    fn check_overlaps(&self) -> Result<(), Error> {
        let list_keys = |layer: &Layer| -> Vec<Vec<String>> {
            let settings = if layer.swept {
                list_choices(&layer.setting)
            } else {
                vec![layer.setting.clone()]
            };
            settings.iter().flat_map(Setting::expand).map(|setting| setting.key).unique().collect()
        };
        for [axis, overriding_layer] in self.layers.iter().array_combinations() {
            if axis.swept
                && list_keys(axis).iter().any(|key| list_keys(overriding_layer).contains(key))
            {
                let name = axis.setting.name();
                return Err(overriding_layer
                    .setting
                    .create_error(format!("conflicts with the sweep of `{name}`"))
                    .into());
            }
        }
        Ok(())
    }

    fn list_axes(&self) -> impl Iterator<Item = &Setting> {
        self.layers.iter().filter(|layer| layer.swept).map(|layer| &layer.setting)
    }

    /// Each combination of the swept values. The last axis varies fastest.
    fn list_points(&self) -> impl Iterator<Item = Vec<Setting>> {
        self.list_axes().map(list_choices).multi_cartesian_product()
    }

    fn build_case(&self, point: Vec<Setting>, file: &Origin) -> Result<Case, Error> {
        let swept = point.iter().map(|setting| (setting.name(), setting.value.clone())).collect();
        let fixed_settings =
            self.layers.iter().filter(|layer| !layer.swept).map(|layer| layer.setting.clone());
        let (setup_settings, system_settings): (Vec<_>, Vec<_>) =
            fixed_settings.chain(point.iter().flat_map(Setting::expand)).partition(is_setup);

        let system = build_system(&system_settings, file)?;
        let setup = Setup::from_table(nest_settings(&setup_settings))
            .and_then(|setup| setup.check().map(|()| setup))
            .and_then(|setup| self.check_background(&system, &setup).map(|()| setup))
            .map_err(|invalid_setting| invalid_setting.locate(&setup_settings, file))?;
        let published = self.published.iter().map(parse_published).collect::<Result<_, _>>()?;
        Ok(Case { name: self.name.clone(), swept, published, system, setup })
    }

    fn check_background(&self, system: &System, setup: &Setup) -> Result<(), InvalidSetting> {
        let has_background = !system.needs_background() || setup.data.background.is_some();
        let problem = format!("system `{}` needs background speakers", self.name);
        InvalidSetting::ensure(has_background, "data.background", problem)
    }
}

fn is_setup(setting: &Setting) -> bool {
    Setup::KEYS.contains(&&*setting.key[0])
}

fn get_axis_values(axis: &Setting) -> &[Value] {
    axis.value.as_array().map_or(&[], Vec::as_slice)
}

/// An axis at each of its values.
fn list_choices(axis: &Setting) -> Vec<Setting> {
    let Setting { key, origin, .. } = axis;
    let create_choice =
        |value: &Value| Setting { key: key.clone(), value: value.clone(), origin: origin.clone() };
    get_axis_values(axis).iter().map(create_choice).collect()
}

fn parse_published(setting: &Setting) -> Result<(Metric, f64), Error> {
    let ([_, name], Ok(value)) = (&setting.key[..], setting.value.clone().try_into()) else {
        return Err(setting
            .create_error("expected a number for each metric, such as { eer = 0.59 }")
            .into());
    };
    Ok((name.parse().map_err(|problem| setting.create_error(problem))?, value))
}
