//! SDF and MOL files: a row for each record, with its title, its SMILES and its fields.

use super::records::Records;
use super::{Cell, Table};
use crate::chem::smiles_of_mol_block;
use crate::dataset::finding::Check;
use crate::error::BadInput;

/// A data item of a record. The names are the file's own.
struct Field {
    name: String,
    value: String,
}

pub(super) fn read(table: &mut Table, text: &str) -> Result<(), BadInput> {
    // The file's own fields keep their names, and no two columns may share one.
    let own_name = |wanted: &str| {
        text.lines().filter_map(field_name).find(|name| name.eq_ignore_ascii_case(wanted))
    };
    let title_column = match (own_name("name"), own_name("title")) {
        (None, _) => "name",
        (_, None) => "title",
        _ => "record title",
    };
    let smiles_column = own_name("smiles").unwrap_or("smiles");

    let mut records = Records::new(table);
    let mut lines = text.lines().peekable();
    let mut number = 0;
    while lines.peek().is_some() {
        let record: Vec<&str> = lines.by_ref().take_while(|line| line.trim() != "$$$$").collect();
        if record.iter().all(|line| line.trim().is_empty()) {
            continue;
        }
        number += 1;
        let place = records.table.place.row(number);

        let end = record.iter().position(|line| line.trim_start().starts_with("M  END"));
        let end = end.ok_or_else(|| {
            place.refuse("this record has no line \"M  END\". The file is cut short, or not SDF.")
        })?;
        let (block, data) = record.split_at(end + 1);
        let mut fields = fields(data);

        let mut smiles = match fields.iter().position(|field| field.name == smiles_column) {
            Some(index) => fields.remove(index).value,
            None => String::new(),
        };
        if smiles.is_empty() {
            match smiles_of_mol_block(&block.join("\n")) {
                Ok(drawn) => smiles = drawn,
                Err(cause) => {
                    let message =
                        format!("its structure cannot be read, so it has no SMILES: {cause}");
                    records.table.findings.push(place.warning(Check::Unreadable, message));
                }
            }
        }

        let mut cells = Vec::new();
        let title = block[0].trim();
        let repeats_field = fields.iter().any(|field| field.value == title);
        if !title.is_empty() && (title_column == "name" || !repeats_field) {
            cells.push((title_column, Cell::new(title)));
        }
        cells.push((smiles_column, Cell::new(&smiles)));
        cells.extend(fields.iter().map(|field| (field.name.as_str(), Cell::new(&field.value))));
        records.add(number, cells)?;
    }
    records.finish();
    Ok(())
}

/// `logP` of `>  <logP>  (1)`.
fn field_name(line: &str) -> Option<&str> {
    let (_, rest) = line.strip_prefix('>')?.split_once('<')?;
    let (name, _) = rest.rsplit_once('>')?;
    Some(name.trim())
}

/// The fields in their order, which the library forgets. It also drops them with a bad structure.
fn fields(lines: &[&str]) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    for line in lines.iter().map(|line| line.trim()).filter(|line| !line.is_empty()) {
        if let Some(name) = field_name(line) {
            fields.push(Field { name: name.to_owned(), value: String::new() });
        } else if let Some(Field { value, .. }) = fields.last_mut() {
            if !value.is_empty() {
                value.push('\n');
            }
            value.push_str(line);
        }
    }
    fields
}
