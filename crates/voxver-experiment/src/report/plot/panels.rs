//! Distributing curves among plots, so that each plot compares like with like and stays legible.

use std::iter::once;

use indexmap::IndexMap;
use itertools::Itertools;

use super::draw::STYLE_COUNT;
use super::model::Series;
use crate::results::Row;

/// The key under which a growing enrollment counts as one more swept setting.
pub(super) const ENROLLED_COLUMN: &str = "enrolled";

/// A system, and the settings that distinguish its curves.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct CurveName<'a> {
    system: &'a str,
    /// Each as `key = value`.
    settings: Vec<String>,
}

/// The curves of one plot, each with its legend entry and nothing yet to draw.
pub(super) struct Panel<T> {
    /// The settings that they all share.
    pub(super) heading: String,
    pub(super) curves: Vec<(Series, T)>,
}

impl<'a> CurveName<'a> {
    /// The name of the curve through `row`, which runs along the setting `along` if any.
    pub(super) fn new(row: &'a Row, axis_key: Option<&str>) -> Self {
        let other_settings = list_settings(row).filter(|&(key, _)| Some(key) != axis_key);
        let settings = other_settings
            .map(|(key, value)| format!("{key} = {}", format_value(&value)))
            .collect();
        Self { system: &row.system, settings }
    }

    /// The settings but the last.
    fn get_outer_settings(&self) -> &[String] {
        self.settings.split_last().map_or(&[], |(_, outer)| outer)
    }

    fn format_without(&self, shared_settings: &[&String]) -> String {
        let distinct_settings =
            self.settings.iter().filter(|setting| !shared_settings.contains(setting));
        once(self.system).chain(distinct_settings.map(String::as_str)).join(", ")
    }
}

/// The row's system and swept values.
pub(crate) fn format_row_label(row: &Row) -> String {
    CurveName::new(row, None).format_without(&[])
}

/// The row's swept keys and their values.
pub(super) fn list_settings(row: &Row) -> impl Iterator<Item = (&str, toml::Value)> {
    let swept_settings = row.settings.iter().map(|(key, value)| (key.as_str(), value.clone()));
    row.enrolled
        .map(|count| (ENROLLED_COLUMN, toml::Value::Integer(count as i64)))
        .into_iter()
        .chain(swept_settings)
}

/// A value without TOML's quotes.
pub(super) fn format_value(value: &toml::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// One panel if there are enough styles. Otherwise curves with the same settings stay together,
/// and share a panel only with those that differ from them in the last setting.
pub(super) fn split_into_panels<T: Clone>(curves: Vec<(CurveName<'_>, T)>) -> Vec<Panel<T>> {
    let systems = curves.iter().map(|(name, _)| name.system).unique().collect_vec();
    if (1..=STYLE_COUNT).contains(&curves.len()) {
        return vec![create_panel(&curves.iter().collect_vec(), &systems)];
    }
    let mut by_settings: IndexMap<&[String], Vec<_>> = IndexMap::new();
    curves.iter().for_each(|curve| by_settings.entry(&curve.0.settings).or_default().push(curve));

    let mut panels: Vec<Vec<&(CurveName<'_>, T)>> = Vec::new();
    for group in by_settings.values().flat_map(|group| group.chunks(STYLE_COUNT)) {
        let is_related = |(name, _): &(CurveName<'_>, T)| {
            name.get_outer_settings() == group[0].0.get_outer_settings()
        };
        match panels.last_mut() {
            Some(panel) if panel.len() + group.len() <= STYLE_COUNT && is_related(panel[0]) => {
                panel.extend(group);
            }
            _ => panels.push(group.to_vec()),
        }
    }
    panels.iter().map(|curves| create_panel(curves, &systems)).collect()
}

fn create_panel<T: Clone>(curves: &[&(CurveName<'_>, T)], systems: &[&str]) -> Panel<T> {
    let names = curves.iter().map(|(name, _)| name);
    let is_shared = |setting: &&String| names.clone().all(|name| name.settings.contains(setting));
    let shared_settings = curves[0].0.settings.iter().filter(is_shared).collect_vec();
    // Where it can, a system keeps its style from plot to plot.
    let by_system =
        systems.len() <= STYLE_COUNT && names.clone().map(|name| name.system).all_unique();
    let create_curve = |(index, (name, data)): (usize, &&(CurveName<'_>, T))| {
        let system_style = systems.iter().position(|&system| by_system && system == name.system);
        let (label, style) = (name.format_without(&shared_settings), system_style.unwrap_or(index));
        (Series { label, style, ..Series::default() }, data.clone())
    };
    Panel {
        heading: shared_settings.iter().join(", "),
        curves: curves.iter().enumerate().map(create_curve).collect(),
    }
}
