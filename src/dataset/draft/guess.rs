//! What kind of answer a column's cells look like.

use std::collections::{BTreeMap, BTreeSet};

use super::Sample;
use crate::chem::{Formula, Molecule};
use crate::dataset::field::{Field, Notation, key, tidy};
use crate::dataset::header::{Match, unit_in};
use crate::dataset::number::{Habits, Mark, Numeral};
use crate::dataset::steps::options_for;
use crate::dataset::table::Cell;
use crate::dataset::{AnswerKind, ListItems};

const MOST_CLASSES: usize = 8;
/// How many cells are parsed as chemistry to see whether they are.
const TRIED: usize = 50;

/// Whether nearly all of them pass, since a real column has its `>300` and its slips.
fn mostly<T>(items: &[T], passes: impl Fn(&T) -> bool) -> bool {
    items.iter().filter(|item| passes(item)).count() * 4 >= items.len() * 3
}

/// Whether the cells are words that mostly differ from each other.
pub(super) fn are_names(sample: &Sample) -> bool {
    let distinct: BTreeSet<_> = sample.cells.iter().map(|cell| cell.text()).collect();
    distinct.len() * 4 >= sample.cells.len() * 3 && amounts(&sample.cells).is_none()
}

/// Whether a built-in task can read the column that its name matched.
pub(super) fn suits(field: &Field, found: &Match, sample: &Sample) -> bool {
    let unit = found.remarks.iter().find_map(|remark| unit_in(remark).0);
    let unit = unit.filter(|_| field.unit.is_some()).map(str::to_owned);
    let notation = Notation { unit, habits: Habits::declared(Mark::Point) };
    mostly(&sample.cells, |cell| field.read(cell, &notation).is_ok())
}

/// The kind of answer, and the unit that the cells carry.
pub(super) fn answer(cells: &[&Cell]) -> (AnswerKind, Option<String>) {
    let texts: Vec<String> = cells.iter().map(|cell| tidy(&cell.text()).into_owned()).collect();
    let is_yes_or_no = |text: &String| {
        !text.contains(['.', ',', '-'])
            && ["yes", "no", "y", "n", "true", "false", "1", "0"].contains(&key(text).as_str())
    };
    if texts.iter().all(is_yes_or_no) {
        return (class(vec!["Yes".into(), "No".into()]), None);
    }
    match amounts(cells) {
        Some((values, unit)) => (numerical(values), unit),
        None => (verbal(&texts), None),
    }
}

/// The cells' numbers and their commonest unit, if they are numbers.
fn amounts(cells: &[&Cell]) -> Option<(Vec<f64>, Option<String>)> {
    let mut habits = Habits::default();
    cells.iter().for_each(|cell| habits.learn_from(cell));
    let amount = |cell: &&Cell| match cell {
        Cell::Number(number) => Some((*number, String::new())),
        Cell::Text(text) => {
            let text = tidy(text);
            let (numeral, rest) = Numeral::at_start(text.trim_start_matches(['<', '>', '~', ' ']))?;
            let range = Numeral::at_start(rest.trim_start_matches(['-', '–', '±', ' ']));
            let unit = range.map_or(rest, |(_, unit)| unit);
            let value =
                numeral.value(habits).or(numeral.value(Habits::declared(Mark::Point))).ok()?;
            // `2-butanol` and a date are no amounts.
            (unit.chars().count() <= 10 && !unit.starts_with(['-', '/', ':']))
                .then(|| (value, unit.to_owned()))
        }
    };
    let amounts: Vec<(f64, String)> = cells.iter().filter_map(amount).collect();
    let mut units: BTreeMap<&str, usize> = BTreeMap::new();
    amounts.iter().for_each(|(_, unit)| *units.entry(unit).or_default() += 1);
    let (unit, _) = units.into_iter().max_by_key(|(_, times)| *times)?;
    let unit = Some(unit.to_owned()).filter(|unit| !unit.is_empty());
    (amounts.len() * 4 >= cells.len() * 3)
        .then(|| (amounts.iter().map(|one| one.0).collect(), unit))
}

fn numerical(values: Vec<f64>) -> AnswerKind {
    options_for(values, false).unwrap_or_default()
}

fn verbal(texts: &[String]) -> AnswerKind {
    let spellings: BTreeMap<_, _> =
        texts.iter().rev().map(|text| (text.to_lowercase(), text)).collect();
    let tried = &texts[..texts.len().min(TRIED)];
    let has = |marks: &[char], share: usize| {
        texts.iter().filter(|text| text.contains(marks)).count() * share >= texts.len()
    };
    let has_digits = tried.iter().any(|text| text.contains(char::is_numeric));
    if (2..=MOST_CLASSES.min(texts.len() / 2)).contains(&spellings.len()) && !has(&['/', ';'], 4) {
        class(spellings.into_values().cloned().collect())
    } else if mostly(tried, |text| !text.contains(' ') && Molecule::parse(text).is_ok()) {
        AnswerKind::Smiles { ignore: Vec::new() }
    } else if has_digits && mostly(tried, |text| Formula::parse(text).is_ok()) {
        AnswerKind::Formula
    } else if has(&['/', ';', '|'], 4) {
        AnswerKind::List {
            items: ListItems::Names,
            counterpart: None,
            synonyms: Default::default(),
        }
    } else {
        AnswerKind::Text
    }
}

fn class(classes: Vec<String>) -> AnswerKind {
    AnswerKind::Class { classes, synonyms: BTreeMap::new() }
}
