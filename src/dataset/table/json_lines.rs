//! JSON Lines: one object a line, whose keys are the headers.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::{Cell, Row, Table};
use crate::error::BadInput;

pub(super) fn read(table: &mut Table, text: &str) -> Result<(), BadInput> {
    let mut indices: HashMap<String, usize> = HashMap::new();
    let mut header = Vec::new();
    let lines = text.lines().flat_map(|line| line.split('\r'));
    for (number, line) in (1..).zip(lines).filter(|(_, line)| !line.trim().is_empty()) {
        let object: Map<String, Value> = serde_json::from_str(line).map_err(|error| {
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
