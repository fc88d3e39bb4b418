//! The argument that selects a store.

use std::path::PathBuf;

use voxver::{Store, System};

use crate::failure::Failure;
use crate::terminal::Terminal;
use crate::weights::load_system;

#[derive(Debug, clap::Args)]
pub(super) struct StoreOptions {
    /// The store [default: voxver/voices.db in your data directory]
    #[arg(long, value_name = "FILE", env = "VOXVER_STORE", hide_env_values = true)]
    store: Option<PathBuf>,
}

impl StoreOptions {
    pub(super) fn resolve_path(&self) -> anyhow::Result<PathBuf> {
        let get_default_path = || Some(dirs::data_local_dir()?.join("voxver").join("voices.db"));
        let create_failure =
            || Failure::invalid_arguments("there is no data directory; give --store FILE");
        Ok(self.store.clone().or_else(get_default_path).ok_or_else(create_failure)?)
    }

    pub(super) fn open(&self) -> anyhow::Result<Store> {
        Ok(Store::open(self.resolve_path()?)?)
    }

    /// `system` is a built-in one's name, or a file.
    pub(super) fn open_or_create(
        &self,
        system: Option<&str>,
        terminal: &Terminal,
    ) -> anyhow::Result<Store> {
        let path = self.resolve_path()?;
        // A store that exists has its own weights, so nothing is downloaded for it.
        let system = match path.metadata().is_ok_and(|metadata| metadata.len() > 0) {
            true => system.map(System::load).transpose()?,
            false => Some(load_system(system.unwrap_or("default"), terminal)?),
        };
        Ok(Store::open_or_create(path, system.as_ref())?)
    }
}
