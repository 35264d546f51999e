//! The heat map of a series: a score for each material and task.

use std::collections::BTreeMap;

use serde::Serialize;

use super::figures::rounded_mean;
use super::{Marks, Series, distinct};
use crate::engine::Answer;

/// One series in one domain.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct HeatMap {
    pub domain: String,
    pub materials: Vec<String>,
    pub tasks: Vec<String>,
    /// A row for each material, a column for each task; `None` where nothing has come back.
    pub cells: Vec<Vec<Option<Cell>>>,
}

/// What came of a question, over its repeats.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Scored,
    Unanswered,
    Unscored,
    Error,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Cell {
    pub outcome: Outcome,
    /// The mean over the repeats.
    pub score: Option<f64>,
    #[serde(flatten)]
    pub marks: Marks,
    /// The place in its series of the answer to open: the repeat that scored lowest.
    #[serde(skip)]
    pub answer: usize,
}

impl HeatMap {
    pub const LEGEND: &str =
        "1 right  .4 partly  0 wrong  – unanswered  ? unscored  ! error  · not asked";
}

impl Cell {
    fn of(places: &[usize], answers: &[Answer]) -> Self {
        let own = || places.iter().map(|&place| &answers[place]);
        let score = rounded_mean(own().filter_map(Answer::score));
        let outcome = match score {
            None if own().any(|answer| answer.error.is_some()) => Outcome::Error,
            None => Outcome::Unscored,
            _ if own().filter_map(Answer::grade).any(|grade| grade.answered()) => Outcome::Scored,
            _ => Outcome::Unanswered,
        };
        let rank = |place: &usize| answers[*place].score().unwrap_or(f64::INFINITY);
        let lowest = places.iter().min_by(|a, b| rank(a).total_cmp(&rank(b)));
        Self { outcome, score, marks: Marks::of(own()), answer: lowest.copied().unwrap_or(0) }
    }

    /// At most two characters. Only a whole score shows as 0 or 1.
    pub fn symbol(&self) -> String {
        match (self.outcome, self.score.unwrap_or(0.0)) {
            (Outcome::Error, _) => "!".into(),
            (Outcome::Unscored, _) => "?".into(),
            (Outcome::Unanswered, _) => "–".into(),
            (_, ..=0.0) => "0".into(),
            (_, 1.0..) => "1".into(),
            (_, score) => format!(".{}", (score * 10.0).round().clamp(1.0, 9.0)),
        }
    }
}

impl Series {
    /// A map for each domain.
    pub fn heat_maps(&self) -> Vec<HeatMap> {
        let mut domains = BTreeMap::<&str, BTreeMap<(&str, &str), Vec<usize>>>::new();
        for (place, answer) in self.answers.iter().enumerate() {
            let question = &answer.question;
            let key = (&*question.material.name, &*question.task().id);
            let places = domains.entry(&question.domain).or_default().entry(key).or_default();
            if !answer.is_pending() {
                places.push(place);
            }
        }

        let map = |(domain, asked): (&str, BTreeMap<(&str, &str), Vec<usize>>)| {
            let mut materials = distinct(asked.keys().map(|&(material, _)| material.to_owned()));
            materials.sort_by_cached_key(|name| name.to_lowercase());
            let tasks = distinct(asked.keys().map(|&(_, task)| task.to_owned()));
            let cell = |material: &str, task: &str| {
                let places = asked.get(&(material, task)).filter(|places| !places.is_empty())?;
                Some(Cell::of(places, &self.answers))
            };
            let row = |material: &String| tasks.iter().map(|task| cell(material, task)).collect();
            let cells = materials.iter().map(row).collect();
            HeatMap { domain: domain.to_owned(), materials, tasks, cells }
        };
        domains.into_iter().map(map).collect()
    }
}
