//! Applying a prompt to a table with no truths.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::Engine;
use super::consent::Prepared;
use super::order::{Arm, Order};
use super::plan::Plan;
use super::prompts::PromptChoice;
use super::settings::Settings;
use super::standing::StandingQuery;
use super::workspace::Workspace;
use crate::dataset::{Form, OutputCell, OutputFormat, Split, Task, Unmeasured};
use crate::error::bad_input;
use crate::file::{self, Mode};
use crate::grade::{Errors, conformal_half_width};
use crate::store::{Calibration, RunKind, Sample, Sheet, SheetCell, SheetRow, scored};
use crate::text::{amount, count};

/// What to predict, and with which prompt.
#[derive(Debug, Clone)]
pub struct Prediction {
    pub table: PathBuf,
    pub output: Option<PathBuf>,
    pub task: String,
    pub strategy: String,
    pub prompt: PromptChoice,
    pub repeats: u32,
    pub settings: Settings,
}

impl Engine {
    /// A numerical task is always asked for its value, since options would need the truth.
    pub fn prepare_prediction(
        &self,
        workspace: &Workspace,
        prediction: &Prediction,
    ) -> Result<Prepared<Plan>> {
        let Prediction { table, strategy, prompt, repeats, settings, .. } = prediction;
        let Workspace { session, source, .. } = workspace.clone();
        let workspace = self.workspace(session, source, Some(Form::Value))?;
        let (domain, task) = workspace.dataset.task(&prediction.task)?;

        let Unmeasured { header, rows, mut notes } = domain.unmeasured(table, &task.id)?;
        let output = prediction.output.as_deref().map(checked_output).transpose()?;

        let mut questions = Vec::new();
        let mut sheet = Sheet { header, rows: Vec::new(), output, calibration: None };
        for row in rows {
            let id =
                row.question.as_ref().map(|question| question.id.clone()).map_err(Clone::clone);
            sheet.rows.push(SheetRow {
                cells: row.cells.into_iter().map(own_cell).collect(),
                question: id,
            });
            questions.extend(row.question.ok().map(Arc::new));
        }
        if questions.is_empty() {
            let first = sheet.rows.iter().find_map(|row| row.question.as_ref().err());
            let why = first.map_or("it has no rows", String::as_str);
            return Err(
                bad_input!("no row of {} can be asked about: {why}", table.display()).into()
            );
        }
        let unread = sheet.rows.len() - questions.len();
        if unread > 0 {
            notes.push(format!(
                "{} cannot be asked about, and will get a note",
                count(unread, "row")
            ));
        }

        if task.is_numerical() {
            let query = StandingQuery {
                workspace: &workspace,
                task: &task.id,
                strategy,
                conditions: &settings.conditions,
            };
            let text =
                self.prompt(&workspace.prompt_id(&task.id, strategy), &workspace.dataset, prompt)?;
            sheet.calibration = self.calibrate(query, &text, *repeats)?;

            let is_held_out = |one: &Arc<crate::dataset::Material>| {
                one.split == Split::Test && one.value(&task.id).is_some()
            };
            notes.push(describe(sheet.calibration, task, domain.materials.iter().any(is_held_out)));
        }

        let arm = Arm {
            strategy: strategy.clone(),
            prompt: prompt.clone(),
            conditions: settings.conditions.clone(),
            questions,
        };
        let order = Order {
            repeats: *repeats,
            notes,
            ..Order::new(RunKind::Predict, Sample::Picked, vec![arm], settings.limits)
        };
        let mut prepared = self.prepare(&workspace, &order)?;
        prepared.work.predict_for(sheet, &file::file_name(table));
        Ok(prepared)
    }

    /// From this very text's errors under the same conditions: on the held-out materials if it was
    /// run on enough of them, and else on `dev`.
    fn calibrate(
        &self,
        query: StandingQuery,
        text: &str,
        repeats: u32,
    ) -> Result<Option<Calibration>> {
        let mut standings = self.standings(query)?;
        for split in [Split::Test, Split::Dev] {
            let standing = standings.take(split);
            let Some(revision) = standing.revision_of(text) else { return Ok(None) };

            let answers = standing.answers_of(revision.number).iter();
            let alike = scored(answers.filter(|answer| answer.repeat < repeats && !answer.leaky));
            // Only an answered row gets an interval, and a bound does not tell the error.
            let measured =
                Errors::of(&alike).into_iter().flat_map(|errors| errors.questions).filter(|one| {
                    let truth = one.question.rubric.measured();
                    one.value.is_some() && truth.is_some_and(|truth| truth.bound.is_none())
                });

            let errors: Vec<f64> = measured.map(|one| one.error).collect();
            if let Some(half_width) = conformal_half_width(&errors) {
                return Ok(Some(Calibration { half_width, materials: errors.len(), split }));
            }
        }
        Ok(None)
    }
}

fn checked_output(path: &Path) -> Result<PathBuf> {
    OutputFormat::of(path)?;
    file::check_writable(path, Mode::Replace)?;
    Ok(std::path::absolute(path)?)
}

fn own_cell(cell: OutputCell) -> SheetCell {
    match cell {
        OutputCell::Number(number) => SheetCell::Number(number),
        OutputCell::Own(text) | OutputCell::Text(text) => SheetCell::Text(text),
        OutputCell::Empty => SheetCell::Text(String::new()),
    }
}

/// Where the intervals come from, or what to run for them.
fn describe(calibration: Option<Calibration>, task: &Task, has_held_out: bool) -> String {
    let split = if has_held_out { " --split test" } else { "" };
    let run = format!(
        "`chemprompt run --task {} --form value{split}` with the same prompt and settings",
        task.id
    );
    let Some(Calibration { half_width, materials, split }) = calibration else {
        return format!(
            "low and high stay empty: they need this prompt's errors on 9 or more measured materials, from {run}"
        );
    };

    let width = format!("±{} {}", amount(half_width), task.error_unit().unwrap_or_default());
    let interval = format!(
        "the 90% interval is {}, from this prompt's errors on {materials}",
        width.trim_end()
    );
    let tuned = "dev materials; tuning on them makes it too narrow";
    match (split, has_held_out) {
        (Split::Test, _) => format!("{interval} held-out materials"),
        (_, true) => format!("{interval} {tuned}, which {run} mends"),
        (_, false) => format!("{interval} {tuned}"),
    }
}
