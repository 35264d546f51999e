//! Grading by rule: read the reply, then score what was read.

use super::answer::{Answer, NoAnswer};
use super::outcome::{Grade, Unanswered};
use super::read::read;
use super::score::score;
use super::thinking::without_thinking;
use crate::dataset::{AnswerKind, Rubric};
use crate::text;

/// Grades a reply by rule. `cut_off` says that the model was stopped by its token limit.
pub fn grade(rubric: &Rubric, reply: &str, cut_off: bool) -> Grade {
    match read(rubric, reply, cut_off) {
        Ok((Answer::InOtherUnit(_, unit), _)) if !takes_any_unit(rubric) => {
            let wanted = rubric.task.unit.as_deref().unwrap_or("a plain number");
            unreadable(rubric, &format!("it is in {unit}, which cannot be converted to {wanted}"))
        }
        Ok((answer, span)) => Grade { span: Some(span), ..score(rubric, &answer) },
        Err(NoAnswer::Declined) => Grade::without_answer(rubric, Unanswered::Declined),
        Err(NoAnswer::CutOff) => Grade::without_answer(rubric, Unanswered::CutOff),
        Err(NoAnswer::Rivals(rivals)) => {
            let [one, other] = rivals.map(|rival| text::fit(&rival, 40));
            unreadable(rubric, &format!("it gives both {one} and {other}"))
        }
        Err(NoAnswer::Nothing) if without_thinking(reply).trim().is_empty() => {
            unreadable(rubric, "the reply is empty")
        }
        Err(NoAnswer::Nothing) => {
            unreadable(rubric, &format!("it commits to no {}", wanted(rubric)))
        }
    }
}

/// A user's task may leave its unit unsaid, and then no unit is known to be the wrong one.
fn takes_any_unit(rubric: &Rubric) -> bool {
    rubric.task.unit.is_none() && matches!(rubric.task.answer, AnswerKind::Number { .. })
}

fn unreadable(rubric: &Rubric, reason: &str) -> Grade {
    let grade = Grade::without_answer(rubric, Unanswered::Unreadable);
    Grade { why: text::fit(&format!("{}: {reason}", grade.why), 240), ..grade }
}

/// What the task asks for, in a word or two.
fn wanted(rubric: &Rubric) -> String {
    match &rubric.task.answer {
        AnswerKind::Class { classes, .. } => format!("class of {}", classes.join(", ")),
        AnswerKind::Formula => "formula".to_owned(),
        AnswerKind::Smiles { .. } => "SMILES".to_owned(),
        AnswerKind::List { .. } | AnswerKind::Text => rubric.task.name.clone(),
        _ if rubric.options.is_some() => "option or value".to_owned(),
        _ => format!("value for the {}", rubric.task.name),
    }
}
