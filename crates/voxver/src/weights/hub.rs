//! The locations of weights, from the environment.

use std::env;
use std::path::PathBuf;

use super::catalogue::Weights;

/// The directories that hold weights, and the server that they are downloaded from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hub {
    /// A directory of files under their hub names, which is searched first: `$VOXVER_MODELS`.
    pub models_directory: Option<PathBuf>,
    /// The cache that every Hugging Face client shares: `$HF_HUB_CACHE`, `$HF_HOME/hub` or
    /// `~/.cache/huggingface/hub`. `None` if there is no home directory.
    pub cache_directory: Option<PathBuf>,
    /// The server's URL: `$HF_ENDPOINT`, or the public hub's.
    pub endpoint: String,
    /// Whether a download fails without a connection being made: `$HF_HUB_OFFLINE`.
    pub is_offline: bool,
}

impl Hub {
    /// The locations that the environment variables give. An empty variable counts as unset.
    pub fn from_env() -> Self {
        let get_variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let get_path = |name| get_variable(name).map(PathBuf::from);
        let get_text = |name| get_variable(name).map(|value| value.to_string_lossy().into_owned());
        let user_cache =
            get_path("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        let hub_home = get_path("HF_HOME").or(user_cache.map(|cache| cache.join("huggingface")));
        let hub_cache = get_path("HF_HUB_CACHE").or(get_path("HUGGINGFACE_HUB_CACHE"));
        let is_true = |value: String| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase());
        Self {
            models_directory: get_path("VOXVER_MODELS"),
            cache_directory: hub_cache.or(hub_home.map(|home| home.join("hub"))),
            endpoint: get_text("HF_ENDPOINT").unwrap_or("https://huggingface.co".to_owned()),
            is_offline: get_text("HF_HUB_OFFLINE").is_some_and(is_true),
        }
    }

    /// The file of `weights`, if it is in the models directory or in the cache.
    pub fn find(&self, weights: &Weights) -> Option<PathBuf> {
        // A later commit of the repository has a snapshot of its own, which may lack this file.
        let entries =
            self.locate_repository(weights).and_then(|path| path.join("snapshots").read_dir().ok());
        let mut snapshots =
            Vec::from_iter(entries.into_iter().flatten().flatten().map(|entry| entry.path()));
        snapshots.sort();
        let directories = self.models_directory.iter().chain(&snapshots);
        directories.map(|directory| directory.join(weights.file_name)).find(|path| path.is_file())
    }

    /// The repository's directory in the cache.
    pub(super) fn locate_repository(&self, weights: &Weights) -> Option<PathBuf> {
        let name = format!("models--{}", weights.repository.replace('/', "--"));
        Some(self.cache_directory.as_ref()?.join(name))
    }
}
