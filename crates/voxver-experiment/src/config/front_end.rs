//! A front end outside any system, with overrides from the command line.

use voxver::dsp::{self, FrontEnd};
use voxver::settings::{InvalidSetting, Setting, deserialise_table, nest_settings};

use crate::error::Error;
use voxver::settings::Origin;

/// `base` with each `KEY=VALUE` of `assignments`. A key may start with `front_end.`, as it does in
/// a system.
///
/// # Errors
///
/// [`voxver::Error::LocatedSetting`] names the key, and the nearest valid one if it is unknown.
pub fn override_front_end(base: &FrontEnd, assignments: &[String]) -> Result<FrontEnd, Error> {
    let mut settings = Vec::new();
    for assignment in assignments {
        settings.extend(Setting::parse_assignment(assignment.trim_start_matches("front_end."))?);
    }
    Ok(apply_settings(base, &settings)
        .map_err(|invalid_setting| invalid_setting.locate(&settings, &Origin::CommandLine))?)
}

fn apply_settings(base: &FrontEnd, settings: &[Setting]) -> Result<FrontEnd, InvalidSetting> {
    let mut table = toml::Table::try_from(base).map_err(|error| InvalidSetting::new("", error))?;
    table.extend(nest_settings(settings));
    let front_end: FrontEnd = deserialise_table(table)?;
    front_end.check().map_err(|error| {
        let key = if let dsp::Error::Setting { name, .. } = error { name } else { "" };
        InvalidSetting::new(key, error)
    })?;
    Ok(front_end)
}
