//! JSON: one object a line, or an array of objects. Their keys are the headers.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserializer;
use serde::de::{self, IgnoredAny, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::records::Records;
use super::{Cell, Table};
use crate::dataset::finding::{listed, quoted};
use crate::error::BadInput;

type Object = Map<String, Value>;

const ADVICE: &str = "A table is an array of objects, or one object on each line.";

pub(super) fn read_lines(table: &mut Table, text: &str) -> Result<(), BadInput> {
    let text = with_words_quoted(text);
    if let Ok(object) = serde_json::from_str::<Object>(&text)
        && (text.trim().contains('\n') || holds_a_table(&object))
    {
        let keys = listed(object.keys().map(|key| quoted(key)));
        let cause = format!("this is one JSON object, with the keys {keys}. {ADVICE}");
        return Err(table.place.refuse(cause));
    }

    let mut records = Records::new(table);
    let lines = text.lines().flat_map(|line| line.split('\r'));
    for (number, line) in (1..).zip(lines).filter(|(_, line)| !is_ignored_line(line)) {
        let object = serde_json::from_str(line).map_err(|error| {
            let cause = format!("not one JSON object (at character {}).", error.column());
            records.table.place.row(number).refuse(cause + " Write one whole object on each line.")
        })?;
        add(&mut records, number, &object)?;
    }
    records.finish();
    Ok(())
}

pub(super) fn read_array(table: &mut Table, text: &str) -> Result<(), BadInput> {
    let lines =
        text.split_inclusive('\n').map(|line| if is_ignored_line(line) { "\n" } else { line });
    let text: String = lines.collect();
    let text = with_words_quoted(&text);

    let mut items = Items { records: Records::new(table), refusal: None };
    let mut reader = serde_json::Deserializer::from_str(&text);
    if let Err(error) = reader.deserialize_seq(&mut items).and_then(|()| reader.end()) {
        let invalid = || items.records.table.place.refuse(format!("not valid JSON: {error}."));
        return Err(items.refusal.unwrap_or_else(invalid));
    }
    items.records.finish();
    Ok(())
}

/// Takes an array's items one by one, so that the limits stop a large one early.
struct Items<'a> {
    records: Records<'a>,
    refusal: Option<BadInput>,
}

impl<'de> Visitor<'de> for &mut Items<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let mut number = 0;
        while let Some(item) = items.next_element::<Value>()? {
            number += 1;
            let added = match item {
                Value::Object(object) => add(&mut self.records, number, &object),
                _ => Err(self.records.table.place.refuse(format!(
                    "item {number} of this JSON array is not an object. {ADVICE}"
                ))),
            };
            if let Err(refusal) = added {
                self.refusal = Some(refusal);
                return Err(de::Error::custom("refused"));
            }
        }
        Ok(())
    }
}

/// Whether a text is a JSON array. A CSV file may also start with a bracket.
pub(super) fn is_array(text: &str) -> bool {
    let Some(rest) = text.strip_prefix('[') else { return false };
    rest.trim_start().starts_with('{') || serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Whether a line is empty, a comment or a code fence.
pub(super) fn is_ignored_line(line: &str) -> bool {
    let line = line.trim_start();
    line.is_empty() || ["//", "#", "```"].iter().any(|mark| line.starts_with(mark))
}

/// Whether an object is no row but a whole table: its columns, or a wrapper around its rows.
fn holds_a_table(object: &Object) -> bool {
    let is_rows = |value: &Value| value.get(0).is_some_and(|row| row.is_object() || row.is_array());
    let is_column = |value: &Value| value.is_object() || value.is_array();
    object.values().any(is_rows) || object.values().all(is_column)
}

/// Python writes a missing number as a bare `NaN`, which JSON does not have.
fn with_words_quoted(text: &str) -> Cow<'_, str> {
    static BARE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:[^"\\\n]|\\.)*"|(NaN|-?Infinity)"#).expect("a valid pattern")
    });
    if !text.contains("NaN") && !text.contains("Infinity") {
        return Cow::Borrowed(text);
    }

    BARE.replace_all(text, |found: &Captures| match found.get(1) {
        Some(word) => format!("\"{}\"", word.as_str()),
        None => found[0].to_owned(),
    })
}

fn add(records: &mut Records, number: usize, object: &Object) -> Result<(), BadInput> {
    records.add(number, object.iter().map(|(key, value)| (key, cell(value))))
}

fn cell(value: &Value) -> Cell {
    match value {
        Value::Null => Cell::new(""),
        Value::String(text) => Cell::new(text),
        Value::Number(number) => match number.as_i128() {
            Some(whole) => Cell::whole(whole),
            None => number.as_f64().map_or(Cell::new(""), Cell::Number),
        },
        Value::Array(items) => Cell::list(items.iter().map(cell)),
        other => Cell::new(&other.to_string()),
    }
}
