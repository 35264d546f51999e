//! SDF and MOL files: a row for each record, with its title, its SMILES and its fields.

use super::records::Records;
use super::{Cell, Table};
use crate::chem::smiles_of_mol_block;
use crate::dataset::finding::Check;
use crate::error::BadInput;

/// A named value. The names are the file's own.
type Field = (String, String);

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

        let stated = fields.iter().position(|(name, _)| name == smiles_column);
        let mut smiles = stated.map(|index| fields.remove(index).1).unwrap_or_default();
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

        let title = block[0].trim();
        let is_new = !title.is_empty()
            && (title_column == "name" || fields.iter().all(|(_, value)| value != title));
        let title = is_new.then(|| (title_column, Cell::new(title)));
        let fields = fields.iter().map(|(name, value)| (name.as_str(), Cell::new(value)));
        records.add(
            number,
            title.into_iter().chain([(smiles_column, Cell::new(&smiles))]).chain(fields),
        )?;
    }
    records.finish();
    Ok(())
}

/// `logP` of `>  <logP>  (1)`.
fn field_name(line: &str) -> Option<&str> {
    let (_, rest) = line.strip_prefix('>')?.split_once('<')?;
    Some(rest.rsplit_once('>')?.0.trim())
}

/// The fields in their order, which the library forgets. It also drops them with a bad structure.
fn fields(lines: &[&str]) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    for line in lines.iter().map(|line| line.trim()).filter(|line| !line.is_empty()) {
        match (field_name(line), fields.last_mut()) {
            (Some(name), _) => fields.push((name.to_owned(), String::new())),
            (None, Some((_, value))) if value.is_empty() => value.push_str(line),
            (None, Some((_, value))) => value.extend(["\n", line]),
            (None, None) => {}
        }
    }
    fields
}
