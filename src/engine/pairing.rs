//! Which answers may be compared with which, and when a comparison earns a verdict.

use std::collections::{HashMap, HashSet};

use crate::grade::{self, Comparison, Verdict};
use crate::store::{Answer, Difference, Sample, scored};

/// One side of a comparison.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub answers: &'a [Answer],
    pub sample: Sample,
}

/// Why a comparison has no verdict.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Withheld {
    /// The prompts differ and so do the conditions, so either could be the cause.
    Conditions,
    /// One side is a rerun of misses.
    SelectedSample,
}

impl Withheld {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Conditions => "the conditions are not the same",
            Self::SelectedSample => "a rerun of misses would rise by chance alone",
        }
    }
}

/// Two sides on the questions that both scored, with the same wording and truth.
#[derive(Debug, Clone)]
pub struct Pairing {
    pub comparison: Comparison,
    /// With a verdict, these are what it is about: both sides then have the same prompt.
    pub differences: Vec<Difference>,
    pub withheld: Option<Withheld>,
}

impl Pairing {
    /// Fails, saying why, when the sides share no scored question.
    pub fn of(before: Side, after: Side) -> Result<Self, String> {
        let (differences, prompts_differ) = differences(before.answers, after.answers);
        let Some(comparison) = grade::compare(&scored(before.answers), &scored(after.answers))
        else {
            return Err(why_unpaired(before.answers, after.answers, &differences));
        };

        let is_unknown = differences.iter().any(|difference| difference.name == "unknown");
        let withheld = if [before.sample, after.sample].contains(&Sample::Misses) {
            Some(Withheld::SelectedSample)
        } else if is_unknown || (prompts_differ && !differences.is_empty()) {
            Some(Withheld::Conditions)
        } else {
            None
        };
        Ok(Self { comparison, differences, withheld })
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.withheld.is_none().then_some(self.comparison.verdict)
    }
}

fn why_unpaired(before: &[Answer], after: &[Answer], differences: &[Difference]) -> String {
    let scored_before = before.iter().filter(|answer| answer.score().is_some());
    let ids: HashSet<_> = scored_before.map(|answer| &answer.question.id).collect();
    if !after.iter().any(|answer| answer.score().is_some() && ids.contains(&answer.question.id)) {
        return "the two sides share no scored question".to_owned();
    }

    let causes: String = differences.iter().map(|difference| format!(", {difference}")).collect();
    format!("every question has another wording or truth on the two sides{causes}")
}

/// How the conditions differ on any question that both sides have, and whether the prompts do.
fn differences(before: &[Answer], after: &[Answer]) -> (Vec<Difference>, bool) {
    let mut earlier = HashMap::<&str, Vec<_>>::new();
    for answer in before.iter().filter(|answer| answer.score().is_some()) {
        earlier.entry(&answer.question.id).or_default().push(&answer.trial);
    }

    let mut seen = HashSet::new();
    let mut differences = Vec::new();
    let mut prompts_differ = false;
    for Answer { trial: new, question, .. } in after.iter().filter(|a| a.score().is_some()) {
        for old in earlier.get(&*question.id).into_iter().flatten() {
            if !seen.insert((old.id, new.id)) {
                continue;
            }
            prompts_differ |= old.prompt != new.prompt;
            for difference in old.conditions.differences(&new.conditions) {
                if !differences.contains(&difference) {
                    differences.push(difference);
                }
            }
        }
    }
    (differences, prompts_differ)
}
