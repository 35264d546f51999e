//! Files as rows of cells, before any column has a meaning.

mod bytes;
mod crystals;
mod delimited;
mod fasta;
mod format;
mod json;
mod parquet;
mod records;
mod sdf;
mod smiles;
mod superscripts;
#[cfg(test)]
mod tests;
mod workbook;
mod write;

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

pub(super) use self::bytes::{decode, read_up_to};
use super::finding::{Finding, Place};
use crate::error::BadInput;
use crate::file::has_extension;
pub(super) use format::EXTENSIONS;
use format::Format;
pub use format::is_table;
pub use write::{OutputCell, OutputFormat};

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
    /// Whether it holds crystal cells that may not be the conventional ones.
    pub has_cells_as_written: bool,
    /// The atoms of the crystal in a row, by the row's number. They are drawn, and are no column.
    pub atom_sites: HashMap<usize, String>,
    cell_count: usize,
}

impl Cell {
    pub fn new(text: &str) -> Self {
        Self::Text(text.trim_matches(is_blank).into())
    }

    /// A whole number. One that is too long for a float stays text, so that an id keeps its digits.
    fn whole(number: i128) -> Self {
        if number.unsigned_abs() < 10_u128.pow(15) {
            Self::Number(number as f64)
        } else {
            Self::new(&number.to_string())
        }
    }

    fn list(items: impl Iterator<Item = Self>) -> Self {
        let items: Vec<String> = items.map(|item| item.text().into()).collect();
        Self::new(&items.join("/"))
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
        Self {
            place,
            sheet: None,
            rows: Vec::new(),
            separator: None,
            findings: Vec::new(),
            has_cells_as_written: false,
            atom_sites: HashMap::new(),
            cell_count: 0,
        }
    }

    /// The tables in a file: one, or one for each visible sheet that is not empty.
    /// A folder is the one table of its crystal structures.
    pub fn read(path: &Path) -> Result<Vec<Self>, BadInput> {
        Self::read_with_sheet(path, None)
    }

    /// The same, with a sheet that counts even if it is hidden.
    pub fn read_with_sheet(path: &Path, sheet: Option<&str>) -> Result<Vec<Self>, BadInput> {
        let place = Place::file(path.display());
        if path.is_dir() {
            return Ok(vec![crystals::read_folder(path)?]);
        }

        let bytes = bytes::read_unpacked(path)?;
        let mut tables = match bytes.as_slice() {
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                let cause = "this is an old or password-protected Excel file.";
                return Err(place.refuse(format!("{cause} Save it as plain XLSX or CSV.")));
            }
            [b'P', b'K', 3, 4, ..] => workbook::read(&place, &bytes, sheet)?,
            [b'P', b'A', b'R', b'1', 0..=0x1f, ..] => vec![parquet::read(place.clone(), bytes)?],
            _ => vec![Self::from_bytes(place.clone(), &bytes)?],
        };

        tables.retain(|table| !table.rows.is_empty());
        if tables.is_empty() { Err(place.refuse("the file is empty.")) } else { Ok(tables) }
    }

    /// Takes the tables out of a folder's entries and reads them. Its crystals make one table.
    pub fn read_among(folder: &Path, entries: &mut Vec<PathBuf>) -> Result<Vec<Self>, BadInput> {
        let mut tables = Vec::new();
        let structures: Vec<PathBuf> =
            entries.extract_if(.., |entry| crystals::file_at(entry).is_some()).collect();
        if !structures.is_empty() {
            tables.push(crystals::read_entries(folder, &structures)?);
        }

        for path in entries.clone().iter().filter(|path| path.is_file() && is_table(path)) {
            match Self::read(path) {
                Ok(read) => tables.extend(read),
                // Most JSON files in a folder are settings or results.
                Err(_) if has_extension(path, &["json"]) => continue,
                Err(refusal) => return Err(refusal),
            }
            entries.retain(|entry| entry != path);
        }
        Ok(tables)
    }

    /// The table in a text file.
    pub fn from_bytes(place: Place, bytes: &[u8]) -> Result<Self, BadInput> {
        let mut table = Self::new(place);
        let (text, encoding) = decode(bytes);
        if text.bytes().take(1000).filter(|&byte| byte == 0).count() > 10 {
            return Err(table.place.refuse("this is not text. Save it as CSV (UTF-8) or XLSX."));
        }
        if ![UTF_8, UTF_16LE, UTF_16BE].contains(&encoding) {
            let name = encoding.name().replace("windows", "Windows");
            table.findings.push(table.place.note(format!("not UTF-8, so read as {name}")));
        }
        if text.contains(char::REPLACEMENT_CHARACTER) {
            let message = "some characters cannot be read, and stand as \u{fffd}";
            table.findings.push(table.place.note(message));
        }

        match Format::of(Path::new(&*table.place.file), &text) {
            Format::Delimited => delimited::read(&mut table, &text),
            Format::JsonLines => json::read_lines(&mut table, &text),
            Format::JsonArray => json::read_array(&mut table, &text),
            Format::Sdf => sdf::read(&mut table, &with_line_feeds(&text)),
            Format::Smiles => smiles::read(&mut table, &with_line_feeds(&text)),
            Format::Fasta => fasta::read(&mut table, &with_line_feeds(&text)),
            format @ (Format::Cif | Format::Poscar) => crystals::read(&mut table, format, &text),
        }?;
        Ok(table)
    }

    /// Adds a row unless it is empty, within the limits.
    fn push(&mut self, number: usize, cells: Vec<Cell>) -> Result<(), BadInput> {
        self.check_width(number, cells.len())?;
        self.cell_count += cells.len();
        self.check_size(self.rows.len(), self.cell_count)?;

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

    fn check_size(&self, rows: usize, cells: usize) -> Result<(), BadInput> {
        if rows > MAX_ROWS || cells > MAX_CELLS {
            return Err(self.place.refuse(format!(
                "the limit is {MAX_ROWS} rows and {MAX_CELLS} cells. Keep only those you need."
            )));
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

/// The text with one kind of line end.
fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}
