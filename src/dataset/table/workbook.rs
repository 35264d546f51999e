//! XLSX workbooks.

use std::fmt::Display;
use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, SheetType, Xlsx};

use super::{Cell, MAX_FILE, MIB, Table};
use crate::dataset::finding::Place;
use crate::dataset::number::significant;
use crate::error::BadInput;

const MAX_UNPACKED: u64 = 1024 * MIB;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub(super) fn read(place: &Place, bytes: &[u8]) -> Result<Vec<Table>, BadInput> {
    check_expansion(place, bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(|error| damaged(place, error))?;
    let sheets = workbook.sheets_metadata().iter().filter(|one| one.typ == SheetType::WorkSheet);
    let names: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();
    let mut budget = Budget { text: MAX_FILE, cells: 0 };
    let read = |name: &String| {
        let own = Place::file(format_args!("{}, sheet {name}", place.file));
        let mut table = Table::new(if names.len() > 1 { own } else { place.clone() });
        table.sheet = Some(name.clone());
        table.cell_count = budget.cells;
        read_sheet(&mut workbook, name, &mut table, &mut budget)?;
        budget.cells = table.cell_count;
        Ok(table)
    };
    names.iter().map(read).collect()
}

/// What the sheets share of the limits. A text is stored once, however many cells show it.
struct Budget {
    /// Bytes left.
    text: u64,
    /// Cells so far.
    cells: usize,
}

fn damaged(place: &Place, error: impl Display) -> BadInput {
    place.refuse(format!("not a readable XLSX workbook ({error}). Save it again as XLSX or CSV."))
}

fn too_large(place: &Place) -> BadInput {
    place.refuse(format!(
        "the workbook unpacks to more than the limit of {} MiB, or {} MiB of text. \
         Save the sheet that you need as CSV.",
        MAX_UNPACKED / MIB,
        MAX_FILE / MIB
    ))
}

fn check_expansion(place: &Place, bytes: &[u8]) -> Result<(), BadInput> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(|e| damaged(place, e))?;
    let mut left = MAX_UNPACKED;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(|error| damaged(place, error))?;
        let stated = part.size();
        left = left.checked_sub(stated).ok_or_else(|| too_large(place))?;
        let found = io::copy(&mut part.take(stated + 1), &mut io::sink());
        if found.map_err(|error| damaged(place, error))? > stated {
            return Err(damaged(place, "a part is larger than it states"));
        }
    }
    Ok(())
}

/// Reads cell by cell: the library's whole-sheet reader fills the rectangle up to a far stray cell.
fn read_sheet(
    workbook: &mut Workbook,
    name: &str,
    table: &mut Table,
    budget: &mut Budget,
) -> Result<(), BadInput> {
    let place = table.place.clone();
    let mut reader = workbook.worksheet_cells_reader(name).map_err(|e| damaged(&place, e))?;
    let is_percent = |style: &calamine::Style| {
        let code = style.number_format.as_ref().map_or("", |format| &format.format_code);
        code.ends_with('%') && !code.ends_with("\\%")
    };
    let percent: Vec<bool> = reader.styles().iter().map(is_percent).collect();
    let (mut number, mut cells) = (0, Vec::new());
    while let Some((found, style)) =
        reader.next_cell_with_style_id().map_err(|e| damaged(&place, e))?
    {
        let value = cell(found.get_value(), percent.get(style) == Some(&true));
        if let Cell::Text(text) = &value {
            budget.text =
                budget.text.checked_sub(text.len() as u64).ok_or_else(|| too_large(&place))?;
        }
        if value.is_empty() {
            continue;
        }
        let (row, column) = found.get_position();
        let (row, column) = (row as usize + 1, column as usize);
        if row != number {
            table.push(std::mem::replace(&mut number, row), std::mem::take(&mut cells))?;
        }
        table.check_width(row, column + 1)?;
        cells.resize(cells.len().max(column + 1), Cell::new(""));
        cells[column] = value;
    }
    table.push(number, cells)
}

/// The cell as the spreadsheet shows it: a date is no number, and 0.12 may be 12%.
fn cell(value: &DataRef, is_percent: bool) -> Cell {
    match value {
        DataRef::Float(share) if is_percent => {
            Cell::new(&format!("{}%", significant(share * 100.0, 15)))
        }
        DataRef::Float(number) => Cell::Number(significant(*number, 15)),
        DataRef::Int(number) => Cell::new(&number.to_string()),
        DataRef::SharedString(text) => Cell::new(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            Cell::new(text)
        }
        DataRef::Bool(truth) => Cell::new(if *truth { "TRUE" } else { "FALSE" }),
        DataRef::DateTime(date) => {
            let (year, month, day, ..) = date.to_ymd_hms_milli();
            Cell::new(&format!("{year}-{month:02}-{day:02}"))
        }
        DataRef::Error(error) => Cell::new(&error.to_string()),
        DataRef::Empty => Cell::new(""),
    }
}
