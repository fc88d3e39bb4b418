//! A grid of cells, which keeps users' text apart from our numbers.

use std::io::{self, Write};
use std::iter::once;

use indexmap::IndexMap;
use itertools::Itertools;
use textwrap::core::display_width;

use crate::escape::escape_controls;

/// The maximum width in characters that suits both a terminal and a printed page.
const MAX_PAGE_WIDTH: usize = 80;
/// The characters that start a formula in a spreadsheet, and their full-width forms.
const FORMULA_PREFIXES: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// One cell of a [`Table`].
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// Any text, which each format must escape.
    Text(String),
    /// A number or a few, already formatted. Empty where there is none.
    Number(String),
}

impl Cell {
    /// What it shows.
    pub fn as_str(&self) -> &str {
        let (Self::Text(text) | Self::Number(text)) = self;
        text
    }

    /// The cell in two parts that meet at its first number's decimal point. Text is all second.
    pub(super) fn split(&self) -> (&str, &str) {
        match self {
            Self::Text(text) => ("", text),
            Self::Number(number) => {
                number.split_at(number.find(['.', ' ']).unwrap_or(number.len()))
            }
        }
    }
}

/// Column headings, and rows that each have a cell for every column.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// The headings, which may be users' text.
    pub columns: Vec<String>,
    /// The rows.
    pub rows: Vec<Vec<Cell>>,
}

/// A row's cells, by heading.
pub(crate) type Record = IndexMap<String, Cell>;

impl Table {
    /// A row for each pair of records, with every column that any of them has. The first records
    /// say what a row is of, and their columns all come first.
    pub(crate) fn from_records(records: Vec<(Record, Record)>) -> Self {
        let keys = records.iter().flat_map(|(keys, _)| keys.keys());
        let values = records.iter().flat_map(|(_, values)| values.keys());
        let columns: Vec<String> = keys.chain(values).unique().cloned().collect();
        let create_row = |(keys, values): &(Record, Record)| {
            let cell = |column| keys.get(column).or(values.get(column)).cloned();
            columns
                .iter()
                .map(|column| cell(column).unwrap_or(Cell::Number(String::new())))
                .collect()
        };
        Self { rows: records.iter().map(create_row).collect(), columns }
    }

    /// The table transposed, if it is too wide for a page and that makes it narrower.
    pub(crate) fn transpose_if_narrower(self) -> Self {
        let width =
            |table: &Self| table.measure_columns().iter().map(|width| width + 3).sum::<usize>();
        if width(&self) <= MAX_PAGE_WIDTH {
            return self;
        }
        let mut lines = self.columns.iter().enumerate().map(|(index, heading)| {
            once(Cell::Text(heading.clone())).chain(self.column(index).cloned()).collect_vec()
        });
        let headings = lines.next().unwrap_or_default();
        let columns = headings.iter().map(|cell| cell.as_str().to_owned()).collect();
        let transposed_table = Self { columns, rows: lines.collect() };
        if width(&transposed_table) < width(&self) { transposed_table } else { self }
    }

    /// Pads the numbers so that, set flush right in a fixed-width font, their points line up.
    pub(crate) fn align_decimals(mut self) -> Self {
        let measure_fraction = |cell: &Cell| match cell {
            Cell::Text(_) => 0,
            Cell::Number(_) => display_width(cell.split().1),
        };
        for index in 0..self.columns.len() {
            let max_fraction_width = self.column(index).map(measure_fraction).max().unwrap_or(0);
            for row in &mut self.rows {
                let padding = max_fraction_width - measure_fraction(&row[index]);
                if let Cell::Number(number) = &mut row[index] {
                    number.push_str(&" ".repeat(padding));
                }
            }
        }
        self
    }

    /// How many characters wide each column is.
    pub(super) fn measure_columns(&self) -> Vec<usize> {
        let width = |(index, heading): (usize, &String)| {
            let cells = self.column(index).map(Cell::as_str);
            cells.map(display_width).fold(display_width(heading), usize::max)
        };
        self.columns.iter().enumerate().map(width).collect()
    }

    /// For each column, whether it holds any number.
    pub(super) fn find_numeric_columns(&self) -> Vec<bool> {
        let is_number = |cell: &Cell| matches!(cell, Cell::Number(text) if !text.trim().is_empty());
        (0..self.columns.len()).map(|index| self.column(index).any(is_number)).collect()
    }

    pub(super) fn column(&self, index: usize) -> impl Iterator<Item = &Cell> {
        self.rows.iter().map(move |row| &row[index])
    }

    pub(crate) fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut csv = csv::Writer::from_writer(out);
        csv.write_record(self.columns.iter().map(|heading| escape_csv_text(heading)))?;
        for row in &self.rows {
            csv.write_record(row.iter().map(|cell| match cell {
                Cell::Text(text) => escape_csv_text(text),
                Cell::Number(number) => number.clone(),
            }))?;
        }
        csv.flush()
    }
}

/// A spreadsheet evaluates a cell that starts like a formula, whether it is quoted or not. In a
/// locale whose list separator is the semicolon, a cell also starts after each of those.
fn escape_csv_text(text: &str) -> String {
    let is_skipped = |character: char| character.is_whitespace() || character == '"';
    let escape_part = |part: &str| match part.trim_start_matches(is_skipped) {
        rest if rest.starts_with(FORMULA_PREFIXES) => format!("'{part}"),
        _ => part.to_owned(),
    };
    escape_controls(text).split_inclusive(';').map(escape_part).collect()
}
