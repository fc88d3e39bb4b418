//! A table as GitHub-flavoured Markdown, which also lines up as plain text.

use itertools::{Itertools, izip};
use textwrap::core::display_width;

use super::sanitise::to_single_line;
use super::table::{Cell, Table};

pub(super) fn format_table(table: &Table) -> String {
    let escape_cell = |cell: &Cell| match cell {
        Cell::Text(text) => Cell::Text(escape_text(text)),
        Cell::Number(_) => cell.clone(),
    };
    let columns = table.columns.iter().map(|heading| escape_text(heading)).collect();
    let rows = table.rows.iter().map(|row| row.iter().map(escape_cell).collect()).collect();
    let table = Table { columns, rows }.align_decimals();

    let numeric_columns = table.find_numeric_columns();
    let widths = table.measure_columns().into_iter().map(|width| width.max(3)).collect_vec();
    let format_line = |cells: Vec<&str>| {
        let mut padded_cells =
            izip!(cells, &widths, &numeric_columns).map(|(text, width, &is_numeric)| {
                let padding = " ".repeat(width - display_width(text));
                if is_numeric { padding + text } else { format!("{text}{padding}") }
            });
        format!("| {} |\n", padded_cells.join(" | "))
    };
    // Once rendered, a bare number lines up with one that has an interval only at the left.
    let is_bare = |cell: &Cell| !cell.as_str().trim().contains(' ');
    let format_rule = |(index, width): (usize, &usize)| {
        let is_right_aligned = numeric_columns[index] && table.column(index).all(is_bare);
        "-".repeat(width - 1) + if is_right_aligned { ":" } else { "-" }
    };
    let rules = widths.iter().enumerate().map(format_rule).collect_vec();
    let head = [&table.columns, &rules].map(|cells| cells.iter().map(String::as_str).collect());
    let body = table.rows.iter().map(|row| row.iter().map(Cell::as_str).collect());
    head.into_iter().chain(body).map(format_line).collect()
}

fn escape_text(text: &str) -> String {
    let mut escaped_text = String::new();
    for character in to_single_line(text).chars() {
        if r"\`*_[]<>|&~$".contains(character) {
            escaped_text.push('\\');
        }
        escaped_text.push(character);
    }
    escaped_text
}
