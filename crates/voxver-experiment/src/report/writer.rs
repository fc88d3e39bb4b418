//! Writing the files of a report.

use std::path::Path;

use super::tables::TableFormat;
use super::{html, latex, markdown};
use crate::error::Error;
use crate::escape::{escape_document_controls, escape_json_controls};
use crate::measure::metric::Measure;
use crate::report::plot::collection::Plots;
use crate::results::Results;
use crate::text;

/// Writes the tables, plots and page. Only `timings.csv` and `report.html` hold timings.
pub(crate) fn write_report(
    results: &Results,
    resolved_config: &toml::Table,
    directory: &Path,
) -> Result<(), Error> {
    let write_report_file = |name: &str, contents: &str| {
        text::write_staged(&directory.join(name), |file| file.write_all(contents.as_bytes()))
    };
    let is_repeatable = |measure: Measure| !measure.is_time();

    text::write_staged(&directory.join("results.json"), |file| {
        writeln!(file, "{}", escape_json_controls(&serde_json::to_string_pretty(results)?))
    })?;
    for (name, table) in [
        ("table.csv", results.create_metrics_table(TableFormat::Machine, is_repeatable)),
        ("timings.csv", results.create_metrics_table(TableFormat::Machine, Measure::is_time)),
        ("tables/differences.csv", results.create_differences_table(TableFormat::Machine)),
        ("tables/breakdown.csv", results.create_breakdown_table(TableFormat::Machine, |_| true)),
    ] {
        if !table.rows.is_empty() {
            text::write_staged(&directory.join(name), |file| table.write_csv(file))?;
        }
    }
    for (name, table) in [
        (
            "table",
            results.create_metrics_table(TableFormat::Human, is_repeatable).transpose_if_narrower(),
        ),
        (
            "differences",
            results.create_differences_table(TableFormat::Human).transpose_if_narrower(),
        ),
    ] {
        if !table.rows.is_empty() {
            write_report_file(&format!("tables/{name}.md"), &markdown::format_table(&table))?;
            write_report_file(&format!("tables/{name}.tex"), &latex::format_table(&table))?;
        }
    }

    let plots = Plots::from_results(results);
    for plot in plots.list_repeatable() {
        write_report_file(&plot.path(), &plot.to_svg().0)?;
    }
    write_report_file(
        "report.html",
        &escape_document_controls(&html::render_page(results, &plots, resolved_config).0),
    )
}
