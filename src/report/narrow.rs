//! Narrowing a report to some of its stored answers.

use super::{Report, distinct};
use crate::dataset::Selection;
use crate::engine::{Answer, Run};
use crate::error::{BadInput, bad_input};
use crate::text::did_you_mean;

/// The names that an answer goes by in one respect, its main one first.
type Names = for<'a> fn(&'a Answer) -> Vec<&'a str>;

pub(super) fn task_names(answer: &Answer) -> Vec<&str> {
    let task = answer.question.task();
    [&task.id, &task.name].into_iter().chain(&task.aliases).map(String::as_str).collect()
}

fn material_names(answer: &Answer) -> Vec<&str> {
    let material = &answer.question.material;
    material.aliases().into_iter().chain(material.value("molecular_formula")).collect()
}

impl Report {
    /// The answers that the selectors name. A name that fits none of them is an error.
    pub fn narrow(
        self,
        selection: &Selection,
        strategies: &[String],
        models: &[String],
    ) -> Result<Self, BadInput> {
        let strategies = if strategies == ["all"] { &[] } else { strategies };
        // Scripts pass one --model to every command, so it counts only where there is a choice.
        let has_choice = |run: &Run| {
            let own = self.series.iter().filter(|series| series.run == run.id);
            distinct(own.map(|series| &series.model)).len() > 1
        };
        let models = if self.runs.iter().any(has_choice) { models } else { &[] };

        let selectors: [(&str, &[String], Names); 5] = [
            ("model", models, |answer| vec![answer.trial.model()]),
            ("strategy", strategies, |answer| vec![&answer.trial.strategy]),
            ("domain", &selection.domains, |answer| vec![&answer.question.domain]),
            ("task", &selection.tasks, task_names),
            ("material", &selection.materials, material_names),
        ];
        let mut filters = Vec::new();
        for (noun, wanted, names) in selectors {
            if wanted.is_empty() {
                continue;
            }
            let found: Result<Vec<_>, _> =
                wanted.iter().map(|name| self.resolve(noun, name, names)).collect();
            filters.push((found?.concat(), names));
        }

        let name = self.name();
        let splits = &selection.splits;
        let is_kept = |answer: &Answer| {
            (splits.is_empty() || splits.contains(&answer.question.material.split))
                && filters.iter().all(|(kept, names)| kept.iter().any(|k| k == names(answer)[0]))
        };
        let answers = self.series.into_iter().flat_map(|series| series.answers);
        let narrowed = Self::new(self.runs, answers.filter(is_kept));
        if narrowed.series.is_empty() {
            return Err(bad_input!("no answer of {name} fits all the selectors; drop one"));
        }
        Ok(narrowed)
    }

    /// The main names that the user's name stands for: exact before any case, ids before aliases.
    pub(super) fn resolve(
        &self,
        noun: &str,
        name: &str,
        names: Names,
    ) -> Result<Vec<String>, BadInput> {
        let known = distinct(self.answers().map(names));
        let lower = name.to_lowercase();
        let distance = |names: &Vec<&str>| {
            let at = names.iter().position(|own| own.to_lowercase() == lower)?;
            Some((at > 0, names[at] != name))
        };
        if let Some(best) = known.iter().filter_map(distance).min() {
            let closest = known.iter().filter(|names| distance(names) == Some(best));
            return Ok(closest.map(|names| names[0].to_owned()).collect());
        }

        let main: Vec<_> = known.iter().map(|names| names[0]).collect();
        let mut hint = did_you_mean(name, main.iter().copied());
        if hint.is_empty() {
            hint = format!(" Name one of {}.", crate::text::fit(&main.join(", "), 600));
        }
        Err(bad_input!("there is no {noun} \"{name}\" in {}.{hint}", self.name()))
    }
}
