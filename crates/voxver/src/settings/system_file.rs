//! Systems given by name, in a file, or by their settings.

use std::path::Path;

use super::invalid::InvalidSetting;
use super::setting::{Origin, Setting, nest_settings};
use crate::error::Error;
use crate::systems::System;

/// The longest chain of `base` files, which also ends a cycle of them.
const MAX_BASE_DEPTH: usize = 16;

impl System {
    /// The built-in system of this name, or the system that this TOML file describes.
    ///
    /// A file's `base` may be another file. Relative paths start at the directory of the file that
    /// holds them.
    ///
    /// ```
    /// let directory = tempfile::tempdir()?;
    /// let path = directory.path().join("small.toml");
    /// std::fs::write(&path, "base = 'gsm'\nmodel.components = 8")?;
    /// let system = voxver::System::load(&path.to_string_lossy())?;
    /// assert_eq!(system.to_table()["model"]["components"].as_integer(), Some(8));
    ///
    /// std::fs::write(&path, "base = 'gsm'\nmodel.component = 8")?;
    /// let message = voxver::System::load(&path.to_string_lossy()).unwrap_err().to_string();
    /// assert!(message.contains("small.toml:2") && message.contains("did you mean `components`"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::SettingsIo`], [`Error::SettingsSyntax`], or [`Error::LocatedSetting`], which names
    /// the file, the line and the nearest valid key.
    pub fn load(name_or_file: &str) -> Result<Self, Error> {
        let origin = Origin::CommandLine;
        let base = Setting { key: vec!["base".to_owned()], value: name_or_file.into(), origin };
        build_system(&expand_base_files(vec![base])?, &Origin::CommandLine)
    }
}

/// Whether a system is given as a TOML file and not by name.
pub fn is_system_file(name_or_file: &str) -> bool {
    let extension = Path::new(name_or_file).extension();
    name_or_file.contains(std::path::is_separator)
        || extension.is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

/// Replaces a `base` that is a file by that file's settings, which the other settings override.
///
/// # Errors
///
/// If a file cannot be read, or the files form a cycle.
pub fn expand_base_files(mut settings: Vec<Setting>) -> Result<Vec<Setting>, Error> {
    let is_base = |setting: &Setting| setting.key == ["base"];
    let names_file = |base: &Setting| base.value.as_str().is_some_and(is_system_file);
    let mut depth = 0;
    while let Some(base) = settings.iter().rfind(|setting| is_base(setting))
        && names_file(base)
    {
        depth += 1;
        if depth > MAX_BASE_DEPTH {
            return Err(base.create_error(format!(
                "the `base` files form a cycle, or a chain longer than {MAX_BASE_DEPTH}"
            )));
        }
        let mut inherited_settings =
            Setting::read_file(Path::new(base.value.as_str().unwrap_or_default()))?;
        for setting in &mut inherited_settings {
            if !is_base(setting) || names_file(setting) {
                setting.resolve_paths(&["base", "model_file", "backend_file"])?;
            }
        }
        inherited_settings.extend(settings.into_iter().filter(|setting| !is_base(setting)));
        settings = inherited_settings;
    }
    Ok(settings)
}

/// The system that `settings` describe, after [`expand_base_files`].
///
/// # Errors
///
/// [`Error::LocatedSetting`], at `fallback` if there are no settings.
pub fn build_system(settings: &[Setting], fallback: &Origin) -> Result<System, Error> {
    let fallback = settings.first().map_or(fallback, |setting| &setting.origin);
    System::from_table(nest_settings(settings)).map_err(|error| match error {
        Error::Setting { key, problem } => {
            InvalidSetting { key, problem }.locate(settings, fallback)
        }
        other => other,
    })
}
