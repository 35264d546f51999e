//! Turning the rows of tables into the materials of one domain.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::assumed::{self, Assumption};
use super::finding::{Check, Finding, Place, listed, quoted};
use super::header::Matcher;
use super::layout::Layout;
use super::normalise::key;
use super::record::{Record, RowReader};
use super::replicates::{Replicates, Rule};
use super::table::{Row, Table};
use super::task_file::TaskFile;
use super::{Domain, Material, names};
use crate::chem::Site;
use crate::error::BadInput;
use crate::text::count;

/// What a spreadsheet's last rows are called when they sum up the others.
const SUMMARIES: [&str; 7] = ["total", "totals", "grandtotal", "sum", "average", "mean", "median"];

/// Gathers a domain's materials from one table or several.
pub(super) struct Collector<'a> {
    file: &'a TaskFile,
    /// The ids and conditions in which two rows about one substance can differ.
    separating: Vec<&'a str>,
    materials: Vec<Material>,
    places: Vec<Place>,
    /// The index of each material, by its identity, ids and conditions.
    known: HashMap<String, usize>,
    /// The index of the first material of each identity, if anything can separate such materials.
    firsts: HashMap<String, usize>,
    replicates: Replicates,
    /// The ids of the fields that some table has a column for.
    found: HashSet<String>,
    assumptions: Vec<Assumption>,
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
            separating: file.separating().map(|column| column.id.as_str()).collect(),
            materials: Vec::new(),
            places: Vec::new(),
            known: HashMap::new(),
            firsts: HashMap::new(),
            replicates: Replicates::default(),
            found: HashSet::new(),
            assumptions: Vec::new(),
            findings: Vec::new(),
        }
    }

    pub fn add(&mut self, table: &Table) -> Result<(), BadInput> {
        self.add_first(table, usize::MAX)
    }

    /// Adds at most `limit` rows, from the top.
    pub fn add_first(&mut self, table: &Table, limit: usize) -> Result<(), BadInput> {
        let fields = self.file.fields();
        let header = Matcher::new(&fields).header(table);
        self.findings.extend(table.findings.iter().cloned());
        let mut layout = Layout::new(table, &header, &fields, self.file, &mut self.findings)?;
        layout.rows = &layout.rows[..limit.min(layout.rows.len())];
        layout.check_widths(&mut self.findings)?;
        if !self.file.skip_other_columns {
            self.findings.extend(layout.unused(&fields));
        }
        self.found.extend(layout.sources.iter().map(|source| source.field.id.to_owned()));

        let assumptions = assumed::in_table(self.file, &layout);
        self.findings.extend(assumptions.iter().map(Assumption::finding));
        layout.sources.retain(|source| {
            !assumptions.iter().any(|one| one.task == source.field.id && one.is_contradicted())
        });
        self.assumptions.extend(assumptions);

        let summaries = layout.rows.iter().rev().take_while(|row| is_summary(row)).count();
        let mut reader = RowReader::new(self.file, &layout.sources);
        for (index, row) in layout.rows.iter().enumerate() {
            let place = table.place.row(row.number);
            if index + summaries >= layout.rows.len() {
                self.skip(&place, "it sums up the other rows");
            } else if row.cells == table.rows[header.row].cells {
                self.skip(&place, "it repeats the header");
            } else {
                let mut record = reader.read(row, &place, &mut self.findings)?;
                if let Some(sites) = table.atom_sites.get(&row.number) {
                    record.values.insert(Site::COLUMN.to_owned(), sites.clone());
                }
                self.add_record(record, place);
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

    fn add_record(&mut self, Record { values, split }: Record, place: Place) {
        let Some(name) = names::of(self.file, &values) else {
            let ids = listed(self.file.identity.iter().map(|column| &column.id));
            self.skip(&place, &format!("it has no value that identifies a material ({ids})"));
            return;
        };

        let material = Material { name, split, values };
        let identity = identity(self.file, &material);
        let circumstances = circumstances(&self.separating, &material);
        let full = format!("{identity}{circumstances}");

        // A row that leaves an id or a condition out may still complete the first.
        let completed = || {
            let first = *self.firsts.get(&identity)?;
            completes(&material, &self.materials[first]).then_some(first)
        };
        if let Some(first) = self.known.get(&full).copied().or_else(completed) {
            self.merge(first, material, &place);
            let merged = self::circumstances(&self.separating, &self.materials[first]);
            self.known.entry(identity + &merged).or_insert(first);
            return;
        }

        self.known.insert(full, self.materials.len());
        if !self.separating.is_empty() {
            self.firsts.entry(identity).or_insert(self.materials.len());
        }
        self.materials.push(material);
        self.places.push(place);
    }

    /// A second row about a material fills what the first left unknown. The rest are replicates.
    fn merge(&mut self, first: usize, again: Material, place: &Place) {
        let material = &mut self.materials[first];
        let earlier = self.places[first].seen_from(place);
        let name = quoted(&material.name);
        let findings_before = self.findings.len();
        if material.split != again.split {
            let message = format!(
                "{name} is in {} here and in {} in {earlier}, which counts",
                again.split, material.split
            );
            self.findings.push(place.error(Check::SplitOverlap, message));
        }

        let mut added = 0;
        for (id, value) in again.values {
            let Some(kept) = material.values.get(&id) else {
                material.values.insert(id, value);
                added += 1;
                continue;
            };
            let rule =
                self.file.task(&id).map_or(Rule::First, |task| self.file.replicates.of(task));
            if rule == Rule::Median {
                self.replicates.add(first, &id, kept, &value);
            }
            if !is_same_value(kept, &value) && id != "name" && id != Site::COLUMN {
                let both =
                    format!("{name} has {} here and {} in {earlier}", quoted(&value), quoted(kept));
                self.findings.push(self.file.disagreement(&id, &both, place));
            }
        }

        if self.findings.len() == findings_before {
            let finding = if added == 0 {
                place.warning(Check::Duplicate, format!("skipped: it repeats {name} of {earlier}"))
            } else {
                place.note(format!("adds {} to {name} of {earlier}", count(added, "value")))
            };
            self.findings.push(finding);
        }
    }

    pub fn finish(mut self) -> Collected {
        self.replicates.combine(self.file, &mut self.materials);
        let mut domain = Domain::new(self.file);
        self.findings.extend(names::tell_apart(&domain, &mut self.materials, &self.places));
        if let Some(hold_out) = self.file.hold_out {
            hold_out.apply(&domain.identity, &mut self.materials);
        }

        domain.materials = self.materials.into_iter().map(Arc::new).collect();
        domain.places = self.places;
        domain.assumptions = self.assumptions;
        self.findings.extend(off_scale(&domain));
        let ids = domain.tasks.iter().map(|task| task.id.clone());
        let absent = ids.filter(|id| !self.found.contains(id)).collect();
        Collected { domain, absent, findings: self.findings }
    }
}

pub(super) fn is_summary(row: &Row) -> bool {
    row.filled().next().is_some_and(|first| SUMMARIES.contains(&key(&first.text()).as_str()))
}

/// Warnings for the truths that have no logarithm, on tasks that need one.
fn off_scale(domain: &Domain) -> Vec<Finding> {
    let mut findings = Vec::new();
    for task in domain.tasks.iter().filter(|task| task.log && task.is_value_form()) {
        for (material, place) in domain.materials.iter().zip(&domain.places) {
            if let Some(value) = material.value(&task.id).filter(|value| !task.can_score(value)) {
                let message = format!("not scored: {value} has no logarithm");
                findings.push(place.column(&task.id).warning(Check::Skipped, message));
            }
        }
    }
    findings
}

/// Equal for two rows about one substance. Only in a name does letter case not matter.
pub(super) fn identity(file: &TaskFile, material: &Material) -> String {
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

/// Equal for two rows with the same ids and conditions.
fn circumstances(columns: &[&str], material: &Material) -> String {
    let values = columns.iter().map(|id| material.value(id).unwrap_or_default());
    values.map(|value| format!("{}\n", without_trailing_zeros(value))).collect()
}

/// Whether a row contradicts nothing that the first says.
fn completes(row: &Material, first: &Material) -> bool {
    row.values.iter().all(|(id, value)| {
        id == "name" || first.value(id).is_none_or(|own| is_same_value(own, value))
    })
}

fn is_same_value(one: &str, other: &str) -> bool {
    without_trailing_zeros(one) == without_trailing_zeros(other)
}

/// `25` of `25.0`, in a column that is read as text.
fn without_trailing_zeros(value: &str) -> &str {
    let is_decimal =
        value.contains('.') && !value.contains(['e', 'E']) && value.parse::<f64>().is_ok();
    if is_decimal { value.trim_end_matches('0').trim_end_matches('.') } else { value }
}
