//! The columns of a report's tables: scores, errors in real units, and figures for classes.

use super::{Figures, Metric, figure};
use crate::grade::{Baseline, Baselines, Metrics};
use crate::text::amount;

/// A kind of table. A report has each kind that any of its figures belong in.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Columns {
    Scores,
    Errors,
    Classes,
    Bars { metric: Metric, scale: f64 },
}

impl Columns {
    pub fn header(self) -> Vec<&'static str> {
        match self {
            Self::Scores => vec![
                "n",
                "errors",
                "accuracy",
                "95% CI",
                "baseline",
                "by rule",
                "capability",
                "F1",
                "drop",
            ],
            Self::Errors => {
                vec!["n", "errors", "unanswered", "MAE", "95% CI", "RMSE", "bias", "R²", "ρ"]
            }
            Self::Classes => vec!["n", "balanced accuracy", "MCC"],
            Self::Bars { metric, .. } => vec![metric.name(), "", "baseline", "n"],
        }
    }

    /// `None` where the figures do not belong in this table.
    pub fn cells(self, figures: &Figures) -> Option<Vec<String>> {
        let Figures { metrics, marks, rule_accuracy, .. } = figures;
        let any = |count: usize| if count > 0 { count.to_string() } else { String::new() };
        let n = metrics.n.to_string();

        Some(match self {
            Self::Scores if metrics.mae.is_some() => return None,
            Self::Scores => vec![
                n,
                any(metrics.errors),
                marks.after(&figure(metrics.accuracy)),
                metrics
                    .accuracy_ci
                    .map_or(figure(None), |[low, high]| format!("{low:.2}–{high:.2}")),
                figure(metrics.baseline),
                rule_accuracy.map(|rule| figure(Some(rule))).unwrap_or_default(),
                figure(metrics.capability),
                figure(metrics.f1),
                figure(metrics.hallucination_drop),
            ],
            Self::Errors => vec![
                n,
                any(metrics.errors),
                any(metrics.charged),
                marks.after(&amount(metrics.mae?)),
                metrics.mae_ci.map_or(figure(None), |[low, high]| {
                    format!("{}–{}", amount(low), amount(high))
                }),
                shown(metrics.rmse),
                shown(metrics.bias),
                shown(metrics.r2),
                shown(metrics.spearman),
            ],
            Self::Classes => vec![n, figure(Some(metrics.balanced_accuracy?)), figure(metrics.mcc)],
            Self::Bars { metric, scale } => {
                let bar = metric.bar(metrics);
                vec![
                    bar.scaled(scale).drawn(30).into_iter().collect(),
                    marks.after(&figure(bar.value)),
                    bar.baseline.map(|baseline| figure(Some(baseline))).unwrap_or_default(),
                    n,
                ]
            }
        })
    }

    /// The named rows of the ways to answer with no model. Scores have the constant as a column.
    pub fn baseline_rows(self, metrics: &Metrics) -> Vec<(&'static str, Vec<String>)> {
        let Baselines { constant, neighbours } = &metrics.baselines;
        let mut near = match self {
            Self::Scores => neighbours
                .figures
                .accuracy
                .map(|accuracy| vec![String::new(), String::new(), figure(Some(accuracy))]),
            _ => self.baseline_cells(&neighbours.figures),
        };
        if let Some(cells) = &mut near {
            cells.resize(self.header().len(), String::new());
            if neighbours.n < metrics.n {
                cells[0] = neighbours.n.to_string();
            }
        }

        let rows = [("neighbours", near), ("constant", self.baseline_cells(constant))];
        rows.into_iter().filter_map(|(name, cells)| Some((name, cells?))).collect()
    }

    fn baseline_cells(self, baseline: &Baseline) -> Option<Vec<String>> {
        let blank = String::new;
        match self {
            Self::Errors => {
                let Baseline { mae, rmse, bias, r2, spearman, .. } = *baseline;
                let rest = [rmse, bias, r2, spearman].map(shown);
                Some(
                    [blank(), blank(), blank(), amount(mae?), blank()]
                        .into_iter()
                        .chain(rest)
                        .collect(),
                )
            }
            Self::Classes => {
                Some(vec![blank(), figure(Some(baseline.balanced_accuracy?)), figure(baseline.mcc)])
            }
            Self::Scores | Self::Bars { .. } => None,
        }
    }
}

fn shown(value: Option<f64>) -> String {
    value.map_or(figure(None), amount)
}
