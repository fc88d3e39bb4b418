//! A table as LaTeX, to `\input` inside a paper's own `table` environment.

use std::iter::zip;

use itertools::Itertools;

use super::sanitise::to_single_line;
use super::table::{Cell, Table};

/// The maximum number of rows that fit a page. A longer table must be able to break, and so cannot
/// float.
const MAX_PAGE_ROWS: usize = 40;

pub(super) fn format_table(table: &Table) -> String {
    let numeric_columns = table.find_numeric_columns();
    // A column of numbers is two that meet at the decimal point.
    let columns =
        numeric_columns.iter().map(|&is_numeric| if is_numeric { "r@{}l" } else { "l" }).join(" ");
    let format_line = |cells: &[Cell]| {
        let mut cells =
            zip(cells, &numeric_columns).map(|(cell, is_numeric)| match (cell, is_numeric) {
                (Cell::Text(text), true) => {
                    format!(r"\multicolumn{{2}}{{c}}{{{}}}", escape_text(text))
                }
                (Cell::Number(_), true) => {
                    let (integer_part, fractional_part) = cell.split();
                    format!("{}&{}", format_math(integer_part), format_math(fractional_part))
                }
                (_, false) => escape_text(cell.as_str()),
            });
        cells.join(" & ") + " \\\\\n"
    };
    let head = format_line(&table.columns.iter().cloned().map(Cell::Text).collect_vec());
    let body: String = table.rows.iter().map(|row| format_line(row)).collect();
    let (environment, packages, repeat) = match table.rows.len() {
        ..=MAX_PAGE_ROWS => ("tabular", "booktabs", ""),
        _ => ("longtable", "booktabs,longtable", "\\endhead\n"),
    };
    format!(
        "% Needs \\usepackage{{{packages}}}\n\\begin{{{environment}}}{{{columns}}}\n\
         \\toprule\n{head}\\midrule\n{repeat}{body}\\bottomrule\n\\end{{{environment}}}\n"
    )
}

/// Part of a formatted number, with proper signs.
fn format_math(number: &str) -> String {
    match number {
        "" => String::new(),
        _ => {
            let signs = number.replace(" ± ", r"{}\pm").replace("inf", r"\infty");
            format!("${}$", signs.replace(" [", r"\ ["))
        }
    }
}

fn escape_text(text: &str) -> String {
    let escape_character = |character| match character {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!(r"\{character}"),
        '\\' => r"\textbackslash{}".to_owned(),
        '^' => r"\textasciicircum{}".to_owned(),
        '~' => r"\textasciitilde{}".to_owned(),
        '<' => r"\textless{}".to_owned(),
        '>' => r"\textgreater{}".to_owned(),
        '|' => r"\textbar{}".to_owned(),
        // At the start of a row, these would be read as arguments of the `\\` or rule before it.
        '[' | '*' => format!("{{{character}}}"),
        _ => character.to_string(),
    };
    let text: String = to_single_line(text).chars().map(escape_character).collect();
    text.replace("--", "-{}-{}")
}
