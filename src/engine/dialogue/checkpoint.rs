//! A checkpoint: the truth that a turn's reply is graded against.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::chem::{Formula, Molecule};
use crate::dataset::{AnswerKind, ListItems, Rubric, Task};
use crate::grade::{Grade, grade};

/// What a reply must say.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Checkpoint {
    /// The property as it stands in a sentence. Dialogues are compared by it.
    pub name: String,
    pub kind: Kind,
    /// A list's items are joined by `/`.
    #[serde(deserialize_with = "truth")]
    pub truth: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tolerance: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    relative: Option<bool>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    classes: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    synonyms: BTreeMap<String, Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    items: Option<ListItems>,
}

/// Which grader reads the reply.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Formula,
    Number,
    Smiles,
    Class,
    List,
}

fn truth<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let one = |value: &Value| match value {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    };
    let truth = match Value::deserialize(input)? {
        Value::Array(items) => {
            items.iter().map(one).collect::<Option<Vec<_>>>().map(|items| items.join("/"))
        }
        value => one(&value),
    };
    truth.ok_or_else(|| serde::de::Error::custom("a truth is a text, a number or a list of texts"))
}

impl Checkpoint {
    pub fn grade(&self, reply: &str, cut_off: bool) -> Grade {
        let truth = Some(self.truth.clone());
        let rubric =
            Rubric { task: Arc::new(self.task()), truth, counterpart: None, options: None };
        grade(&rubric, reply, cut_off)
    }

    /// The truth with its unit, or a list with commas.
    pub fn stated(&self) -> String {
        self.task().stated(&self.truth)
    }

    pub(super) fn with_truth(&self, truth: &str) -> Result<Self, String> {
        let edited = Self { truth: truth.trim().to_owned(), ..self.clone() };
        edited.check_truth().map(|()| edited)
    }

    fn task(&self) -> Task {
        let answer = match self.kind {
            Kind::Formula => AnswerKind::Formula,
            Kind::Smiles => AnswerKind::Smiles { ignore: Vec::new() },
            Kind::Number => AnswerKind::Number {
                tolerance: self.tolerance.unwrap_or(0.0),
                relative: self.relative.unwrap_or(false),
            },
            Kind::Class => {
                AnswerKind::Class { classes: self.classes.clone(), synonyms: self.synonyms.clone() }
            }
            Kind::List => AnswerKind::List {
                items: self.items.unwrap_or_default(),
                counterpart: None,
                synonyms: Default::default(),
            },
        };

        Task {
            id: self.name.replace([' ', '-'], "_"),
            name: self.name.clone(),
            question: String::new(),
            answer,
            unit: self.unit.clone(),
            ..Task::default()
        }
    }

    pub(super) fn check<'a>(
        &self,
        mut earlier: impl Iterator<Item = &'a Self>,
    ) -> Result<(), String> {
        let name = &self.name;
        if name.trim().is_empty() {
            return Err("the checkpoint needs a name, such as \"density\"".into());
        }
        if earlier.any(|other| other.name == *name) {
            return Err(format!("an earlier checkpoint is also called \"{name}\"; rename one"));
        }

        let fields = [
            ("unit", self.unit.is_some(), Kind::Number),
            ("tolerance", self.tolerance.is_some(), Kind::Number),
            ("relative", self.relative.is_some(), Kind::Number),
            ("classes", !self.classes.is_empty(), Kind::Class),
            ("synonyms", !self.synonyms.is_empty(), Kind::Class),
            ("items", self.items.is_some(), Kind::List),
        ];
        match fields.iter().find(|(_, is_set, kind)| *is_set && *kind != self.kind) {
            Some((field, ..)) => Err(format!("this kind of checkpoint has no {field}; remove it")),
            None => self.check_truth(),
        }
    }

    fn check_truth(&self) -> Result<(), String> {
        let truth = &self.truth;
        let unreadable = |noun, error| format!("the truth \"{truth}\" is no {noun}: {error}");
        match self.kind {
            Kind::Formula => Formula::parse(truth).map(drop).map_err(|e| unreadable("formula", e)),
            Kind::Smiles => Molecule::parse(truth).map(drop).map_err(|e| unreadable("SMILES", e)),
            Kind::Number if !truth.parse().is_ok_and(f64::is_finite) => Err(format!(
                "the truth \"{truth}\" is no number; write it like 5.05, with its unit in unit"
            )),
            Kind::Number if self.tolerance.is_some_and(|t| !(t.is_finite() && t >= 0.0)) => {
                Err("the tolerance must be 0 or more".into())
            }
            Kind::Class => self.check_classes(),
            Kind::List if !truth.contains(char::is_alphanumeric) => {
                Err("the truth lists nothing; write it like [\"zinc\", \"FAD\"]".into())
            }
            Kind::Number | Kind::List => Ok(()),
        }
    }

    fn check_classes(&self) -> Result<(), String> {
        if self.classes.len() < 2 || self.classes.iter().any(|class| class.trim().is_empty()) {
            return Err("give two or more classes, as in classes = [\"Yes\", \"No\"]".into());
        }
        let mut named = self.synonyms.keys().chain([&self.truth]);
        match named.find(|name| !self.classes.contains(name)) {
            Some(name) => Err(format!("\"{name}\" is not a class: {}", self.classes.join(", "))),
            None => Ok(()),
        }
    }
}
