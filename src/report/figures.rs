//! The metrics of some answers, with what a reader must know about them.

use serde::Serialize;

use super::Marks;
use crate::engine::{Answer, ToolUse, scored};
use crate::grade::{Metrics, mean, metrics};

/// Everything that is reported about some answers.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Figures {
    #[serde(flatten)]
    pub metrics: Metrics,
    /// Not asked yet.
    pub pending: usize,
    /// Replied to, but with no truth or in need of a judge.
    pub unscored: usize,
    #[serde(flatten)]
    pub marks: Marks,
    /// What the rules alone give, where a judge or the user had a say.
    pub rule_accuracy: Option<f64>,
    #[serde(flatten)]
    pub tool_use: ToolUse,
}

impl Figures {
    pub fn of(answers: &[&Answer]) -> Self {
        let finished = scored(answers.iter().copied());
        let metrics = metrics(&finished);
        let marks = Marks::of(answers.iter().copied());
        let counted = answers.iter().filter(|answer| answer.score().is_some());
        Self {
            pending: answers.len() - finished.len(),
            unscored: finished.len() - metrics.n - metrics.errors,
            rule_accuracy: rounded_mean(counted.filter_map(|a| rule_score(a)))
                .filter(|_| marks.is_regraded()),
            tool_use: ToolUse::sum(answers.iter().copied()),
            metrics,
            marks,
        }
    }
}

pub(super) fn rule_score(answer: &Answer) -> Option<f64> {
    answer.grades.as_ref()?.rule.grade()?.score
}

pub(super) fn judge_score(answer: &Answer) -> Option<f64> {
    answer.grades.as_ref()?.judge.as_ref()?.grade()?.score
}

/// Rounded to billionths, so that the order of adding does not show.
pub(super) fn rounded_mean(scores: impl Iterator<Item = f64>) -> Option<f64> {
    mean(scores).map(|exact| (exact * 1e9).round() / 1e9)
}
