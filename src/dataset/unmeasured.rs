//! A table of materials to predict for: every row as it was written, with its question.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::built_in::TASK_FILES;
use super::finding::{self, Finding, Place, Severity, listed, quoted};
use super::header::{Header, Matcher};
use super::layout::Layout;
use super::profile::Profile;
use super::record::RowReader;
use super::table::{Cell, OutputCell, Row, Table};
use super::task_file::{Column, TaskFile};
use super::{Domain, Form, Material, Question, Split, Task, names, open, rows};
use crate::chem::{Formula, Molecule};
use crate::error::{BadInput, bad_input};

/// A file to predict for.
#[derive(Debug)]
pub struct Unmeasured {
    /// As wide as the widest row.
    pub header: Vec<String>,
    /// All rows below the header, in order.
    pub rows: Vec<UnmeasuredRow>,
    /// How the file was read, a line each.
    pub notes: Vec<String>,
}

#[derive(Debug)]
pub struct UnmeasuredRow {
    /// As many as the header has.
    pub cells: Vec<OutputCell>,
    /// In value form and without a truth, or why the row cannot be asked about.
    pub question: Result<Question, String>,
}

impl Domain {
    /// Reads a table against this domain, for one of its tasks. A column of truths is not read.
    pub fn unmeasured(&self, path: &Path, task_id: &str) -> Result<Unmeasured, BadInput> {
        let domain = self.in_form(Form::Value);
        let task = domain
            .task(task_id)
            .ok_or_else(|| bad_input!("there is no task \"{task_id}\" in {}.", self.id))?;
        let tables = open::sheets(path, None)?;

        let mut findings = Vec::new();
        let mut fitting = None;
        for table in &tables {
            match domain.reading_of(table, task) {
                Some(file) if fitting.is_none() => fitting = Some((table, file)),
                _ => findings.push(table.place.note("skipped: only one sheet is read")),
            }
        }
        let Some((table, file)) = fitting else {
            let names = listed(self.identity.iter().map(|id| self.label(id)));
            let cause = format!("no column identifies a material. The task needs one of {names}.");
            return Err(Place::file(path.display()).refuse(cause));
        };

        let fields = file.fields();
        let header = Matcher::new(&fields).header(table);
        findings.extend(table.findings.iter().cloned());
        let layout = Layout::new(table, &header, &fields, &file, &mut findings)?;
        let mut maker = QuestionMaker {
            domain: &domain,
            task,
            reader: RowReader::new(&file, &layout.sources),
            constants: domain.constants(task, &layout, &mut findings)?,
            layout: &layout,
            findings,
        };

        let rows = maker.rows(&header);
        let width = rows.first().map_or(layout.names.cells.len(), |row| row.cells.len());
        let mut header: Vec<String> =
            layout.names.cells.iter().map(|cell| cell.text().into()).collect();
        header.resize(width, String::new());
        Ok(Unmeasured { header, rows, notes: finding::summary(&maker.findings) })
    }

    /// The columns to read from a table, or `None` if none of them identifies a material.
    fn reading_of(&self, table: &Table, task: &Task) -> Option<TaskFile> {
        let mut file = TaskFile { split: Some(String::new()), ..TaskFile::clone(&self.file) };
        file.tasks = self.tasks.iter().filter(|other| other.id != task.id).cloned().collect();
        for column in &mut file.identity {
            let built_in = TASK_FILES.iter().flat_map(|file| &file.identity);
            let namesakes = built_in.filter(|known| known.id == column.id);
            column.aliases.extend(namesakes.flat_map(|known| known.aliases.clone()));
        }

        // A column that no header rule finds may still show by its values what it is.
        let matched = matched_columns(&file, table);
        let profile = Profile::of(table);
        for column in file.identity.iter_mut().filter(|column| !matched.contains_key(&column.id)) {
            let mut free =
                profile.columns.iter().filter(|one| !matched.values().any(|&at| at == one.index));
            let found = free.find(|one| one.kind.column().is_some_and(|(id, _)| id == column.id));
            column.header = found.map(|sample| sample.header.clone());
        }

        // Other tasks are read for prompts that use them, but must not stand in the way.
        let fields = file.fields();
        let header = Matcher::new(&fields).header(table);
        if Layout::new(table, &header, &fields, &file, &mut Vec::new()).is_err() {
            file.tasks.retain(|other| task.givens.contains(&other.id));
        }

        let matched = matched_columns(&file, table);
        file.identity.iter().any(|column| matched.contains_key(&column.id)).then_some(file)
    }

    /// The givens that the table lacks and that all measured materials share, such as a target.
    fn constants(
        &self,
        task: &Task,
        layout: &Layout,
        findings: &mut Vec<Finding>,
    ) -> Result<BTreeMap<String, String>, BadInput> {
        let place = &layout.table.place;
        let is_absent = |id: &&String| layout.sources.iter().all(|source| source.field.id != *id);
        let mut constants = BTreeMap::new();
        for id in task.givens.iter().filter(is_absent) {
            let mut values = self.materials.iter().filter_map(|material| material.value(id));
            let shared = values.next().filter(|first| values.all(|value| value == *first));
            let label = quoted(self.label(id));

            match (self.condition(task, id), shared) {
                (Some(_), Some(value)) => {
                    let stated = self.stated(id, value);
                    findings.push(place.note(format!(
                        "no column {label}, so it is {stated}, as in the measured table"
                    )));
                    constants.insert(id.clone(), value.to_owned());
                }
                (Some(column), None) if self.always_states(task, id) => {
                    let header = quoted(column.header.as_ref().unwrap_or(&column.name));
                    return Err(place
                        .refuse(format!("the question states {label}. Add a column {header}.")));
                }
                _ => findings.push(place.note(format!("no column {label}, so it is not given"))),
            }
        }
        Ok(constants)
    }

    /// The column of a given that the answer depends on. The givens of built-in tasks are hints.
    fn condition(&self, task: &Task, id: &str) -> Option<&Column> {
        let mut built_in = TASK_FILES.iter().filter_map(|file| file.task(&task.id));
        let is_hint = built_in.any(|known| known.givens.iter().any(|given| given == id));
        self.file.columns.iter().find(|column| column.id == id && !is_hint)
    }

    fn always_states(&self, task: &Task, id: &str) -> bool {
        let mut measured = self.materials.iter().filter(|one| one.value(&task.id).is_some());
        measured.all(|material| material.value(id).is_some())
    }
}

/// The index of each field's column, by the field's id.
fn matched_columns(file: &TaskFile, table: &Table) -> BTreeMap<String, usize> {
    let fields = file.fields();
    let matches = Matcher::new(&fields).header(table).matches;
    matches.iter().map(|found| (fields[found.field].id.to_owned(), found.index)).collect()
}

/// Makes the question of each row.
struct QuestionMaker<'a> {
    domain: &'a Domain,
    task: &'a Arc<Task>,
    layout: &'a Layout<'a>,
    reader: RowReader<'a>,
    constants: BTreeMap<String, String>,
    findings: Vec<Finding>,
}

impl QuestionMaker<'_> {
    fn rows(&mut self, header: &Header) -> Vec<UnmeasuredRow> {
        let Layout { table, names, .. } = *self.layout;
        let below = &table.rows[header.row + 1..];
        let filled_width = |row: &Row| row.cells.iter().rposition(|cell| !cell.is_empty());
        let width = below.iter().filter_map(filled_width).map(|last| last + 1).max();
        let width = width.unwrap_or(0).max(names.cells.len());

        let first_material = below.len() - self.layout.rows.len();
        let summaries = below.iter().rev().take_while(|row| rows::is_summary(row)).count();
        let is_grid = table.separator.is_some() || table.sheet.is_some();

        let mut needed: Vec<&str> = self.task.givens.iter().map(String::as_str).collect();
        needed.retain(|id| {
            self.domain.condition(self.task, id).is_some()
                && self.domain.always_states(self.task, id)
        });

        let mut rows = Vec::new();
        let mut last = names.number;
        for (index, row) in below.iter().enumerate() {
            let empty_rows_above = if is_grid { row.number.saturating_sub(last + 1) } else { 0 };
            for _ in 0..empty_rows_above {
                let question = Err("the row is empty".to_owned());
                rows.push(UnmeasuredRow { cells: written(&[], width), question });
            }
            last = row.number;

            let question = if index < first_material {
                Err("the row holds units".to_owned())
            } else if index + summaries >= below.len() {
                Err("the row sums up the others".to_owned())
            } else if row.cells == names.cells {
                Err("the row repeats the header".to_owned())
            } else {
                self.question(row, &needed)
            };
            let cells = written(&row.cells, width);
            rows.push(UnmeasuredRow { cells, question });
        }
        rows
    }

    fn question(&mut self, row: &Row, needed: &[&str]) -> Result<Question, String> {
        if let Some(cause) = self.layout.overflow(row) {
            return Err(format!("the row {cause}"));
        }
        let place = self.layout.table.place.row(row.number);
        let mut findings = Vec::new();
        let record = self.reader.read(row, &place, &mut findings).map_err(|error| error.0)?;
        let mut values = record.values;
        values.extend(self.constants.clone());

        let (remarks, faults): (Vec<_>, Vec<_>) =
            findings.into_iter().partition(|finding| finding.severity == Severity::Note);
        self.findings.extend(remarks);
        if let Some(id) = needed.iter().find(|id| !values.contains_key(**id)) {
            let source = self.layout.sources.iter().find(|source| source.field.id == *id);
            let header = source.map(|source| &source.header);
            let fault = faults.iter().find(|fault| fault.place.column.as_ref() == header);
            let why = fault.map_or("missing", |fault| &fault.message);
            return Err(format!("the {} is {why}", self.domain.label(id)));
        }
        self.findings.extend(faults);

        let name = names::of(&self.domain.file, &values);
        let name = name.ok_or("no cell of the row identifies a material")?;
        let material = Material { name, split: Split::Dev, values };
        check_notation(&material)?;

        let mut question = self.domain.question(&Arc::new(material), self.task, 0);
        question.id = format!("{}/row {}/{}", self.domain.id, row.number, self.task.id);
        Ok(question)
    }
}

/// A model would answer for a structure that does not exist, and the number would look real.
fn check_notation(material: &Material) -> Result<(), String> {
    if let Some(smiles) = material.value("smiles") {
        Molecule::parse(smiles).map_err(|why| format!("the SMILES cannot be read: {why}"))?;
    } else if let Some(formula) = material.value("formula") {
        Formula::parse(formula).map_err(|why| format!("the formula cannot be read: {why}"))?;
    }
    Ok(())
}

fn written(cells: &[Cell], width: usize) -> Vec<OutputCell> {
    (0..width).map(|index| cells.get(index).map_or(OutputCell::Empty, OutputCell::from)).collect()
}
