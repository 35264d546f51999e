//! Grading by rule: read the reply, then score what was read.

use super::outcome::Grade;
use super::{read, score};
use crate::dataset::Rubric;

/// Grades a reply by rule. `cut_off` says that the model was stopped by its token limit.
pub fn grade(rubric: &Rubric, reply: &str, cut_off: bool) -> Grade {
    match read::read(rubric, reply, cut_off) {
        Ok((answer, span)) => Grade { span: Some(span), ..score::score(rubric, &answer) },
        Err(reason) => Grade::without_answer(rubric, reason),
    }
}
