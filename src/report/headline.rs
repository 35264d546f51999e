//! The one figure that stands for some answers: MAE in value form, and else accuracy.

use std::collections::BTreeMap;

use super::Report;
use crate::engine::scored;
use crate::grade::{Baseline, Baselines, Measure, Metrics, metrics};
use crate::text::amount;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Headline {
    measure: Measure,
    value: f64,
    constant: Option<f64>,
    neighbours: Option<f64>,
    /// How many answers the neighbours' figure rests on, where that is not all.
    neighbours_on: Option<usize>,
    falls_short: bool,
}

impl Headline {
    /// `None` where nothing has a score.
    pub fn of(metrics: &Metrics) -> Option<Self> {
        let Baselines { constant, neighbours } = &metrics.baselines;
        let measure = if metrics.mae.is_some() { Measure::Mae } else { Measure::Accuracy };
        let figure = |baseline: &Baseline| match measure {
            Measure::Mae => baseline.mae,
            Measure::Accuracy => baseline.accuracy,
        };
        Some(Self {
            measure,
            value: metrics.mae.or(metrics.accuracy)?,
            constant: figure(constant),
            neighbours: figure(&neighbours.figures),
            neighbours_on: (neighbours.n < metrics.n).then_some(neighbours.n),
            falls_short: neighbours.beaten == Some(false),
        })
    }

    /// `MAE 0.74`, or an accuracy alone.
    pub fn text(self) -> String {
        match self.measure {
            Measure::Mae => format!("MAE {}", amount(self.value)),
            Measure::Accuracy => format!("{:.2}", self.value),
        }
    }

    /// What is scored with no model: `neighbours 0.81, constant 1.62`.
    pub fn baselines(self) -> Option<String> {
        let constant = self.constant.map(|constant| format!("constant {}", amount(constant)));
        let both: Vec<String> = self.neighbours().into_iter().chain(constant).collect();
        (!both.is_empty()).then(|| both.join(", "))
    }

    /// `neighbours 0.81`, or `neighbours 0.81 on 250`.
    pub fn neighbours(self) -> Option<String> {
        let on = self.neighbours_on.map(|n| format!(" on {n}")).unwrap_or_default();
        Some(format!("neighbours {}{on}", amount(self.neighbours?)))
    }

    /// Says so where the prompt does no better than the neighbours alone.
    pub fn shortfall(self) -> Option<&'static str> {
        self.falls_short.then_some("does not beat the neighbours, with no model")
    }
}

impl Report {
    /// What the neighbours are, and a sentence for each series that does not beat them.
    pub(super) fn against_neighbours(&self) -> Vec<String> {
        if self.answers().all(|answer| answer.question.neighbours.is_none()) {
            return Vec::new();
        }
        let mut lines =
            vec!["neighbours: the answer of the five nearest measured materials".into()];

        for series in &self.series {
            let mut tasks = BTreeMap::<&str, Vec<_>>::new();
            for answer in &series.answers {
                tasks.entry(&answer.trial.task).or_default().push(answer);
            }
            let headlines: Vec<Headline> = tasks
                .into_values()
                .filter_map(|answers| Headline::of(&metrics(&scored(answers))))
                .filter(|headline| headline.neighbours.is_some())
                .collect();

            let short: Vec<_> = headlines.iter().filter(|one| one.falls_short).collect();
            let detail = match (&short[..], headlines.len()) {
                ([], _) => continue,
                ([only], 1) => {
                    format!(": {}, {}", only.text(), only.neighbours().unwrap_or_default())
                }
                (_, tasks) => format!(" on {} of {tasks} tasks", short.len()),
            };
            lines.push(format!("{} does not beat the neighbours{detail}", series.label));
        }
        lines
    }
}
