//! Parquet files.

use std::fmt::Display;

use ::parquet::basic::Compression;
use ::parquet::file::reader::{FileReader, SerializedFileReader};
use ::parquet::record::Field;

use super::bytes::too_large;
use super::{Cell, MAX_FILE, Table};
use crate::chem::guarded;
use crate::dataset::finding::Place;
use crate::error::BadInput;

type Reader = SerializedFileReader<::bytes::Bytes>;

pub(super) fn read(place: Place, bytes: Vec<u8>) -> Result<Table, BadInput> {
    let mut table = Table::new(place.clone());
    // The library panics on some damaged files and some rare types.
    let read = guarded(|| {
        let reader = Reader::new(bytes.into()).map_err(|error| damaged(&place, error))?;
        check_metadata(&table, &reader)?;
        read_rows(&mut table, &reader)
    });
    read.unwrap_or_else(|| Err(damaged(&place, "it is damaged, or has a column of a rare type")))?;
    Ok(table)
}

fn damaged(place: &Place, error: impl Display) -> BadInput {
    place.refuse(format!("not a readable Parquet file ({error})."))
}

/// Refuses from what the file says of itself, before anything is unpacked.
fn check_metadata(table: &Table, reader: &Reader) -> Result<(), BadInput> {
    let file = reader.metadata().file_metadata();
    let rows = usize::try_from(file.num_rows()).unwrap_or(usize::MAX);
    let width = file.schema_descr().num_columns();
    table.check_width(1, width)?;
    table.check_size(rows, rows.saturating_mul(width))?;

    let mut size = 0_u64;
    for chunk in reader.metadata().row_groups().iter().flat_map(|group| group.columns()) {
        size = size.saturating_add(chunk.uncompressed_size().unsigned_abs());
        if matches!(
            chunk.compression(),
            Compression::BROTLI(_) | Compression::LZ4 | Compression::LZ4_RAW | Compression::LZO
        ) {
            let cause = "its compression is not supported. Save it with snappy, zstd or gzip.";
            return Err(table.place.refuse(cause));
        }
    }
    if size > MAX_FILE { Err(too_large(&table.place)) } else { Ok(()) }
}

fn read_rows(table: &mut Table, reader: &Reader) -> Result<(), BadInput> {
    let place = table.place.clone();
    let columns = reader.metadata().file_metadata().schema().get_fields();
    table.push(1, columns.iter().map(|column| Cell::new(column.name())).collect())?;

    // A text is stored once, however many cells show it.
    let mut text_size = 0;
    let rows = reader.get_row_iter(None).map_err(|error| damaged(&place, error))?;
    for (number, row) in (2..).zip(rows) {
        let row = row.map_err(|error| damaged(&place, error))?;
        let cells: Vec<Cell> = row.get_column_iter().map(|(_, field)| cell(field)).collect();

        for cell in &cells {
            if let Cell::Text(text) = cell {
                text_size += text.len() as u64;
            }
        }
        if text_size > MAX_FILE {
            return Err(too_large(&place));
        }
        table.push(number, cells)?;
    }
    Ok(())
}

fn cell(field: &Field) -> Cell {
    // Through its shortest decimal, or a 32-bit 0.1 would become 0.10000000149.
    let decimal = |text: String| match text.parse::<f64>() {
        Ok(number) if number.is_finite() => Cell::Number(number),
        Ok(number) if number.is_nan() => Cell::new(""),
        _ => Cell::new(&text),
    };
    match field {
        Field::Null => Cell::new(""),
        Field::Str(text) => Cell::new(text),
        Field::Bytes(bytes) => match bytes.as_utf8() {
            Ok(text) => Cell::new(text),
            Err(_) => Cell::new(&format!("({} bytes)", bytes.len())),
        },
        Field::Float(number) => decimal(number.to_string()),
        Field::Double(number) => decimal(number.to_string()),
        Field::Float16(_) | Field::Decimal(_) => decimal(field.to_string()),
        Field::ListInternal(list) => Cell::list(list.elements().iter().map(cell)),
        other => {
            let text = other.to_string();
            text.parse().map_or_else(|_| Cell::new(&text), Cell::whole)
        }
    }
}
