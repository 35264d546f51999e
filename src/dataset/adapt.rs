//! A built-in domain, fitted to a user's table that has no task file.

use std::sync::Arc;

use super::header::Matcher;
use super::profile::{ColumnKind, Profile, Sample};
use super::replicates::Rule;
use super::table::Table;
use super::task_file::{Column, TaskFile};
use super::{Task, paper};

/// The built-in tasks whose answer no temperature, solvent or pH changes.
const UNCONDITIONAL: [&str; 9] = [
    "molecular_formula",
    "molecular_weight",
    "hbond_acceptors",
    "hbond_donors",
    "drugability",
    "melting_point",
    "category",
    "amino_acids",
    "active_site",
];

impl TaskFile {
    /// This built-in domain with what the tables add to it: units, relations, ids and conditions.
    pub fn adapted_to(&self, tables: &[&Table]) -> Self {
        let mut file = Self { is_inferred: true, replicates: Rule::Median, ..self.clone() };
        let units =
            self.tasks.iter().filter_map(|task| Some((task.id.clone(), task.unit.clone()?)));
        file.assumed_units = units.collect();

        // The benchmark's own files are from the sources that its questions name.
        let is_papers =
            |table: &&Table| paper::FILES.iter().any(|(name, _)| table.place.file.ends_with(name));
        for task in file.tasks.iter_mut().map(Arc::make_mut) {
            if !tables.iter().all(is_papers) {
                task.drop_claim(", as computed by DFT");
            }
            if tables.iter().any(|table| table.has_cells_as_written) {
                task.drop_claim("conventional ");
            }
        }

        for table in tables {
            file.adopt_columns(table);
        }
        file
    }

    fn adopt_columns(&mut self, table: &Table) {
        let fields = self.fields();
        let header = Matcher::new(&fields).header(table);
        if header.matches.len() == table.rows[header.row].filled().count() {
            return;
        }
        let id_at = |index: usize| {
            let found = header.matches.iter().find(|found| found.index == index)?;
            Some(fields[found.field].id.to_owned())
        };
        let profile = Profile::below(table, header.row);
        let ids: Vec<Option<String>> = (0..profile.columns.len()).map(id_at).collect();

        let is_identity = |id: &String| self.identity.iter().any(|column| column.id == *id);
        let identity: Vec<usize> =
            (0..ids.len()).filter(|&index| ids[index].as_ref().is_some_and(is_identity)).collect();
        let is_vague = identity.iter().all(|&index| ids[index].as_deref() == Some("organism"))
            || profile.repeats(table, &identity);

        for sample in profile.columns.iter().filter(|sample| ids[sample.index].is_none()) {
            let owner = sample.owner.and_then(|owner| ids[owner].clone());
            match (sample.kind, owner) {
                (ColumnKind::Unit, Some(id)) => self.adopt(sample).unit_of.push(id),
                (ColumnKind::Relation, Some(id)) => self.adopt(sample).relation_of.push(id),
                (ColumnKind::Type, Some(id)) if profile.varies(table, sample.index) => {
                    self.adopt_condition(sample, |task| task.id == id);
                }
                (ColumnKind::Condition, _)
                    if profile.varies(table, sample.index) || is_non_ambient(sample) =>
                {
                    let separates = is_vague
                        && !profile.repeats(table, &[&identity[..], &[sample.index]].concat());
                    self.adopt_condition(sample, |task| {
                        separates || !UNCONDITIONAL.contains(&&*task.id)
                    });
                }
                _ if is_vague => self.adopt_identifier(sample, &ids),
                _ => {}
            }
        }
    }

    /// The column that reads a header, added unless another table has the same header.
    fn adopt(&mut self, sample: &Sample) -> &mut Column {
        let known = self.columns.iter().position(|one| one.header.as_ref() == Some(&sample.header));
        let index = known.unwrap_or(self.columns.len());
        if known.is_none() {
            self.columns.push(self.new_column(sample));
        }
        &mut self.columns[index]
    }

    fn adopt_condition(&mut self, sample: &Sample, applies: impl Fn(&Task) -> bool) {
        let id = self.adopt(sample).id.clone();
        for task in &mut self.tasks {
            if applies(task) && !task.givens.contains(&id) {
                let task = Arc::make_mut(task);
                task.givens.push(id.clone());
                task.drop_claims_about(sample);
            }
        }
    }

    /// Takes a column that tells rows apart where the known identity does not.
    fn adopt_identifier(&mut self, sample: &Sample, matched: &[Option<String>]) {
        let id = sample.kind.column().map(|(id, _)| id);
        let is_free = |column: &&mut Column| {
            Some(&*column.id) == id && !matched.iter().flatten().any(|own| *own == column.id)
        };
        if let Some(column) = self.identity.iter_mut().find(is_free) {
            column.aliases.push(sample.header.clone());
        } else if matches!(sample.kind, ColumnKind::Id | ColumnKind::MpId | ColumnKind::UniprotId) {
            self.adopt(sample).names_material = true;
        }
    }
}

/// Whether a column starts with a temperature other than room temperature, in °C or in K.
fn is_non_ambient(sample: &Sample) -> bool {
    let is_ambient =
        |value: f64| (18.0..=27.0).contains(&value) || (291.0..=300.0).contains(&value);
    let first = sample.texts.first().and_then(|text| text.parse().ok());
    is_temperature(sample) && first.is_some_and(|value| !is_ambient(value))
}

fn is_temperature(sample: &Sample) -> bool {
    sample.label.has(&["t", "temp", "temperature"])
}

impl Task {
    pub(super) fn drop_claim(&mut self, claim: &str) {
        self.question = self.question.replace(claim, "");
    }

    /// Takes out of a built-in question what a condition column now states.
    pub(super) fn drop_claims_about(&mut self, condition: &Sample) {
        if is_temperature(condition) {
            self.drop_claim(" at room temperature");
        }
        if condition.label.has(&["solvent", "medium"]) && self.id == "solubility" {
            self.drop_claim(" in water");
            self.name = "solubility".into();
        }
    }
}
