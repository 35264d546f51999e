//! Which column of a table is which field, and how its numbers are written.

use super::field::{Field, Notation};
use super::finding::{Check, Finding, Place, listed, quoted};
use super::header::{Header, Match, unit_in};
use super::normalise::{key, tidy};
use super::number::{Mark, NumberStyle};
use super::table::{Cell, Row, Table};
use super::task_file::TaskFile;
use crate::error::BadInput;
use crate::text::{count, did_you_mean};

/// A column of a table that holds a field.
pub(super) struct Source<'a> {
    pub index: usize,
    pub field: &'a Field<'a>,
    pub header: String,
    pub notation: Notation,
    /// The indices of the columns that give each row's unit and relation.
    pub unit_column: Option<usize>,
    pub relation_column: Option<usize>,
}

/// A table's columns that are in use, and the rows below its header.
pub(super) struct Layout<'a> {
    pub table: &'a Table,
    /// The header row.
    pub names: &'a Row,
    pub sources: Vec<Source<'a>>,
    pub rows: &'a [Row],
    /// The indices of the unit and relation columns.
    qualifiers: Vec<usize>,
    /// Whether every row has a cell more than the header, as a last separator makes.
    all_end_in_separator: bool,
}

impl<'a> Layout<'a> {
    pub fn new(
        table: &'a Table,
        header: &Header,
        fields: &'a [Field<'a>],
        file: &TaskFile,
        findings: &mut Vec<Finding>,
    ) -> Result<Self, BadInput> {
        let place = &table.place;
        let names = &table.rows[header.row];
        if header.row > 0 {
            let skipped = count(header.row, "row");
            findings.push(
                place.note(format!("skipped {skipped} above the header in row {}", names.number)),
            );
        }

        let mut rows = &table.rows[header.row + 1..];
        let all_end_in_separator = rows.iter().all(|row| row.cells.len() > names.cells.len());
        let matches = closest(place, names, header, fields)?;
        let units = rows.first().filter(|row| is_units(row, &matches, fields));
        if let Some(row) = units {
            findings.push(place.row(row.number).note("read as the units of the columns"));
            rows = &rows[1..];
        }

        let mut sources = Vec::new();
        for found in matches {
            let index = found.index;
            let field = &fields[found.field];
            let header = tidy(&names.cells[index].text()).into_owned();
            let below = units.and_then(|row| row.get(index)).map(|cell| cell.text());
            let below = below.as_deref().map(|unit| unit.trim_matches(['(', ')', '[', ']', '-']));
            let remarks = found.remarks.iter().map(String::as_str).chain(below);
            let unit = unit(&place.column(&header), field, remarks, findings)?;
            let notation = Notation { unit, style: NumberStyle::default() };
            sources.push(Source {
                index,
                field,
                header,
                notation,
                unit_column: None,
                relation_column: None,
            });
        }

        let mut layout =
            Self { table, names, sources, rows, qualifiers: Vec::new(), all_end_in_separator };
        layout.attach_qualifiers(file);
        layout.learn_number_style(file.decimal);
        Ok(layout)
    }

    /// Hands each unit and relation column to the columns that it belongs to.
    fn attach_qualifiers(&mut self, file: &TaskFile) {
        for column in file.columns.iter().filter(|column| column.is_qualifier()) {
            let found = self.sources.iter().position(|source| source.field.id == column.id);
            let Some(position) = found else { continue };
            let index = self.sources.remove(position).index;
            self.qualifiers.push(index);

            for source in &mut self.sources {
                if column.unit_of.iter().any(|id| id == source.field.id) {
                    source.unit_column = Some(index);
                }
                if column.relation_of.iter().any(|id| id == source.field.id) {
                    source.relation_column = Some(index);
                }
            }
        }
    }

    /// Refuses a row that is too long, and warns of those that are too short.
    pub fn check_widths(&self, findings: &mut Vec<Finding>) -> Result<(), BadInput> {
        if self.table.separator.is_none() {
            return Ok(());
        }

        let cells = &self.names.cells;
        let named = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        for row in self.rows {
            let place = || self.table.place.row(row.number);
            if let Some(cause) = self.overflow(row) {
                return Err(place().refuse(cause));
            }
            if row.cells.len() < named {
                let message = self.sizes(row) + "; the last are taken as unknown";
                findings.push(place().warning(Check::Skipped, message));
            }
        }
        Ok(())
    }

    /// A separator inside an unquoted cell moves every later value under the wrong header.
    pub fn overflow(&self, row: &Row) -> Option<String> {
        let separator = self.table.separator?;
        let extra = row.cells.get(self.names.cells.len()..).filter(|extra| !extra.is_empty())?;
        let is_harmless = self.all_end_in_separator && extra.iter().all(Cell::is_empty);

        let advice = format!("Put a cell that contains {separator:?} in quotation marks.");
        (!is_harmless).then(|| format!("{}. {advice}", self.sizes(row)))
    }

    fn sizes(&self, row: &Row) -> String {
        let cells = count(row.cells.len(), "cell");
        format!("has {cells} where the header has {}", self.names.cells.len())
    }

    fn learn_number_style(&mut self, declared: Option<Mark>) {
        let mut table = NumberStyle::default();
        for source in self.sources.iter_mut().filter(|source| source.field.kind.takes_numbers()) {
            let style = &mut source.notation.style;
            for cell in self.rows.iter().filter_map(|row| row.get(source.index)) {
                style.learn_from(cell);
            }
            table = table.join(*style);
        }
        for Source { notation, .. } in &mut self.sources {
            notation.style = declared.map_or(notation.style.within(table), NumberStyle::declared);
        }
    }

    /// The warning about the columns that hold values and are not read.
    pub fn unused(&self, fields: &[Field]) -> Option<Finding> {
        let width = self.rows.iter().map(|row| row.cells.len()).max()?;
        let is_unused = |&index: &usize| {
            self.sources.iter().all(|source| source.index != index)
                && !self.qualifiers.contains(&index)
                && self.rows.iter().any(|row| row.get(index).is_some())
        };
        let is_absent = |field: &&Field| self.sources.iter().all(|one| one.field.id != field.id);

        let mut unused = Vec::new();
        let mut hint = String::new();
        for index in (0..width).filter(is_unused) {
            let Some(name) = self.names.get(index).map(Cell::text) else {
                unused.push(format!("number {} (no header)", index + 1));
                continue;
            };
            if hint.is_empty() {
                hint = did_you_mean(&name, fields.iter().filter(is_absent).map(|field| field.id));
            }
            unused.push(quoted(&name));
        }

        let message =
            format!("{} not used: {}.{hint}", count(unused.len(), "column"), listed(&unused));
        (!unused.is_empty()).then(|| self.table.place.warning(Check::Skipped, message))
    }
}

/// One header for each field: the closest, where several name it.
fn closest<'h>(
    place: &Place,
    names: &Row,
    header: &'h Header,
    fields: &[Field],
) -> Result<Vec<&'h Match>, BadInput> {
    let mut matches: Vec<&Match> = header.matches.iter().collect();
    matches.sort_by_key(|found| (found.field, found.rank));

    let mut closest = Vec::new();
    for candidates in matches.chunk_by(|one, other| one.field == other.field) {
        if let [one, other, ..] = candidates
            && one.rank == other.rank
        {
            let name = |found: &Match| {
                format!("{} ({})", found.index + 1, quoted(&names.cells[found.index].text()))
            };
            let id = fields[one.field].id;
            let one = name(one);
            let other = name(other);
            let cause = format!("columns {one} and {other} both hold {id}. Rename or remove one.");
            return Err(place.row(names.number).refuse(cause));
        }
        closest.push(candidates[0]);
    }
    Ok(closest)
}

/// Whether a row holds units: some under the numbers, none of them a number, and no material.
fn is_units(row: &Row, matches: &[&Match], fields: &[Field]) -> bool {
    let mut has_unit = false;
    for found in matches {
        let Some(cell) = row.get(found.index).map(|cell| cell.text()) else { continue };
        let text = cell.trim_matches(['(', ')', '[', ']', '-']);
        if !fields[found.field].kind.takes_numbers() {
            if !["", "unit", "units"].contains(&key(text).as_str()) {
                return false;
            }
        } else if text.starts_with(|c: char| c.is_ascii_digit()) {
            return false;
        } else {
            has_unit = true;
        }
    }
    has_unit
}

/// The unit that a header's remarks give to a column of numbers.
fn unit<'r>(
    place: &Place,
    field: &Field,
    remarks: impl Iterator<Item = &'r str>,
    findings: &mut Vec<Finding>,
) -> Result<Option<String>, BadInput> {
    if !field.kind.takes_numbers() {
        return Ok(None);
    }

    let mut unit = None;
    for remark in remarks {
        let (stated, others) = match field.unit {
            Some(_) => unit_in(remark),
            None => (None, vec![remark]),
        };
        unit = unit.or(stated);
        let is_own = |part: &&str| field.names.iter().any(|name| key(name).contains(&key(part)));
        if !others.iter().all(is_own) {
            let id = field.id;
            let others = quoted(&others.join(", "));
            findings.push(place.note(format!("read as {id}, without regard to {others}")));
        }
    }

    if let Some(Err(cause)) = unit.map(|unit| field.converted(1.0, unit)) {
        return Err(place.refuse(format!(
            "{cause}. Convert the column, rename it to leave it out, or give it a task of its own \
             in a task file (`chemprompt data init`)."
        )));
    }
    Ok(unit.map(str::to_owned))
}
