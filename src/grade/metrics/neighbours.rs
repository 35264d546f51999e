//! Grading what a material's neighbours say, as if a model had said it.

use crate::dataset::{AnswerKind, Question};
use crate::grade::answer::{Amount, Answer};
use crate::grade::outcome::Grade;
use crate::grade::{rule, score};

/// `None` where the question has no neighbours, or only a judge could score their answer.
pub fn grade(question: &Question) -> Option<Grade> {
    let said = &question.neighbours.as_ref()?.answer;
    let rubric = &question.rubric;
    let task = question.task();

    let grade = match task.answer {
        AnswerKind::Text => return None,
        AnswerKind::Class { .. } => score::score(rubric, &Answer::Class(said.clone())),
        _ if task.is_numerical() => {
            score::score(rubric, &Answer::Amount(Amount::Exact(said.parse().ok()?)))
        }
        _ => rule::grade(rubric, &format!("Answer: {}", task.stated(said)), false),
    };
    grade.score.is_some().then_some(grade)
}
