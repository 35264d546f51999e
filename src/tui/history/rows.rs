//! The lines of History. A search's many candidates share one.

use crate::engine::{Against, Overall, Revision};
use crate::report::Headline;
use crate::text;

/// A revision and how it has done.
pub struct Entry {
    pub revision: Revision,
    pub overall: Overall,
}

/// A line of the list, by indexes of entries.
#[derive(Debug, Clone, PartialEq)]
pub enum Row {
    One(usize),
    Candidates(Vec<usize>),
}

impl Row {
    pub fn entries(&self) -> &[usize] {
        match self {
            Self::One(entry) => std::slice::from_ref(entry),
            Self::Candidates(entries) => entries,
        }
    }
}

/// Folds each run of the optimiser's candidates into one row. Those that the user has starred, named
/// or put in the editor, and those with a score, keep a row of their own above it.
pub fn folded(entries: &[Entry], current: Option<u32>) -> Vec<Row> {
    let keeps_own_row = |at: &usize| {
        let Entry { revision, overall } = &entries[*at];
        !revision.is_candidate()
            || revision.starred
            || !revision.name.is_empty()
            || current == Some(revision.number)
            || overall.materials > 0
    };
    let is_candidate = |at: &usize| entries[*at].revision.is_candidate();

    let all: Vec<usize> = (0..entries.len()).collect();
    let mut rows = Vec::new();
    for run in all.chunk_by(|one, next| is_candidate(one) && is_candidate(next)) {
        let (shown, hidden): (Vec<usize>, Vec<usize>) =
            run.iter().partition(|at| keeps_own_row(at));
        rows.extend(shown.into_iter().map(Row::One));
        match hidden[..] {
            [] => {}
            [only] => rows.push(Row::One(only)),
            _ => rows.push(Row::Candidates(hidden)),
        }
    }
    rows
}

pub fn cells(row: &Row, entries: &[Entry], current: Option<u32>, with_date: bool) -> Vec<String> {
    let Entry { revision, overall } = &entries[row.entries()[0]];
    let mut cells = match row {
        Row::Candidates(all) => {
            let oldest =
                all.iter().map(|&at| entries[at].revision.number).min().unwrap_or_default();
            let label = format!("r{oldest}–r{}", revision.number);
            vec![label, format!("{} optimiser candidates", all.len())]
        }
        Row::One(_) => {
            let mut label = text::fit(&revision.label(), 22);
            if current == Some(revision.number) {
                label += " now";
            }
            let against = overall.against.as_ref().map(comparison);
            let mismatch = overall.mismatch.as_ref().map(ToString::to_string);
            let verdict = against.or(mismatch).unwrap_or_default();
            vec![label, score(overall), verdict, revision.note.clone()]
        }
    };

    if with_date {
        cells.insert(1, text::moment(revision.made()));
    }
    cells
}

fn comparison(against: &Against) -> String {
    match against {
        Against::Paired { revision, comparison } => {
            let difference = text::signed(comparison.difference);
            format!("{difference} vs r{revision}, {}", comparison.verdict)
        }
        Against::Unpaired { revision, mismatch } => {
            format!("no verdict vs r{revision}: {mismatch}")
        }
    }
}

fn score(overall: &Overall) -> String {
    let mut score = match Headline::of(&overall.metrics) {
        Some(headline) => format!("{} on {}", headline.text(), overall.materials),
        None => "no score here".to_owned(),
    };
    if overall.metrics.errors > 0 {
        score += &format!(", {}", text::count(overall.metrics.errors, "error"));
    }
    if overall.metrics.charged > 0 {
        score += &format!(", {} unanswered", overall.metrics.charged);
    }
    if overall.leaky > 0 {
        score += " leaky";
    }
    score
}
