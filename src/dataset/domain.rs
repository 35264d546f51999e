//! A domain: a kind of material, its columns and tasks, and the questions made from them.

use std::path::PathBuf;
use std::sync::Arc;

use super::assumed::Assumption;
use super::finding::Place;
use super::normalise::same_letters;
use super::task_file::{Column, TaskFile};
use super::wording::{self, with_unit};
use super::{AnswerKind, Material, Options, Question, Rubric, Task, Trait};
use crate::seed;

/// A kind of material with its tasks and its rows.
#[derive(Debug, Clone)]
pub struct Domain {
    pub id: String,
    /// Ids of the columns that identify a material, in the order that questions state them.
    pub identity: Vec<String>,
    pub tasks: Vec<Arc<Task>>,
    pub materials: Vec<Arc<Material>>,
    /// The `prompts` folder beside a user's task file.
    pub prompts: Option<PathBuf>,
    pub traits: Vec<Trait>,
    /// The columns that are no task, identity first.
    pub(super) columns: Vec<Column>,
    /// Where each of the materials was read.
    pub(super) places: Vec<Place>,
    pub(super) assumptions: Vec<Assumption>,
    /// Its definition, by which further tables are read.
    pub(super) file: Arc<TaskFile>,
}

impl Domain {
    /// The domain that a task file defines, as yet without materials.
    pub(super) fn new(file: &TaskFile) -> Self {
        Self {
            id: file.domain.clone(),
            identity: file.identity.iter().map(|column| column.id.clone()).collect(),
            tasks: file.tasks.clone(),
            materials: Vec::new(),
            places: Vec::new(),
            prompts: None,
            traits: file.traits.clone(),
            columns: file.identity.iter().chain(file.value_columns()).cloned().collect(),
            assumptions: Vec::new(),
            file: Arc::new(file.clone()),
        }
    }

    /// The same tasks and columns, without materials.
    pub fn emptied(&self) -> Self {
        Self { materials: Vec::new(), places: Vec::new(), ..self.clone() }
    }

    pub fn task(&self, id: &str) -> Option<&Arc<Task>> {
        self.tasks.iter().find(|task| task.id == id)
    }

    /// What questions call a column: `SMILES`, `molecular weight`. An unknown id is its own label.
    pub fn label<'a>(&'a self, column_id: &'a str) -> &'a str {
        let name = self.column(column_id).map(|column| &column.name);
        name.or(self.task(column_id).map(|task| &task.name)).map_or(column_id, String::as_str)
    }

    /// A column's value as it stands in a sentence: with its unit, a list joined by commas.
    pub fn stated(&self, column_id: &str, value: &str) -> String {
        match self.task(column_id) {
            Some(task) => task.stated(value),
            None => with_unit(value, self.unit(column_id)),
        }
    }

    /// The value that a question may state for a column. A bound is none.
    pub(super) fn given<'m>(&self, material: &'m Material, column_id: &str) -> Option<&'m str> {
        let is_numerical = self.task(column_id).is_some_and(|task| task.is_numerical());
        material.value(column_id).filter(|value| !(is_numerical && value.starts_with(['<', '>'])))
    }

    pub fn unit(&self, column_id: &str) -> Option<&str> {
        let unit = self.column(column_id).map(|column| &column.unit);
        unit.or(self.task(column_id).map(|task| &task.unit))?.as_deref()
    }

    /// The id of every column that a material can have: identity, further columns, then tasks.
    pub fn column_ids(&self) -> impl Iterator<Item = &str> {
        let tasks = self.tasks.iter().map(|task| task.id.as_str());
        self.columns.iter().map(|column| column.id.as_str()).chain(tasks)
    }

    /// The ids of the columns whose value names a material.
    pub fn id_columns(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().filter(|column| column.names_material).map(|column| column.id.as_str())
    }

    fn column(&self, id: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.id == id)
    }

    /// The question about a material, which need not be one of `materials` or have the truth.
    /// The seed places the truth among the options.
    pub fn question(&self, material: &Arc<Material>, task: &Arc<Task>, seed: u64) -> Question {
        let rubric = self.rubric(material, task, seed);
        let is_stated = |id: &&String| **id != task.id && self.given(material, id).is_some();
        let group = |known: &Trait| Some((known.id.clone(), known.group(material)?));
        Question {
            id: self.question_id(material, &task.id),
            domain: self.id.clone(),
            material: Arc::clone(material),
            text: wording::text(self, material, task, rubric.options),
            inputs: self.identity.iter().chain(&task.givens).filter(is_stated).cloned().collect(),
            traits: self.traits.iter().filter_map(group).collect(),
            analogues: Vec::new(),
            neighbours: None,
            rubric,
        }
    }

    /// A material's identity and givens in few words. A database's number tells a model nothing,
    /// so it is stated only where nothing else is.
    pub fn briefly(&self, material: &Material, task: &Task) -> String {
        let mut identity = self.identity.clone();
        identity.retain(|id| *id != task.id && material.value(id).is_some());
        let is_number = |id: &String| id.ends_with("_id") || id == "cas";
        if !identity.iter().all(is_number) {
            identity.retain(|id| !is_number(id));
        }
        wording::subject(self, material, task, &identity).join("\n")
    }

    pub fn question_id(&self, material: &Material, task_id: &str) -> String {
        format!("{}/{}/{task_id}", self.id, material.name)
    }

    pub(super) fn rubric(&self, material: &Material, task: &Arc<Task>, seed: u64) -> Rubric {
        let truth = material.truth(task);
        let options = match truth.and_then(|truth| truth.parse().ok()) {
            _ if task.is_value_form() => None,
            Some(truth) => {
                let draw = seed::number(seed, &["options", &material.name, &task.id]);
                Options::around(&task.answer, truth, draw)
            }
            None => Options::fixed(&task.answer),
        };
        let counterpart = match &task.answer {
            AnswerKind::List { counterpart: Some(other), .. } => material.value(other),
            _ => None,
        };
        Rubric {
            task: Arc::clone(task),
            truth: truth.map(str::to_owned),
            counterpart: counterpart.map(str::to_owned),
            options,
        }
    }

    /// The materials that go by a name, id or formula, in any letter case; exact names first.
    pub fn named(&self, name: &str) -> Vec<&Arc<Material>> {
        self.matches(name).into_iter().map(|(_, material)| material).collect()
    }

    /// The materials that go by a name, the closest first.
    pub(super) fn matches(&self, name: &str) -> Vec<(Closeness, &Arc<Material>)> {
        let name = name.trim();
        let mut columns: Vec<&str> = self.id_columns().collect();
        columns.extend(self.identity.iter().map(String::as_str).filter(|id| *id != "organism"));
        columns.extend(["name", "formula", "molecular_formula"]);

        let closeness = |material: &Material| {
            let values = || columns.iter().filter_map(|id| Some((*id, material.value(id)?)));
            // In a SMILES, letter case changes the structure.
            let alike = |(id, value)| id != "smiles" && same_letters(value, name);
            if material.name == name {
                Some(Closeness::Name)
            } else if values().any(|(_, value)| value == name) {
                Some(Closeness::Value)
            } else if material.value("smiles") != Some(&material.name)
                && same_letters(&material.name, name)
            {
                Some(Closeness::NameInOtherCase)
            } else {
                values().any(alike).then_some(Closeness::ValueInOtherCase)
            }
        };

        let mut found: Vec<_> =
            self.materials.iter().filter_map(|one| Some((closeness(one)?, one))).collect();
        found.sort_by_key(|(closeness, _)| *closeness);
        found
    }
}

/// How a text names a material, the closest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Closeness {
    Name,
    Value,
    NameInOtherCase,
    ValueInOtherCase,
}
