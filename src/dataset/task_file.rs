//! The task file, which defines a domain.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::field::Field;
use super::finding::{Place, quoted};
use super::hold_out::{HoldOut, HoldOutBy};
use super::label::slug;
use super::number::Mark;
use super::replicates::Rule;
use super::table::{decode, read_up_to};
use super::{AnswerKind, Task, Trait};
use crate::error::BadInput;
use crate::text::did_you_mean;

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
        let is_telling = |line: &str| {
            let line: String = line.split_whitespace().collect();
            line.starts_with("[[tasks]]")
                || line.starts_with("[[identity]]")
                || line.starts_with("domain=")
        };
        Self::text(path).is_ok_and(|text| text.lines().any(is_telling))
    }

    pub fn text(path: &Path) -> Result<String, BadInput> {
        let bytes = read_up_to(path, MAX_SIZE)?;
        Ok(decode(&bytes).0.nfc().map(|c| if c == '\u{a0}' { ' ' } else { c }).collect())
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
        let header = self.split.as_deref();
        let split =
            Field { id: SPLIT, names: vec![SPLIT], header, unit: None, kind: &AnswerKind::Text };
        let split = (header != Some("")).then_some(split);
        columns.chain(self.tasks.iter().map(|task| task.field())).chain(split).collect()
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

    pub fn validate(&self) -> Result<(), String> {
        check_id("domain", &self.domain)?;
        if self.identity.is_empty() || self.tasks.is_empty() {
            return Err("a task file needs at least one [[identity]] and one [[tasks]].".into());
        }
        let columns = self.identity.iter().chain(&self.columns).map(|one| (&one.id, &one.name));
        let mut ids = Vec::new();
        for (id, name) in columns.chain(self.tasks.iter().map(|task| (&task.id, &task.name))) {
            check_id("column or task", id)?;
            if RESERVED.contains(&id.as_str()) {
                return Err(format!(
                    "the id \"{id}\" is reserved. Choose another, with it as an alias."
                ));
            }
            if ids.contains(&id.as_str()) {
                return Err(format!("two columns or tasks have the id \"{id}\"."));
            }
            if name.trim().is_empty() {
                return Err(format!("the name of \"{id}\" is empty."));
            }
            ids.push(id);
        }
        for task in &self.tasks {
            check_task(task, &ids).map_err(|cause| format!("task \"{}\": {cause}", task.id))?;
        }
        for column in &self.columns {
            let mut owners = column.unit_of.iter().chain(&column.relation_of);
            let checked = owners.try_for_each(|owner| check_column(owner, &ids));
            checked.map_err(|cause| format!("column \"{}\": {cause}", column.id))?;
        }
        self.named_by.iter().try_for_each(|id| check_column(id, &ids))?;
        if let Some(HoldOut { by, share, .. }) = self.hold_out {
            require(share > 0.0 && share < 1.0, "the share of a hold-out lies between 0 and 1.")?;
            let has_structures = by != HoldOutBy::Scaffold || ids.contains(&"smiles");
            require(
                has_structures,
                "a hold-out by scaffold needs a column with the id \"smiles\".",
            )?;
        }
        let mut trait_ids = HashSet::from(["task", "domain", "output", "paradigm", "complexity"]);
        for Trait { id, column, edges, .. } in &self.traits {
            check_id("trait", id)?;
            let is_new =
                require(trait_ids.insert(id), "reports already have a grouping of this id.");
            let checked = is_new.and(check_column(column, &ids)).and(check_edges(edges));
            checked.map_err(|cause| format!("trait \"{id}\": {cause}"))?;
        }
        Ok(())
    }
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

/// Ids become file names and template variables.
fn check_id(of: &str, id: &str) -> Result<(), String> {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
    if id.starts_with(|c: char| c.is_ascii_lowercase())
        && id.chars().all(is_plain)
        && id.len() <= 64
    {
        return Ok(());
    }
    Err(format!(
        "{} cannot be the id of a {of}. Use up to 64 of a-z, 0-9 and _, starting with a letter.",
        quoted(id)
    ))
}

fn check_column(id: &str, ids: &[&str]) -> Result<(), String> {
    if ids.contains(&id) {
        return Ok(());
    }
    let near = did_you_mean(id, ids.iter().copied());
    Err(format!("{} is the id of no column or task.{near}", quoted(id)))
}

fn check_edges(edges: &[f64]) -> Result<(), String> {
    let ascend = edges.is_sorted_by(|low, high| low < high) && edges.iter().all(|e| e.is_finite());
    require(ascend, "edges must be numbers in ascending order.")
}

fn check_task(task: &Task, ids: &[&str]) -> Result<(), String> {
    require(!task.question.trim().is_empty(), "its question is empty.")?;
    require(!task.givens.contains(&task.id), "it cannot be given its own answer.")?;
    task.givens.iter().try_for_each(|given| check_column(given, ids))?;
    let (min, max) = task.answer.range();
    require(min.iter().chain(&max).all(|end| end.is_finite()), "min and max must be finite.")?;
    require(min.zip(max).is_none_or(|(min, max)| min < max), "min must be below max.")?;
    let has_defaults = task.form.is_default() && !task.log;
    require(task.is_numerical() || has_defaults, "only a numerical task has a form or a scale.")?;
    match &task.answer {
        AnswerKind::Number { relative: true, .. } if task.log => {
            Err("on a log scale the tolerance is in log units. Remove `relative`.".into())
        }
        AnswerKind::Intervals { step, .. } => {
            require((1e-30..1e30).contains(step), "step must be above 0.")
        }
        AnswerKind::Values { step, .. } => {
            require((1e-6..1e30).contains(step), "step must be at least 0.000001.")
        }
        AnswerKind::Fixed { edges, .. } => check_edges(edges),
        AnswerKind::Number { tolerance, .. } => {
            require((0.0..f64::INFINITY).contains(tolerance), "tolerance must be 0 or more.")
        }
        AnswerKind::Class { classes, synonyms } => {
            let distinct: HashSet<_> =
                classes.iter().map(|one| one.trim().to_lowercase()).collect();
            let are_sound = distinct.len() == classes.len().max(2) && !distinct.contains("");
            require(are_sound, "it needs two or more classes, all different.")?;
            let stray = synonyms.keys().find(|class| !classes.contains(class));
            stray.map_or(Ok(()), |class| {
                Err(format!("{} has synonyms but is no class.", quoted(class)))
            })
        }
        AnswerKind::List { counterpart: Some(other), .. } => check_column(other, ids),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOUND: &str = r#"
        domain = "acid"
        identity = [{ id = "name", name = "Name" }]
        traits = [{ id = "strength", name = "Strength", column = "pka", edges = [3, 7] }]
        [[tasks]]
        id = "pka"
        name = "pKa"
        question = "What is its pKa?"
        givens = []
        answer = { kind = "intervals", step = 1 }
    "#;

    #[test]
    fn each_fault_is_named() {
        TaskFile::parse(SOUND).unwrap();
        let cases = [
            ("\"acid\"", "\"../acid\"", "cannot be the id of a domain"),
            ("id = \"pka\"", "id = \"pK/a\"", "cannot be the id of a column or task"),
            ("id = \"pka\"", "id = \"name\"", "two columns or tasks"),
            ("id = \"pka\"", "id = \"answer\"", "reserved"),
            ("givens = []", "givens = [\"nmae\"]", "Did you mean \"name\"?"),
            ("givens = []", "givens = [\"pka\"]", "its own answer"),
            ("givens", "given", "line 9"),
            ("step = 1", "step = 0", "above 0"),
            ("step = 1", "step = nan", "above 0"),
            ("step = 1", "step = 1, min = 2, max = 1", "below max"),
            ("\"intervals\", step = 1", "\"fixed\", edges = [1, 3, 2, 4]", "ascending"),
            ("\"intervals\", step = 1", "\"class\", classes = [\"a\", \"A\"]", "all different"),
            ("column = \"pka\"", "column = \"ph\"", "trait \"strength\""),
        ];
        for (sound, faulty, cause) in cases {
            let error = TaskFile::parse(&SOUND.replace(sound, faulty)).unwrap_err();
            assert!(error.contains(cause), "{faulty}: {error}");
        }
    }
}
