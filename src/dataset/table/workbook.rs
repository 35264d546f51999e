//! XLSX workbooks.

use std::fmt::Display;
use std::io::{self, Cursor, Read};
use std::sync::LazyLock;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use regex::Regex;

use super::superscripts::{self, Detector};
use super::{Cell, MAX_FILE, MIB, Table};
use crate::dataset::finding::{Check, Place, listed};
use crate::dataset::number::significant;
use crate::error::BadInput;
use crate::text::count;

const MAX_UNPACKED: u64 = 1024 * MIB;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// A table for each visible sheet, and for the `wanted` one.
pub(super) fn read(
    place: &Place,
    bytes: &[u8],
    wanted: Option<&str>,
) -> Result<Vec<Table>, BadInput> {
    let raised = check_parts(place, bytes)?;
    let bytes = superscripts::written_out(bytes, &raised).map_err(|e| damaged(place, e))?;
    let mut workbook = Xlsx::new(Cursor::new(&*bytes)).map_err(|error| damaged(place, error))?;

    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let is_alone = sheets.len() == 1;
    let (shown, hidden): (Vec<_>, Vec<_>) = sheets
        .into_iter()
        .partition(|sheet| sheet.visible == SheetVisible::Visible || wanted == Some(&sheet.name));

    let mut budget = Budget { text: MAX_FILE, cells: 0 };
    let mut tables = Vec::new();
    for sheet in shown {
        let own = Place::file(format_args!("{}, sheet {}", place.file, sheet.name));
        let mut table = Table::new(if is_alone { place.clone() } else { own });
        if !hidden.is_empty() {
            let names = listed(hidden.iter().map(|sheet| &sheet.name));
            let message = format!("skipped {}: {names}", count(hidden.len(), "hidden sheet"));
            table.findings.push(place.note(message));
        }

        table.cell_count = budget.cells;
        let has_gaps = read_sheet(&mut workbook, &sheet.name, &mut table, &mut budget)?;
        budget.cells = table.cell_count;
        if has_gaps {
            note_unsaved_formulas(&mut workbook, &sheet.name, &mut table)?;
        }

        table.sheet = Some(sheet.name);
        tables.push(table);
    }
    Ok(tables)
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

/// Checks what the parts unpack to, and gives the indices of those with superscripts.
fn check_parts(place: &Place, bytes: &[u8]) -> Result<Vec<usize>, BadInput> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(|e| damaged(place, e))?;
    if archive.decompressed_size().is_some_and(|size| size > MAX_UNPACKED.into()) {
        return Err(too_large(place));
    }

    let mut left = MAX_UNPACKED;
    let mut raised = Vec::new();
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(|error| damaged(place, error))?;
        let stated = part.size();
        left = left.checked_sub(stated).ok_or_else(|| too_large(place))?;

        let mut detector = Detector::default();
        let found = io::copy(&mut part.take(stated + 1), &mut detector);
        if found.map_err(|error| damaged(place, error))? > stated {
            return Err(damaged(place, "a part is larger than it states"));
        }
        if detector.saw_one {
            raised.push(index);
        }
    }
    Ok(raised)
}

/// Reads cell by cell: the library's whole-sheet reader fills the rectangle up to a far stray cell.
/// Says whether some cell is stored without a value.
fn read_sheet(
    workbook: &mut Workbook,
    name: &str,
    table: &mut Table,
    budget: &mut Budget,
) -> Result<bool, BadInput> {
    let place = table.place.clone();
    let mut reader = workbook.worksheet_cells_reader(name).map_err(|e| damaged(&place, e))?;
    let formats: Vec<NumberFormat> = reader.styles().iter().map(NumberFormat::of).collect();

    let mut has_gaps = false;
    let mut number = 0;
    let mut cells = Vec::new();
    while let Some((found, style)) =
        reader.next_cell_with_style_id().map_err(|e| damaged(&place, e))?
    {
        let value =
            cell(found.get_value(), formats.get(style).copied().unwrap_or(NumberFormat::Plain));
        if let Cell::Text(text) = &value {
            budget.text =
                budget.text.checked_sub(text.len() as u64).ok_or_else(|| too_large(&place))?;
        }
        if value.is_empty() {
            has_gaps = true;
            continue;
        }

        let (row, column) = found.get_position();
        let row = row as usize + 1;
        let column = column as usize;
        if row != number {
            table.push(number, std::mem::take(&mut cells))?;
            number = row;
        }
        table.check_width(row, column + 1)?;
        cells.resize(cells.len().max(column + 1), Cell::new(""));
        cells[column] = value;
    }
    table.push(number, cells)?;
    Ok(has_gaps)
}

/// A program that writes formulas often leaves it to the spreadsheet to work them out.
fn note_unsaved_formulas(
    workbook: &mut Workbook,
    name: &str,
    table: &mut Table,
) -> Result<(), BadInput> {
    let place = &table.place;
    let mut reader = workbook.worksheet_cells_reader(name).map_err(|e| damaged(place, e))?;
    let mut rows = Vec::new();
    while let Some(found) =
        reader.next_cell_with_formula_metadata().map_err(|e| damaged(place, e))?
    {
        if found.formula.is_some() && found.value == DataRef::Empty {
            let (row, _) = found.pos;
            rows.push(row as usize + 1);
        }
    }

    if let Some(first) = rows.first() {
        let message = format!(
            "left unknown: {} with no saved value, from this row on. Open the workbook in a \
             spreadsheet and save it.",
            count(rows.len(), "formula")
        );
        table.findings.push(place.row(*first).warning(Check::Unreadable, message));
    }
    Ok(())
}

/// What a cell's number format does to the meaning of its number.
#[derive(Clone, Copy)]
enum NumberFormat {
    Plain,
    Percent,
    /// Filled with zeros to this many digits, as ids are.
    Padded(usize),
}

impl NumberFormat {
    fn of(style: &calamine::Style) -> Self {
        // Quoted or escaped text, padding and colours: a % among them multiplies nothing.
        static LITERAL: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#""[^"]*"|[\\_*].|\[[^\]]*\]"#).expect("a valid pattern"));
        let code = style.number_format.as_ref().map_or("", |format| &format.format_code);

        if LITERAL.replace_all(code, "").contains('%') {
            Self::Percent
        } else if (2..=30).contains(&code.len()) && code.bytes().all(|byte| byte == b'0') {
            Self::Padded(code.len())
        } else {
            Self::Plain
        }
    }
}

/// The cell as the spreadsheet shows it: a date is no number, and 0.12 may be 12%.
fn cell(value: &DataRef, format: NumberFormat) -> Cell {
    match value {
        DataRef::Float(number) => match format {
            NumberFormat::Percent => Cell::new(&format!("{}%", significant(number * 100.0, 15))),
            NumberFormat::Padded(width) if number.fract() == 0.0 => {
                Cell::new(&format!("{number:0width$}"))
            }
            _ => Cell::Number(significant(*number, 15)),
        },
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
