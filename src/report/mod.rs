//! The analyses of finished answers as plain data, and the formats that they are written in.

mod blocks;
mod breakdown;
mod chart;
mod comparison;
mod confusion;
mod csv_records;
mod document;
mod failures;
mod figure_tables;
mod figures;
mod headline;
mod heat_map;
mod marks;
mod narrow;
mod page;
mod parity;
pub mod race;
mod table;
mod tool_use;

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

pub use breakdown::{Breakdown, Group, Grouping};
pub use chart::{Bar, Metric};
pub use comparison::Paired;
pub use confusion::Confusion;
pub use document::{Contents, Format, save};
pub use failures::{Miss, NO_SPOT, Spot, WORST_LISTED};
pub use figures::Figures;
pub use headline::Headline;
pub use heat_map::HeatMap;
pub use marks::Marks;
pub use parity::Parity;
pub use table::{csv, figure, json_line};

use crate::engine::{Answer, Detail, Engine, Run, RunId, RunState, Sample, Side};
use crate::prompt::STRATEGIES;
use crate::text::count;

/// Some runs, with their answers sorted into series.
#[derive(Debug, Clone)]
pub struct Report {
    /// In the order in which they were named.
    pub runs: Vec<Run>,
    pub series: Vec<Series>,
}

/// The answers of one strategy on one model in one run, pending ones too.
#[derive(Debug, Clone, Serialize)]
pub struct Series {
    pub run: RunId,
    pub state: RunState,
    pub sample: Sample,
    pub strategy: String,
    pub model: String,
    /// What tells it from the others in its report.
    #[serde(skip)]
    pub label: String,
    #[serde(skip)]
    pub answers: Vec<Answer>,
}

impl Series {
    fn side(&self) -> Side<'_> {
        Side { answers: &self.answers, sample: self.sample }
    }

    /// Its prompt's revision, where it has only one prompt.
    pub fn revision(&self) -> Option<u32> {
        let first = &self.answers.first()?.trial;
        self.answers.iter().all(|answer| answer.trial.task == first.task).then_some(first.revision)
    }
}

impl Report {
    pub fn new(runs: Vec<Run>, answers: impl IntoIterator<Item = Answer>) -> Self {
        let mut sorted = BTreeMap::<_, Vec<Answer>>::new();
        for answer in answers {
            let Some(run) = runs.iter().position(|run| run.id == answer.run) else { continue };
            let trial = &answer.trial;
            let known = STRATEGIES.iter().position(|(id, _)| *id == trial.strategy);
            let rank = known.unwrap_or(STRATEGIES.len());
            let key = (run, trial.model().to_owned(), rank, trial.strategy.clone());
            sorted.entry(key).or_default().push(answer);
        }

        let series = sorted.into_iter().map(|((run, model, _, strategy), answers)| {
            let Run { id: run, state, sample, .. } = runs[run];
            Series { run, state, sample, strategy, model, label: String::new(), answers }
        });
        let mut report = Self { series: series.collect(), runs };
        report.label_series();
        report
    }

    /// Reads the answers of the runs. A run that is named twice counts once.
    pub fn load(engine: &Engine, named: Vec<Run>, detail: Detail) -> Result<Self> {
        let mut runs = Vec::<Run>::new();
        let mut answers = Vec::new();
        for run in named {
            if runs.iter().all(|known| known.id != run.id) {
                answers.extend(engine.answers(run.id, detail)?);
                runs.push(run);
            }
        }
        Ok(Self::new(runs, answers))
    }

    fn label_series(&mut self) {
        let several_runs = self.runs.len() > 1;
        let several_strategies = self.varies(|series| &series.strategy);
        let several_models = self.varies(|series| &series.model);

        for series in &mut self.series {
            let mut parts = Vec::new();
            if several_runs {
                parts.push(format!("#{}", series.run));
            }
            if several_strategies || !several_models {
                parts.push(series.strategy.clone());
            }
            if several_runs && let Some(number) = series.revision() {
                parts.push(format!("r{number}"));
            }
            if several_models {
                parts.push(series.model.clone());
            }
            series.label = parts.join(" ");
        }
    }

    fn varies(&self, part: impl Fn(&Series) -> &String) -> bool {
        self.series.windows(2).any(|pair| part(&pair[0]) != part(&pair[1]))
    }

    pub fn answers(&self) -> impl Iterator<Item = &Answer> {
        self.series.iter().flat_map(|series| &series.answers)
    }

    /// `run 12` or `runs 12, 14`.
    pub fn name(&self) -> String {
        let ids: Vec<_> = self.runs.iter().map(|run| run.id.to_string()).collect();
        format!("{} {}", if ids.len() == 1 { "run" } else { "runs" }, ids.join(", "))
    }

    /// What all series have in common: `zero-shot · openai:gpt-4o · 40 questions · dev`.
    pub fn subject(&self) -> String {
        let mut parts = Vec::new();
        if let Some(first) = self.series.first() {
            if !self.varies(|series| &series.strategy) {
                parts.push(first.strategy.clone());
            }
            if !self.varies(|series| &series.model) {
                parts.push(first.model.clone());
            }
        }

        let questions = distinct(self.answers().map(|answer| &answer.question.id));
        parts.push(count(questions.len(), "question"));
        let repeats = self.series.iter().map(|series| series.answers.len() / questions.len()).max();
        if let Some(repeats @ 2..) = repeats {
            parts.push(count(repeats, "repeat"));
        }

        let splits = distinct(self.answers().map(|a| a.question.material.split.to_string()));
        if !splits.is_empty() {
            parts.push(splits.join(" and "));
        }
        parts.join(" · ")
    }

    /// A line for each run that is not done or is a rerun of misses, and its notes.
    pub fn warnings(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for run in self.runs.iter().filter(|run| run.state != RunState::Done) {
            let state = run.state.to_string().replace('_', " ");
            let Run { id, graded, total, errors, .. } = *run;
            let errors =
                if errors > 0 { format!(", {}", count(errors, "error")) } else { "".into() };
            lines.push(format!(
                "run {id} is not done ({state}): {graded} of {total} answers graded{errors}"
            ));
        }
        for Run { id, .. } in self.runs.iter().filter(|run| run.sample == Sample::Misses) {
            lines.push(format!(
                "run {id} asks only earlier misses, so its score is not the prompt's"
            ));
        }
        for Run { id, notes, .. } in &self.runs {
            lines.extend(notes.iter().map(|note| format!("run {id}: {note}")));
        }
        lines
    }
}

/// Sorted, each once.
fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
