//! The one figure that stands for some answers: MAE in value form, and else accuracy.

use crate::grade::{Baseline, Baselines, Measure, Metrics};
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
