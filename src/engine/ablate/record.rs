//! What an ablation found, and where its parts stand in a text that may have been edited since.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use similar::{DiffTag, TextDiff};

use super::parts::Cut;
use crate::grade::{Comparison, Measure, Verdict};
use crate::prompt::{marker_of, tool_names};
use crate::store::{Conditions, Document};

/// What each part of a prompt contributes. The database holds a prompt's latest in this shape.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ablation {
    pub task: String,
    pub strategy: String,
    pub text: String,
    pub conditions: Conditions,
    /// By the name of each material to ask about.
    pub truths: BTreeMap<String, Option<String>>,
    /// How many of them have been asked about.
    pub asked: usize,
    /// Every part is settled, or has been tried on all materials.
    pub is_done: bool,
    pub metric: Measure,
    /// Of the effects, where they are errors.
    pub unit: Option<String>,
    pub parts: Vec<Part>,
    pub requests: u64,
    pub dollars: f64,
    /// Answers whose requests failed. They are left out.
    pub errors: usize,
}

/// One part of the prompt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// Its first line, counted from 1.
    pub line: usize,
    pub text: String,
    /// The text is the name of a tool, and its line holds more.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shares_line: bool,
    /// How many materials it was measured on.
    pub n: usize,
    /// How much better the prompt does with it than without: less error, or more accuracy.
    pub effect: Option<f64>,
    pub effect_ci: Option<[f64; 2]>,
    pub verdict: Contribution,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Contribution {
    Helps,
    Hurts,
    #[serde(rename = "could be noise")]
    Undecided,
}

/// A part, as it stands in today's text.
#[derive(Debug, Clone, PartialEq)]
pub struct Placed<'a> {
    pub part: &'a Part,
    /// Counted from 0.
    pub row: usize,
    pub is_edited: bool,
}

impl Document for Ablation {
    const KIND: &'static str = "ablation";

    fn name(&self) -> String {
        format!("{}/{}", self.task, self.strategy)
    }
}

impl std::fmt::Display for Contribution {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Helps => "helps",
            Self::Hurts => "hurts",
            Self::Undecided => "could be noise",
        })
    }
}

impl Part {
    pub(super) fn unmeasured(text: &str, Cut { rows, tool }: &Cut) -> Self {
        let lines: Vec<&str> = text.lines().skip(rows.start).take(rows.len()).collect();
        Self {
            line: rows.start + 1,
            text: tool.clone().unwrap_or_else(|| lines.join("\n")),
            shares_line: tool.is_some(),
            n: 0,
            effect: None,
            effect_ci: None,
            verdict: Contribution::Undecided,
        }
    }

    /// Where it is, if it begins in this row.
    pub(super) fn cut_from(&self, row: usize) -> Cut {
        let tool = self.shares_line.then(|| self.text.clone());
        Cut { rows: row..row + self.text.lines().count(), tool }
    }

    /// Takes the comparison of the prompt without it, before, and with it, after.
    pub(super) fn measure(&mut self, comparison: &Comparison) {
        // Adding zero turns a negative zero into a plain one.
        let gain = |difference| comparison.metric.gain(difference) + 0.0;
        let [one, other] = comparison.difference_ci.map(gain);

        self.n = comparison.n;
        self.effect = Some(gain(comparison.difference));
        self.effect_ci = Some([one.min(other), one.max(other)]);
        self.verdict = match comparison.verdict {
            Verdict::Better => Contribution::Helps,
            Verdict::Worse => Contribution::Hurts,
            Verdict::Noise => Contribution::Undecided,
        };
    }

    /// Whether these lines begin with it. A section must also end where it did.
    fn begins(&self, lines: &[&str]) -> bool {
        if self.shares_line {
            return lines
                .first()
                .is_some_and(|line| tool_names(line).any(|name| name == self.text));
        }
        let own: Vec<&str> = self.text.lines().collect();
        let Some(rest) = lines.strip_prefix(&own[..]) else { return false };
        let next = rest.iter().find(|line| !line.trim().is_empty());
        let is_marker = |line: &&str| marker_of(line).is_some();
        !own.first().is_some_and(is_marker) || next.is_none_or(is_marker)
    }
}

impl Ablation {
    pub fn count(&self, verdict: Contribution) -> usize {
        self.parts.iter().filter(|part| part.verdict == verdict).count()
    }

    /// `helps 2, hurts 1, undecided 5`.
    pub fn summary(&self) -> String {
        let all = [Contribution::Helps, Contribution::Hurts, Contribution::Undecided];
        let [helps, hurts, undecided] = all.map(|verdict| self.count(verdict));
        let mut summary = format!("helps {helps}, hurts {hurts}, undecided {undecided}");
        if self.errors > 0 {
            summary += &format!("; {} left out", crate::text::count(self.errors, "failed answer"));
        }
        summary
    }

    /// The parts that the text still has, as they were or edited.
    pub fn placed_in(&self, text: &str) -> Vec<Placed<'_>> {
        let old: Vec<&str> = self.text.lines().collect();
        let new: Vec<&str> = text.lines().collect();
        let diff = TextDiff::configure().timeout(Duration::from_millis(20)).diff_slices(&old, &new);

        let row_now = |row: usize| {
            let change = diff.ops().iter().find(|change| change.old_range().contains(&row))?;
            let (tag, old, new) = change.as_tag_tuple();
            let row = new.start + row - old.start;
            (tag != DiffTag::Delete && new.contains(&row)).then_some(row)
        };
        let placed = self.parts.iter().filter_map(|part| {
            let row = row_now(part.line.checked_sub(1)?)?;
            Some(Placed { part, row, is_edited: !part.begins(&new[row..]) })
        });
        placed.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_follows_its_line_and_knows_when_it_is_edited() {
        let text = "--- knowledge\none\ntwo\nthree\n--- expert: a\nb\n";
        let ablation = Ablation {
            task: String::new(),
            strategy: String::new(),
            text: text.into(),
            conditions: Conditions::default(),
            truths: BTreeMap::new(),
            asked: 0,
            is_done: true,
            metric: Measure::Mae,
            unit: None,
            parts: [1..2, 2..3, 3..4, 4..6].map(|rows| Part::unmeasured(text, &rows.into())).into(),
            requests: 0,
            dollars: 0.0,
            errors: 0,
        };
        let places = |text: &str| -> Vec<_> {
            let placed = ablation.placed_in(text).into_iter();
            placed.map(|one| (one.part.line, one.row, one.is_edited)).collect()
        };

        assert_eq!(
            places("--- knowledge\nnew\none\ntwo!\nthree\n--- expert: a\nb"),
            [(2, 2, false), (3, 3, true), (4, 4, false), (5, 5, false)]
        );
        assert_eq!(
            places("--- knowledge\none\nthree\n--- expert: a\nb\nmore"),
            [(2, 1, false), (4, 2, false), (5, 3, true)]
        );
    }
}
