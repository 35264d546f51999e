//! What kind of answer a column's cells look like.

use std::collections::BTreeMap;

use crate::chem::{Formula, Molecule};
use crate::dataset::field::split_bound;
use crate::dataset::normalise::{key, tidy};
use crate::dataset::number::{Mark, NumberStyle, Numeral};
use crate::dataset::table::Cell;
use crate::dataset::{AnswerKind, ListItems};

const MOST_CLASSES: usize = 8;
/// How many cells are parsed as chemistry to see whether they are.
const TRIED: usize = 20;

/// A cell's number, and what follows it.
pub struct Amount {
    pub value: f64,
    pub unit: Option<String>,
}

/// Whether nearly all of them pass, since a real column has its `>300` and its typing errors.
pub fn mostly<T>(items: &[T], passes: impl Fn(&T) -> bool) -> bool {
    !items.is_empty() && items.iter().filter(|item| passes(item)).count() * 4 >= items.len() * 3
}

pub fn are_numbers(cells: &[&Cell]) -> bool {
    mostly(cells, |cell| amount(cell, NumberStyle::declared(Mark::Point)).is_some())
}

/// Classes such as `N` and `S`, and formulas such as `CO`, are SMILES only by accident.
pub fn are_smiles(texts: &[String]) -> bool {
    let tried = &texts[..texts.len().min(TRIED)];
    let is_smiles = |text: &String| {
        Molecule::parse(text).is_ok() && (!text.contains(' ') || text.ends_with('|'))
    };
    tried.iter().any(|text| text.len() > 2) && mostly(tried, is_smiles)
}

pub fn are_yes_or_no(texts: &[String]) -> bool {
    texts.iter().all(|text| {
        let word = text.strip_suffix(".0").unwrap_or(text);
        !word.contains(['.', ',', '-'])
            && ["yes", "no", "y", "n", "true", "false", "1", "0"].contains(&key(word).as_str())
    })
}

/// A cell's number, as near as a guess needs it: of a range its start, of a bound its limit.
pub fn amount(cell: &Cell, style: NumberStyle) -> Option<Amount> {
    let text = match cell {
        Cell::Number(number) => return Some(Amount { value: *number, unit: None }),
        Cell::Text(text) => tidy(text),
    };
    let text = split_bound(&text).map_or(&*text, |(_, limit)| limit);
    let (numeral, rest) = Numeral::at_start(text.trim_start_matches(['~', ' ']))?;
    let range = Numeral::at_start(rest.trim_start_matches(['-', '–', '±', ' ']));
    let unit = range.map_or(rest, |(_, unit)| unit);
    let value = numeral.value(style).or(numeral.value(NumberStyle::declared(Mark::Point))).ok()?;

    // `2-butanol` and a date are no amounts.
    let is_unit = unit.chars().count() <= 10 && !unit.starts_with(['-', '/', ':', ',']);
    is_unit.then(|| Amount { value, unit: Some(unit.to_owned()).filter(|unit| !unit.is_empty()) })
}

/// The kind of answer of a column that holds no numbers.
pub fn verbal(texts: &[String]) -> AnswerKind {
    let spellings: BTreeMap<_, _> =
        texts.iter().rev().map(|text| (text.to_lowercase(), text)).collect();
    let tried = &texts[..texts.len().min(TRIED)];
    let quarter_has = |marks: &[char]| {
        texts.iter().filter(|text| text.contains(marks)).count() * 4 >= texts.len()
    };
    let has_digits = tried.iter().any(|text| text.contains(char::is_numeric));
    let has_few_values = (2..=MOST_CLASSES.min(texts.len() / 2)).contains(&spellings.len());

    if has_few_values && !quarter_has(&['/', ';']) {
        class(spellings.into_values().cloned().collect())
    } else if are_smiles(texts) {
        AnswerKind::Smiles { ignore: Vec::new() }
    } else if has_digits && mostly(tried, |text| Formula::parse(text).is_ok()) {
        AnswerKind::Formula
    } else if quarter_has(&['/', ';', '|']) {
        AnswerKind::List { items: ListItems::Names, counterpart: None, synonyms: BTreeMap::new() }
    } else {
        AnswerKind::Text
    }
}

pub fn class(classes: Vec<String>) -> AnswerKind {
    AnswerKind::Class { classes, synonyms: BTreeMap::new() }
}
