//! Turning the rows of tables into the materials of one domain.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::field::{Fault, Reading, key};
use super::finding::{Check, Finding, Place, listed, quoted};
use super::header::Matcher;
use super::layout::{Layout, Source};
use super::table::{Row, Table};
use super::task_file::{SPLIT, TaskFile};
use super::{Domain, Material, Split};
use crate::error::BadInput;
use crate::text::count;

/// What a spreadsheet's last rows are called when they sum up the others.
const SUMMARIES: [&str; 7] = ["total", "totals", "grandtotal", "sum", "average", "mean", "median"];

/// Gathers a domain's materials from one table or several.
pub(super) struct Collector<'a> {
    file: &'a TaskFile,
    materials: Vec<Material>,
    places: Vec<Place>,
    /// The index of each material, by all the values that identify it.
    known: HashMap<String, usize>,
    /// The ids of the fields that some table has a column for.
    found: HashSet<String>,
    /// Columns, each with a remark on its cells that has been made.
    remarked: HashSet<(usize, String)>,
    findings: Vec<Finding>,
}

/// A domain, and what reading it turned up.
pub(super) struct Collected {
    pub domain: Domain,
    /// The ids of the tasks that no table has a column for.
    pub absent: Vec<String>,
    pub findings: Vec<Finding>,
}

impl<'a> Collector<'a> {
    pub fn new(file: &'a TaskFile) -> Self {
        Self {
            file,
            materials: Vec::new(),
            places: Vec::new(),
            known: HashMap::new(),
            found: HashSet::new(),
            remarked: HashSet::new(),
            findings: Vec::new(),
        }
    }

    pub fn add(&mut self, table: &Table) -> Result<(), BadInput> {
        let fields = self.file.fields();
        let header = Matcher::new(&fields).header(table);
        self.findings.extend(table.findings.iter().cloned());
        self.remarked.clear();
        let layout = Layout::new(table, &header, &fields, self.file.decimal, &mut self.findings)?;
        self.found.extend(layout.sources.iter().map(|source| source.field.id.to_owned()));
        let is_summary = |row: &&Row| {
            row.filled()
                .next()
                .is_some_and(|first| SUMMARIES.contains(&key(&first.text()).as_str()))
        };
        let end = layout.rows.len() - layout.rows.iter().rev().take_while(is_summary).count();
        for (index, row) in layout.rows.iter().enumerate() {
            let place = table.place.row(row.number);
            if index >= end {
                self.skip(&place, "it sums up the other rows");
            } else if row.cells == table.rows[header.row].cells {
                self.skip(&place, "it repeats the header");
            } else {
                self.add_row(row, &layout.sources, place)?;
            }
        }
        if self.materials.is_empty() {
            return Err(table.place.refuse("no row below the header names a material."));
        }
        Ok(())
    }

    fn skip(&mut self, place: &Place, why: &str) {
        self.findings.push(place.warning(Check::Skipped, format!("skipped: {why}")));
    }

    fn add_row(&mut self, row: &Row, sources: &[Source], place: Place) -> Result<(), BadInput> {
        let mut values = BTreeMap::new();
        let mut split = Split::Dev;
        for source in sources {
            let value = self.value(row, source, &place)?;
            if source.field.id == SPLIT {
                split = self.split(value.as_deref(), source, &place)?;
            } else if let Some(value) = value {
                values.insert(source.field.id.to_owned(), value);
            }
        }
        let Some(name) = self.name(&values) else {
            let ids = listed(self.file.identity.iter().map(|column| &column.id));
            self.skip(&place, &format!("it has no value that identifies a material ({ids})"));
            return Ok(());
        };
        let material = Material { name, split, values };
        match self.known.entry(identity(self.file, &material)) {
            Entry::Occupied(first) => {
                let first = *first.get();
                self.merge(first, material, &place);
            }
            Entry::Vacant(entry) => {
                entry.insert(self.materials.len());
                self.materials.push(material);
                self.places.push(place);
            }
        }
        Ok(())
    }

    fn value(
        &mut self,
        row: &Row,
        source: &Source,
        place: &Place,
    ) -> Result<Option<String>, BadInput> {
        let Some(cell) = row.get(source.index) else { return Ok(None) };
        let place = || place.column(&source.header);
        let left_out = |fault: &Fault| format!("left unknown: {fault}");
        let (value, finding) = match source.field.read(cell, &source.notation) {
            Ok(Reading::Unknown) => (None, None),
            Ok(Reading::Exact(value)) => (Some(value), None),
            Ok(Reading::Adjusted(value, remark)) => {
                self.remark(source, &place(), remark);
                (Some(value), None)
            }
            Ok(Reading::Inexact(value, why)) => {
                (Some(value), Some(place().warning(Check::Inexact, why)))
            }
            Ok(Reading::Bound(limit)) => {
                let cell = quoted(&cell.text());
                match self.file.tasks.iter().find(|task| task.id == source.field.id) {
                    Some(task) if task.is_value_form() => {
                        let remark = "some values are bounds; an answer beyond one has no error";
                        self.remark(source, &place(), remark.into());
                        (Some(limit.to_string()), None)
                    }
                    Some(_) => {
                        let why = format!("{cell} is a bound, so it is scored only in value form");
                        (Some(limit.to_string()), Some(place().warning(Check::Inexact, why)))
                    }
                    None => {
                        let why = left_out(&Fault::Bound(cell));
                        (None, Some(place().warning(Check::Inexact, why)))
                    }
                }
            }
            Err(fault @ Fault::Bound(_)) => {
                (None, Some(place().warning(Check::Inexact, left_out(&fault))))
            }
            Err(fault @ Fault::Unreadable(_)) => {
                (None, Some(place().error(Check::Unreadable, left_out(&fault))))
            }
            Err(fault @ Fault::Ambiguous(_)) => {
                return Err(place().refuse(format!(
                    "{fault}. Save the file with decimal points and no thousands separators, or \
                     set decimal = \",\" or \".\" in a task file."
                )));
            }
        };
        self.findings.extend(finding);
        Ok(value)
    }

    /// Says once for a column what holds for many of its cells.
    fn remark(&mut self, source: &Source, place: &Place, remark: String) {
        if self.remarked.insert((source.index, remark.clone())) {
            let column = Place { row: None, ..place.column(&source.header) };
            self.findings.push(column.note(remark));
        }
    }

    fn split(
        &mut self,
        cell: Option<&str>,
        source: &Source,
        place: &Place,
    ) -> Result<Split, BadInput> {
        let word = key(cell.unwrap_or_default());
        let remark = match (word.parse(), word.as_str()) {
            (Ok(split), _) => return Ok(split),
            (_, "") => "rows without a split are dev".to_owned(),
            (_, "train" | "training" | "val" | "valid" | "validation") => {
                format!("\"{word}\" is read as dev")
            }
            (Err(error), _) => return Err(place.column(&source.header).refuse(error)),
        };
        self.remark(source, place, remark);
        Ok(Split::Dev)
    }

    /// From the column `name`, else `formula`, else the first identity column that is known.
    fn name(&self, values: &BTreeMap<String, String>) -> Option<String> {
        let ids = || self.file.identity.iter().map(|column| column.id.as_str());
        let preferred = ["name", "formula"].into_iter().filter(|id| ids().any(|own| own == *id));
        preferred.chain(ids()).find_map(|id| values.get(id)).cloned()
    }

    /// A second row about a material fills what the first left unknown, and overrules nothing.
    fn merge(&mut self, first: usize, again: Material, place: &Place) {
        let (material, earlier) = (&mut self.materials[first], self.places[first].seen_from(place));
        let name = quoted(&material.name);
        let before = self.findings.len();
        if material.split != again.split {
            let (kept, other) = (material.split, again.split);
            let message =
                format!("{name} is in {other} here and in {kept} in {earlier}, which counts");
            self.findings.push(place.error(Check::SplitOverlap, message));
        }
        let mut added = 0;
        for (id, value) in again.values {
            let kept = material.values.entry(id.clone()).or_insert_with(|| {
                added += 1;
                value.clone()
            });
            if *kept != value && id != "name" {
                let (value, kept) = (quoted(&value), quoted(kept));
                let message =
                    format!("{name} has {value} here and {kept} in {earlier}, which counts");
                self.findings.push(place.column(&id).error(Check::Duplicate, message));
            }
        }
        if self.findings.len() == before {
            self.findings.push(match added {
                0 => place
                    .warning(Check::Duplicate, format!("skipped: it repeats {name} of {earlier}")),
                _ => place.note(format!("adds {} to {name} of {earlier}", count(added, "value"))),
            });
        }
    }

    pub fn finish(mut self) -> Collected {
        self.tell_apart();
        let mut domain = Domain::new(self.file);
        domain.materials = self.materials.into_iter().map(Arc::new).collect();
        domain.places = self.places;
        let ids = domain.tasks.iter().map(|task| task.id.clone());
        let absent = ids.filter(|id| !self.found.contains(id)).collect();
        Collected { domain, absent, findings: self.findings }
    }

    /// Adds another identity value to the names that several materials share.
    fn tell_apart(&mut self) {
        let mut holders: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, material) in self.materials.iter().enumerate() {
            holders.entry(&material.name).or_default().push(index);
        }
        let mut clashes: Vec<Vec<usize>> =
            holders.into_values().filter(|all| all.len() > 1).collect();
        if clashes.is_empty() {
            return;
        }
        clashes.sort();
        let mut taken: HashSet<String> =
            self.materials.iter().map(|one| one.name.clone()).collect();
        for clash in clashes {
            let columns = self.telling_columns(&clash);
            let shared = quoted(&self.materials[clash[0]].name);
            for (nth, &index) in clash.iter().enumerate() {
                let material = &mut self.materials[index];
                let values = columns.iter().filter_map(|id| material.value(id));
                let extra = listed(values.filter(|value| *value != material.name));
                if extra.is_empty() && nth == 0 {
                    continue;
                }
                let extra = if extra.is_empty() { (nth + 1).to_string() } else { extra };
                material.name = format!("{} ({extra})", material.name);
                while !taken.insert(material.name.clone()) {
                    material.name.push('′');
                }
            }
            let (last, all) = (clash[clash.len() - 1], count(clash.len(), "material"));
            let name = quoted(&self.materials[last].name);
            let message = format!("{all} are called {shared}, so this one is {name}");
            self.findings.push(self.places[last].warning(Check::Duplicate, message));
        }
    }

    /// The first identity column in which the materials all differ, else all of them.
    fn telling_columns(&self, clash: &[usize]) -> Vec<&'a str> {
        let ids = self.file.identity.iter().map(|column| column.id.as_str());
        let differs = |id: &&str| {
            let values: HashSet<_> =
                clash.iter().map(|&one| self.materials[one].value(id)).collect();
            values.len() == clash.len()
        };
        ids.clone().find(differs).map_or_else(|| ids.collect(), |id| vec![id])
    }
}

/// Equal for two rows about one material. Only in a name does letter case not matter.
fn identity(file: &TaskFile, material: &Material) -> String {
    let mut identity = String::new();
    for column in &file.identity {
        match material.value(&column.id) {
            Some(name) if column.id == "name" => identity += &name.to_lowercase(),
            value => identity += value.unwrap_or_default(),
        }
        identity.push('\n');
    }
    identity
}
