//! Files as rows of cells, before any column has a meaning.

mod delimited;
mod json_lines;
mod workbook;

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use super::finding::{Finding, Place};
use crate::error::BadInput;

/// The extensions of the files that count as tables in a folder.
pub(super) const EXTENSIONS: [&str; 6] = ["csv", "tsv", "xlsx", "xlsm", "jsonl", "ndjson"];

const MIB: u64 = 1 << 20;
const MAX_FILE: u64 = 256 * MIB;
const MAX_CELL: usize = 100_000;
const MAX_COLUMNS: usize = 2_000;
const MAX_ROWS: usize = 2_000_000;
const MAX_CELLS: usize = 50_000_000;

/// One cell. A number that the file stores as such has no decimal mark to interpret.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Cell {
    Text(compact_str::CompactString),
    Number(f64),
}

/// A row that is not empty.
#[derive(Debug)]
pub(super) struct Row {
    /// As a spreadsheet shows it.
    pub number: usize,
    pub cells: Vec<Cell>,
}

/// A file, or one sheet of a workbook.
#[derive(Debug)]
pub(super) struct Table {
    pub place: Place,
    pub sheet: Option<String>,
    pub rows: Vec<Row>,
    /// What separates the cells of a text file, in which a stray one shifts the rest of its row.
    pub separator: Option<char>,
    pub findings: Vec<Finding>,
    cell_count: usize,
}

impl Cell {
    pub fn new(text: &str) -> Self {
        Self::Text(text.trim_matches(is_blank).into())
    }

    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => Cow::Borrowed(text),
            Self::Number(number) => Cow::Owned(number.to_string()),
        }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Text(text) if text.is_empty())
    }
}

/// White space, and the invisible characters that exports and web pages leave behind.
pub(super) fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\0' | '\u{200b}' | '\u{feff}')
}

impl Row {
    /// The cell at an index, unless it is empty.
    pub fn get(&self, index: usize) -> Option<&Cell> {
        self.cells.get(index).filter(|cell| !cell.is_empty())
    }

    pub fn filled(&self) -> impl Iterator<Item = &Cell> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }
}

impl Table {
    fn new(place: Place) -> Self {
        let (rows, findings) = (Vec::new(), Vec::new());
        Self { place, sheet: None, rows, separator: None, findings, cell_count: 0 }
    }

    /// The tables in a file: one, or one for each sheet that is not empty.
    pub fn read(path: &Path) -> Result<Vec<Self>, BadInput> {
        let place = Place::file(path.display());
        let bytes = read_up_to(path, MAX_FILE)?;
        if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            return Err(place.refuse(
                "this is an old or password-protected Excel file. Save it as plain XLSX or CSV.",
            ));
        }
        let mut tables = if bytes.starts_with(b"PK\x03\x04") {
            workbook::read(&place, &bytes)?
        } else {
            vec![Self::from_bytes(place.clone(), &bytes)?]
        };
        tables.retain(|table| !table.rows.is_empty());
        if tables.is_empty() { Err(place.refuse("the file is empty.")) } else { Ok(tables) }
    }

    /// The table in a text file, whatever its extension says.
    pub fn from_bytes(place: Place, bytes: &[u8]) -> Result<Self, BadInput> {
        let mut table = Self::new(place);
        let (text, encoding) = decode(bytes);
        if encoding == WINDOWS_1252 {
            table.findings.push(table.place.note("not UTF-8, so read as Windows-1252"));
        }
        if text.bytes().take(1000).filter(|&byte| byte == 0).count() > 10 {
            return Err(table.place.refuse("this is not text. Save it as CSV (UTF-8) or XLSX."));
        }
        let start =
            text.split_inclusive(['\n', '\r']).take_while(|line| json_lines::is_aside(line));
        match text[start.map(str::len).sum()..].trim_start().as_bytes() {
            [b'[', rest @ ..] if rest.trim_ascii_start().starts_with(b"{") => {
                let cause = "this is a JSON array. Write one object a line: `jq -c '.[]'` does.";
                return Err(table.place.refuse(cause));
            }
            [b'{', ..] => json_lines::read(&mut table, &text)?,
            _ => delimited::read(&mut table, &text)?,
        }
        Ok(table)
    }

    /// Adds a row unless it is empty, within the limits.
    fn push(&mut self, number: usize, cells: Vec<Cell>) -> Result<(), BadInput> {
        self.check_width(number, cells.len())?;
        self.cell_count += cells.len();
        if self.rows.len() > MAX_ROWS || self.cell_count > MAX_CELLS {
            return Err(self.place.refuse(format!(
                "the limit is {MAX_ROWS} rows and {MAX_CELLS} cells. Keep only those you need."
            )));
        }
        let is_long = |cell: &Cell| matches!(cell, Cell::Text(text) if text.len() > MAX_CELL);
        if let Some(index) = cells.iter().position(is_long) {
            let cause = format!("cell {} is longer than the limit of {MAX_CELL} bytes.", index + 1);
            return Err(self.place.row(number).refuse(cause));
        }
        if !cells.iter().all(Cell::is_empty) {
            self.rows.push(Row { number, cells });
        }
        Ok(())
    }

    fn check_width(&self, row: usize, width: usize) -> Result<(), BadInput> {
        if width > MAX_COLUMNS {
            let cause = format!("the limit is {MAX_COLUMNS} columns. Keep only those you need.");
            return Err(self.place.row(row).refuse(cause));
        }
        Ok(())
    }
}

/// A file's bytes. The limit also holds for a pipe, whose size is not known beforehand.
pub(super) fn read_up_to(path: &Path, limit: u64) -> Result<Vec<u8>, BadInput> {
    let place = Place::file(path.display());
    let unreadable = |error| place.refuse(format!("cannot read it: {error}"));
    let file = File::open(path).map_err(unreadable)?;
    crate::file::protect(path, "your data");
    let size = file.metadata().map_err(unreadable)?.len();
    let mut bytes = Vec::new();
    if size <= limit {
        file.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    }
    if size.max(bytes.len() as u64) > limit {
        return Err(place.refuse(format!("it is larger than the limit of {} MiB.", limit / MIB)));
    }
    Ok(bytes)
}

/// By the byte-order mark, else UTF-8 where that is valid, else what Excel writes in the West.
pub(super) fn decode(bytes: &[u8]) -> (Cow<'_, str>, &'static Encoding) {
    let unmarked = if std::str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    let (text, encoding, _) = unmarked.decode(bytes);
    (text, encoding)
}
