//! Systems as data: the built-in ones, and others from TOML.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::{gmm_ubm, mixture, neural, vector};
use crate::error::Error;
use crate::settings::{InvalidSetting, describe_unknown_name, deserialise_table};
use crate::weights::{Hub, Weights};

/// It stands for [`Weights::CAMPPLUS`] if they are installed, and otherwise for [`OFFLINE_NAME`].
const DEFAULT_NAME: &str = "default";
pub(crate) const OFFLINE_NAME: &str = "gmm-ubm";

const BUILT_IN: [(&str, &str); 7] = [
    ("campplus", include_str!("../../systems/campplus.toml")),
    ("gmm-ubm", include_str!("../../systems/gmm-ubm.toml")),
    ("conventional", include_str!("../../systems/conventional.toml")),
    ("anti-speaker", include_str!("../../systems/anti-speaker.toml")),
    ("gsm", include_str!("../../systems/gsm.toml")),
    ("formant", include_str!("../../systems/formant.toml")),
    ("pass-phrase", include_str!("../../systems/pass-phrase.toml")),
];

/// A front end, a model and a scoring rule.
///
/// ```
/// let system = voxver::System::from_table(toml::toml! {
///     base = "gsm"
///     model.components = 64
/// })?;
/// assert_eq!(system.to_table()["scoring"]["against"].as_str(), Some("global-model"));
/// # Ok::<(), voxver::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "a program holds only a few")]
pub enum System {
    /// GMM supervectors from a trained UBM, scored as log-likelihood ratios. Its `kind` is `adapted`.
    #[serde(rename = "adapted")]
    GmmUbm(gmm_ubm::Settings),
    /// A pretrained network's embeddings, scored by their cosine.
    Neural(neural::Settings),
    /// A Gaussian mixture per speaker, after Zhang and Zhu.
    Mixture(mixture::Settings),
    /// A reference vector per speaker, after Fakotakis, Dermatas and Kokkinakis.
    Vector(vector::Settings),
}

/// The keys that select the other keys.
#[derive(Deserialize)]
struct Selection {
    base: Option<String>,
    kind: Option<Kind>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Adapted,
    Neural,
    Mixture,
    Vector,
}

impl System {
    /// The values of `kind`.
    pub const KINDS: [&str; 4] = ["adapted", "neural", "mixture", "vector"];

    /// The names of the built-in systems.
    pub fn names() -> impl Iterator<Item = &'static str> {
        [DEFAULT_NAME].into_iter().chain(BUILT_IN.map(|(name, _)| name))
    }

    /// The built-in system of this name.
    ///
    /// `default` is `campplus` if [its weights are installed](crate::weights), and otherwise
    /// `gmm-ubm`. Nothing is downloaded.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownSystem`].
    pub fn built_in(name: &str) -> Result<Self, Error> {
        if name == DEFAULT_NAME {
            let is_installed = Hub::from_env().find(&Weights::CAMPPLUS).is_some();
            let name = if is_installed { Weights::CAMPPLUS.name } else { OFFLINE_NAME };
            return Self::built_in(name).map(Self::mark_as_default);
        }
        let entry = BUILT_IN.iter().find(|&&(built_in_name, _)| built_in_name == name);
        let create_error =
            || Error::UnknownSystem { name: name.to_owned(), available: Self::names().collect() };
        let (_, text) = entry.ok_or_else(create_error)?;
        Self::from_table(text.parse().expect("the built-in systems are TOML"))
    }

    /// Reads a system: a `base`, which is a built-in one, or a `kind`, and the settings that
    /// differ from it.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`], naming the first key that is unknown or has a bad value.
    pub fn from_table(mut table: Table) -> Result<Self, Error> {
        // Serde's tagged enums lose the path to a bad key, so the tag is read separately.
        let selection =
            ["base", "kind"].iter().filter_map(|&key| table.remove_entry(key)).collect();
        let Selection { base, kind } = deserialise_settings(selection)?;
        if base.as_deref() != Some(DEFAULT_NAME) {
            return Self::from_selection(base.as_deref(), kind, table);
        }
        let system = Self::from_selection(Some(DEFAULT_NAME), kind, table.clone());
        system.map(Self::mark_as_default).map_err(|error| {
            let accepts_table = |&name: &&str| Self::from_selection(Some(name), kind, table.clone()).is_ok();
            match (error, [OFFLINE_NAME, Weights::CAMPPLUS.name].into_iter().find(accepts_table)) {
                (Error::Setting { key, .. }, Some(name)) => Error::setting(
                    key,
                    format!("this is a setting of `{name}`, and `default` is another system here; set `base = \"{name}\"`"),
                ),
                (error, _) => error,
            }
        })
    }

    fn from_selection(
        base: Option<&str>,
        mut kind: Option<Kind>,
        mut table: Table,
    ) -> Result<Self, Error> {
        if let Some(name) = base {
            let create_error =
                |_| Error::setting("base", describe_unknown_name("system", name, Self::names()));
            table = merge_tables(Self::built_in(name).map_err(create_error)?.to_table(), table);
            let base_selection = table.remove_entry("kind").into_iter().collect();
            kind = kind.or(deserialise_settings::<Selection>(base_selection)?.kind);
        }
        let system = match kind
            .ok_or_else(|| Error::setting("base", "a system needs a `base` or a `kind`"))?
        {
            Kind::Adapted => Self::GmmUbm(deserialise_settings(table)?),
            Kind::Neural => Self::Neural(deserialise_settings(table)?),
            Kind::Mixture => Self::Mixture(deserialise_settings(table)?),
            Kind::Vector => Self::Vector(deserialise_settings(table)?),
        };
        system.check()?;
        Ok(system)
    }

    /// Whether it was requested as `default`, or has that as its `base`, and so depends on which
    /// weights were installed.
    pub fn is_default(&self) -> bool {
        match self {
            Self::GmmUbm(settings) => settings.is_default,
            Self::Neural(settings) => settings.is_default,
            Self::Mixture(_) | Self::Vector(_) => false,
        }
    }

    /// The built-in system that `default` stood for, if this system [is based on it](Self::is_default).
    pub fn resolved_default(&self) -> Option<&'static str> {
        let is_neural = matches!(self, Self::Neural(_));
        self.is_default().then_some(if is_neural { Weights::CAMPPLUS.name } else { OFFLINE_NAME })
    }

    fn mark_as_default(mut self) -> Self {
        if let Self::GmmUbm(gmm_ubm::Settings { is_default, .. })
        | Self::Neural(neural::Settings { is_default, .. }) = &mut self
        {
            *is_default = true;
        }
        self
    }

    /// Every setting, in the form that [`from_table`](Self::from_table) reads.
    pub fn to_table(&self) -> Table {
        Table::try_from(self).expect("settings are tables of plain values")
    }

    /// The top-level keys that a system of its kind has, whether it sets them or not.
    pub fn keys(&self) -> Vec<String> {
        match self {
            Self::GmmUbm(_) => gmm_ubm::Settings::KEYS.map(str::to_owned).into(),
            Self::Neural(_) => neural::Settings::KEYS.map(str::to_owned).into(),
            _ => self
                .to_table()
                .into_iter()
                .map(|(key, _)| key)
                .filter(|key| key != "kind")
                .collect(),
        }
    }

    /// Checks that every setting is in range.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`], naming the first that is not.
    pub fn check(&self) -> Result<(), Error> {
        match self {
            Self::GmmUbm(settings) => settings.check(),
            Self::Neural(settings) => settings.check(),
            Self::Mixture(settings) => settings.check(),
            Self::Vector(settings) => settings.check(),
        }
    }
}

fn deserialise_settings<T: DeserializeOwned>(table: Table) -> Result<T, Error> {
    deserialise_table(table)
        .map_err(|InvalidSetting { key, problem }| Error::Setting { key, problem })
}

fn merge_tables(mut base: Table, changes: Table) -> Table {
    for (key, change) in changes {
        let value = match (base.get(&key), change) {
            (Some(Value::Table(old)), Value::Table(new)) => merge_tables(old.clone(), new).into(),
            (_, change) => change,
        };
        base.insert(key, value);
    }
    base
}
