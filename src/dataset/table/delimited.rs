//! CSV and its relatives.

use std::collections::HashMap;

use super::{Cell, MAX_COLUMNS, Table};
use crate::error::BadInput;

/// Of separators that fit equally well the last wins, since commas also occur in names and numbers.
const SEPARATORS: [u8; 4] = *b",|;\t";

pub(super) fn read(table: &mut Table, text: &str) -> Result<(), BadInput> {
    let fits = SEPARATORS.into_iter().map(|one| (even_rows(text, one), one));
    let best = fits.max_by_key(|(rows, _)| *rows).filter(|(rows, _)| *rows > 0);
    read_with(table, text, best.map_or(b',', |(_, separator)| separator))
}

pub(super) fn read_with(table: &mut Table, text: &str, separator: u8) -> Result<(), BadInput> {
    table.separator = Some(separator.into());
    let text = normalise(text.as_bytes(), separator).map_err(|row| {
        table.place.row(row).refuse("a cell opens with a quotation mark that is never closed.")
    })?;

    let mut reader = reader(&text, separator);
    let mut record = csv::StringRecord::new();
    let mut number = 0;
    while reader.read_record(&mut record).map_err(|error| table.place.refuse(error))? {
        number += 1;
        let is_code_fence = record.len() == 1 && record[0].starts_with("```");
        if !is_code_fence {
            table.push(number, record.iter().take(MAX_COLUMNS + 1).map(Cell::new).collect())?;
        }
    }
    Ok(())
}

fn reader(text: &[u8], separator: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text)
}

/// How many of the first rows a separator cuts into the same number of cells.
fn even_rows(text: &str, separator: u8) -> usize {
    let start = &text.as_bytes()[..text.len().min(1 << 20)];
    if !start.contains(&separator) {
        return 0;
    }
    let start = normalise(start, separator).unwrap_or_else(|_| start.to_vec());
    let mut widths = HashMap::new();
    for record in reader(&start, separator).byte_records().take(50).flatten() {
        *widths.entry(record.len()).or_insert(0) += usize::from(record.len() > 1);
    }
    widths.into_values().max().unwrap_or(0)
}

/// Works around three limits of the CSV library: it takes a quotation mark after a space for
/// text, skips empty lines without counting them, and lets an unclosed quotation swallow the rows
/// after it. The error is the row of such a quotation.
fn normalise(mut rest: &[u8], separator: u8) -> Result<Vec<u8>, usize> {
    let ends_cell = |byte: &u8| [separator, b'\n', b'\r'].contains(byte);
    let mut out = Vec::with_capacity(rest.len());
    let mut row = 1;
    while !rest.is_empty() {
        rest = &rest[rest.iter().take_while(|&&byte| byte == b' ').count()..];
        let quoted = quoted_length(rest).ok_or(row)?;
        let end = quoted + rest[quoted..].iter().take_while(|byte| !ends_cell(byte)).count();
        let spans_lines = rest[..quoted].iter().any(|byte| b"\r\n".contains(byte));
        if spans_lines && !rest[quoted..end].trim_ascii().is_empty() {
            return Err(row);
        }

        out.extend(&rest[..end]);
        rest = match &rest[end..] {
            [b'\r', b'\n', after @ ..] | [b'\r' | b'\n', after @ ..] => {
                row += 1;
                out.extend(b" \n");
                after
            }
            [_, after @ ..] => {
                out.push(separator);
                after
            }
            [] => &[],
        };
    }
    Ok(out)
}

/// The length of the quotation that opens a cell, 0 without one, or `None` if it never closes.
fn quoted_length(cell: &[u8]) -> Option<usize> {
    let mut length = 0;
    while cell.get(length) == Some(&b'"') {
        length += cell[length + 1..].iter().position(|&byte| byte == b'"')? + 2;
    }
    Some(length)
}
