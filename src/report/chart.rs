//! The figures that a bar chart can show, and its bars.

use serde::Serialize;

use crate::grade::Metrics;

/// A figure that charts can show.
#[derive(Debug, Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Metric {
    #[default]
    Accuracy,
    Capability,
    F1,
    #[value(alias = "hallucination_drop", alias = "drop")]
    HallucinationDrop,
    Mae,
}

impl Metric {
    /// Those that run from 0 to 1.
    pub const SHARES: [Self; 4] =
        [Self::Accuracy, Self::Capability, Self::F1, Self::HallucinationDrop];

    pub fn name(self) -> &'static str {
        match self {
            Self::Accuracy => "Accuracy",
            Self::Capability => "Capability",
            Self::F1 => "F1",
            Self::Mae => "MAE",
            Self::HallucinationDrop => "Hallucination drop",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Accuracy => "the mean score",
            Self::Mae => "the mean absolute error; lower is better",
            Self::Capability => "the share of questions answered",
            Self::F1 => "over the options of numerical tasks",
            Self::HallucinationDrop => "1 − accuracy / capability; lower is better",
        }
    }

    /// The bar for this metric. Only accuracy and MAE have an interval and a baseline.
    pub fn bar(self, metrics: &Metrics) -> Bar {
        let plain = |value| Bar { value, interval: None, baseline: None };
        match self {
            Self::Accuracy => {
                let Metrics { accuracy, accuracy_ci, baseline, .. } = *metrics;
                Bar { value: accuracy, interval: accuracy_ci, baseline }
            }
            Self::Mae => Bar {
                value: metrics.mae,
                interval: metrics.mae_ci,
                baseline: metrics.baselines.constant.mae,
            },
            Self::Capability => plain(metrics.capability),
            Self::F1 => plain(metrics.f1),
            Self::HallucinationDrop => plain(metrics.hallucination_drop),
        }
    }
}

/// One bar of a chart.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Bar {
    pub value: Option<f64>,
    pub interval: Option<[f64; 2]>,
    pub baseline: Option<f64>,
}

impl Bar {
    /// The bar on a scale from 0 to 1, where 1 stands for `full`.
    pub fn scaled(self, full: f64) -> Self {
        let scale = |figure: f64| figure / full;
        Self {
            value: self.value.map(scale),
            interval: self.interval.map(|ends| ends.map(scale)),
            baseline: self.baseline.map(scale),
        }
    }

    /// The bar in block characters, with `│` at the baseline, or `┃` where the bar passes it.
    pub fn drawn(self, width: usize) -> Vec<char> {
        const EIGHTHS: [char; 9] = ['·', '▏', '▎', '▍', '▌', '▋', '▊', '▉', '█'];
        let eighths = (self.value.unwrap_or(0.0) * 8.0 * width as f64).round() as usize;
        let mut cells: Vec<_> =
            (0..width).map(|cell| EIGHTHS[eighths.saturating_sub(8 * cell).min(8)]).collect();
        if let (Some(baseline), Some(last)) = (self.baseline, width.checked_sub(1)) {
            let at = ((baseline * width as f64) as usize).min(last);
            cells[at] = if self.value > self.baseline { '┃' } else { '│' };
        }
        cells
    }
}
