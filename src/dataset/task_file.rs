//! The task file, which defines a domain.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::field::Field;
use super::finding::Place;
use super::hold_out::HoldOut;
use super::label::slug;
use super::number::Mark;
use super::replicates::Rule;
use super::table::{decode, read_up_to};
use super::{AnswerKind, Task, Trait};
use crate::error::BadInput;

/// The id of the column that holds each material's split.
pub(super) const SPLIT: &str = "split";

/// A column's id is also a variable of prompts, so it cannot be one that they already have.
pub(super) const RESERVED: [&str; 11] = [
    SPLIT, "question", "material", "domain", "task", "task_id", "unit", "facts", "answer", "truth",
    "letter",
];

const MAX_SIZE: u64 = 1 << 20;

/// A domain's definition, as written in TOML.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TaskFile {
    pub domain: String,
    /// Relative to the task file. Without it, the table that has the task file's own name.
    pub table: Option<String>,
    /// The sheet of a workbook. Without it, every sheet that fits.
    pub sheet: Option<String>,
    /// Settles numbers such as `1,234` where the table's others do not.
    #[serde(skip_serializing)]
    pub decimal: Option<Mark>,
    /// The header of the split column if that is not `split`, or empty for none.
    pub split: Option<String>,
    pub hold_out: Option<HoldOut>,
    #[serde(default, skip_serializing_if = "Rule::is_default")]
    pub replicates: Rule,
    /// The id of the column that a material without a name or a formula is called by.
    pub named_by: Option<String>,
    /// Whether columns that it does not mention go without a warning.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skip_other_columns: bool,
    /// The units that nobody has confirmed, by task id. An entry lapses when the unit changes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub assumed_units: BTreeMap<String, String>,
    /// Whether it was fitted to a table, and no user wrote or saw it.
    #[serde(skip)]
    pub is_inferred: bool,
    pub identity: Vec<Column>,
    #[serde(default)]
    pub columns: Vec<Column>,
    #[serde(default)]
    pub traits: Vec<Trait>,
    pub tasks: Vec<Arc<Task>>,
}

/// A column that is no task: identity, a given, a trait or an id.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Column {
    pub id: String,
    pub name: String,
    pub unit: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// Whether a user may name a material by this column's value.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub names_material: bool,
    /// The header of its column, where that is none of its names or may be taken for another's.
    pub header: Option<String>,
    /// Ids of the columns whose unit it gives, row by row.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unit_of: Vec<String>,
    /// Ids of the tasks whose truths it marks as exact or as bounds, row by row.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub relation_of: Vec<String>,
}

impl Column {
    /// Whether it only says how to read other columns.
    pub fn is_qualifier(&self) -> bool {
        !self.unit_of.is_empty() || !self.relation_of.is_empty()
    }
}

impl TaskFile {
    pub fn read(path: &Path) -> Result<Self, BadInput> {
        Self::parse(&Self::text(path)?).map_err(|cause| Place::file(path.display()).refuse(cause))
    }

    /// Whether a TOML file means to be a task file, even a faulty one.
    pub fn is_at(path: &Path) -> bool {
        let is_marker = |line: &str| {
            let line: String = line.split_whitespace().collect();
            line.starts_with("[[tasks]]")
                || line.starts_with("[[identity]]")
                || line.starts_with("domain=")
        };
        Self::text(path).is_ok_and(|text| text.lines().any(is_marker))
    }

    pub fn text(path: &Path) -> Result<String, BadInput> {
        let bytes = read_up_to(path, MAX_SIZE)?;
        let (text, _) = decode(&bytes);
        Ok(text.nfc().map(|c| if c == '\u{a0}' { ' ' } else { c }).collect())
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let file: Self =
            toml::from_str(text).map_err(|error| error.to_string().trim().to_owned())?;
        file.validate()?;
        Ok(file)
    }

    /// Every column that a table can have: identity first, then further columns, tasks and the split.
    pub fn fields(&self) -> Vec<Field<'_>> {
        static NUMBER: AnswerKind = AnswerKind::Number { tolerance: 0.0, relative: false };
        let columns = self.identity.iter().chain(&self.columns).map(|column| {
            let Column { id, name, unit, aliases, .. } = column;
            let kind = match id.as_str() {
                "formula" | "molecular_formula" => &AnswerKind::Formula,
                _ if unit.is_some() || id == "z" => &NUMBER,
                _ if self.traits.iter().any(|one| one.bins(id)) => &NUMBER,
                _ => &AnswerKind::Text,
            };
            let names = [id, name].into_iter().chain(aliases).map(String::as_str).collect();
            Field { id, names, header: column.header.as_deref(), unit: unit.as_deref(), kind }
        });
        let mut fields: Vec<Field> = columns.collect();
        fields.extend(self.tasks.iter().map(|task| task.field()));

        let header = self.split.as_deref();
        if header != Some("") {
            let kind = &AnswerKind::Text;
            fields.push(Field { id: SPLIT, names: vec![SPLIT], header, unit: None, kind });
        }
        fields
    }

    pub fn task(&self, id: &str) -> Option<&Task> {
        self.tasks.iter().find(|task| task.id == id).map(|task| &**task)
    }

    /// The further columns whose values a material keeps.
    pub fn value_columns(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(|column| !column.is_qualifier())
    }

    /// The ids and conditions. Rows that differ in one are separate materials.
    pub fn separating(&self) -> impl Iterator<Item = &Column> {
        let is_given = |id: &String| self.tasks.iter().any(|task| task.givens.contains(id));
        self.columns.iter().filter(move |column| column.names_material || is_given(&column.id))
    }

    /// An id that no column or task has yet, made from a name.
    pub fn new_id(&self, name: &str) -> String {
        let columns = || self.identity.iter().chain(&self.columns);
        let is_free = |id: &String| {
            !RESERVED.contains(&id.as_str())
                && self.task(id).is_none()
                && columns().all(|column| column.id != *id)
        };
        let first = slug(name, "column");
        let numbered = (2..).map(|n| format!("{first}_{n}"));
        std::iter::once(first.clone()).chain(numbered).find(is_free).unwrap_or_default()
    }
}
