//! How far off each question of a task in value form is, and what no answer costs.

use std::collections::BTreeMap;

use crate::dataset::{Question, Rubric};
use crate::grade::median::median;
use crate::grade::outcome::Grade;
use crate::grade::scored::Scored;

/// Larger errors count as this, so that their squares and sums stay finite.
const GREATEST: f64 = 1e100;

/// One question's error, over all its repeats.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct QuestionError<'a> {
    pub question: &'a Question,
    /// The median of the repeats, in the task's unit. `None` when the error is a charge.
    pub value: Option<f64>,
    /// The highest repeat minus the lowest, in the error's unit.
    pub spread: Option<f64>,
    /// The answer minus the truth, in the task's error unit, or else the charge for no answer.
    pub error: f64,
}

/// What an unanswered question costs: the highest truth minus the lowest, or the largest error of
/// any answer if that is more. The truths are on the scale of the errors.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Charge {
    lowest_truth: f64,
    highest_truth: f64,
    largest_error: f64,
}

/// A question and the grades of its repeats.
#[derive(Clone)]
pub struct Repeats<'a> {
    pub question: &'a Question,
    pub grades: Vec<&'a Grade>,
}

impl Charge {
    pub(in crate::grade) fn among<'a>(
        questions: impl IntoIterator<Item = &'a Repeats<'a>>,
    ) -> Self {
        let mut charge = Self {
            lowest_truth: f64::INFINITY,
            highest_truth: f64::NEG_INFINITY,
            largest_error: 0.0,
        };
        for Repeats { question, grades } in questions {
            let Some(truth) = scaled_truth(&question.rubric) else { continue };
            charge.lowest_truth = charge.lowest_truth.min(truth);
            charge.highest_truth = charge.highest_truth.max(truth);
            if let Some(answered) = answered(question, grades) {
                charge.largest_error = charge.largest_error.max(answered.error.abs());
            }
        }
        charge
    }

    /// The error of one answer, or of the repeats of one question. The question has a truth.
    pub fn error<'a>(&self, question: &'a Question, grades: &[&Grade]) -> QuestionError<'a> {
        answered(question, grades).unwrap_or_else(|| QuestionError {
            question,
            value: None,
            spread: None,
            error: self.for_no_answer(&question.rubric),
        })
    }

    /// Its sign points to the far end of the truths.
    fn for_no_answer(&self, rubric: &Rubric) -> f64 {
        let truth = scaled_truth(rubric).unwrap_or(0.0);
        let size = (self.highest_truth - self.lowest_truth).max(self.largest_error);

        // Where all truths are the same, no answer must still cost something.
        let size = if size > 0.0 { size } else { truth.abs().max(1.0) };
        size.min(GREATEST).copysign(self.lowest_truth.midpoint(self.highest_truth) - truth)
    }
}

/// The errors of one task in value form.
#[derive(Debug, Clone, PartialEq)]
pub struct Errors<'a> {
    /// In the order of their ids. Failed requests and questions with no truth are left out.
    pub questions: Vec<QuestionError<'a>>,
    pub charge: Charge,
}

impl<'a> Errors<'a> {
    /// `None` unless there is an error to measure, and all results are of one task in value form.
    pub fn of(results: &[Scored<'a>]) -> Option<Self> {
        if !is_one_value_task(results.iter().map(|result| result.question)) {
            return None;
        }

        let mut repeats = BTreeMap::<_, Repeats>::new();
        for &Scored { question, grade } in results {
            let Some(grade) = grade.filter(|_| has_error(question)) else { continue };
            let key = (&question.id, &question.rubric.truth);
            let own = repeats.entry(key).or_insert(Repeats { question, grades: Vec::new() });
            own.grades.push(grade);
        }

        let charge = Charge::among(repeats.values());
        let questions: Vec<_> =
            repeats.values().map(|own| charge.error(own.question, &own.grades)).collect();
        (!questions.is_empty()).then_some(Self { questions, charge })
    }
}

/// Whether the errors of these questions have one meaning and one unit.
pub fn is_one_value_task<'a>(mut questions: impl Iterator<Item = &'a Question>) -> bool {
    let scale = |question: &'a Question| {
        let task = question.task();
        let scale = (&question.domain, &task.id, &task.unit, task.log);
        question.rubric.is_value_form().then_some(scale)
    };
    let first = questions.next().and_then(scale);
    first.is_some() && questions.all(|question| scale(question) == first)
}

/// Whether the question is in value form and has a truth to measure an error from.
pub fn has_error(question: &Question) -> bool {
    question.rubric.is_value_form() && scaled_truth(&question.rubric).is_some()
}

/// The truth, or the limit of a bound, on the scale of the errors.
pub fn scaled_truth(rubric: &Rubric) -> Option<f64> {
    rubric.task.on_scale(rubric.measured()?.value)
}

fn answered<'a>(question: &'a Question, grades: &[&Grade]) -> Option<QuestionError<'a>> {
    let median = median(question.task(), grades.iter().copied())?;
    let error = question.rubric.error_of(median.value)?.clamp(-GREATEST, GREATEST);
    Some(QuestionError { question, value: Some(median.value), spread: median.spread, error })
}
