//! A task file as TOML, with the comments and the layout that its user gave it.

use toml::{Table, Value};
use toml_edit::{ArrayOfTables, DocumentMut, Item, TableLike};

use super::Saved;
use crate::dataset::task_file::TaskFile;

const PREAMBLE: &str = "\
# Drafted by chemprompt. You may edit it: reword a question, correct a unit, add or delete a task.
# Then run `chemprompt data check` on this file.
#
# A task may state other columns in its question: givens = [\"column_id\"]. The kinds of answer:
#   { kind = \"number\", tolerance = 0.3 }           add log = true to the task for errors in log units
#   { kind = \"intervals\", step = 0.5, min = 0 }    five adjacent intervals
#   { kind = \"values\", step = 1, min = 0 }         five values a step apart
#   { kind = \"fixed\", edges = [1, 10, 100, 1000] } the same five intervals for every material
#   { kind = \"class\", classes = [\"Yes\", \"No\"] }
#   { kind = \"formula\" }   { kind = \"smiles\" }   { kind = \"list\" }   { kind = \"text\" }

";

/// The keys that hold lists of entries, each with an id.
const SECTIONS: [&str; 4] = ["identity", "columns", "traits", "tasks"];

/// The text of `file`: that of the saved one, changed only where the two differ.
pub(super) fn of(file: &TaskFile, saved: Option<&Saved>) -> Result<String, String> {
    let as_table = |file| Table::try_from(file).map_err(|error| error.to_string());
    let mut new = as_table(file)?;
    let mut old = saved.map(|saved| as_table(&saved.file)).transpose()?.unwrap_or_default();
    let text = saved.map_or("", |saved| &saved.text);
    if old == new {
        return Ok(text.to_owned());
    }

    let mut document: DocumentMut = text.parse().map_err(|error| format!("{error}"))?;
    for section in SECTIONS {
        let entries = |table: &mut Table| match table.remove(section) {
            Some(Value::Array(entries)) => entries,
            _ => Vec::new(),
        };
        let old_entries = entries(&mut old);
        let new_entries = entries(&mut new);
        if old_entries != new_entries {
            update_section(&mut document, section, &old_entries, &new_entries);
        }
    }
    update(document.as_table_mut(), &old, &new);

    Ok(format!("{}{document}", if saved.is_some() { "" } else { PREAMBLE }))
}

fn update_section(document: &mut DocumentMut, section: &str, old: &[Value], new: &[Value]) {
    let written = document.remove(section).and_then(|item| item.into_array_of_tables().ok());
    let written = written.unwrap_or_default();
    let nothing = Table::new();

    let mut entries = ArrayOfTables::new();
    for entry in new.iter().filter_map(Value::as_table) {
        let mut old = old.iter().filter_map(Value::as_table).zip(&written);
        let before = old.find(|(old, _)| old.get("id") == entry.get("id"));
        let mut table = before.map(|(_, table)| table.clone()).unwrap_or_default();
        update(&mut table, before.map_or(&nothing, |(old, _)| old), entry);
        entries.push(table);
    }
    document.insert(section, Item::ArrayOfTables(entries));
}

/// Removes the keys that only `old` has, and writes those that `new` changes.
fn update(written: &mut dyn TableLike, old: &Table, new: &Table) {
    for key in old.keys().filter(|key| !new.contains_key(*key)) {
        written.remove(key);
    }

    for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
        let Some(mut value) = inline(value) else { continue };
        match written.get_mut(key).and_then(Item::as_value_mut) {
            Some(before) => {
                *value.decor_mut() = before.decor().clone();
                *before = value;
            }
            None => drop(written.insert(key, Item::Value(value))),
        }
    }
}

/// A value on one line, without the keys that are false or empty, as they are by default.
fn inline(value: &Value) -> Option<toml_edit::Value> {
    let mut value = value.clone();
    if let Some(nested) = value.as_table_mut() {
        let is_empty = |value: &Value| value.as_table().is_some_and(Table::is_empty);
        nested.retain(|_, value| !is_empty(value) && value.as_bool() != Some(false));
    }
    value.to_string().parse().ok()
}
