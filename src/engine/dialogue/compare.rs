//! Scores by checkpoint, for one dialogue and across several.

use std::collections::HashSet;
use std::fmt;

use super::{Checkpoint, Dialogue, Outcome, Speaker};

/// How a dialogue did at one checkpoint.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mark {
    Scored(f64),
    /// A branch took this reply over from the reference, so it earns nothing for it.
    Inherited,
    Cancelled,
    Failed,
    NotAsked,
}

/// The sum of a dialogue's own scores.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tally {
    pub points: f64,
    pub graded: usize,
}

impl Mark {
    pub fn score(self) -> Option<f64> {
        match self {
            Self::Scored(score) => Some(score),
            _ => None,
        }
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Scored(score) => write!(f, "{score:.1}"),
            Self::Inherited => f.write_str("reference"),
            Self::Cancelled => f.write_str("cancelled"),
            Self::Failed => f.write_str("failed"),
            Self::NotAsked => f.write_str("-"),
        }
    }
}

impl Tally {
    pub fn mean(self) -> Option<f64> {
        (self.graded > 0).then(|| (self.points / self.graded as f64 * 1e6).round() / 1e6)
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.graded {
            0 => f.write_str("-"),
            graded => write!(f, "{:.1} of {graded}", self.points),
        }
    }
}

impl Dialogue {
    pub fn mark(&self, turn: usize) -> Mark {
        match self.outcomes.get(&turn) {
            Some(Outcome::Replied(said)) => match said.grade.as_ref().and_then(|grade| grade.score)
            {
                Some(_) if said.by == Speaker::Reference && !self.is_reference() => Mark::Inherited,
                Some(score) => Mark::Scored(score),
                None => Mark::NotAsked,
            },
            Some(Outcome::Cancelled { .. }) => Mark::Cancelled,
            Some(Outcome::Failed { .. }) => Mark::Failed,
            None => Mark::NotAsked,
        }
    }

    pub fn tally(&self) -> Tally {
        let scores = self.outcomes.keys().filter_map(|turn| self.mark(*turn).score());
        scores.fold(Tally::default(), |sum, score| Tally {
            points: sum.points + score,
            graded: sum.graded + 1,
        })
    }

    /// The grade of a turn in a line: the checkpoint, its score and the reason.
    pub fn verdict(&self, turn: usize) -> Option<String> {
        let checkpoint = self.case.turns.get(turn)?.checkpoint.as_ref()?;
        let grade = self.said(turn)?.grade.as_ref()?;
        let score = grade.score.map_or("not scored".into(), |score| format!("score {score:.1}"));
        let truth = checkpoint.stated();
        let is_told = grade.score == Some(1.0) || grade.why.contains(&truth);
        let truth = if is_told { String::new() } else { format!("; truth {truth}") };

        let doubt = match self.unconfirmed.contains(&turn) {
            true => "; the truth is unconfirmed, since the question changed",
            false => "",
        };
        Some(format!("{}: {score}, {}{truth}{doubt}", checkpoint.name, grade.why))
    }
}

/// Every checkpoint that any of the dialogues has, with the mark of each dialogue at it. One whose
/// truth was edited is another checkpoint, since its scores measure something else.
pub fn comparison<'a>(dialogues: &[&'a Dialogue]) -> Vec<(&'a Checkpoint, Vec<Mark>)> {
    let mut rows: Vec<(&Checkpoint, Vec<Mark>)> = Vec::new();
    for (column, dialogue) in dialogues.iter().enumerate() {
        for (index, turn) in dialogue.case.turns.iter().enumerate() {
            let Some(checkpoint) = &turn.checkpoint else { continue };
            let is_same = |known: &Checkpoint| {
                known.name == checkpoint.name && known.truth == checkpoint.truth
            };

            let row = match rows.iter().position(|(known, _)| is_same(known)) {
                Some(row) => row,
                None => {
                    rows.push((checkpoint, vec![Mark::NotAsked; dialogues.len()]));
                    rows.len() - 1
                }
            };
            let (_, marks) = &mut rows[row];
            marks[column] = dialogue.mark(index);
        }
    }
    rows
}

/// The comparison as rows of cells, under the dialogues' names and over their totals.
pub fn comparison_table(dialogues: &[&Dialogue]) -> Vec<Vec<String>> {
    let row = |name: &str, cells: Vec<String>| [vec![name.to_owned()], cells].concat();
    let mut rows = vec![row("checkpoint", dialogues.iter().map(|one| one.name.clone()).collect())];

    let mut named = HashSet::new();
    for (checkpoint, marks) in comparison(dialogues) {
        let remark = if named.insert(&checkpoint.name) { "" } else { ", other truth" };
        let name = format!("{}{remark}", checkpoint.name);
        rows.push(row(&name, marks.iter().map(ToString::to_string).collect()));
    }

    rows.push(row("total", dialogues.iter().map(|one| one.tally().to_string()).collect()));
    rows
}
