//! Combining the rows that measure one thing more than once.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::finding::{Check, Finding, Place};
use super::number::significant;
use super::task_file::TaskFile;
use super::{AnswerKind, Bound, Material, Measured, Task};

/// Which truth a material has when its rows disagree.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Rule {
    #[default]
    First,
    /// The median of numbers, and the commonest class.
    Median,
}

impl Rule {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// The rule for one task: structures, lists and texts have no middle.
    pub fn of(self, task: &Task) -> Self {
        let has_middle = task.is_numerical() || matches!(task.answer, AnswerKind::Class { .. });
        if has_middle { self } else { Self::First }
    }
}

impl TaskFile {
    /// Tells of two values for one column. It is an error unless the user has chosen the rule.
    pub fn disagreement(&self, id: &str, both: &str, place: &Place) -> Finding {
        let task = self.task(id).filter(|task| self.replicates.of(task) == Rule::Median);
        let message = match task {
            Some(task) if task.is_numerical() => format!("{both}; the median of its rows counts"),
            Some(_) => format!("{both}; the commonest counts, and a tie is not scored"),
            None => format!("{both}, which counts"),
        };

        if task.is_some() && !self.is_inferred {
            place.column(id).warning(Check::Duplicate, message)
        } else {
            place.column(id).error(Check::Duplicate, message)
        }
    }
}

/// All the values of the truths that more than one row gives.
#[derive(Default)]
pub(super) struct Replicates {
    /// By the material's index and the task's id.
    values: HashMap<(usize, String), Vec<String>>,
}

impl Replicates {
    pub fn add(&mut self, material: usize, task: &str, first: &str, again: &str) {
        let values = self.values.entry((material, task.to_owned()));
        values.or_insert_with(|| vec![first.to_owned()]).push(again.to_owned());
    }

    pub fn combine(&self, file: &TaskFile, materials: &mut [Material]) {
        for ((index, id), values) in &self.values {
            let Some(task) = file.task(id) else { continue };
            let truth = if task.is_numerical() { median(task, values) } else { commonest(values) };
            match truth {
                Some(truth) => materials[*index].values.insert(id.clone(), truth),
                None => materials[*index].values.remove(id),
            };
        }
    }
}

/// The median of the exact values, on the task's scale. Without any, the loosest of the bounds.
fn median(task: &Task, values: &[String]) -> Option<String> {
    let mut measured: Vec<Measured> =
        values.iter().filter_map(|one| Measured::parse(one)).collect();
    measured.sort_by(|one, other| one.value.total_cmp(&other.value));
    let exact: Vec<f64> = measured.iter().filter_map(|one| one.exact()).collect();
    if exact.is_empty() {
        let (lowest, highest) = measured.first().zip(measured.last())?;
        let loosest = if lowest.bound == Some(Bound::Above) { lowest } else { highest };
        return measured.iter().all(|one| one.bound == loosest.bound).then(|| loosest.to_string());
    }

    let low = exact[(exact.len() - 1) / 2];
    let high = exact[exact.len() / 2];
    let middle = match task.on_scale(low).zip(task.on_scale(high)) {
        _ if low == high => low,
        Some((low, high)) if task.log => significant(task.off_scale(low.midpoint(high)), 6),
        _ => significant(low.midpoint(high), 12),
    };
    Some(middle.to_string())
}

/// `None` for a tie.
fn commonest(values: &[String]) -> Option<String> {
    let mut times: BTreeMap<&String, usize> = BTreeMap::new();
    for value in values {
        *times.entry(value).or_default() += 1;
    }

    let most = *times.values().max()?;
    let mut winners = times.into_iter().filter(|(_, times)| *times == most);
    let (winner, _) = winners.next()?;
    winners.next().is_none().then(|| winner.clone())
}
