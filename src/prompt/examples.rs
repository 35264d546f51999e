//! The questions that a prompt's examples are about.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::{Marker, Prompt, PromptError};
use crate::dataset::{Dataset, Domain, Form, Question, Split};
use crate::seed;

/// Enough rows to find varied answers in, however large the table.
const CANDIDATES: usize = 200;

/// What a prompt needs from the dataset. A run keeps it, to resume without the data.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Examples {
    /// By the name in the marker.
    pub(super) named: BTreeMap<String, Question>,
    /// For `--- examples`, with one to spare for the material being asked about.
    pub(super) pool: Vec<Question>,
    /// The domain's columns, which are variables also where a material lacks them.
    pub(super) columns: Vec<String>,
}

impl Examples {
    /// Looks the examples up in the dataset, and named ones also in the built-in benchmark.
    pub fn find(prompt: &Prompt, dataset: &Dataset, task: &str) -> Result<Self, PromptError> {
        let asks_for_value = dataset.task(task).is_ok_and(|(_, task)| task.is_value_form());
        let form = if asks_for_value { Form::Value } else { Form::Options };
        let built_in = LazyCell::new(|| Dataset::built_in().in_form(form));

        let mut examples = Self::default();
        let mut wanted = 0;
        for section in prompt.sections() {
            match &section.marker {
                Marker::Examples(count) => wanted += count,
                Marker::Example(name) => {
                    let found = named(dataset, &built_in, name, task);
                    let found = found.map_err(|cause| PromptError::new(section.line, cause))?;
                    examples.named.insert(name.clone(), found);
                }
                _ => {}
            }
        }

        if let Ok((domain, _)) = dataset.task(task) {
            examples.columns = domain.column_ids().map(str::to_owned).collect();
            if wanted > 0 {
                examples.pool = varied(candidates(domain, task), wanted + 1);
            }
        }
        Ok(examples)
    }
}

fn named(
    dataset: &Dataset,
    built_in: &Dataset,
    name: &str,
    task: &str,
) -> Result<Question, String> {
    let built_in = built_in.question(name, task, 0).ok();
    let question = match built_in.filter(|found| found.material.split == Split::Example) {
        Some(question) => question,
        None => dataset.question(name, task, 0).map_err(|error| error.0)?,
    };
    if question.material.split == Split::Test {
        Err(format!("{name} is in the test split, which is never used for examples"))
    } else if question.rubric.truth.is_none() {
        Err(format!("the {} of {name} is unknown, so it is no example", question.task().name))
    } else {
        Ok(question)
    }
}

/// From the `example` split, or from `dev` where that has none.
fn candidates(domain: &Domain, task: &str) -> Vec<Question> {
    let Some(task) = domain.tasks.iter().find(|known| known.id == task) else { return Vec::new() };
    let of = |split| -> Vec<Question> {
        let known = domain.materials.iter().filter(|m| m.split == split && m.truth(task).is_some());
        known.take(CANDIDATES).map(|material| domain.question(material, task, 0)).collect()
    };
    let examples = of(Split::Example);
    if examples.is_empty() { of(Split::Dev) } else { examples }
}

/// Takes every different answer once before it takes any twice, since models copy the commonest.
fn varied(mut questions: Vec<Question>, count: usize) -> Vec<Question> {
    questions.sort_by_cached_key(|question| seed::number(0, &[&question.id]));

    let mut seen: HashMap<_, usize> = HashMap::new();
    let mut ranked = Vec::new();
    for question in questions {
        let rubric = &question.rubric;
        let answer = rubric.key().map(|key| key.to_string()).or_else(|| rubric.truth.clone());
        let times = seen.entry(answer).or_default();
        *times += 1;
        ranked.push((*times, question));
    }

    ranked.sort_by_key(|(times, _)| *times);
    ranked.into_iter().take(count).map(|(_, question)| question).collect()
}
