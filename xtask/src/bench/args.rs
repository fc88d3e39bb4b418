//! The arguments of `cargo xtask bench`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run only the jobs whose name contains one of these
    pub(super) filters: Vec<String>,
    /// Compare voxver with itself on this many threads, instead of with the peers
    #[arg(long, value_name = "N")]
    pub(super) threads: Option<NonZeroUsize>,
    /// Also time mixtures on the frames of this corpus, of 30 or more speakers
    #[arg(long, value_name = "DIR")]
    pub(super) speech: Option<PathBuf>,
    /// Also score this protocol, as `voxver run` writes one: `enroll`, `test` and `trials`
    #[arg(long, value_name = "DIR")]
    pub(super) protocol: Option<PathBuf>,
    /// Where the protocol's relative audio paths start
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub(super) root: PathBuf,
    /// The Python that has the peers installed
    #[arg(long, value_name = "PATH", default_value = "python3")]
    pub(super) python: PathBuf,
    /// How many times each tool runs each job; its fastest run counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) repeats: u32,
}
