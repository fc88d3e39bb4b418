//! `cargo xtask reproduce`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use voxver_cli::{Run, Terminal};
use voxver_experiment::Config;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A LibriSpeech directory, to use instead of the synthetic voices
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Each table goes to a directory of its name in this one
    #[arg(long, value_name = "DIR", default_value = "runs")]
    out: PathBuf,
}

pub(crate) fn run(args: &Args, terminal: &Terminal) -> anyhow::Result<()> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("configs").join("papers");
    let entries = fs::read_dir(&directory).with_context(|| directory.display().to_string())?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<anyhow::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();

    let load = |path: &PathBuf| match (Config::load(path, &[])?, &args.corpus) {
        (config, Some(corpus)) if config.is_synthetic() => {
            Config::load(path, &[format!("data.corpus={}", corpus.display())])
        }
        (config, _) => Ok(config),
    };
    Run::run_configs(paths.iter().map(load).collect::<Result<_, _>>()?, &args.out, terminal)
}
