//! A question: one material and one task, complete in itself so that a run can keep a copy.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Letter, Material, Options, Task, wording};

/// One material and one task. Stored runs hold it in this shape.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// `domain/material/task`.
    pub id: String,
    pub domain: String,
    pub material: Arc<Material>,
    pub rubric: Rubric,
    /// What `{{ question }}` becomes: material, givens, options and the answer format.
    pub text: String,
    /// Ids of the columns that the text states: identity and known givens.
    pub inputs: Vec<String>,
    /// The material's group under each trait that is known for it, by trait id.
    pub traits: BTreeMap<String, TraitGroup>,
    /// For a prompt that shows analogues or offers `similar`: those, the nearest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub analogues: Vec<ShownAnalogue>,
    /// In batches and predictions. It is stored with the answer, since it depends on the pool.
    #[serde(skip)]
    pub neighbours: Option<Neighbours>,
}

/// What a material's nearest measured analogues say of it, with no model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Neighbours {
    /// Written as a truth.
    pub answer: String,
    /// The name of the nearest.
    pub nearest: String,
    pub similarity: f64,
    /// Nothing measured is much like the material.
    pub is_unlike: bool,
}

/// What a prompt needs of an analogue, and so what a run keeps of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ShownAnalogue {
    pub name: String,
    /// Its identity and givens, as they are sent.
    pub text: String,
    /// The same by column id.
    pub values: BTreeMap<String, String>,
    pub truth: String,
    pub similarity: f64,
}

/// Everything that grading a reply needs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rubric {
    pub task: Arc<Task>,
    /// In the task's unit. Without one the question is asked but not scored.
    pub truth: Option<String>,
    /// The other side of a reaction.
    pub counterpart: Option<String>,
    pub options: Option<Options>,
}

/// Where a material falls under a trait, such as `100 to 200` for molecular weight.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TraitGroup {
    /// Orders the groups of one trait.
    pub rank: usize,
    pub label: String,
}

impl Rubric {
    /// The option that holds the truth.
    pub fn key(&self) -> Option<Letter> {
        self.options?.holding(self.truth.as_ref()?.parse().ok()?)
    }

    /// The truth as a reply would state it: with its unit, and a list joined by commas.
    pub fn answer_text(&self) -> Option<String> {
        Some(self.task.stated(self.truth.as_ref()?))
    }
}

impl Question {
    pub fn task(&self) -> &Task {
        &self.rubric.task
    }

    /// The text without its last line, and the form of the answer that this line asks for.
    pub fn text_and_form(&self) -> (&str, &str) {
        wording::split_form(&self.text)
    }

    /// The values that the text states, by column id. Never the truth.
    pub fn input_values(&self) -> BTreeMap<String, String> {
        let stated = |id: &String| Some((id.clone(), self.material.value(id)?.to_owned()));
        self.inputs.iter().filter_map(stated).collect()
    }
}
