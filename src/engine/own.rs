//! Materials, truths and questions that the user types in, kept with the session.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Engine;
use crate::chem::units::Unit;
use crate::chem::{self, Cell, Formula, Notation};
use crate::dataset::{AnswerKind, Dataset, Domain, Material, Split, Task};
use crate::error::{BadInput, bad_input};
use crate::store::{Document, Session};
use crate::text::fit;

/// For each domain, the computed facts that become truths, and their tasks.
const COMPUTED: [(&str, &str, &str); 6] = [
    ("molecule", "formula", "molecular_formula"),
    ("molecule", "molecular_weight", "molecular_weight"),
    ("molecule", "hbond_donors", "hbond_donors"),
    ("molecule", "hbond_acceptors", "hbond_acceptors"),
    ("enzyme", "ec_class", "category"),
    ("crystal", "density", "crystal_density"),
];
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
    /// Reads a SMILES, a formula, or an enzyme's EC number with or without its name, and computes
    /// the truths that follow from it. All but the text may be empty.
    pub fn identify(text: &str, name: &str, cell: &str, z: &str) -> Result<Self, BadInput> {
        let text = text.trim();
        let mut values = BTreeMap::new();
        let mut set =
            |column: &str, value: &str| drop(values.insert(column.to_owned(), value.to_owned()));
        let words = || {
            text.split([' ', '(', ')'])
                .filter(|word| !word.is_empty() && !word.eq_ignore_ascii_case("EC"))
        };
        let ec =
            words().find(|word| word.matches('.').count() == 3 && chem::ec_class(word).is_some());
        let (domain, plain_name) = match ec {
            Some(ec) => {
                set("ec", ec);
                let name = words().filter(|word| *word != ec).collect::<Vec<_>>().join(" ");
                ("enzyme", if name.is_empty() { format!("EC {ec}") } else { name })
            }
            None if text.is_empty() => {
                return Err(bad_input!("give a SMILES, a formula or an EC number"));
            }
            None if text.len() > 5 && text.ends_with("ase") => ("enzyme", text.to_owned()),
            None if text.starts_with("EC ")
                || text.split('.').filter(|part| part.parse::<u32>().is_ok()).count() > 2 =>
            {
                return Err(bad_input!(
                    "an EC number has four parts, the first from 1 to 7, as in 2.7.1.1"
                ));
            }
            None if is_word(text) => {
                return Err(bad_input!(
                    "names are not looked up; give the SMILES or formula of {text}"
                ));
            }
            None => {
                let notation = if cell.is_empty() { Notation::of(text) } else { Notation::Formula };
                notation.check(text).map_err(|error| BadInput(error.pointed(text, notation)))?;
                let is_smiles = notation == Notation::Smiles;
                set(if is_smiles { "smiles" } else { "formula" }, text);
                let domain = if is_smiles {
                    "molecule"
                } else if cell.is_empty() && is_organic(text) {
                    set("name", text);
                    "molecule"
                } else {
                    "crystal"
                };
                (domain, text.to_owned())
            }
        };
        if !name.is_empty() || domain == "enzyme" {
            set("name", if name.is_empty() { &plain_name } else { name });
        }
        if !cell.is_empty() {
            let cell: Cell = cell.parse().map_err(|cause| bad_input!("the cell: {cause}"))?;
            let numbers = cell.lengths.into_iter().chain(cell.angles);
            Cell::COLUMNS
                .into_iter()
                .zip(numbers)
                .for_each(|(column, number)| set(column, &number.to_string()));
        }
        if !z.is_empty() {
            z.parse::<std::num::NonZeroU32>()
                .map_err(|_| bad_input!("Z is a whole number from 1, not \"{z}\""))?;
            set("z", z);
        }
        let facts = chem::facts(&values);
        let computed = COMPUTED.iter().filter(|(known, ..)| *known == domain);
        values.extend(
            computed.filter_map(|(_, fact, task)| {
                Some(((*task).to_owned(), facts.get(*fact)?.clone()))
            }),
        );
        if domain == "molecule" {
            values.remove("formula");
        }
        let name = fit(if name.is_empty() { &plain_name } else { name }, 400);
        Ok(Self { domain: domain.to_owned(), name, values, tasks: Vec::new() })
    }

    /// How the text was taken, where a chemist could have meant something else.
    pub fn remark(&self) -> Option<String> {
        let smiles = self.values.get("smiles").filter(|smiles| Notation::is_ambiguous(smiles))?;
        let formula = self.values.get("molecular_formula")?;
        Some(format!(
            "{smiles} was read as the SMILES of {formula}; for a formula, give a cell or write a count, as in {smiles}1.0"
        ))
    }

    /// A new material's name must be free in the dataset.
    pub fn check_new(&self, dataset: &Dataset) -> Result<(), BadInput> {
        let mut known = dataset.domains.iter().flat_map(|domain| &domain.materials);
        match known.any(|material| material.name.eq_ignore_ascii_case(&self.name)) {
            true => Err(bad_input!(
                "there is already a material \"{}\"; give this one another name",
                self.name
            )),
            false => Ok(()),
        }
    }

    /// The tasks whose truths were computed.
    pub fn computed(&self) -> impl Iterator<Item = &str> {
        COMPUTED.iter().map(|(.., task)| *task).filter(|task| self.values.contains_key(*task))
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
        Ok(Self { domain: domain.to_owned(), name: material.name.clone(), ..Self::default() })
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
        let id = (1..)
            .map(|n| format!("question_{n}"))
            .find(|id| dataset.task(id).is_err())
            .unwrap_or_default();
        let (number, unit) = answer.split_once(' ').unwrap_or((answer, ""));
        let is_number = number.parse().is_ok_and(f64::is_finite)
            && (unit.is_empty() || Unit::parse(unit).is_some());
        let kind = if is_number {
            AnswerKind::Number { tolerance: FREE_TOLERANCE, relative: true }
        } else if ["yes", "no"].contains(&&*answer.to_lowercase()) {
            AnswerKind::Class {
                classes: vec!["Yes".into(), "No".into()],
                synonyms: BTreeMap::new(),
            }
        } else if answer.contains(|c: char| c.is_ascii_digit())
            && Notation::of(answer) == Notation::Formula
            && Formula::parse(answer).is_ok()
        {
            AnswerKind::Formula
        } else {
            AnswerKind::Text
        };
        let task = Task {
            id: id.clone(),
            name: Task::FREE.into(),
            question: question.to_owned(),
            answer: kind,
            unit: Some(unit.to_owned()).filter(|unit| is_number && !unit.is_empty()),
            ..Task::default()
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

/// Whether the text is a name such as `glucose`, and no structure.
fn is_word(text: &str) -> bool {
    let has_word = text
        .split(|c: char| !c.is_lowercase())
        .any(|letters| letters.len() > 3 && letters.contains(['a', 'e', 'i', 'u', 'y']));
    has_word && Notation::of(text).check(text).is_err()
}

fn is_organic(formula: &str) -> bool {
    const ORGANIC: [&str; 10] = ["C", "H", "N", "O", "S", "P", "F", "Cl", "Br", "I"];
    Formula::parse(formula).is_ok_and(|formula| {
        let counts = formula.counts();
        counts.contains_key("C")
            && counts.contains_key("H")
            && counts.keys().all(|element| ORGANIC.contains(element))
    })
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
        let kept =
            self.store.documents::<Own>(session)?.into_iter().find(|kept| kept.name == own.name);
        let mut whole = kept.unwrap_or_else(|| Own {
            values: BTreeMap::new(),
            tasks: Vec::new(),
            ..own.clone()
        });
        whole.values.extend(own.values);
        whole.tasks.extend(own.tasks);
        self.store.save_document(session, &whole)
    }

    /// Forgets an own material, or what was added to a known one.
    pub fn forget(&self, session: &Session, name: &str) -> Result<()> {
        let kept = self
            .store
            .documents::<Own>(session)?
            .into_iter()
            .find(|kept| kept.name.eq_ignore_ascii_case(name));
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
            assert!(
                Own::default().set_truth(Dataset::built_in().task(task).unwrap().1, typed).is_err(),
                "{task}"
            );
        }
    }
}
