//! Materials, truths and questions that the user types in, kept with the session.

mod identify;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Engine;
use crate::chem::units::Unit;
use crate::chem::{Formula, Notation};
use crate::dataset::{AnswerKind, Dataset, Domain, Material, Split, Task};
use crate::error::{BadInput, bad_input};
use crate::store::{Document, Session};

const FREE_TOLERANCE: f64 = 0.05;

/// A new material, or what the user adds to a known one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Own {
    pub domain: String,
    pub name: String,
    pub values: BTreeMap<String, String>,
    /// Free questions.
    pub tasks: Vec<Task>,
}

impl Document for Own {
    const KIND: &'static str = "material";

    fn name(&self) -> String {
        self.name.clone()
    }
}

impl Own {
    fn new(domain: &str, name: &str) -> Self {
        Self { domain: domain.to_owned(), name: name.to_owned(), ..Self::default() }
    }

    /// A new material's name must be free in the dataset.
    pub fn check_new(&self, dataset: &Dataset) -> Result<(), BadInput> {
        let mut known = dataset.domains.iter().flat_map(|domain| &domain.materials);
        if known.any(|material| material.name.eq_ignore_ascii_case(&self.name)) {
            return Err(bad_input!(
                "there is already a material \"{}\"; give this one another name",
                self.name
            ));
        }
        Ok(())
    }

    /// An addition, as yet empty, to a material of the dataset.
    pub fn about(domain: &str, material: &Material) -> Result<Self, BadInput> {
        if material.split != Split::Dev {
            return Err(bad_input!(
                "{} is in the {} split, which stays as it is",
                material.name,
                material.split
            ));
        }
        Ok(Self::new(domain, &material.name))
    }

    /// Takes a typed truth, in any unit that converts to the task's.
    pub fn set_truth(&mut self, task: &Task, typed: &str) -> Result<(), BadInput> {
        let truth =
            task.clean_truth(typed).map_err(|cause| bad_input!("{}: {cause}", task.name))?;
        let truth = truth.ok_or_else(|| bad_input!("give the {}", task.name))?;
        if let Some(why) = truth.parse().ok().and_then(|value| task.impossibility(value)) {
            return Err(bad_input!("{}: {why}", task.name));
        }
        self.values.insert(task.id.clone(), truth);
        Ok(())
    }

    /// Adds a free question and gives its task's id. The answer, if any, decides how it is graded.
    pub fn add_question(
        &mut self,
        dataset: &Dataset,
        question: &str,
        answer: &str,
    ) -> Result<String, BadInput> {
        if question.is_empty() {
            return Err(bad_input!("the question is empty"));
        }

        let mut ids = (1..).map(|n| format!("question_{n}"));
        let id = ids.find(|id| dataset.task(id).is_err()).unwrap_or_default();

        let task = Task {
            id: id.clone(),
            name: Task::FREE.into(),
            question: question.to_owned(),
            ..task_answered_by(answer)
        };

        if !answer.is_empty() {
            self.set_truth(&task, answer)?;
        }
        self.tasks.push(task);
        Ok(id)
    }

    fn join(self, domain: &mut Domain) {
        domain.tasks.extend(self.tasks.into_iter().map(Arc::new));
        match domain.materials.iter_mut().find(|material| material.name == self.name) {
            Some(known) => Arc::make_mut(known).values.extend(self.values),
            None => domain.materials.push(Arc::new(Material {
                name: self.name,
                split: Split::Dev,
                values: self.values,
            })),
        }
    }
}

/// A task with the kind of answer and the unit that a typed answer has.
fn task_answered_by(answer: &str) -> Task {
    let (number, unit) = answer.split_once(' ').unwrap_or((answer, ""));
    let is_number = number.parse().is_ok_and(f64::is_finite)
        && (unit.is_empty() || Unit::parse(unit).is_some());
    let is_formula = || {
        answer.contains(|c: char| c.is_ascii_digit())
            && Notation::of(answer) == Notation::Formula
            && Formula::parse(answer).is_ok()
    };

    let kind = if is_number {
        AnswerKind::Number { tolerance: FREE_TOLERANCE, relative: true }
    } else if ["yes", "no"].contains(&answer.to_lowercase().as_str()) {
        AnswerKind::Class { classes: vec!["Yes".into(), "No".into()], synonyms: BTreeMap::new() }
    } else if is_formula() {
        AnswerKind::Formula
    } else {
        AnswerKind::Text
    };
    let unit = (is_number && !unit.is_empty()).then(|| unit.to_owned());
    Task { answer: kind, unit, ..Task::default() }
}

impl Engine {
    /// The dataset with the session's own materials, truths and questions.
    pub(super) fn with_own(
        &self,
        dataset: &Arc<Dataset>,
        session: &Session,
    ) -> Result<Arc<Dataset>> {
        let mut merged = dataset.clone();
        for own in self.store.documents::<Own>(session)? {
            let domains = &mut Arc::make_mut(&mut merged).domains;
            let is_new_material =
                ["smiles", "formula", "name"].iter().any(|column| own.values.contains_key(*column));
            if is_new_material && domains.iter().all(|domain| domain.id != own.domain) {
                let built_in = Dataset::built_in().domain(&own.domain);
                domains.extend(built_in.map(Domain::emptied));
            }

            let knows = |domain: &Domain| {
                is_new_material || domain.materials.iter().any(|m| m.name == own.name)
            };
            if let Some(domain) =
                domains.iter_mut().find(|domain| domain.id == own.domain && knows(domain))
            {
                own.join(domain);
            }
        }
        Ok(merged)
    }

    /// What the session has of its own, oldest first.
    pub fn own_materials(&self, session: &Session) -> Result<Vec<Own>> {
        self.store.documents(session)
    }

    /// Adds truths and questions to what the session keeps about a material.
    pub fn amend(&self, session: &Session, own: Own) -> Result<()> {
        let kept = self.own_materials(session)?.into_iter().find(|kept| kept.name == own.name);
        let mut whole = kept.unwrap_or_else(|| Own::new(&own.domain, &own.name));
        whole.values.extend(own.values);
        whole.tasks.extend(own.tasks);
        self.store.save_document(session, &whole)
    }

    /// Forgets an own material, or what was added to a known one.
    pub fn forget(&self, session: &Session, name: &str) -> Result<()> {
        let all = self.own_materials(session)?;
        let kept = all.iter().find(|kept| kept.name.eq_ignore_ascii_case(name));
        let kept =
            kept.ok_or_else(|| bad_input!("the session has nothing of its own about \"{name}\""))?;
        self.store.delete_document::<Own>(session, &kept.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(text: &str) -> Result<Own, String> {
        Own::identify(text, "", "", "").map_err(|error| error.0)
    }

    #[test]
    fn what_is_typed_finds_its_domain_or_a_fitting_error() {
        let domains = ["CCO", "C6H12O6", "CaCO3", "BN1.0", "EC 2.7.1.1"]
            .map(|text| add(text).unwrap().domain);
        assert_eq!(domains, ["molecule", "molecule", "crystal", "crystal", "enzyme"]);
        assert_eq!(add("C6H12O6").unwrap().values["molecular_weight"], "180.16");
        assert!(add("BN").unwrap().remark().unwrap().contains("SMILES of BH4N"));
        for (text, cause) in
            [("EC 9.1.1.1", "four parts"), ("2.7.1", "four parts"), ("glucose", "not looked up")]
        {
            assert!(add(text).unwrap_err().contains(cause), "{text}");
        }
    }

    #[test]
    fn an_impossible_truth_is_refused() {
        for (task, typed) in [("space_group", "999"), ("density", "-1"), ("hbond_donors", "2.5")] {
            let (_, task) = Dataset::built_in().task(task).unwrap();
            assert!(Own::default().set_truth(task, typed).is_err(), "{}", task.id);
        }
    }
}
