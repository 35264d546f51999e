//! Holding stored answers against the data as it is today.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::vote::by_rules;
use crate::dataset::{Dataset, Domain, Form, Material, Question, Rubric, Task};
use crate::store::{Answer, Grades};
use crate::text::count;

/// Finds what some stored questions are today.
pub struct CurrentData<'a> {
    /// By the domain's id and the material's name.
    materials: HashMap<(&'a str, &'a str), (&'a Domain, &'a Arc<Material>)>,
    /// Today's tasks in the form in which they were asked, by the ids of domain and task, and by
    /// whether that was for the value.
    tasks: HashMap<(&'a str, &'a str, bool), Arc<Task>>,
}

impl<'a> CurrentData<'a> {
    pub fn new(dataset: &'a Dataset, answers: &[Answer]) -> Self {
        let names: HashSet<&str> = answers.iter().map(|a| &*a.question.material.name).collect();
        let mut materials = HashMap::new();
        for domain in &dataset.domains {
            for material in domain.materials.iter().filter(|m| names.contains(&*m.name)) {
                materials.insert((&*domain.id, &*material.name), (domain, material));
            }
        }

        let mut tasks = HashMap::new();
        for Answer { question: stored, .. } in answers {
            let Some(domain) = dataset.domain(&stored.domain) else { continue };
            let Some(task) = domain.task(&stored.task().id) else { continue };
            let is_value = stored.task().is_value_form();
            let form = if is_value { Form::Value } else { Form::Options };
            let key = (&*domain.id, &*task.id, is_value);
            tasks.entry(key).or_insert_with(|| domain.task_in_form(task, form));
        }
        Self { materials, tasks }
    }

    /// The question about the same material and task, if the data still has both.
    pub fn question(&self, stored: &Question, seed: u64) -> Option<Question> {
        let (domain, material) = self.materials.get(&(&*stored.domain, &*stored.material.name))?;
        let key = (&*stored.domain, &*stored.task().id, stored.task().is_value_form());
        let mut task = self.tasks.get(&key)?.clone();
        if task.form != stored.task().form {
            Arc::make_mut(&mut task).form = stored.task().form;
        }
        Some(domain.question(material, &task, seed))
    }
}

/// How a stored question has changed.
struct Change {
    today: Arc<Question>,
    /// What the stored replies can be graded against. It has no truth where they answered
    /// something else than today's question.
    regraded: Arc<Question>,
}

/// The stored questions that are not as they are today.
pub struct Truths {
    /// By the answer's id.
    changes: HashMap<i64, Change>,
    changed: usize,
    outdated: usize,
    missing: usize,
}

impl Truths {
    pub fn of(dataset: &Dataset, answers: &[Answer]) -> Self {
        let index = CurrentData::new(dataset, answers);
        let mut changes = HashMap::new();
        let mut changed = HashSet::new();
        let mut outdated = HashSet::new();
        let mut missing = HashSet::new();

        for Answer { id, question: stored, trial, .. } in answers {
            let Some(today) = index.question(stored, trial.conditions.params.seed) else {
                missing.insert(&stored.id);
                continue;
            };
            if stored.text == today.text && stored.rubric == today.rubric {
                continue;
            }

            let regraded = with_truth_of(stored, &today);
            if today.rubric.truth != stored.rubric.truth {
                changed.insert(&stored.id);
            }
            if regraded.rubric.truth != today.rubric.truth {
                outdated.insert(&stored.id);
            }
            changes.insert(*id, Change { today: Arc::new(today), regraded: Arc::new(regraded) });
        }
        Self { changes, changed: changed.len(), outdated: outdated.len(), missing: missing.len() }
    }

    /// What has changed, a line each.
    pub fn summary(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.changed > 0 {
            lines.push(format!("{} changed", count(self.changed, "truth")));
        }
        if self.outdated > 0 {
            lines.push(format!(
                "{} now put differently, or with the truth outside the old options, and left \
                 unscored; a new run asks them",
                count(self.outdated, "question")
            ));
        }
        if self.missing > 0 {
            let questions = count(self.missing, "question");
            lines.push(format!("{questions} not in this data, and left with the stored truth"));
        }
        lines
    }

    /// Gives the answer today's truth, and says whether its question changed.
    pub fn apply(&self, answer: &mut Answer) -> bool {
        let change =
            self.changes.get(&answer.id).filter(|change| change.regraded != answer.question);
        let Some(change) = change else { return false };

        if change.regraded.rubric.truth != answer.question.rubric.truth {
            answer.overridden = None;
            // A judge's grade was of the old truth.
            if let Some(grades) = &mut answer.grades {
                grades.judge = None;
            }
        }
        answer.question = change.regraded.clone();
        true
    }

    /// The answer graded by today's truth, with the question as it is put today. Where the old
    /// reply cannot be graded by that truth, it is a miss.
    pub fn to_ask_again(&self, mut answer: Answer) -> Option<Answer> {
        let Some(change) = self.changes.get(&answer.id) else { return Some(answer) };
        change.today.rubric.truth.as_ref()?;
        answer.grades.as_ref()?;

        self.apply(&mut answer);
        let mut rule = by_rules(&answer.question.rubric, &answer.ballots);
        for grade in &mut rule.experts {
            grade.score.get_or_insert(0.0);
        }
        let judge = answer.grades.take().and_then(|grades| grades.judge);
        Some(Answer {
            grades: Some(Grades { rule, judge }),
            question: change.today.clone(),
            ..answer
        })
    }
}

/// The question as it was asked, graded as it is today.
fn with_truth_of(stored: &Question, today: &Question) -> Question {
    let rubric = Rubric { options: stored.rubric.options, ..today.rubric.clone() };

    let old = stored.task();
    let new = today.task();
    let asks_the_same = old.question == new.question
        && old.unit == new.unit
        && stored.input_values() == today.input_values();
    let has_right_option = rubric.options.is_none() || rubric.key().is_some();

    match asks_the_same && has_right_option {
        true => Question { rubric, material: today.material.clone(), ..stored.clone() },
        false => {
            Question { rubric: Rubric { truth: None, ..stored.rubric.clone() }, ..stored.clone() }
        }
    }
}
