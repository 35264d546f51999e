//! Writing a table as CSV, XLSX or JSON Lines.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;

use rust_xlsxwriter::{Format, Workbook, XlsxError};
use serde_json::{Map, Value};

use super::Cell;
use crate::dataset::finding::Place;
use crate::error::{BadInput, bad_input};
use crate::text;

const XLSX_ROWS: usize = 1_048_576;
const XLSX_COLUMNS: usize = 16_384;
const XLSX_CHARACTERS: usize = 32_767;

/// A cell to write.
#[derive(Debug, Clone, PartialEq)]
pub enum OutputCell {
    Empty,
    /// The user's own text, which is written as it came.
    Own(String),
    Number(f64),
    /// Text from a model or from chemprompt, which no spreadsheet may take for a formula.
    Text(String),
}

impl From<&Cell> for OutputCell {
    fn from(cell: &Cell) -> Self {
        match cell {
            Cell::Number(number) => Self::Number(*number),
            Cell::Text(text) if text.is_empty() => Self::Empty,
            Cell::Text(text) => Self::Own(text.to_string()),
        }
    }
}

/// A format that tables can be written in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OutputFormat {
    Csv,
    Tsv,
    Xlsx,
    JsonLines,
}

impl OutputFormat {
    /// The format that a file's extension asks for.
    pub fn of(path: &Path) -> Result<Self, BadInput> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match extension.as_str() {
            "csv" => Ok(Self::Csv),
            "tsv" => Ok(Self::Tsv),
            "xlsx" => Ok(Self::Xlsx),
            "jsonl" | "ndjson" => Ok(Self::JsonLines),
            _ => {
                Err(Place::file(path.display())
                    .refuse("end the name in .csv, .tsv, .xlsx or .jsonl."))
            }
        }
    }

    /// The bytes of a file. A row that is shorter than the header ends in empty cells.
    pub fn write(self, header: &[String], rows: &[Vec<OutputCell>]) -> Result<Vec<u8>, BadInput> {
        if let Some(index) = rows.iter().position(|row| row.len() > header.len()) {
            return Err(bad_input!("row {} has more cells than the header", index + 2));
        }

        match self {
            Self::Csv => delimited(b',', header, rows).map_err(cannot_write),
            Self::Tsv => delimited(b'\t', header, rows).map_err(cannot_write),
            Self::Xlsx => workbook(header, rows),
            Self::JsonLines => Ok(json_lines(header, rows)),
        }
    }
}

fn cannot_write(error: impl std::fmt::Display) -> BadInput {
    bad_input!("cannot write the table: {error}")
}

fn padded(row: &[OutputCell], width: usize) -> impl Iterator<Item = &OutputCell> {
    (0..width).map(|index| row.get(index).unwrap_or(&OutputCell::Empty))
}

fn delimited(separator: u8, header: &[String], rows: &[Vec<OutputCell>]) -> csv::Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
    writer.write_record(header)?;
    for row in rows {
        for cell in padded(row, header.len()) {
            let text: Cow<str> = match cell {
                OutputCell::Own(text) => text.into(),
                OutputCell::Text(text) => text::spreadsheet_cell(text).into(),
                OutputCell::Number(number) if number.is_finite() => number.to_string().into(),
                OutputCell::Number(_) | OutputCell::Empty => "".into(),
            };
            writer.write_field(text.as_bytes())?;
        }
        writer.write_record(None::<&[u8]>)?;
    }
    writer.into_inner().map_err(|error| error.into_error().into())
}

fn json_lines(header: &[String], rows: &[Vec<OutputCell>]) -> Vec<u8> {
    let keys = distinct(header);
    let value = |cell: &OutputCell| match cell {
        OutputCell::Empty => Value::Null,
        OutputCell::Own(text) => Value::from(text.as_str()),
        OutputCell::Text(text) => Value::from(text::safe(text)),
        OutputCell::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
            Value::from(*number as i64)
        }
        OutputCell::Number(number) => Value::from(*number),
    };

    let mut bytes = Vec::new();
    for row in rows {
        let object: Map<_, _> =
            keys.iter().cloned().zip(padded(row, keys.len()).map(value)).collect();
        bytes.extend(Value::Object(object).to_string().bytes());
        bytes.push(b'\n');
    }
    bytes
}

/// The headers with a number after each repeat, since an object holds a key only once.
fn distinct(header: &[String]) -> Vec<String> {
    let mut taken = HashSet::new();
    let mut keys = Vec::new();
    for name in header {
        let mut key = name.clone();
        let mut number = 1;
        while taken.contains(&key) {
            number += 1;
            key = format!("{name}_{number}");
        }
        taken.insert(key.clone());
        keys.push(key);
    }
    keys
}

fn workbook(header: &[String], rows: &[Vec<OutputCell>]) -> Result<Vec<u8>, BadInput> {
    if rows.len() >= XLSX_ROWS || header.len() > XLSX_COLUMNS {
        return Err(bad_input!("the table is too large for XLSX. Write it as CSV."));
    }

    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    let bold = Format::new().set_bold();
    sheet.write_row_with_format(0, 0, header, &bold).map_err(cannot_write)?;
    sheet.set_freeze_panes(1, 0).map_err(cannot_write)?;

    let is_numeric: Vec<bool> =
        (0..header.len()).map(|column| holds_numbers(rows, column)).collect();
    for (row, cells) in (1..).zip(rows) {
        for ((column, cell), is_numeric) in (0..).zip(cells).zip(&is_numeric) {
            let written = match cell {
                OutputCell::Own(text) => match plain_number(text).filter(|_| *is_numeric) {
                    Some(number) => sheet.write_number(row, column, number),
                    None => sheet.write_string(row, column, text),
                },
                OutputCell::Text(text) => {
                    let text: String = text::safe(text).chars().take(XLSX_CHARACTERS).collect();
                    sheet.write_string(row, column, text)
                }
                OutputCell::Number(number) if number.is_finite() => {
                    sheet.write_number(row, column, *number)
                }
                OutputCell::Number(_) | OutputCell::Empty => continue,
            };
            written.map_err(|error| unfit(error, row, column))?;
        }
    }
    workbook.save_to_buffer().map_err(cannot_write)
}

fn unfit(error: XlsxError, row: u32, column: u16) -> BadInput {
    let row = row + 1;
    let column = column + 1;
    bad_input!("row {row}, column {column} does not fit XLSX ({error}). Write the table as CSV.")
}

/// Whether all of the user's texts in a column are numbers that a spreadsheet shows as written.
fn holds_numbers(rows: &[Vec<OutputCell>], column: usize) -> bool {
    rows.iter().all(|row| match row.get(column) {
        Some(OutputCell::Own(text)) => plain_number(text).is_some(),
        _ => true,
    })
}

/// The number, unless writing it as one would change it, as with `007`, `1.50` or a long id.
fn plain_number(text: &str) -> Option<f64> {
    let number: f64 = text.parse().ok()?;
    let is_short = text.bytes().filter(u8::is_ascii_digit).count() <= 11;
    (number.is_finite() && is_short && number.to_string() == text).then_some(number)
}
