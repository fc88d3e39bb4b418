//! The command, and its tables.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use itertools::Itertools;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use voxver::{Pipeline, System};
use voxver_corpus::ReadOptions;

use super::conditions::{NAMES, create_protocol, list_degradations};
use super::protocol::Protocol;
use super::rates::{FALSE_ACCEPT_RATES, GALLERY_SIZES, GalleryRates, measure_rates};
use super::safeguards::measure_safeguards;
use crate::count::Count;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A built-in system, or a TOML file that describes one
    system: String,
    /// It holds an4, speechocean762, and the lists of `cargo xtask field`
    #[arg(long, default_value = "data", value_name = "DIR")]
    data: PathBuf,
    /// Measure only these conditions
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = PossibleValuesParser::new(NAMES))]
    conditions: Vec<String>,
    /// Measure only these protocols: directories with the corpora `enroll` and `test`, whose paths
    /// start at the parent
    #[arg(long, value_name = "DIR", num_args = 1..)]
    protocols: Vec<PathBuf>,
    /// Measure the checks for a second voice and for known audio instead
    #[arg(long)]
    safeguards: bool,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let (pipeline, mut output) =
        (Pipeline::from_system(&System::load(&args.system)?, &[])?, io::stdout());
    let is_default = args.conditions.is_empty() && args.protocols.is_empty();
    let names =
        args.conditions.iter().map(String::as_str).chain(NAMES.into_iter().filter(|_| is_default));
    let conditions =
        names.map(|name| anyhow::Ok((name.to_owned(), create_protocol(name, &args.data)?)));
    let mut protocols = conditions.chain(args.protocols.iter().map(|directory| {
        let options =
            ReadOptions { root: directory.parent().map(Into::into), ..ReadOptions::default() };
        Ok((directory.display().to_string(), Protocol::read(directory, &options)?))
    }));

    if args.safeguards {
        let rng = &mut ChaCha8Rng::seed_from_u64(0);
        let noisy_room = list_degradations("room", &args.data.join("field"), rng)?;
        let (_, protocol) = protocols.next().expect("there is a condition")?;
        for (check, Count { event_count, attempt_count }) in
            measure_safeguards(&pipeline, &protocol, &noisy_room, rng)?
        {
            writeln!(output, "| {check} | {event_count} of {attempt_count} |")?;
        }
        return Ok(());
    }

    writeln!(output, "In %, with {} enrolled:\n", GALLERY_SIZES.iter().join(" / "))?;
    writeln!(
        output,
        "| Condition | False accepts | FPIR | False rejects | Refused enrollments | False alarms | Causes |\n|---|---|---|---|---|---|---|"
    )?;
    let mut total = GalleryRates::default();
    for protocol in protocols {
        let (name, protocol) = protocol?;
        let rates = measure_rates(&pipeline, &protocol)?;
        let format_sizes = |select: fn(&GalleryRates) -> Count| {
            format!("{:.1}", rates.galleries.iter().map(select).format(" / "))
        };
        writeln!(
            output,
            "| {name} | {} | {} | {} | {:.0} | {:.1} | {} |",
            format_sizes(|rates| rates.false_accepts[0]),
            format_sizes(|rates| rates.false_identifications),
            format_sizes(|rates| rates.false_rejects),
            rates.refusals,
            rates.false_alarms,
            rates.causes.iter().map(|(cause, count)| format!("{cause} {count}")).join(", "),
        )?;
        rates.galleries.iter().for_each(|rates| total.add(rates));
    }
    for (rate, count) in FALSE_ACCEPT_RATES.iter().zip(total.false_accepts) {
        writeln!(
            output,
            "\nA requested false-accept rate of {}% gives {count:.3}% in all.",
            100.0 * rate
        )?;
    }
    Ok(())
}
