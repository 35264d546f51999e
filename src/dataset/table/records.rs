//! A table from records whose fields have names, and may differ from one to the next.

use std::collections::HashMap;

use super::{Cell, Row, Table};
use crate::error::BadInput;

/// Adds records to a table, with a column for each name in the order that they turn up.
pub(super) struct Records<'a> {
    pub table: &'a mut Table,
    columns: HashMap<String, usize>,
    header: Vec<Cell>,
}

impl<'a> Records<'a> {
    pub fn new(table: &'a mut Table) -> Self {
        Self { table, columns: HashMap::new(), header: Vec::new() }
    }

    pub fn add(
        &mut self,
        number: usize,
        fields: impl IntoIterator<Item = (impl AsRef<str>, Cell)>,
    ) -> Result<(), BadInput> {
        let mut cells = Vec::with_capacity(self.header.len());
        for (name, cell) in fields {
            let index = self.column(name.as_ref());
            self.table.check_width(number, self.header.len())?;
            cells.resize(cells.len().max(index + 1), Cell::new(""));
            cells[index] = cell;
        }
        self.table.push(number, cells)
    }

    fn column(&mut self, name: &str) -> usize {
        if let Some(index) = self.columns.get(name) {
            return *index;
        }
        self.columns.insert(name.to_owned(), self.header.len());
        self.header.push(Cell::new(name));
        self.header.len() - 1
    }

    /// Puts the header above the records, if there are any.
    pub fn finish(self) {
        if !self.table.rows.is_empty() {
            self.table.rows.insert(0, Row { number: 1, cells: self.header });
        }
    }
}
