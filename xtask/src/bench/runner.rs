//! Selecting the jobs, and printing their table.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use comfy_table::{Table, presets};

use super::args::Args;
use super::job::Job;
use super::{
    commands, components, embeddings, evaluation, features, formants, mixtures, resampling, store,
};

pub(crate) fn run(args: &Args) -> Result<()> {
    let jobs = mixtures::list_jobs(args).chain(features::list_jobs()).chain(formants::list_jobs());
    let jobs = jobs
        .chain(resampling::list_jobs())
        .chain(evaluation::list_jobs())
        .chain(embeddings::list_jobs())
        .chain(commands::list_jobs(args)?);
    let mut jobs: Vec<Job> =
        jobs.chain(store::list_jobs()).chain(components::list_jobs()).collect();
    if !args.filters.is_empty() {
        jobs.retain(|job| args.filters.iter().any(|filter| job.name.contains(filter)));
        ensure!(!jobs.is_empty(), "no job has any of {:?} in its name", args.filters);
    }

    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN);
    table.set_header(["Job", "voxver, s", "Beside", "Its s", "Ratio", "Largest difference"]);
    let result = jobs.iter().try_for_each(|job| {
        writeln!(io::stderr(), "{}", job.name)?;
        table.add_rows(job.measure_rows(args)?);
        Ok(())
    });
    // The rows before a failure took minutes, and still hold.
    writeln!(io::stdout(), "{table}")?;
    result
}
