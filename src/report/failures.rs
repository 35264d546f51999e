//! Where each series fails: its weak spots, and its worst single answers.

use std::collections::BTreeMap;

use serde::Serialize;

use super::document::About;
use super::table::Table;
use super::{Contents, Report, Series};
use crate::chem::Smarts;
use crate::engine::{Answer, scored};
use crate::grade::{self, WeakSpot};
use crate::text::{fit, signed, tidy_numbers};

/// How many of the worst answers Results and the HTML page list.
pub const WORST_LISTED: usize = 10;
pub const NO_SPOT: &str =
    "No weak spot: no group of dev materials does worse than chance explains.";

/// A weak spot on one task.
#[derive(Debug, Clone, Serialize)]
pub struct Spot {
    pub task: String,
    #[serde(flatten)]
    pub spot: WeakSpot,
    /// The id of an answer about its worst material.
    #[serde(skip)]
    pub answer_id: Option<i64>,
}

/// A question that went badly, over all its repeats.
#[derive(Debug, Clone, Serialize)]
pub struct Miss {
    pub task: String,
    pub material: String,
    pub truth: Option<String>,
    pub answer: Option<String>,
    /// In value form: the answer minus the truth.
    pub error: Option<f64>,
    pub score: f64,
    #[serde(skip)]
    pub answer_id: i64,
}

impl Spot {
    pub const HEADING: [&str; 5] = ["weak spot", "n", "fault", "task", "nearly the same"];

    pub fn cells(&self) -> Vec<String> {
        let WeakSpot { group, n, also, .. } = &self.spot;
        let also = fit(&also.join(", "), 60);
        vec![fit(group, 60), n.to_string(), self.spot.fault(), self.task.clone(), also]
    }
}

impl Miss {
    pub const HEADING: [&str; 5] = ["worst answers", "answer", "truth", "result", "task"];

    pub fn cells(&self) -> Vec<String> {
        let short = |text: Option<&str>| fit(&tidy_numbers(text.unwrap_or("none")), 16);
        let result = match self.error {
            Some(error) => format!("off by {}", signed(error)),
            None => format!("score {:.2}", self.score),
        };
        let [answer, truth] = [&self.answer, &self.truth].map(|text| short(text.as_deref()));
        vec![fit(&self.material, 24), answer, truth, result, self.task.clone()]
    }
}

impl Series {
    fn by_task(&self) -> BTreeMap<(&str, &str), Vec<&Answer>> {
        let mut tasks = BTreeMap::<_, Vec<_>>::new();
        for answer in self.answers.iter().filter(|answer| answer.score().is_some()) {
            tasks.entry((&*answer.question.domain, &*answer.trial.task)).or_default().push(answer);
        }
        tasks
    }

    /// The strongest first. `patterns` are the user's own SMARTS.
    pub fn weak_spots(&self, patterns: &[&str]) -> Vec<Spot> {
        let tasks = self.by_task();
        let mut spots = Vec::new();
        for ((_, task), answers) in &tasks {
            for spot in grade::weak_spots(&scored(answers.iter().copied()), patterns, tasks.len()) {
                let worst = spot.materials.first();
                let answer = answers.iter().find(|one| Some(&one.question.material.name) == worst);
                let answer_id = answer.map(|answer| answer.id);
                spots.push(Spot { task: (*task).to_owned(), spot, answer_id });
            }
        }
        spots.sort_by(|one, other| other.spot.strength.total_cmp(&one.spot.strength));
        spots
    }

    /// The worst first. Errors in different units cannot be ranked, so several tasks take turns.
    pub fn worst(&self, most: usize) -> Vec<Miss> {
        let mut ranked = Vec::new();
        for ((_, task), answers) in self.by_task() {
            let outcomes = grade::worst(&scored(answers.iter().copied()));
            for (rank, outcome) in outcomes.into_iter().take(most).enumerate() {
                let question = outcome.question;
                let repeats = answers.iter().filter(|answer| answer.question.id == question.id);
                let score = |answer: &Answer| answer.score().unwrap_or(0.0);
                let lowest = repeats.min_by(|one, other| score(one).total_cmp(&score(other)));
                let Some(lowest) = lowest else { continue };

                let miss = Miss {
                    task: task.to_owned(),
                    material: question.material.name.clone(),
                    truth: question.rubric.truth.clone(),
                    answer: outcome.value.map(|value| value.to_string()).or_else(|| said(lowest)),
                    error: outcome.off_by(),
                    score: outcome.score,
                    answer_id: lowest.id,
                };
                ranked.push((rank, miss));
            }
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().take(most).map(|(_, miss)| miss).collect()
    }
}

/// The option that was chosen, or else what was read in the reply.
fn said(answer: &Answer) -> Option<String> {
    let grade = answer.grade()?;
    match answer.question.rubric.options.zip(grade.choice) {
        Some((options, letter)) => Some(options.0[letter.index()].label()),
        None => grade.extracted.clone(),
    }
}

impl Report {
    /// By SMILES, whether it has the substructure.
    pub(super) fn matches(&self, pattern: &str) -> Result<BTreeMap<String, bool>, String> {
        let pattern = Smarts::parse(pattern).map_err(|error| error.to_string())?;
        let mut matches = BTreeMap::new();
        for material in self.answers().map(|answer| &answer.question.material) {
            let smiles = material.value("smiles").filter(|smiles| !matches.contains_key(*smiles));
            let Some(smiles) = smiles else { continue };
            let found = grade::matching(&pattern, material);
            let found = found.map_err(|error| format!("{}: {error}", material.name))?;
            matches.extend(found.map(|is_match| (smiles.to_owned(), is_match)));
        }

        if matches.is_empty() {
            return Err(format!("no material of {} has a SMILES", self.name()));
        }
        Ok(matches)
    }

    /// Those of all series, the strongest first. A pattern that splits the report is tried too.
    pub(super) fn weak_spots(&self, contents: &Contents) -> Vec<About<'_, Spot>> {
        let patterns: Vec<&str> =
            contents.breakdowns.iter().filter_map(|breakdown| breakdown.by.pattern()).collect();
        let mut spots = Vec::new();
        for series in &self.series {
            let own = series.weak_spots(&patterns).into_iter();
            spots.extend(own.map(|analysis| About { series, analysis }));
        }
        spots.sort_by(|one, other| {
            other.analysis.spot.strength.total_cmp(&one.analysis.spot.strength)
        });
        spots
    }

    pub(super) fn worst(&self, most: usize) -> Vec<About<'_, Miss>> {
        let misses = self.series.iter().flat_map(|series| {
            series.worst(most).into_iter().map(move |analysis| About { series, analysis })
        });
        misses.collect()
    }

    /// A row for each, with its series where there are several.
    pub(super) fn table_of<T>(
        &self,
        heading: [&str; 5],
        rows: &[About<T>],
        cells: fn(&T) -> Vec<String>,
    ) -> Table {
        let mut table = Table::new(heading.into_iter().chain(["series"]));
        for About { series, analysis } in rows {
            let label = if self.series.len() > 1 { series.label.clone() } else { String::new() };
            table.push(cells(analysis).into_iter().chain([label]));
        }
        table
    }
}
