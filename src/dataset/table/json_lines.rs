//! JSON Lines: one object a line, whose keys are the headers.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value};

use super::{Cell, Row, Table};
use crate::error::BadInput;

pub(super) fn read(table: &mut Table, text: &str) -> Result<(), BadInput> {
    let mut indices: HashMap<String, usize> = HashMap::new();
    let mut header = Vec::new();
    let lines = text.lines().flat_map(|line| line.split('\r'));
    for (number, line) in (1..).zip(lines).filter(|(_, line)| !is_aside(line)) {
        let object = parse(line).map_err(|error| {
            let cause = format!("not one JSON object (at character {}).", error.column());
            table.place.row(number).refuse(cause + " Write one whole object on each line.")
        })?;
        let mut cells = Vec::with_capacity(header.len());
        for (key, value) in object {
            let index = *indices.entry(key).or_insert_with_key(|key| {
                header.push(Cell::new(key));
                header.len() - 1
            });
            table.check_width(number, header.len())?;
            cells.resize(cells.len().max(index + 1), Cell::new(""));
            cells[index] = cell(&value);
        }
        table.push(number, cells)?;
    }
    table.rows.insert(0, Row { number: 1, cells: header });
    Ok(())
}

/// Whether a line is empty, a comment or a code fence.
pub(super) fn is_aside(line: &str) -> bool {
    let line = line.trim_start();
    line.is_empty() || ["//", "#", "```"].iter().any(|mark| line.starts_with(mark))
}

/// Python writes a missing number as a bare `NaN`, which JSON does not have.
fn parse(line: &str) -> serde_json::Result<Map<String, Value>> {
    static BARE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:[^"\\]|\\.)*"|(NaN|-?Infinity)"#).expect("a valid pattern")
    });
    let quote = |found: &Captures| match found.get(1) {
        Some(word) => format!("\"{}\"", word.as_str()),
        None => found[0].to_owned(),
    };
    serde_json::from_str(line)
        .or_else(|error| serde_json::from_str(&BARE.replace_all(line, quote)).or(Err(error)))
}

fn cell(value: &Value) -> Cell {
    match value {
        Value::Null => Cell::new(""),
        Value::String(text) => Cell::new(text),
        // Whole numbers stay text, so that a long id keeps every digit.
        Value::Number(number) if number.is_f64() => {
            number.as_f64().map_or(Cell::new(""), Cell::Number)
        }
        Value::Array(items) => {
            let items: Vec<String> = items.iter().map(|item| cell(item).text().into()).collect();
            Cell::new(&items.join("/"))
        }
        other => Cell::new(&other.to_string()),
    }
}
