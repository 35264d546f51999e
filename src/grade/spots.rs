//! Weak spots: the groups of materials on which a prompt errs most, or errs in one direction.

mod groups;
mod permutation;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::metrics::errors::Errors;
use super::scored::{Scored, mean};
use crate::dataset::{Question, Split};
use crate::text::amount;
use groups::Group;
pub use groups::matching;
use permutation::{Column, FEWEST};

/// Two groups are one when this share of their materials is in both.
const NEARLY_THE_SAME: f64 = 0.7;
/// The standard errors that a group must keep once the stronger spots' materials are set aside.
const ON_ITS_OWN: f64 = 2.5;

/// A group on which a prompt does worse than chance explains.
/// It displays as `aryl chlorides, 14, too high by 0.90`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct WeakSpot {
    pub group: String,
    pub n: usize,
    /// In value form.
    pub mae: Option<f64>,
    /// In value form: the mean of answer minus truth, over those that were answered.
    pub bias: Option<f64>,
    pub accuracy: f64,
    /// The MAE of the other materials in value form, and else their accuracy.
    pub others: f64,
    /// How many standard errors it lies from the other materials.
    pub strength: f64,
    /// Groups that hold nearly the same materials.
    pub also: Vec<String>,
    /// The worst first.
    pub materials: Vec<String>,
    /// The SMARTS of what its molecules share.
    pub pattern: Option<String>,
}

impl WeakSpot {
    /// `too high by 0.90`, `MAE 1.40 against 0.52` or `scores 0.21 against 0.70`.
    pub fn fault(&self) -> String {
        match (self.mae, self.bias) {
            (Some(mae), Some(bias)) if bias.abs() >= 0.6 * mae => {
                format!("too {} by {}", if bias > 0.0 { "high" } else { "low" }, amount(bias.abs()))
            }
            (Some(mae), _) => format!("MAE {} against {}", amount(mae), amount(self.others)),
            (None, _) => format!("scores {:.2} against {:.2}", self.accuracy, self.others),
        }
    }
}

impl fmt::Display for WeakSpot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}, {}", self.group, self.n, self.fault())
    }
}

/// How one question went, over all its repeats.
#[derive(Debug, Clone, Copy)]
pub struct Outcome<'a> {
    pub question: &'a Question,
    pub score: f64,
    /// In value form: the answer minus the truth, or the charge for no answer.
    pub error: Option<f64>,
    /// In value form: the answer, in the task's unit.
    pub value: Option<f64>,
}

impl Outcome<'_> {
    /// More is worse.
    fn loss(&self) -> f64 {
        self.error.map_or(1.0 - self.score, f64::abs)
    }

    /// The charge for no answer has no direction.
    pub fn off_by(&self) -> Option<f64> {
        self.value.and(self.error)
    }
}

/// The scored questions of one task, in the order of their ids.
fn outcomes<'a>(results: &[Scored<'a>]) -> Vec<Outcome<'a>> {
    let mut questions = BTreeMap::<&str, &Question>::new();
    let mut scores = BTreeMap::<&str, Vec<f64>>::new();
    for &Scored { question, grade } in results {
        if let Some(score) = grade.and_then(|grade| grade.score) {
            questions.entry(&question.id).or_insert(question);
            scores.entry(&question.id).or_default().push(score);
        }
    }

    let score = |id: &str| mean(scores.get(id)?.iter().copied());
    let plain = |question: &'a Question| {
        Some(Outcome { question, score: score(&question.id)?, error: None, value: None })
    };
    let Some(errors) = Errors::of(results) else {
        return questions.into_values().filter_map(plain).collect();
    };
    let measured = errors.questions.iter().filter_map(|one| {
        Some(Outcome { error: Some(one.error), value: one.value, ..plain(one.question)? })
    });
    measured.collect()
}

/// The questions of one task that were not answered exactly, the worst first.
pub fn worst<'a>(results: &[Scored<'a>]) -> Vec<Outcome<'a>> {
    let mut all = outcomes(results);
    all.retain(|one| one.loss() > 0.0);
    all.sort_by(|one, other| other.loss().total_cmp(&one.loss()));
    all
}

/// The weak spots of one task on `dev`, the strongest first. `patterns` are the user's own SMARTS.
/// The chance of a false one is shared among `tasks` such searches.
pub fn weak_spots(results: &[Scored], patterns: &[&str], tasks: usize) -> Vec<WeakSpot> {
    let is_dev = |result: &Scored| result.question.material.split == Split::Dev;
    let outcomes = outcomes(&results.iter().copied().filter(is_dev).collect::<Vec<_>>());
    if outcomes.len() < 2 * FEWEST {
        return Vec::new();
    }

    let questions: Vec<_> = outcomes.iter().map(|one| one.question).collect();
    spots_among(&outcomes, groups::of(&questions, patterns), tasks)
}

/// A group, with the column in which it stands out most.
struct Candidate<'a> {
    group: &'a Group,
    column: &'a Column,
    strength: f64,
}

fn spots_among(outcomes: &[Outcome], mut groups: Vec<Group>, tasks: usize) -> Vec<WeakSpot> {
    groups.retain(|group| (FEWEST..=outcomes.len() - FEWEST).contains(&group.members.len()));
    let losses = Column::one_sided(outcomes.iter().map(Outcome::loss).collect());
    let offsets = Column::two_sided(outcomes.iter().map(Outcome::off_by).collect());
    let mean_loss = mean(outcomes.iter().map(Outcome::loss)).unwrap_or(0.0);

    let mut candidates: Vec<Candidate> = Vec::new();
    for group in &groups {
        // Where all others are too high, a group that is right lies low, and is no weak spot.
        let bias = mean(group.members.iter().filter_map(|at| outcomes[*at].off_by()));
        let leaning = bias.unwrap_or(0.0) * offsets.departure(&group.members).signum();
        let is_biased = leaning > mean_loss / 2.0;

        let by_loss = losses.strength(&group.members);
        let by_offset = offsets.strength(&group.members);
        candidates.push(if is_biased && by_offset.total_cmp(&by_loss).is_ge() {
            Candidate { group, column: &offsets, strength: by_offset }
        } else {
            Candidate { group, column: &losses, strength: by_loss }
        });
    }
    candidates.sort_by(|one, other| other.strength.total_cmp(&one.strength));

    let strongest = candidates.first().map_or(0.0, |candidate| candidate.strength);
    let members: Vec<&[usize]> = groups.iter().map(|group| &group.members[..]).collect();
    let threshold = permutation::threshold(&[&losses, &offsets], &members, strongest, tasks);
    candidates.retain(|candidate| candidate.strength > threshold);
    without_repeats(&candidates, outcomes)
}

/// Leaves out each candidate that only repeats a stronger one.
fn without_repeats(candidates: &[Candidate], outcomes: &[Outcome]) -> Vec<WeakSpot> {
    let mut spots: Vec<(&Group, WeakSpot)> = Vec::new();
    let mut is_explained = vec![false; outcomes.len()];
    for Candidate { group, column, strength } in candidates {
        let twin = spots.iter_mut().find(|(known, _)| known.overlap(group) >= NEARLY_THE_SAME);
        if let Some((_, spot)) = twin {
            spot.also.push(group.name.clone());
        } else if spots.is_empty()
            || column.strength_without(&group.members, &is_explained) >= ON_ITS_OWN
        {
            spots.push((group, describe(group, *strength, outcomes)));
            for at in &group.members {
                is_explained[*at] = true;
            }
        }
    }
    spots.into_iter().map(|(_, spot)| spot).collect()
}

fn describe(group: &Group, strength: f64, outcomes: &[Outcome]) -> WeakSpot {
    let mut own: Vec<&Outcome> = group.members.iter().map(|at| &outcomes[*at]).collect();
    own.sort_by(|one, other| other.loss().total_cmp(&one.loss()));
    let others = (0..outcomes.len()).filter(|at| group.members.binary_search(at).is_err());
    let others = others.map(|at| outcomes[at].error.map_or(outcomes[at].score, f64::abs));

    WeakSpot {
        group: group.name.clone(),
        n: own.len(),
        mae: mean(own.iter().filter_map(|one| one.error).map(f64::abs)),
        bias: mean(own.iter().filter_map(|one| one.off_by())),
        accuracy: mean(own.iter().map(|one| one.score)).unwrap_or(0.0),
        others: mean(others).unwrap_or(0.0),
        strength,
        also: Vec::new(),
        materials: own.iter().map(|one| one.question.material.name.clone()).collect(),
        pattern: group.pattern.clone(),
    }
}
