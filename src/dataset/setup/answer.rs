//! The task of the answer column: its wording, its unit and its scale.

use std::sync::Arc;

use super::{Role, Setup};
use crate::chem::units::Unit;
use crate::commonest::commonest;
use crate::dataset::convert::convert;
use crate::dataset::finding::quoted;
use crate::dataset::label::Label;
use crate::dataset::normalise::tidy;
use crate::dataset::number::NumberStyle;
use crate::dataset::profile::guess::{self, Amount};
use crate::dataset::steps::Spread;
use crate::dataset::{AnswerKind, Task};
use crate::error::{BadInput, bad_input};

/// How many rows the unit and the tolerance are proposed from.
const SAMPLED: usize = 5_000;
/// In log units: a factor of about three.
const LOG_TOLERANCE: f64 = 0.5;
/// Concentrations that the field compares by their logarithms.
const POTENCIES: [&str; 9] = ["ic50", "ec50", "ac50", "gi50", "lc50", "ki", "kd", "km", "mic"];
/// The answer that is being edited, for showing.
#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    /// Of its column.
    pub index: usize,
    pub task_id: String,
    pub question: String,
    /// Only a numerical answer has a unit and a scale.
    pub is_numerical: bool,
    pub unit: Option<String>,
    /// Whether neither the table nor the user has stated the unit. `set_unit` confirms it.
    pub is_unit_assumed: bool,
    pub log: bool,
}

impl Setup {
    pub fn answer(&self) -> Option<Answer> {
        let task = self.task()?;
        Some(Answer {
            index: self.answer?,
            task_id: task.id.clone(),
            question: task.question.clone(),
            is_numerical: task.is_numerical(),
            unit: task.unit.clone(),
            is_unit_assumed: task.unit.is_some()
                && self.file.assumed_units.get(&task.id) == task.unit.as_ref(),
            log: task.log,
        })
    }

    pub fn set_question(&mut self, question: &str) -> Result<(), BadInput> {
        if question.trim().is_empty() {
            return Err(bad_input!("the question is empty."));
        }
        self.task_mut().ok_or_else(no_answer)?.question = question.trim().to_owned();
        Ok(())
    }

    /// States the answer's unit, or with an empty text that it has none. Values whose unit the
    /// table states are converted.
    pub fn set_unit(&mut self, unit: &str) -> Result<(), BadInput> {
        let index = self.numerical_answer("unit")?;
        let unit = Some(tidy(unit).into_owned()).filter(|unit| !unit.is_empty());

        let in_cells = self.commonest_unit(index, self.qualifier(Role::Unit));
        let in_header = self.sample(index).label.unit.clone();
        let is_known = |unit: &String| Unit::parse(unit).is_some();
        let stated =
            in_cells.or(in_header.filter(|own| is_known(own) && unit.iter().any(is_known)));
        if let Some(stated) = stated
            && unit.as_ref().and_then(|unit| convert(1.0, &stated, unit)).is_none()
        {
            let header = quoted(&self.sample(index).header);
            let wanted = unit.as_deref().unwrap_or("no unit");
            return Err(bad_input!(
                "{header} is in {stated}, which cannot be converted to {wanted}."
            ));
        }

        let header = self.sample(index).header.clone();
        let task = self.task_mut().ok_or_else(no_answer)?;
        let id = task.id.clone();
        if task.unit != unit {
            if unit.as_deref().is_some_and(is_logarithm) {
                task.log = false;
            }
            task.unit = unit;
            task.header = Some(header);
            self.refresh_tolerance();
        }
        self.file.assumed_units.remove(&id);
        Ok(())
    }

    /// Whether errors are measured between the logarithms of the values.
    pub fn set_log(&mut self, log: bool) -> Result<(), BadInput> {
        let index = self.numerical_answer("log scale")?;
        if log && let Some(why) = self.why_not_log() {
            return Err(bad_input!("{} {why}.", quoted(&self.sample(index).header)));
        }

        let task = self.task_mut().ok_or_else(no_answer)?;
        if task.log != log {
            task.log = log;
            self.refresh_tolerance();
        }
        Ok(())
    }

    /// Whether the answer's header or unit says that its values are logarithms.
    pub fn holds_logarithms(&self) -> bool {
        let by_header =
            self.answer.is_some_and(|index| self.sample(index).label.logarithm().is_some());
        by_header || self.task().and_then(|task| task.unit.as_deref()).is_some_and(is_logarithm)
    }

    fn why_not_log(&self) -> Option<&'static str> {
        let values = self.values();
        if self.holds_logarithms() {
            Some("holds logarithms already, so its errors are in log units")
        } else if values.iter().any(|value| *value < 0.0) {
            Some("has values below 0, which have no logarithm")
        } else {
            None
        }
    }

    fn numerical_answer(&self, wanted: &str) -> Result<usize, BadInput> {
        let (index, task) = self.answer.zip(self.task()).ok_or_else(no_answer)?;
        if task.is_numerical() {
            return Ok(index);
        }
        Err(bad_input!(
            "{} holds no numbers, so it has no {wanted}.",
            quoted(&self.sample(index).header)
        ))
    }

    pub(super) fn task(&self) -> Option<&Task> {
        self.file.task(self.ids[self.answer?].as_ref()?)
    }

    pub(super) fn task_mut(&mut self) -> Option<&mut Task> {
        let id = self.ids[self.answer?].as_ref()?;
        self.file.tasks.iter_mut().find(|task| task.id == *id).map(Arc::make_mut)
    }

    /// Takes the answer's unit from its cells, else its header, else the built-in task of its name.
    pub(super) fn refresh_unit(&mut self) {
        let Ok(index) = self.numerical_answer("unit") else { return };
        let units = self.qualifier(Role::Unit);
        let in_cells = self.commonest_unit(index, units);
        let built_in = self.profile.built_in_task(index).and_then(|task| task.unit.clone());

        // Rows in several units are all converted anyway, so they take the usual one.
        let is_mixed = units.is_some_and(|units| self.profile.varies(&self.table, units));
        let usual = built_in.clone().filter(|usual| {
            is_mixed && in_cells.as_ref().is_some_and(|own| convert(1.0, own, usual).is_some())
        });
        let stated = usual.or(in_cells).or(self.sample(index).label.unit.clone());

        let Some(task) = self.task_mut() else { return };
        task.unit = stated.clone().or(built_in.clone());
        let id = task.id.clone();
        match built_in.filter(|_| stated.is_none()) {
            Some(unit) => self.file.assumed_units.insert(id, unit),
            None => self.file.assumed_units.remove(&id),
        };
        self.refresh_tolerance();
    }

    /// Puts potencies, and values that span orders of magnitude, on a log scale.
    pub(super) fn propose_scale(&mut self) {
        let Some(task) = self.task().filter(|task| task.is_numerical()) else { return };
        let is_potency = Label::of(&task.name).has(&POTENCIES);
        let is_wide = Spread::of(self.values()).is_some_and(|spread| spread.is_wide());
        let is_temperature =
            task.unit.as_ref().is_some_and(|unit| convert(1.0, unit, "K").is_some());
        if (is_potency || is_wide) && !is_temperature {
            // Values that have no logarithm stay on their own scale.
            drop(self.set_log(true));
        }
    }

    /// About a tenth of the range of the values. A count must be exact.
    fn refresh_tolerance(&mut self) {
        let spread = Spread::of(self.values());
        let Some(task) = self.task_mut() else { return };
        let tolerance = match spread {
            _ if task.log => LOG_TOLERANCE,
            Some(spread) if !(spread.is_count() && task.unit.is_none()) => spread.step(),
            _ => 0.0,
        };
        if matches!(task.answer, AnswerKind::Number { .. }) {
            task.answer = AnswerKind::Number { tolerance, relative: false };
        }
    }

    /// The answer's numbers, in its unit.
    fn values(&self) -> Vec<f64> {
        let Some((index, task)) = self.answer.zip(self.task()) else { return Vec::new() };
        let in_header = self.sample(index).label.unit.as_ref();
        let in_unit = |Amount { value, unit }: Amount| match (unit, in_header, &task.unit) {
            (Some(own), _, Some(unit)) => convert(value, &own, unit),
            (None, Some(own), Some(unit)) => convert(value, own, unit).or(Some(value)),
            _ => Some(value),
        };
        self.amounts(index, self.qualifier(Role::Unit)).into_iter().filter_map(in_unit).collect()
    }

    /// The unit that most of a column's cells, or of its unit column's, state.
    pub(super) fn commonest_unit(&self, index: usize, units: Option<usize>) -> Option<String> {
        let stated = self.amounts(index, units).into_iter().map(|amount| amount.unit);
        commonest(stated.filter(|unit| unit.is_some() || units.is_none()))?
    }

    fn amounts(&self, index: usize, units: Option<usize>) -> Vec<Amount> {
        let mut style = NumberStyle::default();
        for cell in self.profile.cells(&self.table, index).take(SAMPLED) {
            style.learn_from(cell);
        }

        let amounts = self.profile.rows(&self.table).iter().filter_map(|row| {
            let Amount { value, unit } = guess::amount(row.get(index)?, style)?;
            let beside = || Some(tidy(&row.get(units?)?.text()).into_owned());
            Some(Amount { value, unit: unit.or_else(beside) })
        });
        amounts.take(SAMPLED).collect()
    }
}

fn no_answer() -> BadInput {
    bad_input!("no column is the answer yet.")
}

fn is_logarithm(unit: &str) -> bool {
    unit.contains("log") || unit.starts_with("ln")
}
