//! What the columns of a table seem to be, before anyone has said.

pub(super) mod guess;
mod kind;
mod rank;
mod vocabulary;

use std::collections::HashSet;

pub(super) use kind::ColumnKind;

use super::header::{SEARCHED_ROWS, stated_unit};
use super::label::Label;
use super::normalise::{is_unknown, tidy};
use super::open::Fit;
use super::table::{Cell, Row, Table};
use super::task_file::{Column, TaskFile};

/// How many of a column's cells are looked at to tell its kind.
const SAMPLED: usize = 200;

/// The columns of a table.
#[derive(Debug, Clone)]
pub(super) struct Profile {
    pub columns: Vec<Sample>,
    /// The index of the first row of values.
    first_row: usize,
}

/// One column.
#[derive(Debug, Clone)]
pub(super) struct Sample {
    pub index: usize,
    pub header: String,
    pub label: Label,
    /// Its first values that are known.
    pub texts: Vec<String>,
    pub is_numerical: bool,
    pub kind: ColumnKind,
    /// The column of numbers whose unit, relation or type this one holds.
    pub owner: Option<usize>,
}

impl Profile {
    pub fn of(table: &Table) -> Self {
        let fit = Fit::best_built_in(table);
        Self::below(table, if fit.identity > 0 { fit.header.row } else { header_row(table) })
    }

    /// With the header in the row of this index.
    pub fn below(table: &Table, header: usize) -> Self {
        let units = match &table.rows[header + 1..] {
            [first, second, ..] if is_units(first, second) => Some(first),
            _ => None,
        };
        let mut profile =
            Self { columns: Vec::new(), first_row: header + 1 + usize::from(units.is_some()) };

        for (index, name) in table.rows[header].cells.iter().enumerate() {
            let header = tidy(&name.text()).into_owned();
            let mut label = Label::of(&header);
            label.unit = label.unit.or_else(|| unit_of(units?.get(index)?));
            let cells: Vec<&Cell> = profile.cells(table, index).take(SAMPLED).collect();
            let mut sample = Sample {
                index,
                header,
                label,
                texts: cells.iter().map(|cell| tidy(&cell.text()).into_owned()).collect(),
                is_numerical: guess::are_numbers(&cells),
                kind: ColumnKind::Remark,
                owner: None,
            };
            sample.kind = ColumnKind::of(&sample);
            profile.columns.push(sample);
        }

        kind::settle(&mut profile.columns);
        profile
    }

    pub fn rows<'t>(&self, table: &'t Table) -> &'t [Row] {
        &table.rows[self.first_row..]
    }

    /// The cells of a column that are known.
    pub fn cells<'t>(
        &self,
        table: &'t Table,
        index: usize,
    ) -> impl Iterator<Item = &'t Cell> + use<'t> {
        let cells = self.rows(table).iter().filter_map(move |row| row.get(index));
        cells.filter(|cell| !is_unknown(&cell.text()) && cell.text() != "None")
    }

    /// Whether a column has more than one value.
    pub fn varies(&self, table: &Table, index: usize) -> bool {
        let mut cells = self.cells(table, index);
        cells.next().is_some_and(|first| cells.any(|cell| cell != first))
    }

    /// Whether two rows agree in all these columns.
    pub fn repeats(&self, table: &Table, columns: &[usize]) -> bool {
        let mut seen = HashSet::new();
        for row in self.rows(table) {
            let cells: Vec<_> =
                columns.iter().map(|&index| row.get(index).map(Cell::text)).collect();
            if !seen.insert(cells) {
                return true;
            }
        }
        false
    }

    pub fn of_kind(&self, kind: ColumnKind) -> impl Iterator<Item = &Sample> {
        self.columns.iter().filter(move |sample| sample.kind == kind)
    }

    /// The column that holds the unit, the relation or the type of another.
    pub fn companion(&self, owner: usize, kind: ColumnKind) -> Option<&Sample> {
        self.of_kind(kind).find(|sample| sample.owner == Some(owner))
    }
}

impl TaskFile {
    /// The definition of a column that is no task and no identity.
    pub fn new_column(&self, sample: &Sample) -> Column {
        let Sample { label, .. } = sample;
        let name =
            if label.is(&["t", "temp"]) { "temperature".into() } else { label.in_sentence() };
        let name = if name.is_empty() { sample.header.clone() } else { name };
        let unit = label.unit.clone().filter(|_| sample.is_numerical);
        let header = Some(sample.header.clone());
        Column { id: self.new_id(&name), name, unit, header, ..Column::default() }
    }
}

impl Sample {
    /// Whether the cells are words that mostly differ from each other.
    pub fn could_name_rows(&self) -> bool {
        let distinct: HashSet<_> = self.texts.iter().collect();
        !self.is_numerical && !distinct.is_empty() && distinct.len() * 4 >= self.texts.len() * 3
    }
}

/// The first row that is about as full as any: titles and export details have few cells.
fn header_row(table: &Table) -> usize {
    let widths = || table.rows.iter().take(SEARCHED_ROWS).map(|row| row.filled().count());
    let widest = widths().max().unwrap_or(0);
    widths().position(|width| width * 3 >= widest * 2 && width >= widest.min(2)).unwrap_or(0)
}

/// Whether a row holds nothing but units, each above a number.
fn is_units(row: &Row, next: &Row) -> bool {
    let fits = |(index, cell): (usize, &Cell)| {
        let text = cell.text().to_lowercase();
        let is_filler = ["", "-", "unit", "units"].contains(&text.as_str());
        is_filler || (unit_of(cell).is_some() && next.get(index).is_some_and(Cell::is_bare_number))
    };
    row.cells.iter().enumerate().all(fits) && row.filled().any(|cell| unit_of(cell).is_some())
}

fn unit_of(cell: &Cell) -> Option<String> {
    let text = cell.text();
    let text = text.trim_matches(['(', ')', '[', ']']);
    stated_unit(text).filter(|_| !text.starts_with(|c: char| c.is_ascii_digit())).map(str::to_owned)
}
