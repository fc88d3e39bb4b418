//! The report as one page, with no scripts and nothing to fetch.

use std::iter::zip;

use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::table::{Cell, Record, Table};
use super::tables::{PUBLISHED_SUFFIX, TableFormat};
use crate::measure::breakdown::Group;
use crate::report::plot::collection::Plots;
use crate::report::plot::model::Plot;
use crate::report::plot::panels::format_row_label;
use crate::results::{Results, Row};

/// A list or a secondary table with more lines than this starts collapsed.
const MAX_EXPANDED_LINES: usize = 24;
/// A table with more lines than this scrolls under its headings.
const MAX_UNSCROLLED_LINES: usize = 50;
/// How many plots of a kind are expanded, and how many the page holds at all.
const MAX_EXPANDED_PLOTS: usize = 6;
const MAX_PLOT_COUNT: usize = 30;
/// How many lines the tables of speakers share, so that the page stays quick.
const MAX_SPEAKER_LINES: usize = 3000;

pub(super) fn render_page(
    results: &Results,
    plots: &Plots,
    resolved_config: &toml::Table,
) -> Markup {
    let differences = results.create_differences_table(TableFormat::Human).transpose_if_narrower();
    let has_repeats = results
        .rows
        .iter()
        .flat_map(|row| row.metrics.values())
        .any(|estimate| estimate.sd.is_some());
    let seed_note = if has_repeats { " This is of the first seed alone." } else { "" };
    let has_growth = results.rows.iter().any(|row| row.enrolled.is_some());
    let stage_note = if has_growth { " Enrollment is at its last stage." } else { "" };
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (results.title) }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                h1 { (results.title) }
                (render_table(&results.create_metrics_table(TableFormat::Human, |_| true).transpose_if_narrower()))
                (render_list("notes", &results.notes))
                @if !results.problems.is_empty() {
                    h2 { "Problems" }
                    (render_list("problems", &results.problems))
                }
                @if !differences.rows.is_empty() {
                    h2 { "Paired differences" }
                    p {
                        "Each system minus the first, on the same trials, so below zero is \
                         better. Where the 95% interval holds zero, these speakers do not \
                         separate the two." (seed_note)
                    }
                    (render_long_table(&differences))
                }
                (render_plots(
                    "Sweeps",
                    "Where the table has intervals or deviations, bars show them. A level line \
                     without markers is a system that does not sweep the setting.",
                    &plots.sweeps,
                ))
                (render_plots(
                    "Error over time",
                    "The rates within successive runs of attempts, averaged over any repeats.",
                    &plots.over_time,
                ))
                (render_plots(
                    "DET curves",
                    &format!(
                        "Over all trials, on probit axes, with a marker at the equal error rate. \
                         A rate of zero is off the plot.{seed_note}{stage_note}"
                    ),
                    &plots.det,
                ))
                (render_plots(
                    "Score distributions",
                    &format!(
                        "Trials without a finite score are left out, and the outermost \
                         thousandths may be off the plot.{seed_note}{stage_note}"
                    ),
                    &plots.scores,
                ))
                (render_breakdown(results, seed_note))
                h2 { "To repeat this run" }
                dl {
                    dt { "Version" } dd { "voxver " (results.version) }
                    dt { "Seed" } dd { (results.seed) }
                    dt { "Input hash" } dd { code { (results.inputs) } }
                }
                details { summary { "The resolved config" } pre { (resolved_config) } }
            }
        }
    }
}

fn render_breakdown(results: &Results, seed_note: &str) -> Markup {
    let subsets = results.create_breakdown_table(TableFormat::Human, |group| !is_speaker(group));
    let rows = results.rows.iter().filter(|row| row.breakdown.iter().any(is_speaker)).collect_vec();
    html! {
        @if !rows.is_empty() {
            h2 { "Breakdown" }
            p {
                "Here fa and fr are at the threshold of the EER pooled over all of a system's \
                 trials, and eer is the group's own. A speaker's trials are those that claim to \
                 be them." (seed_note) " All of it is in " code { "tables/breakdown.csv" } "."
            }
            (render_long_table(&subsets))
            details {
                summary { "By speaker, worst first" }
                @for row in &rows { (render_speakers(row, MAX_SPEAKER_LINES.div_ceil(rows.len()))) }
            }
        }
    }
}

/// The `max_count` speakers with the highest error rates.
fn render_speakers(row: &Row, max_count: usize) -> Markup {
    let sum_error_rates = |group: &Group| group.fa.max(0.0) + group.fr.max(0.0);
    let groups = row.breakdown.iter().filter(|group| is_speaker(group));
    let groups =
        groups.sorted_by(|a, b| sum_error_rates(b).total_cmp(&sum_error_rates(a))).collect_vec();
    let records = groups
        .iter()
        .take(max_count)
        .map(|group| (Record::new(), TableFormat::Human.format_group(group)));
    html! {
        details {
            summary { (format_row_label(row)) @if groups.len() > max_count { " (" (max_count) " of " (groups.len()) " speakers)" } }
            (render_table(&Table::from_records(records.collect())))
        }
    }
}

fn is_speaker(group: &Group) -> bool {
    group.by == "speaker"
}

fn render_plots(heading: &str, explanation: &str, plots: &[Plot]) -> Markup {
    let (included_plots, omitted_plots) = plots.split_at(plots.len().min(MAX_PLOT_COUNT));
    let (open, collapsed_plots) =
        included_plots.split_at(included_plots.len().min(MAX_EXPANDED_PLOTS));
    let render_grid = |plots: &[Plot]| {
        html! {
            .plots {
                @for plot in plots {
                    figure { (plot.to_svg()) @if !plot.timed { figcaption { (plot.path()) } } }
                }
            }
        }
    };
    html! {
        @if !plots.is_empty() {
            h2 { (heading) }
            p { (explanation) }
            (render_grid(open))
            @if !collapsed_plots.is_empty() { details { summary { (collapsed_plots.len()) " more" } (render_grid(collapsed_plots)) } }
            @if let omitted_count @ 1.. = omitted_plots.iter().filter(|plot| !plot.timed).count() {
                p { "Another " (omitted_count) " are in " code { "plots/" } "." }
            }
        }
    }
}

fn render_list(item_name: &str, items: &[String]) -> Markup {
    collapse_if_long(items.len(), item_name, html! { ul { @for item in items { li { (item) } } } })
}

fn render_long_table(contents: &Table) -> Markup {
    collapse_if_long(contents.rows.len(), "rows", render_table(contents))
}

fn collapse_if_long(lines: usize, item_name: &str, contents: Markup) -> Markup {
    match lines {
        ..=MAX_EXPANDED_LINES => contents,
        _ => html! { details { summary { (lines) " " (item_name) } (contents) } },
    }
}

/// A column of numbers is two that meet at the decimal point.
fn render_table(table: &Table) -> Markup {
    let spans = table
        .find_numeric_columns()
        .into_iter()
        .map(|is_numeric| is_numeric.then_some(2))
        .collect_vec();
    let typeset_signs = |number: &str| number.replace('-', "−").replace("inf", "∞");
    html! {
        .scroll.tall[table.rows.len() > MAX_UNSCROLLED_LINES] { table {
            thead { tr {
                @for (heading, span) in zip(&table.columns, &spans) {
                    // A long key may break after its dots.
                    th colspan=[span] {
                        @for part in heading.split_inclusive('.') {
                            (part) @if part.ends_with('.') { wbr; }
                        }
                    }
                }
            } }
            tbody {
                @for row in &table.rows {
                    tr class=[(row[0].as_str() == PUBLISHED_SUFFIX).then_some("published")] {
                        @for (cell, span) in zip(row, &spans) {
                            @if let (Cell::Number(_), Some(_)) = (cell, span) {
                                @let (integer_part, fractional_part) = cell.split();
                                td.whole { (typeset_signs(integer_part)) } td { (typeset_signs(fractional_part)) }
                            } @else {
                                td colspan=[span] { (cell.as_str()) }
                            }
                        }
                    }
                }
            }
        } }
    }
}
