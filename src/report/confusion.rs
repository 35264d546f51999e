//! The confusion matrix of a task: what was true against what was answered.

use serde::Serialize;

use super::narrow::task_names;
use super::{Marks, Report, Series, distinct};
use crate::dataset::{AnswerKind, Letter, Options, Question};
use crate::error::{BadInput, bad_input};
use crate::grade::Grade;

/// One series on one task.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Confusion {
    pub task: String,
    /// The letters or classes.
    pub truths: Vec<String>,
    /// The same, then `other` for an answer that is none of them, and `none` for no answer.
    pub answers: Vec<String>,
    /// A row for each truth, a column for each answer.
    pub counts: Vec<Vec<usize>>,
    /// What each letter stands for, where that is the same for every material.
    pub meanings: Vec<String>,
    #[serde(flatten)]
    pub marks: Marks,
}

impl Confusion {
    /// A row's letter or class, with what it stands for.
    pub fn row_title(&self, row: usize) -> String {
        let truth = &self.truths[row];
        self.meanings.get(row).map_or_else(|| truth.clone(), |means| format!("{truth} {means}"))
    }
}

/// The closed set of answers to a question, if it has one.
fn labels(question: &Question) -> Option<Vec<String>> {
    match &question.task().answer {
        AnswerKind::Class { classes, .. } => Some(classes.clone()),
        _ => question.rubric.options.map(|_| Letter::ALL.map(|l| l.to_string()).to_vec()),
    }
}

/// The row and column of one grade.
fn cell(question: &Question, grade: &Grade, labels: &[String]) -> Option<(usize, usize)> {
    let find = |letter: Option<Letter>, class: &Option<String>| {
        let text = match question.rubric.options {
            Some(_) => letter?.to_string(),
            None => class.clone()?,
        };
        labels.iter().position(|label| label.eq_ignore_ascii_case(&text))
    };
    let row = find(question.rubric.key(), &question.rubric.truth)?;
    let chosen = find(grade.choice, &grade.extracted).unwrap_or(labels.len());
    Some((row, if grade.answered() { chosen } else { labels.len() + 1 }))
}

impl Series {
    /// `None` where the series lacks the task, or the task has neither options nor classes.
    pub fn confusion(&self, task: &str) -> Option<Confusion> {
        let own: Vec<_> = self.answers.iter().filter(|a| a.question.task().id == task).collect();
        let truths = own.iter().find_map(|answer| labels(&answer.question))?;
        let mut counts = vec![vec![0; truths.len() + 2]; truths.len()];
        for answer in &own {
            if let Some(grade) = answer.grade()
                && let Some((row, column)) = cell(&answer.question, grade, &truths)
            {
                counts[row][column] += 1;
            }
        }

        let asked = own[0].question.task();
        let fixed = Options::fixed(&asked.answer).into_iter().flat_map(|options| options.0);
        Some(Confusion {
            task: task.to_owned(),
            answers: [&truths[..], &["other".into(), "none".into()]].concat(),
            meanings: fixed.map(|option| option.label_in(asked.unit.as_deref())).collect(),
            marks: Marks::of(own),
            truths,
            counts,
        })
    }
}

impl Report {
    /// The ids of the tasks that have a confusion matrix.
    pub fn closed_tasks(&self) -> Vec<&str> {
        let closed = self.answers().filter(|answer| labels(&answer.question).is_some());
        distinct(closed.map(|answer| answer.question.task().id.as_str()))
    }

    /// The id of the task that the user names, if it has a confusion matrix.
    pub fn closed_task(&self, name: &str) -> Result<String, BadInput> {
        let mut found = self.resolve("task", name, task_names)?;
        let closed = self.closed_tasks();
        found.retain(|task| closed.contains(&task.as_str()));
        found.into_iter().next().ok_or_else(|| {
            bad_input!(
                "{name} has neither options nor classes, so no confusion matrix; try --heat-map"
            )
        })
    }
}
