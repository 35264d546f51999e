//! The user's table with a run's predictions beside it.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Engine;
use crate::commonest::commonest;
use crate::dataset::{Neighbours, OutputCell, OutputFormat, Task, significant};
use crate::file::{self, Mode};
use crate::grade::{Grade, median};
use crate::store::{Answer, Calibration, Detail, RunId, Sheet, SheetCell};
use crate::text::count;

const COLUMNS: [&str; 8] =
    ["prediction", "unit", "low", "high", "spread", "nearest", "similarity", "note"];
/// The significant digits of an interval's limits.
const DIGITS: usize = 6;

/// Every row of the user's table, in order, followed by [`COLUMNS`].
pub struct Predicted {
    pub header: Vec<String>,
    pub rows: Vec<Vec<OutputCell>>,
    /// How many rows have a prediction.
    pub predicted: usize,
    pub output: Option<PathBuf>,
}

impl Predicted {
    /// How many columns are the user's own.
    pub fn own_columns(&self) -> usize {
        self.header.len() - COLUMNS.len()
    }

    pub fn bytes(&self, format: OutputFormat) -> Result<Vec<u8>> {
        Ok(format.write(&self.header, &self.rows)?)
    }

    /// `predicted 98 of 100 rows; the note column says why 2 have none`.
    pub fn summary(&self) -> String {
        let mut summary =
            format!("predicted {} of {}", self.predicted, count(self.rows.len(), "row"));
        if self.predicted < self.rows.len() {
            summary += "; the note column says why not the others";
        }
        summary
    }
}

/// What is added to one row.
#[derive(Default)]
struct Outcome {
    prediction: Option<OutputCell>,
    unit: Option<String>,
    interval: Option<[f64; 2]>,
    spread: Option<f64>,
    nearest: Option<String>,
    similarity: Option<f64>,
    note: Option<String>,
}

impl Outcome {
    fn noted(note: &str) -> Self {
        Self { note: Some(note.to_owned()), ..Self::default() }
    }

    /// From the repeats of one question.
    fn of(answers: &[&Answer], calibration: Option<Calibration>) -> Self {
        let grades: Vec<&Grade> = answers.iter().filter_map(|answer| answer.grade()).collect();
        let Some(task) = answers.first().map(|answer| answer.question.task()) else {
            return Self::noted("not asked");
        };

        let answered = match task.is_numerical() {
            true => Self::of_values(task, answers, &grades, calibration),
            false => Self::of_texts(&grades),
        };
        let outcome = answered.unwrap_or_else(|| {
            let error = answers.iter().find_map(|answer| answer.error.as_ref());
            match (grades.first(), error) {
                (Some(grade), _) => Self::noted(&format!("no prediction: {}", grade.why)),
                (None, Some(error)) => Self::noted(&format!("the request failed: {error}")),
                (None, None) => Self::noted("not asked yet"),
            }
        });
        outcome.beside(answers[0].question.neighbours.as_ref())
    }

    fn beside(self, neighbours: Option<&Neighbours>) -> Self {
        let is_unlike = neighbours.is_none_or(|found| found.is_unlike);
        let mut notes: Vec<&str> = self.note.iter().map(String::as_str).collect();
        if is_unlike {
            notes.push("unlike anything measured");
        }
        Self {
            nearest: neighbours.map(|found| found.nearest.clone()),
            similarity: neighbours.map(|found| found.similarity),
            note: (!notes.is_empty()).then(|| notes.join("; ")),
            ..self
        }
    }

    fn of_values(
        task: &Task,
        answers: &[&Answer],
        grades: &[&Grade],
        calibration: Option<Calibration>,
    ) -> Option<Self> {
        let value = median(task, grades.iter().copied())?.value;
        let Some(scaled) = task.on_scale(value) else {
            return Some(Self::noted(&format!(
                "no prediction: {value} is not above 0, as a log scale needs"
            )));
        };

        let panels = answers.iter().filter_map(|answer| answer.grades.as_ref());
        let experts = panels.flat_map(|grades| &grades.standing().experts);
        let limits = |Calibration { half_width, .. }| {
            [-half_width, half_width].map(|side| significant(task.off_scale(scaled + side), DIGITS))
        };
        Some(Self {
            prediction: Some(OutputCell::Number(value)),
            unit: task.unit.clone(),
            interval: calibration.map(limits),
            spread: median(task, experts).and_then(|all| all.spread),
            note: task.impossibility(value).map(|why| format!("not possible: {why}")),
            ..Self::default()
        })
    }

    /// The answer that most repeats give; of equals, the earliest.
    fn of_texts(grades: &[&Grade]) -> Option<Self> {
        let answered = grades.iter().filter(|grade| grade.answered());
        let text = commonest(answered.filter_map(|grade| grade.extracted.as_ref()))?;
        Some(Self { prediction: Some(OutputCell::Text(text.clone())), ..Self::default() })
    }

    fn cells(self) -> [OutputCell; COLUMNS.len()] {
        let number = |value: Option<f64>| {
            value.filter(|value| value.is_finite()).map_or(OutputCell::Empty, OutputCell::Number)
        };
        let text = |text: Option<String>| text.map_or(OutputCell::Empty, OutputCell::Text);
        [
            self.prediction.unwrap_or(OutputCell::Empty),
            text(self.unit),
            number(self.interval.map(|[low, _]| low)),
            number(self.interval.map(|[_, high]| high)),
            number(self.spread),
            text(self.nearest),
            number(self.similarity),
            text(self.note),
        ]
    }
}

fn own_cell(cell: SheetCell) -> OutputCell {
    match cell {
        SheetCell::Number(number) => OutputCell::Number(number),
        SheetCell::Text(text) if text.is_empty() => OutputCell::Empty,
        SheetCell::Text(text) => OutputCell::Own(text),
    }
}

impl Engine {
    /// The table of a run that predicts, as far as the run has come.
    pub fn predicted(&self, run: RunId) -> Result<Predicted> {
        let sheet =
            self.store.sheet(run)?.with_context(|| format!("run {run} predicts nothing"))?;
        let Sheet { mut header, rows, output, calibration } = sheet;
        header.extend(COLUMNS.map(str::to_owned));

        let answers = self.store.answers(run, Detail::Grades)?;
        let mut by_question = HashMap::<&str, Vec<&Answer>>::new();
        for answer in &answers {
            by_question.entry(&answer.question.id).or_default().push(answer);
        }

        let mut table = Predicted { header, rows: Vec::new(), predicted: 0, output };
        for row in rows {
            let outcome = match &row.question {
                Ok(id) => Outcome::of(
                    by_question.get(id.as_str()).map_or(&[], Vec::as_slice),
                    calibration,
                ),
                Err(why) => Outcome::noted(why),
            };
            table.predicted += usize::from(outcome.prediction.is_some());
            table.rows.push(row.cells.into_iter().map(own_cell).chain(outcome.cells()).collect());
        }
        Ok(table)
    }

    /// Writes a run's predictions to the file that it was given, if any.
    pub(super) fn write_predictions(&self, run: RunId) -> Result<()> {
        let Some(path) = self.store.output_of(run)? else { return Ok(()) };
        file::write(&path, self.predicted(run)?.bytes(OutputFormat::of(&path)?)?, Mode::Replace)
    }
}
