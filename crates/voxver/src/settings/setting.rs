//! Single settings with their source locations.

use std::fmt;
use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use crate::error::Error;

/// Where a setting was written.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// In a file.
    File {
        /// The file.
        path: PathBuf,
        /// The line, from 1, if it is known.
        line: Option<usize>,
    },
    /// In an argument.
    CommandLine,
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { path, line: Some(line) } => write!(formatter, "{}:{line}", path.display()),
            Self::File { path, line: None } => write!(formatter, "{}", path.display()),
            Self::CommandLine => formatter.write_str("the command line"),
        }
    }
}

/// One key and its value. The value is a table only if that table is empty.
#[derive(Clone, Debug)]
pub struct Setting {
    /// The parts of the dotted key.
    pub key: Vec<String>,
    /// The value.
    pub value: Value,
    /// Where it was written.
    pub origin: Origin,
}

impl Setting {
    /// A file's settings, in the order in which they are written.
    ///
    /// # Errors
    ///
    /// [`Error::SettingsIo`] or [`Error::SettingsSyntax`].
    pub fn read_file(path: &Path) -> Result<Vec<Self>, Error> {
        let bytes = std::fs::read(path).map_err(create_io_error(path))?;
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let text = text.lines().flat_map(|line| line.split('\r')).collect::<Vec<_>>().join("\n");
        let get_line_number =
            |offset: usize| text.bytes().take(offset).filter(|&b| b == b'\n').count() + 1;
        let create_error = |offset: Option<usize>, problem: String| {
            let origin = Origin::File { path: path.to_owned(), line: offset.map(get_line_number) };
            Error::SettingsSyntax { origin: origin.to_string(), problem }
        };
        if is_malformed {
            let problem = "this is not UTF-8 text; save the file as UTF-8";
            return Err(create_error(text.find('\u{fffd}'), problem.to_owned()));
        }
        let convert_error = |error: toml::de::Error| {
            create_error(error.span().map(|span| span.start), describe_syntax_error(&error, &text))
        };
        let spans = DeTable::parse(&text).map_err(convert_error)?.into_inner();
        let table: Table = text.parse().map_err(convert_error)?;
        let mut settings: Vec<(Option<usize>, Self)> = list_leaves(table)
            .into_iter()
            .map(|(key, value)| {
                let line = find_key_offset(&spans, &key).map(get_line_number);
                (line, Self { key, value, origin: Origin::File { path: path.to_owned(), line } })
            })
            .collect();
        settings.sort_by_key(|&(line, _)| line);
        Ok(settings.into_iter().map(|(_, setting)| setting).collect())
    }

    /// The settings of `KEY=VALUE`. A value that is not TOML is a string, so it needs no quotes.
    ///
    /// # Errors
    ///
    /// [`Error::LocatedSetting`] if there is no key.
    pub fn parse_assignment(assignment: &str) -> Result<Vec<Self>, Error> {
        // A quoted key may hold an equals sign, so try each.
        let try_split = |(index, _)| {
            let (key, value) = (&assignment[..index], assignment[index + 1..].trim());
            let parse_as_string =
                || format!("{key} = {}", Value::from(value)).parse::<Table>().ok();
            format!("{key} = {value}").parse::<Table>().ok().or_else(parse_as_string)
        };
        let table = assignment.match_indices('=').find_map(try_split).ok_or_else(|| {
            Error::LocatedSetting {
                origin: Origin::CommandLine.to_string(),
                key: assignment.to_owned(),
                problem: "expected KEY=VALUE, such as model.components=64".to_owned(),
            }
        })?;
        let create_setting = |(key, value)| Self { key, value, origin: Origin::CommandLine };
        Ok(list_leaves(table).into_iter().map(create_setting).collect())
    }

    /// The dotted key.
    pub fn name(&self) -> String {
        self.key.join(".")
    }

    /// Whether the key is `dotted_key` or lies inside it.
    pub fn is_under(&self, dotted_key: &str) -> bool {
        dotted_key
            .split('.')
            .enumerate()
            .all(|(i, part)| self.key.get(i).is_some_and(|k| k == part))
    }

    /// The leaves of the value if it is a table, or else the setting itself.
    pub fn expand(&self) -> Vec<Self> {
        let Some(table) = self.value.as_table().filter(|table| !table.is_empty()) else {
            return vec![self.clone()];
        };
        let create_nested_setting = |(key, value): (Vec<String>, Value)| Self {
            key: [&self.key[..], &key].concat(),
            value,
            origin: self.origin.clone(),
        };
        list_leaves(table.clone()).into_iter().map(create_nested_setting).collect()
    }

    /// Makes the paths under any of the dotted `keys` absolute. Relative ones start at the
    /// directory of the origin.
    ///
    /// # Errors
    ///
    /// Those of [`resolve_path`].
    pub fn resolve_paths(&mut self, keys: &[&str]) -> Result<(), Error> {
        fn resolve_value(
            key: &str,
            value: &mut Value,
            keys: &[&str],
            directory: &Path,
        ) -> Result<(), Error> {
            match value {
                Value::Array(values) => {
                    values.iter_mut().try_for_each(|v| resolve_value(key, v, keys, directory))
                }
                Value::Table(table) => (table.iter_mut()).try_for_each(|(name, v)| {
                    resolve_value(&format!("{key}.{name}"), v, keys, directory)
                }),
                Value::String(path_text) if keys.contains(&key) => {
                    *path_text = resolve_path(directory, path_text)?.to_string_lossy().into_owned();
                    Ok(())
                }
                _ => Ok(()),
            }
        }
        let directory = match &self.origin {
            Origin::File { path, .. } => path.parent().unwrap_or(Path::new("")),
            Origin::CommandLine => Path::new(""),
        };
        resolve_value(&self.name(), &mut self.value, keys, directory)
    }

    /// An error about this setting, at its origin.
    pub fn create_error(&self, problem: impl fmt::Display) -> Error {
        Error::LocatedSetting {
            origin: self.origin.to_string(),
            key: self.name(),
            problem: problem.to_string(),
        }
    }
}

/// The absolute path that `path_text` means in a file in `directory`. `~` is the home directory.
///
/// # Errors
///
/// [`Error::SettingsIo`] if the working directory is unavailable.
pub fn resolve_path(directory: &Path, path_text: &str) -> Result<PathBuf, Error> {
    let path = match (Path::new(path_text).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => Path::new(".").join(directory).join(path_text),
    };
    std::path::absolute(&path).map_err(create_io_error(&path))
}

fn create_io_error(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |cause| Error::SettingsIo { path: path.to_owned(), cause }
}

/// The settings as one table. Later ones override earlier ones.
pub fn nest_settings<'a>(settings: impl IntoIterator<Item = &'a Setting>) -> Table {
    fn insert(table: &mut Table, key: &[String], value: &Value) {
        let Some((first, remaining_keys)) = key.split_first() else { return };
        if remaining_keys.is_empty() && !value.is_table() {
            table.insert(first.clone(), value.clone());
            return;
        }
        let entry = table.entry(first).or_insert_with(|| Table::new().into());
        let mut nested_table = entry.as_table().cloned().unwrap_or_default();
        insert(&mut nested_table, remaining_keys, value);
        *entry = nested_table.into();
    }
    let mut table = Table::new();
    for setting in settings {
        insert(&mut table, &setting.key, &setting.value);
    }
    table
}

fn describe_syntax_error(error: &toml::de::Error, text: &str) -> String {
    let preceding_text = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    let line = preceding_text.rsplit('\n').next().unwrap_or_default();
    let hint = if line.contains('\\') { "; put a Windows path in 'single quotes'" } else { "" };
    format!("{}{hint}", error.message())
}

fn list_leaves(table: Table) -> Vec<(Vec<String>, Value)> {
    let mut leaves = Vec::new();
    for (name, value) in table {
        match value {
            Value::Table(inner) if !inner.is_empty() => {
                leaves.extend(list_leaves(inner).into_iter().map(|(mut key, value)| {
                    key.insert(0, name.clone());
                    (key, value)
                }));
            }
            value => leaves.push((vec![name], value)),
        }
    }
    leaves
}

fn find_key_offset(table: &DeTable<'_>, key: &[String]) -> Option<usize> {
    let (first, remaining_keys) = key.split_first()?;
    let (name, value) = table.iter().find(|(name, _)| name.get_ref() == first)?;
    match value.get_ref() {
        DeValue::Table(inner) if !remaining_keys.is_empty() => {
            find_key_offset(inner, remaining_keys)
        }
        _ => Some(name.span().start),
    }
}
