//! The value form of a numerical task: its scale, its bounds, and how far off an answer is.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::number::significant;
use super::steps;
use super::{AnswerKind, Dataset, Domain, Rubric, Split, Task};
use crate::error::{BadInput, bad_input};

/// How a numerical task is asked.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// With five options, as in the paper.
    #[default]
    Options,
    /// For the bare value.
    Value,
}

impl Form {
    pub(super) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    fn id(self) -> &'static str {
        match self {
            Self::Options => "options",
            Self::Value => "value",
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}

impl FromStr for Form {
    type Err = BadInput;

    fn from_str(text: &str) -> Result<Self, BadInput> {
        let mut all = [Self::Options, Self::Value].into_iter();
        all.find(|form| form.id().eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| bad_input!("\"{text}\" is no form; use options or value"))
    }
}

/// The side of a limit on which the true value lies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bound {
    /// `<3`
    Below,
    /// `>10000`
    Above,
}

/// A numerical truth, in its task's unit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Measured {
    /// The value, or the limit if there is a bound.
    pub value: f64,
    pub bound: Option<Bound>,
}

impl Measured {
    /// Reads a truth as materials and rubrics hold it: `4.76`, `>10000`, `<3`.
    pub fn parse(truth: &str) -> Option<Self> {
        let truth = truth.trim();
        let (bound, number) = match truth.split_at_checked(1) {
            Some(("<", number)) => (Some(Bound::Below), number),
            Some((">", number)) => (Some(Bound::Above), number),
            _ => (None, truth),
        };

        let value: f64 = number.trim_start().parse().ok()?;
        value.is_finite().then_some(Self { value, bound })
    }

    /// The value, unless it is only a bound.
    pub fn exact(self) -> Option<f64> {
        self.bound.is_none().then_some(self.value)
    }

    /// Whether a value lies on the true side of the bound, or on the limit itself.
    pub(super) fn is_beyond(self, value: f64) -> bool {
        match self.bound {
            Some(Bound::Below) => value <= self.value,
            Some(Bound::Above) => value >= self.value,
            None => false,
        }
    }
}

impl fmt::Display for Measured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = match self.bound {
            Some(Bound::Below) => "<",
            Some(Bound::Above) => ">",
            None => "",
        };
        write!(f, "{sign}{}", self.value)
    }
}

impl Task {
    /// Whether its truths are numbers.
    pub fn is_numerical(&self) -> bool {
        self.answer.takes_numbers()
    }

    /// Whether it asks for a number without options. The kind `number` always does.
    pub fn is_value_form(&self) -> bool {
        matches!(self.answer, AnswerKind::Number { .. })
            || (self.is_numerical() && self.form == Form::Value)
    }

    /// A value on the scale that errors are measured on. `None` where it has no logarithm.
    pub fn on_scale(&self, value: f64) -> Option<f64> {
        let scaled = if self.log { value.log10() } else { value };
        scaled.is_finite().then_some(scaled)
    }

    /// The inverse of `on_scale`.
    pub fn off_scale(&self, scaled: f64) -> f64 {
        if self.log { 10f64.powf(scaled) } else { scaled }
    }

    /// The unit of its errors.
    pub fn error_unit(&self) -> Option<&str> {
        if self.log { Some("log units") } else { self.unit.as_deref() }
    }

    /// The greatest error, in `error_unit`, with which a value counts as right for this truth.
    /// A task made for options allows half the width of an option, and nothing if they are values.
    pub fn tolerance(&self, truth: f64) -> Option<f64> {
        match self.answer {
            AnswerKind::Number { tolerance, relative: false } => Some(tolerance),
            AnswerKind::Number { tolerance, relative: true } => Some(tolerance * truth.abs()),
            AnswerKind::Values { .. } => Some(0.0),
            AnswerKind::Intervals { step, .. } => {
                Some(self.on_scale(truth + step / 2.0)? - self.on_scale(truth)?)
            }
            AnswerKind::Fixed { edges: [first, .., last], .. } => {
                Some((self.on_scale(last)? - self.on_scale(first)?) / 6.0)
            }
            _ => None,
        }
    }

    /// Whether a material's value can be scored against. Among options a bound cannot.
    pub(super) fn can_score(&self, truth: &str) -> bool {
        match Measured::parse(truth).filter(|_| self.is_numerical()) {
            Some(measured) if self.is_value_form() => self.on_scale(measured.value).is_some(),
            Some(measured) => measured.bound.is_none(),
            None => true,
        }
    }
}

impl Rubric {
    /// Whether the question asks for a number without options.
    pub fn is_value_form(&self) -> bool {
        self.options.is_none() && self.task.is_value_form()
    }

    /// The truth of a numerical task.
    pub fn measured(&self) -> Option<Measured> {
        Measured::parse(self.truth.as_deref().filter(|_| self.task.is_numerical())?)
    }

    /// The answer minus the truth, in the task's `error_unit`. Beyond a bound it is 0.
    /// `None` without a numerical truth, and for a value that the task's scale cannot hold.
    pub fn error_of(&self, value: f64) -> Option<f64> {
        let truth = self.measured()?;
        if truth.is_beyond(value) && value.is_finite() {
            return Some(0.0);
        }

        let error = self.task.on_scale(value)? - self.task.on_scale(truth.value)?;
        error.is_finite().then(|| significant(error, 12))
    }

    /// Whether a value is within the task's tolerance. `None` without a numerical truth.
    pub fn accepts(&self, value: f64) -> Option<bool> {
        let tolerance = significant(self.task.tolerance(self.measured()?.value)?, 12);
        Some(self.error_of(value).is_some_and(|error| error.abs() <= tolerance))
    }
}

impl Dataset {
    /// The same materials, with every numerical task in this form.
    /// Call it on the dataset as it was opened: options replace the tolerance of a `number` task.
    pub fn in_form(&self, form: Form) -> Self {
        let domains = self.domains.iter().map(|domain| domain.in_form(form)).collect();
        Self { domains, notes: self.notes.clone(), findings: self.findings.clone(), ..*self }
    }
}

impl Domain {
    /// The same materials, with every numerical task in this form.
    pub fn in_form(&self, form: Form) -> Self {
        let tasks = self.tasks.iter().map(|task| self.task_in_form(task, form)).collect();
        Self { tasks, ..self.clone() }
    }

    /// One of its tasks in this form, with the scale or the options that the form brings.
    pub fn task_in_form(&self, task: &Arc<Task>, form: Form) -> Arc<Task> {
        match form {
            Form::Value if task.is_numerical() && !task.is_value_form() => {
                Arc::new(without_options(task))
            }
            Form::Options if task.is_value_form() => Arc::new(self.with_options(task)),
            _ => Arc::clone(task),
        }
    }

    /// A task that has no step gets one that suits its truths outside the test split.
    fn with_options(&self, task: &Task) -> Task {
        let seen = self.materials.iter().filter(|material| material.split != Split::Test);
        let truths = seen.filter_map(|material| material.value(&task.id)?.parse().ok());
        let answer = match task.answer {
            AnswerKind::Number { .. } => steps::options_for(truths.collect(), task.log),
            _ => None,
        };

        let answer = answer.unwrap_or_else(|| task.answer.clone());
        Task { answer, form: Form::Options, ..task.clone() }
    }
}

/// Options that grow by factors, as 1, 10, 100 and 1000 do, show that the scale is logarithmic.
fn without_options(task: &Task) -> Task {
    let grows = |pair: &[f64]| pair[0] > 0.0 && pair[1] >= 3.0 * pair[0];
    let is_geometric =
        matches!(task.answer, AnswerKind::Fixed { edges, .. } if edges.windows(2).all(grows));
    Task { form: Form::Value, log: task.log || is_geometric, ..task.clone() }
}
