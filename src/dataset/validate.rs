//! The rules that a task file must follow, beyond being valid TOML.

use std::collections::HashSet;

use super::finding::quoted;
use super::hold_out::{HoldOut, HoldOutBy};
use super::task_file::{RESERVED, TaskFile};
use super::{AnswerKind, Task, Trait};
use crate::text::did_you_mean;

impl TaskFile {
    pub fn validate(&self) -> Result<(), String> {
        check_id("domain", &self.domain)?;
        if self.identity.is_empty() || self.tasks.is_empty() {
            return Err("a task file needs at least one [[identity]] and one [[tasks]].".into());
        }

        let ids = self.checked_ids()?;
        for task in &self.tasks {
            check_task(task, &ids).map_err(|cause| format!("task \"{}\": {cause}", task.id))?;
        }
        for column in &self.columns {
            for owner in column.unit_of.iter().chain(&column.relation_of) {
                check_column(owner, &ids)
                    .map_err(|cause| format!("column \"{}\": {cause}", column.id))?;
            }
        }

        if let Some(id) = &self.named_by {
            check_column(id, &ids)?;
        }
        if let Some(hold_out) = self.hold_out {
            check_hold_out(hold_out, &ids)?;
        }
        check_traits(&self.traits, &ids)
    }

    /// The ids of all columns and tasks, if each is allowed, is used once and has a name.
    fn checked_ids(&self) -> Result<Vec<&str>, String> {
        let columns = self.identity.iter().chain(&self.columns).map(|one| (&one.id, &one.name));
        let tasks = self.tasks.iter().map(|task| (&task.id, &task.name));

        let mut ids: Vec<&str> = Vec::new();
        for (id, name) in columns.chain(tasks) {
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
        Ok(ids)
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

fn check_hold_out(HoldOut { by, share, .. }: HoldOut, ids: &[&str]) -> Result<(), String> {
    require(share > 0.0 && share < 1.0, "the share of a hold-out lies between 0 and 1.")?;
    let has_structures = by != HoldOutBy::Scaffold || ids.contains(&"smiles");
    require(has_structures, "a hold-out by scaffold needs a column with the id \"smiles\".")
}

fn check_traits(traits: &[Trait], ids: &[&str]) -> Result<(), String> {
    let mut groupings = HashSet::from(["task", "domain", "output", "paradigm", "complexity"]);
    for Trait { id, column, edges, .. } in traits {
        check_id("trait", id)?;
        let in_trait = |cause: String| format!("trait \"{id}\": {cause}");
        let is_new = groupings.insert(id);
        require(is_new, "reports already have a grouping of this id.").map_err(in_trait)?;
        check_column(column, ids).map_err(in_trait)?;
        check_edges(edges).map_err(in_trait)?;
    }
    Ok(())
}

fn check_edges(edges: &[f64]) -> Result<(), String> {
    let ascend = edges.is_sorted_by(|low, high| low < high) && edges.iter().all(|e| e.is_finite());
    require(ascend, "edges must be numbers in ascending order.")
}

fn check_task(task: &Task, ids: &[&str]) -> Result<(), String> {
    require(!task.question.trim().is_empty(), "its question is empty.")?;
    require(!task.givens.contains(&task.id), "it cannot be given its own answer.")?;
    for given in &task.givens {
        check_column(given, ids)?;
    }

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
            let are_valid = distinct.len() == classes.len().max(2) && !distinct.contains("");
            require(are_valid, "it needs two or more classes, all different.")?;
            match synonyms.keys().find(|class| !classes.contains(class)) {
                Some(stray) => Err(format!("{} has synonyms but is no class.", quoted(stray))),
                None => Ok(()),
            }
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
