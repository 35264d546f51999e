//! The one figure that stands for some answers: MAE in value form, and else accuracy.

use crate::grade::{Measure, Metrics};
use crate::text::amount;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Headline {
    measure: Measure,
    value: f64,
    constant: Option<f64>,
}

impl Headline {
    /// `None` where nothing has a score.
    pub fn of(metrics: &Metrics) -> Option<Self> {
        let constant = &metrics.baselines.constant;
        Some(match metrics.mae {
            Some(value) => Self { measure: Measure::Mae, value, constant: constant.mae },
            None => Self {
                measure: Measure::Accuracy,
                value: metrics.accuracy?,
                constant: constant.accuracy,
            },
        })
    }

    /// `MAE 0.74`, or an accuracy alone.
    pub fn text(self) -> String {
        match self.measure {
            Measure::Mae => format!("MAE {}", amount(self.value)),
            Measure::Accuracy => format!("{:.2}", self.value),
        }
    }

    /// What is scored with no model: `constant 1.62`.
    pub fn baselines(self) -> Option<String> {
        self.constant.map(|constant| format!("constant {}", amount(constant)))
    }
}
